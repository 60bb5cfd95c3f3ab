"""Subjects on the real network, with heads fitted to four generated pictures."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin import Library, PhotoclassError
from photoclass_plugin.config import Config
from photoclass_plugin.encoders.extraction import Extractor, extract
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.labels import Answer, ExportState, PhotoLabels, Prediction
from photoclass_plugin.models import active, subject_classifier
from photoclass_plugin.models.subjects import Heads, shipped_subjects
from photoclass_plugin.records import Facet
from photoclass_plugin.research.evaluation import subjects as evaluation
from photoclass_plugin.vocabulary import ancestors
from photoclass_plugin.workflows.workspace import Workspace
from tests.looking import add_keyword, edit, keywords, names, run, sidecar, snapshot
from tests.pictures import put

SHOWN = {
    "walk.jpg": ("outdoor", {"dog": 6, "beach": 6, "cat": 0}),
    "nap.jpg": ("indoor", {"cat": 6, "animal": 6}),
    "shore.jpg": ("close-up", {"beach": 6}),
    "nothing.jpg": ("text", {}),
}
SWAP = ("-=photoclass|subject|maths", "+=photoclass|subject|beach")
WALK = ["animal", "animal|dog", "beach"]


@pytest.fixture(scope="module")
def heads(tmp_path_factory):
    folder, shipped = tmp_path_factory.mktemp("shown"), shipped_subjects()
    extractor = Extractor.prepare(["semantic"])
    files = [
        put(folder / name, look, taken="2019-06-01 12:00:00") for name, (look, _) in SHOWN.items()
    ]
    vectors = np.array([extract(str(file), extractor).vectors["semantic"] for file in files], float)
    # The last head says that it is a photo.
    logits = [[*(said.get(word, -6) for word in shipped.words), 20] for _, said in SHOWN.values()]
    weights = np.linalg.lstsq(vectors, logits, rcond=None)[0].astype(np.float32)
    fitted, each = Heads(weights, shipped.heads.bias * 0), np.ones(len(shipped.words))
    return folder, replace(shipped, heads=fitted, accept=0.9 * each, suggest=0.3 * each)


@pytest.fixture
def library(heads, photos, warm_workers, monkeypatch):
    shutil.copytree(heads[0], photos, dirs_exist_ok=True)
    monkeypatch.setattr(subject_classifier, "shipped_subjects", lambda: heads[1])
    monkeypatch.setattr(Workspace, "workers", warm_workers)
    with Library() as opened:
        yield opened


@pytest.fixture
def walk(library, photos):
    library.scan(photos)
    return photos / "walk.jpg"


def written(photo, start="photoclass|subject|"):
    return [each.removeprefix(start) for each in keywords(photo) if each.startswith(start)]


def states(library, photo):
    (found,) = library.search([f"path:{photo}"])
    return {word: label.state for word, label in found.subjects.items()}


def exiftool(program, photo, *changes):
    subprocess.run(
        [program("exiftool"), "-q", "-overwrite_original", *changes, sidecar(photo)], check=True
    )


def test_sure_words_are_written_with_their_parents_and_unsure_ones_only_suggested(library, walk):
    assert written(walk) == WALK and {"dog", "beach"} <= set(keywords(walk, "subject"))
    (found,) = library.search("dog")
    assert found.as_json()["subjects"] == {
        **{word: {"confidence": 0.998, "state": "accepted"} for word in ("animal", "beach", "dog")},
        "cat": {"confidence": pytest.approx(0.5, abs=0.01), "state": "review"},
    }
    assert found.labels.keys() <= {"kind", "scene"}
    assert next(library.classify(walk)).subjects == found.subjects
    assert library.status().subjects["cat"] == {"accepted": 1, "review": 1, "confirmed": 0}
    why = library.explain(walk).subjects
    assert why["animal"].reason == "It follows from dog." and "under" in why["cat"].reason


def test_suggestions_stay_out_of_the_queue_and_its_terms(library, walk, home):
    for label in ("kind:graphic", "scene:none"):
        library.label(label, list(walk.parent.glob("*.jpg")))
    (home / "config.toml").write_text("review_keyword = true")
    library.scan()
    assert (library.status().review, library.queue().waiting) == (0, 0)
    assert names(library, "state:review , state:accepted , confidence:..0.999") == []
    assert "photoclass|review" not in keywords(walk)
    assert names(library, "suggested:cat") == ["walk.jpg"]


@pytest.mark.parametrize(
    ("typed", "read_as", "found"),
    [
        ("dog", None, "walk"),
        ("subject:dog,cat", None, "nap walk"),
        ("animal ^dog", None, "nap"),
        ("Puppies", "dog", "walk"),
        ("dog on a beach", "dog beach", "walk"),
        (["photos of dogs on the beach"], "dog beach", "walk"),
        ("beach 2019", "beach taken:2019", "shore walk"),
        ("beach in july 2019", "beach taken:2019-07", ""),
        ("beaches without dogs", "beach ^dog", "shore"),
        ("kittens or dogs", "cat,dog", "nap walk"),
        ("cats, dogs", "cat, dog", "nap walk"),
        ("hot dogs", "hot-dog", ""),
    ],
)
def test_search_takes_what_people_type(library, walk, typed, read_as, found):
    notes = []
    assert [each.path.stem for each in library.search(typed, on_note=notes.append)] == found.split()
    assert notes == ([f"Searching for: {read_as}"] if read_as else [])


def test_an_unknown_word_gets_the_nearest_and_the_way_to_any_words(library, walk):
    with pytest.raises(PhotoclassError, match=r'Did you mean giraffe.*about:"girafe".*\[words\]'):
        library.search("girafe on a beach")
    for empty in ("the", "photos of", "not the"):
        with pytest.raises(PhotoclassError, match="does not say what to look for"):
            library.undo(empty, apply=True)


def test_the_owner_says_yes_or_no_to_one_word(library, walk):
    library.label("subject:dog", walk, negative=True)
    assert (written(walk), names(library, "animal")) == (["beach"], ["nap.jpg"])
    library.label("kitten", walk)
    assert written(walk) == ["animal", "animal|cat", "beach"]
    assert states(library, walk) == {"animal": "confirmed", "cat": "confirmed", "beach": "accepted"}
    library.label("animal", walk, negative=True)
    assert written(walk) == ["beach"]
    library.unlabel("subject:animal", walk)
    assert written(walk) == ["animal", "animal|cat", "beach"]
    library.unlabel("subject", walk)
    assert written(walk) == WALK and not library.scan().eventful
    with pytest.raises(PhotoclassError, match="Only a subject"):
        library.label("indoor", walk, negative=True)


def test_answers_come_back_from_xmp_when_the_catalog_is_lost(library, walk, tmp_path):
    library.label("beach", walk, negative=True)
    library.label("horse", walk)
    before = snapshot(walk.parent)
    with Library(tmp_path / "new") as rebuilt:
        rebuilt.scan(walk.parent)
        assert (states(rebuilt, walk), snapshot(walk.parent)) == (states(library, walk), before)
        rebuilt.unlabel("subject:horse", walk)
        assert states(rebuilt, walk)["animal"] == "accepted"  # It had only been implied.


def test_a_photo_programs_edits_are_answers(library, walk, program):
    edit(walk, "dog", None)
    exiftool(program, walk, "-HierarchicalSubject+=photoclass|subject|animal|horse")
    assert library.scan().corrected == 2
    assert (names(library, "dog"), names(library, "horse")) == ([], ["walk.jpg"])
    library.scan(restore=True)
    assert written(walk) == ["animal", "animal|horse", "beach"]


def test_removing_only_a_parent_keeps_its_child(library, walk):
    edit(walk, "animal", None)
    library.scan()
    assert (written(walk), names(library, "dog")) == (["animal|dog", "beach"], ["walk.jpg"])


@pytest.fixture
def removed_twice(library, photos, home):
    """The dog comes in a later write, so without it the lists are as they once were."""
    (home / "config.toml").write_text("subjects = ['beach']")
    library.scan(photos)
    (home / "config.toml").write_text("")
    library.scan(update_keywords=True)
    walk = photos / "walk.jpg"
    for left, listed in ((WALK, ["walk.jpg"]), (["beach"], [])):
        edit(walk, "dog", None)
        edit(walk, "animal", None)
        assert library.scan().corrected == 0
        assert (written(walk), names(library, "dog")) == (left, listed)
    return walk


def test_a_doubtful_second_removal_holds_in_search(library, removed_twice, tmp_path):
    assert not library.scan().eventful
    with Library(tmp_path / "rebuilt") as rebuilt:
        assert not rebuilt.scan(removed_twice.parent).written
        for each in (library, rebuilt):
            assert names(each, "animal") == ["nap.jpg"]
            assert names(each, "state:withheld") == ["walk.jpg"]
            assert states(each, removed_twice) == {"beach": "accepted", "cat": "review"}


@pytest.mark.parametrize("by", ["restore", "label", "program"])
def test_a_subject_that_left_search_can_be_brought_back(library, removed_twice, by):
    if by == "label":
        library.label("dog", removed_twice)
    elif by == "program":
        add_keyword(removed_twice, "photoclass|subject|animal")
        add_keyword(removed_twice, "photoclass|subject|animal|dog")
    library.scan(restore=by == "restore")
    assert "animal|dog" in written(removed_twice) and names(library, "dog") == ["walk.jpg"]


def test_a_backup_restored_twice_takes_no_subject_out_of_search(library, walk):
    backup = sidecar(walk).read_bytes()
    library.label("bridge", walk)
    for _ in range(2):
        sidecar(walk).write_bytes(backup)
        library.scan()
    assert names(library, "bridge") == ["walk.jpg"]


def test_a_deleted_sidecar_refuses_nothing_and_stays_deleted(library, walk):
    sidecar(walk).unlink()
    library.scan()
    assert (sidecar(walk).exists(), names(library, "dog")) == (False, ["walk.jpg"])
    library.scan(restore=True)
    assert written(walk) == WALK


def test_the_users_dogs_survive_ours_coming_and_going(library, photos, home, program):
    walk, shore, own = photos / "walk.jpg", photos / "shore.jpg", "[facets.pet]\nclasses = ['dog']"
    subprocess.run([program("exiftool"), "-q", "-Subject=dog", "-o", sidecar(walk)], check=True)
    (home / "config.toml").write_text(own)
    library.scan(photos)
    library.label("dog", shore)
    library.label("subject:dog", shore)
    assert (names(library, "dogs"), len(names(library, "subject:dog"))) == (["shore.jpg"], 2)
    library.label("subject:dog", [walk, shore], negative=True)
    assert all("dog" in keywords(photo, "subject") for photo in (walk, shore))
    library.undo(everything=True, apply=True)
    assert (keywords(walk, "subject"), sidecar(shore).exists()) == (["dog"], False)


def test_a_facet_of_the_users_named_subject_keeps_working(library, photos, home):
    (home / "config.toml").write_text("[facets.subject]\nclasses = ['maths']")
    library.scan(photos)
    library.label("subject:maths", walk := photos / "walk.jpg")
    (found,) = library.search("subject:maths subject:dog")
    assert found.labels["subject"].class_name == "maths" and written(walk) == [*WALK, "maths"]
    library.unlabel("subject", walk)
    assert written(walk) == WALK


def test_their_facet_named_subject_keeps_a_keyword_that_ours_would_share(
    library, photos, home, program
):
    (home / "config.toml").write_text("[facets.subject]\nclasses = ['beach', 'maths']")
    library.scan(photos)
    library.label("subject:maths", walk := photos / "walk.jpg")
    assert written(walk) == ["animal", "animal|dog", "maths"]
    exiftool(program, walk, *(f"-HierarchicalSubject{each}" for each in SWAP))
    library.scan()
    assert names(library, "subject:beach") == ["walk.jpg"]
    library.label("subject:beach", walk, negative=True)
    assert "beach" in written(walk) and "beach" not in states(library, walk)


def test_a_word_meant_for_their_class_does_not_merge_two_subjects(library, photos, home):
    settings = "[facets.pet]\nclasses = ['dog']\n[keywords]\ndog = 'cat'"
    (home / "config.toml").write_text(settings)
    library.scan(photos)
    library.label("pet:dog", walk := photos / "walk.jpg")
    assert (written(walk), written(walk, "photoclass|pet|")) == (WALK, ["cat"])


def test_a_path_without_its_parents_is_an_answer_too(library, walk, program):
    exiftool(program, walk, "-HierarchicalSubject+=photoclass|subject|horse")
    assert library.scan().corrected == 1 and states(library, walk)["horse"] == "confirmed"
    assert library.label("pony", walk, negative=True).notes == ["pony was read as subject:horse."]
    assert written(walk) == WALK


def test_one_setting_picks_the_words_or_turns_them_off(library, walk, home):
    library.label("horse", nothing := walk.with_name("nothing.jpg"))
    for setting, words in (("['Animals']", WALK[:2]), ("false", []), ("true", WALK)):
        (home / "config.toml").write_text(f"subjects = {setting}")
        assert library.scan().classified == 0
        assert (written(walk), written(nothing)) == (words, ["animal", "animal|horse"])
    (home / "config.toml").write_text("subjects = ['girafe']")
    with pytest.raises(PhotoclassError, match="Did you mean giraffe"):
        library.scan()


def test_keywords_in_other_words(library, walk, home):
    (home / "config.toml").write_text(
        "[keywords]\nsubject = 'Motiv'\ndog = 'Hund'\nanimal = 'Tier'"
    )
    library.scan()
    assert (written(walk, "photoclass|Motiv|"), written(walk)) == (
        ["Tier", "Tier|Hund", "beach"],
        [],
    )
    assert names(library, "dog") == ["walk.jpg"]


@pytest.mark.parametrize("everything", [True, False])
def test_an_undone_photo_gets_no_new_words(library, photos, home, everything):
    (home / "config.toml").write_text("subjects = ['beach']")
    before = snapshot(photos)
    library.scan(photos)
    library.undo(everything=everything, apply=True)
    (home / "config.toml").write_text("")
    library.scan()
    walk = photos / "walk.jpg"
    assert written(walk) == [] and names(library, "dog") == ["walk.jpg"]
    assert not everything or snapshot(photos) == before
    library.label("cat", walk)
    walk.touch()
    library.scan()
    assert written(walk) == ["animal", "animal|cat"]
    library.scan(restore=True)
    assert written(walk) == ["animal", "animal|cat", "animal|dog", "beach"]


def test_undoing_one_answer_leaves_the_other_words(library, walk):
    library.label("bridge", walk)
    library.undo(apply=True)
    assert written(walk) == WALK


def test_an_upgrade_is_searchable_at_once_and_written_on_request(
    library, photos, home, monkeypatch
):
    with monkeypatch.context() as earlier, Library() as old:
        earlier.setattr(active, "shipped_checksum", lambda: "00000000")
        (home / "config.toml").write_text("subjects = ['beach']")
        old.scan(photos)
        old.undo([f"path:{photos / 'nap.jpg'}"], apply=True)
    (home / "config.toml").write_text("")
    before, walk = snapshot(photos, times=True), photos / "walk.jpg"
    assert library.status().upgraded
    assert names(library, "beach suggested:cat") == names(library, "dog") == ["walk.jpg"]
    assert not library.status().upgraded
    report = library.scan()
    assert (report.classified, snapshot(photos, times=True)) == (0, before)
    assert "--update-keywords" in report.notes[0] and library.status().held == 1
    library.label("bridge", walk)
    assert written(walk) == ["beach", "bridge"]
    library.scan(update_keywords=True)
    assert (written(walk), written(photos / "nap.jpg")) == ([*WALK, "bridge"], [])
    assert (library.status().held, library.scan().notes) == (0, [])


def test_an_upgrade_holds_back_no_word_of_the_users():
    words = {word: Prediction(word, 0.9, True, "", {}, None) for word in ("rex", "beach")}
    photo = PhotoLabels({f"subject:{word}": each for word, each in words.items()})
    photo.exports["subject:"] = ExportState.HELD
    tags = Keywords(Config(), [Facet.of_subject("rex")]).tags(photo)
    assert [tag.keyword for tag in tags] == [("photoclass", "subject", "rex")]


WORDS = ["animal", "bird", "gull", "dog"]


@given(
    st.dictionaries(st.sampled_from(WORDS), st.booleans()),
    st.lists(st.tuples(st.sampled_from(WORDS), st.booleans())),
)
def test_a_word_always_has_its_parents_and_the_last_answer_holds(accepted, answers):
    photo = PhotoLabels()
    for word, sure in accepted.items():
        photo.predictions[f"subject:{word}"] = Prediction(word, 0.9, sure, "m", {}, None)
    for time, (word, yes) in enumerate(answers, 1):
        photo.answer(f"subject:{word}", Answer(word if yes else None, time))
    labels = photo.resolve([]).values()
    shown = {label.class_name for label in labels if label.class_name and label.state != "review"}
    assert all(set(ancestors(word)) <= shown for word in shown)
    assert all((word in shown) == yes for word, yes in answers[-1:])


def test_the_commands_on_real_photos(shared, tmp_path):
    folder = shutil.copytree(
        shared / "corpus/tf-flowers", tmp_path / "photos", ignore=lambda _, n: sorted(n)[6:]
    )
    assert "flower" in run("scan", folder).stderr
    found = [json.loads(line) for line in run("search", "--json", "flowers").stdout.splitlines()]
    assert len(found) >= 4 and found[0]["subjects"]["flower"]["state"] == "accepted"
    assert run("label", "--not", "subject:flower", found[0]["path"]).returncode == 0
    assert len(run("search", "flower").stdout.splitlines()) == len(found) - 1
    assert f"flower {len(found) - 1}" in run("status").stdout


def test_evaluate_measures_the_words_that_the_labels_name(library, heads, photos, monkeypatch):
    monkeypatch.setattr(evaluation, "shipped_subjects", lambda: heads[1])
    rows = ["walk.jpg,Puppy|cat", "nap.jpg,cat|sofabed", "shore.jpg,none", "nothing.jpg,beach"]
    (photos / "labels.csv").write_text("\n".join(["path,subject", *rows]))
    done = library.evaluate(photos / "labels.csv", report=photos / "report.html")
    assert sorted(done.as_json()["subjects"]["rows"]) == [
        ["All", 4, 4, 0.5, 0.5],
        ["beach", 1, 2, 0, 0],
        ["cat", 2, 1, 1, 0.5],
        ["dog", 1, 1, 1, 1],
    ]
    assert "sofabed" in done.notes[0] and "By word" in (photos / "report.html").read_text()
