"""Learning, likeness and words, on the real networks and real photos."""

import csv
import shutil

import pytest

from photoclass_plugin import Library, PhotoclassError
from photoclass_plugin.workflows import watch as watching
from tests.looking import eventually, keywords, names, snapshot
from tests.workflows.test_watch import watching_in_a_thread

PLACES = ("kitchen", "waterfall", "windmill", "highway")


@pytest.fixture(scope="module")
def scanned(shared, tmp_path_factory):
    """A home and its folder: 50 photos of food and 20 of each place, named for what they show."""
    work = tmp_path_factory.mktemp("scanned").resolve()
    with (shared / "corpus/labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    (work / "photos").mkdir()
    for name, count in {"food": 50, **dict.fromkeys(PLACES, 20)}.items():
        chosen = [row for row in rows if name in (row["source"], row["place"])][:count]
        for at, row in enumerate(chosen):
            shutil.copyfile(shared / "corpus" / row["path"], work / f"photos/{name} {at:02}.jpg")
    with Library(work / "home") as library:
        assert not library.scan(work / "photos").failed
    shutil.copytree(work / "photos", work / "as scanned")
    return work


@pytest.fixture
def photos(scanned):
    shutil.rmtree(scanned / "photos")
    return shutil.copytree(scanned / "as scanned", scanned / "photos")


@pytest.fixture
def library(scanned, photos, home):
    shutil.copytree(scanned / "home", home, dirs_exist_ok=True)
    with Library() as opened:
        yield opened


def subjects(library, terms, limit=None):
    return [result.path.name.split()[0] for result in library.search(terms, limit=limit)]


def test_corrections_carry_over_to_like_photos_and_can_be_rolled_back(library, photos):
    food = sorted(photos.glob("food*.jpg"))
    library.label("indoor", food[:30])
    before, files = list(library.search()), snapshot(photos, times=True)

    (held,) = library.learn().rounds

    assert (held.facet, held.answers, held.adopted) == ("scene", 30, True)
    assert subjects(library, "indoor").count("food") >= 30 + 8
    assert next(library.classify(food[-1])).labels == list(library.search(["photo"]))[49].labels
    rewritten = [name for name, file in snapshot(photos, True).items() if file != files.get(name)]
    assert rewritten and not any(name.startswith("waterfall") for name in rewritten)

    library.roll_back()
    assert list(library.search()) == before
    with pytest.raises(PhotoclassError, match="nothing to roll back"):
        library.roll_back()


def test_answers_that_agree_with_the_model_change_nothing(library, photos):
    library.label(
        "outdoor", [r.path for r in library.search("outdoor confidence:0.97..", limit=12)]
    )
    done = library.learn()
    assert (done.rounds[0].adopted, done.report.written) == (False, 0)


def test_the_idle_daemon_learns_a_new_facet(library, photos, home, monkeypatch):
    (home / "config.toml").write_text("[facets.place]\nclasses = ['kitchen', 'windmill']")
    assert any("place" in note for note in library.scan().notes)  # It has no examples yet.
    monkeypatch.setattr(watching, "IDLE_AFTER", 0.1)
    monkeypatch.setattr(watching, "LEARN_EVERY", 0.1)
    for name in ("kitchen", "windmill"):
        library.label(name, sorted(photos.glob(f"{name}*.jpg"))[:8])
    with watching_in_a_thread(photos):
        eventually(lambda: len(names(library, "kitchen")) > 8 and not library.status().pending)

    assert set(subjects(library, "kitchen")) == {"kitchen"}
    assert subjects(library, "windmill").count("windmill") > 8 + 2
    assert subjects(library, "place:none").count("food") >= 45
    assert "photoclass|place|kitchen" in keywords(list(library.search("kitchen"))[-1].path)
    assert library.status().facets["place"].provisional

    (home / "config.toml").write_text("")
    before = snapshot(photos)
    library.scan()
    assert snapshot(photos) == before  # An edit of the config takes no keyword out.


def test_like_ranks_and_combines_with_other_terms(library, photos, tmp_path):
    photo = photos / "waterfall 00.jpg"
    assert subjects(library, [f"like:{photo}"], 8) == ["waterfall"] * 8
    outside = shutil.copy(photo, tmp_path / "elsewhere.jpg")
    assert names(library, [f"like:{outside}"])[0] == photo.name
    assert set(names(library, [f"like:{photo}", "indoor"])) == set(names(library, "indoor"))


@pytest.mark.words
def test_words_find_photos_and_define_classes(library, photos, home):
    for food in sorted(photos.glob("food*"))[6:]:
        food.unlink()
    (home / "config.toml").write_text(
        "[words]\nenabled = true\n[facets.place]\nclasses = ['waterfall', 'windmill']\nwords = true"
    )
    notes = []
    assert list(library.search("about:kitchen", on_note=notes.append)) == []
    assert "not indexed yet" in notes.pop()

    assert library.scan().indexed == library.status().photos
    assert not library.scan().eventful
    assert subjects(library, 'about:"a kitchen"', 10) == ["kitchen"] * 10
    assert "kitchen" not in subjects(library, "about:kitchen outdoor")
    assert list(library.search("about:penguin", on_note=notes.append))
    assert [note.split(" '")[0] for note in notes] == ["Nothing matches"]
    assert subjects(library, "windmill").count("windmill") >= 12
    tagged = next(library.search("waterfall"))
    assert "photoclass|place|waterfall" in keywords(tagged.path)
    assert next(library.classify(tagged.path)).labels == tagged.labels
