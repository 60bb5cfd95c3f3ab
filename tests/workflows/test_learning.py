"""Learning, likeness and words, on the real networks and drawn patterns."""

import shutil

import pytest

from photoclass_plugin import PhotoclassError
from photoclass_plugin.classify import learning
from photoclass_plugin.workflows import retrain
from photoclass_plugin.workflows import watch as watching
from tests.looking import eventually, keywords, names, snapshot
from tests.workflows.test_watch import watching_in_a_thread


@pytest.fixture
def library(pattern_library):
    return pattern_library


def looks(library, terms, limit=None):
    return [result.path.name.split()[0] for result in library.search(terms, limit=limit)]


def states(library):
    return [
        {facet: (label.class_name, label.state) for facet, label in result.labels.items()}
        for result in library.search()
    ]


def all_keywords(patterns):
    return {(file, word) for file in patterns[""].glob("*.png") for word in keywords(file)}


def learn_unasked(library):
    return retrain.learn(library._space)


def teach_facet(library, patterns, count=10):
    library.add_facet("pattern", ["dots", "stripes"])
    for look in ("dots", "stripes"):
        library.label(look, patterns[look][:count])


def test_corrections_carry_over_to_like_photos_and_are_counted(library, patterns):
    library.label("text", patterns["writing"][:14])
    before, files = all_keywords(patterns), snapshot(patterns[""], times=True)

    (held,) = library.learn().rounds

    assert (held.facet, held.answers, held.adopted) == ("kind", 14, True)
    assert looks(library, "text").count("writing") >= 14 + 3
    last = patterns["writing"][-1]
    assert next(library.classify(last)).labels == next(library.search([f"path:{last}"])).labels
    after = all_keywords(patterns)
    assert (held.added, held.removed) == (len(after - before), len(before - after))
    assert library.status().rounds[0]["added"] == held.added > 0
    changed = {f"{file.name}.xmp" for file, _ in before ^ after}
    assert {
        n for n, file in snapshot(patterns[""], True).items() if file != files.get(n)
    } == changed
    assert not library.learn().report.eventful


def test_a_roll_back_takes_back_every_facet_and_holds_until_asked(library, patterns):
    teach_facet(library, patterns)
    library.label("text", patterns["writing"][:14])
    before = states(library)
    assert [each.adopted for each in library.learn().rounds] == [True, True]

    assert {each.facet for each in library.roll_back().rounds} == {"kind", "pattern"}
    assert states(library) == before
    with pytest.raises(PhotoclassError, match="nothing to roll back"):
        library.roll_back()

    library.label("text", patterns["writing"][14])
    library.label("dots", patterns["dots"][14])
    before = states(library)
    assert learn_unasked(library).rounds == []
    library.scan()
    assert states(library) == before
    assert [each.adopted for each in library.learn().rounds] == [True, True]


@pytest.mark.parametrize("kept", [0, 12])
def test_what_is_learnt_depends_only_on_the_answers_that_stand(library, patterns, kept):
    library.label("text", patterns["writing"][:kept])
    library.learn()
    expected, written = states(library), all_keywords(patterns)
    later = patterns["writing"][kept:18]
    library.label("text", later)
    assert library.learn().rounds[0].adopted
    assert looks(library, "text").count("writing") > 18

    assert "photoclass train" in library.unlabel("kind", later).notes[0]
    learn_unasked(library)
    assert not library.unlabel("kind", later).notes

    assert (states(library), all_keywords(patterns)) == (expected, written)
    assert library.model_details()["learnt"] == bool(kept)


def test_a_facet_whose_examples_are_cleared_takes_its_keywords_back(library, patterns):
    before = all_keywords(patterns)
    teach_facet(library, patterns)
    library.learn()
    library.unlabel("pattern", patterns["stripes"])
    library.learn()
    assert looks(library, "stripes") == [] and len(looks(library, "dots")) > 10
    library.unlabel("pattern", patterns["dots"])
    assert library.learn().rounds[0].removed > 0
    assert all_keywords(patterns) == before


def test_a_new_facet_waits_until_the_user_has_finished(library, patterns, monkeypatch):
    teach_facet(library, patterns, count=4)
    monkeypatch.setattr(learning, "STILL_PICKING", 0)
    assert any("'dots' has 4" in note for note in library.scan().notes)
    assert not any(each.adopted for each in learn_unasked(library).rounds)
    monkeypatch.setattr(learning, "STILL_PICKING", 3600)
    for look in ("dots", "stripes"):
        library.label(look, patterns[look][:10])
    library.scan()
    assert len(names(library, "dots")) == 10

    monkeypatch.setattr(learning, "STILL_PICKING", 0)
    monkeypatch.setattr(watching, "IDLE_AFTER", 0.1)
    monkeypatch.setattr(watching, "LEARN_EVERY", 0.1)
    with watching_in_a_thread(patterns[""]):
        eventually(lambda: len(names(library, "dots")) > 10 and not library.status().pending)
    assert set(looks(library, "dots")) == {"dots"}
    assert looks(library, "pattern:none").count("writing") >= 20
    assert "photoclass|pattern|dots" in keywords(list(library.search("dots"))[-1].path)
    assert library.status().facets["pattern"].provisional


def test_watch_learns_again_when_answers_change_and_their_counts_do_not(
    library, patterns, monkeypatch
):
    teach_facet(library, patterns)
    library.learn()
    library.label("text", patterns["writing"][0])
    monkeypatch.setattr(watching, "IDLE_AFTER", 0.1)
    monkeypatch.setattr(watching, "LEARN_EVERY", 0.1)

    def rounds(facet):
        return [each for each in library.status().rounds if each["facet"] == facet]

    with watching_in_a_thread(patterns[""]):
        eventually(lambda: rounds("kind"))
        with library._space.scan_lock():  # Spares the daemon the state in between.
            dots, stripes = (library.ids([f"path:{patterns[k][0]}"]) for k in ("dots", "stripes"))
            library.answer({"pattern:dots": stripes, "pattern:stripes": dots})
        eventually(lambda: len(rounds("pattern")) == 2)


def test_a_new_class_waits_too_and_takes_no_keyword_out(library, patterns):
    teach_facet(library, patterns)
    library.learn()
    library.add_class("pattern:writing")
    library.label("writing", patterns["writing"][:4])
    before = all_keywords(patterns)
    library.scan()
    learn_unasked(library)
    assert all_keywords(patterns) == before
    library.learn()
    assert len(before - all_keywords(patterns)) <= 1 and len(names(library, "writing")) > 4


def test_like_ranks_and_combines_with_other_terms(library, patterns, tmp_path):
    photo = patterns["stripes"][0]
    assert looks(library, [f"like:{photo}"], 8) == ["stripes"] * 8
    outside = shutil.copy(photo, tmp_path / "elsewhere.png")
    assert names(library, [f"like:{outside}"])[0] == photo.name
    assert set(names(library, [f"like:{photo}", "graphic"])) == set(names(library, "graphic"))


@pytest.mark.words
def test_words_find_photos_and_define_classes(library, patterns, home):
    for look in ("dots", "stripes", "writing"):
        for file in patterns[look][8:]:
            file.unlink()
    (home / "config.toml").write_text("[words]\nenabled = true\n")
    library.add_class("pattern:dots", "a polka dot pattern")
    notes = []
    assert list(library.search("about:stripes", on_note=notes.append)) == []
    assert "not indexed yet" in notes.pop()

    assert library.scan().indexed == library.status().photos
    assert not library.scan().eventful
    assert looks(library, 'about:"vertical stripes"', 5) == ["stripes"] * 5
    assert list(library.search("about:penguin", on_note=notes.append))
    assert [note.split(" '")[0] for note in notes] == ["Nothing matches"]
    assert looks(library, "dots") == ["dots"] * 8
    tagged = next(library.search("dots"))
    assert next(library.classify(tagged.path)).labels == tagged.labels
    library.rename_facet("pattern:dots", "spots")
    assert not library.scan().eventful
    assert "photoclass|pattern|spots" in keywords(tagged.path)
