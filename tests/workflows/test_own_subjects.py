"""Subjects of the user's own, on the real network and drawn patterns."""

import json

import pytest

from photoclass_plugin import Library, PhotoclassError
from photoclass_plugin.catalog import labels
from photoclass_plugin.labels import ExportState
from tests.looking import add_keyword, edit, keywords, names, run
from tests.workflows.test_learning import all_keywords, learn_unasked, looks

REX = "photoclass|subject|rex"


@pytest.fixture
def taught(pattern_library, patterns):
    pattern_library.add_subject("rex", patterns["dots"][:10])
    return pattern_library


def found_by_model(library, word="rex"):
    return [each.path for each in library.search(word) if each.subjects[word].state == "accepted"]


def test_ten_examples_teach_a_word_that_is_a_subject_like_any_other(pattern_library, patterns):
    library = pattern_library
    library.label("text", patterns["writing"][:14])
    waiting, before = library.status().review, all_keywords(patterns)

    (done,) = library.add_subject("rex", patterns["dots"][:10]).rounds

    found = found_by_model(library)
    assert set(looks(library, "rex")) == {"dots"} and len(found) > 5
    assert (done.facet, done.added, done.removed) == ("subject:rex", len(found), 0)
    assert all_keywords(patterns) == before | {(each.path, REX) for each in library.search("rex")}
    assert "rex" in keywords(found[0], "subject")
    assert names(library, "photos of Rex") == names(library, "subject:rex")
    (classified,) = library.classify(found[0])
    assert classified.subjects["rex"].state == "accepted" and "subject:rex" not in classified.labels
    assert "your examples" in library.explain(found[0]).subjects["rex"].reason
    status = library.status()
    assert (status.review, list(status.facets)) == (waiting, ["kind", "scene"])
    assert (status.subjects["rex"]["confirmed"], status.rounds[0]["facet"]) == (10, "subject:rex")
    listed = library.facets("subject")[0].classes[0]
    assert (listed.name, listed.own, listed.examples) == ("rex", True, 10)
    assert not library.scan().eventful


def test_photos_that_carry_the_keyword_are_examples_and_keep_it(pattern_library, patterns):
    library = pattern_library
    for photo in patterns["stripes"][:10]:
        add_keyword(photo, "Pets|Rex")
    library.scan()
    before = all_keywords(patterns)
    assert library.add_subject("rex").rounds[0].adopted
    assert set(looks(library, "rex")) == {"stripes"} and found_by_model(library)

    library.label("rex", patterns["stripes"][0], negative=True)
    library.add_subject("Rex")
    assert library.facets("subject")[0].classes[0].examples == 9

    library.remove_facet("subject:rex")
    assert all_keywords(patterns) == before and not library.scan().eventful
    assert "Rex" in keywords(patterns["stripes"][1], "subject")
    with pytest.raises(PhotoclassError, match="Unknown"):
        library.search("rex")


def test_an_undone_photo_with_the_keyword_is_an_example_and_gets_none(pattern_library, patterns):
    add_keyword(photo := patterns["stripes"][0], "Rex")
    pattern_library.scan()
    pattern_library.undo([f"path:{photo}"], apply=True)
    pattern_library.add_subject("rex")
    assert names(pattern_library, "rex") == [photo.name] and keywords(photo) == ["Rex"]


def test_a_few_examples_write_nothing_until_asked(pattern_library, patterns):
    (done,) = pattern_library.add_subject("rex", patterns["dots"][:4]).rounds
    assert not done.adopted and "label subject:rex" in done.note
    pattern_library.scan()
    learn_unasked(pattern_library)
    assert len(names(pattern_library, "rex")) == 4
    assert pattern_library.learn().rounds[0].adopted


def test_a_no_and_a_photo_programs_yes_are_learnt_from(taught, patterns):
    refused = found_by_model(taught)
    taught.label("subject:rex", refused, negative=True)
    add_keyword(patterns["stripes"][0], REX)
    assert taught.scan().corrected == 1
    assert taught.learn().rounds[0].answers == 11 + len(refused)
    assert not {*refused} & {each.path for each in taught.search("rex")}

    taught.unlabel("subject:rex", list(patterns[""].glob("*.png")))
    learn_unasked(taught)
    assert REX not in {word for _, word in all_keywords(patterns)}


def test_nothing_is_learnt_from_a_doubtful_removal(taught, patterns):
    removed = {patterns["dots"][0], found_by_model(taught)[0]}
    for _ in range(2):
        for photo in removed:
            edit(photo, "rex", None)
        taught.scan()
    assert removed.isdisjoint(each.path for each in taught.search("rex"))
    (again,) = taught.learn().rounds
    assert (again.answers, again.adopted, again.added, again.removed) == (10, False, 0, 0)
    assert not any(REX in keywords(photo) for photo in removed)
    taught.rename_facet("subject:rex", "max")
    assert removed.isdisjoint(each.path for each in taught.search("max"))
    taught.remove_facet("subject:max")
    assert not taught.scan().eventful and names(taught, "state:withheld") == []


def test_a_rename_reaches_photos_whose_subjects_an_upgrade_holds_back(taught, patterns):
    def hold(_, photo):
        photo.exports["subject:"] = ExportState.HELD

    ids = taught.ids("rex")
    with taught._space.catalog.write() as db:
        labels.revise(db, ids, hold)
    taught.rename_facet("subject:rex", "max")
    words = [word for _, word in all_keywords(patterns)]
    assert (words.count(REX), words.count("photoclass|subject|max")) == (0, len(ids))


def test_a_rename_keeps_answers_keywords_and_the_model(taught, patterns, home):
    taught.label("rex", patterns["writing"][0], negative=True)
    taught.learn()
    before, found = all_keywords(patterns), found_by_model(taught)
    taught.rename_facet("subject:rex", "Max")
    assert all_keywords(patterns) == {(file, word.replace("rex", "Max")) for file, word in before}
    assert found_by_model(taught, "Max") == found and not taught.scan().eventful
    (again,) = taught.learn().rounds
    assert (again.answers, again.added, again.removed) == (11, 0, 0)

    (home / "config.toml").write_text("own_subjects = ['rex']")
    assert any("subject:Max is left over" in note for note in taught.scan().notes)
    assert found_by_model(taught, "Max") == found
    taught.rename_facet("subject:max", "subject:rex")
    assert (all_keywords(patterns), taught.status().left_over) == (before, [])


def test_a_new_catalog_finds_the_word_in_the_files(library, tagged, tmp_path):
    library.add_subject("rex", tagged)
    with Library(tmp_path / "new") as rebuilt:
        rebuilt.scan(tagged.parent)
        assert (names(rebuilt, "rex"), REX in keywords(tagged)) == ([tagged.name], True)


def test_an_undone_photo_does_not_get_the_word(pattern_library, patterns):
    pattern_library.undo(everything=True, apply=True)
    pattern_library.add_subject("rex", patterns["dots"][:10])
    assert found_by_model(pattern_library)
    assert all_keywords(patterns) == {(photo, REX) for photo in patterns["dots"][:10]}


@pytest.mark.parametrize("word", ["Dog", "outdoor", "none", "a|b", "a:b", "-a", ""])
def test_words_that_are_taken_or_break_search_are_refused(library, word):
    with pytest.raises(PhotoclassError):
        library.add_class(f"subject:{word}")


def test_shipped_words_are_not_renamed_or_removed(library):
    for name in ("subject", "subject:dog"):
        with pytest.raises(PhotoclassError, match="belongs to the model"):
            library.remove_facet(name)


def test_the_command(library, tagged, configure):
    configure("# mine\n[facets.pet]\nclasses = ['rex']")
    assert "'rex' has 1" in run("facets", "add", "subject:rex", tagged).stderr
    assert (names(library, "subject:rex"), names(library, "rex")) == ([tagged.name], [])
    own, *shipped = map(json.loads, run("facets", "subject", "--json").stdout.splitlines())
    assert (own["name"], own["confirmed"], own["own"]) == ("rex", 1, True)
    assert next(each for each in shipped if each["name"] == "dog")["precision"] > 0.85
