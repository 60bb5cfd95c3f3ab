"""Two catalogs on one library, and changes of model or settings."""

import os
import time

import pytest

from photoclass_plugin import Library
from tests.looking import add_keyword, edit, keywords, labels, sidecar, snapshot
from tests.pictures import put

OUTDOOR, INDOOR = ["photoclass|scene|outdoor"], ["photoclass|scene|indoor"]


@pytest.fixture
def nas(library, photos, tagged, tmp_path):
    (tmp_path / "nas").mkdir()
    with Library(tmp_path / "nas", model=library.status().model) as other:
        other.scan(photos)
        yield other


def agreed(photo, *libraries):
    """The scene that all catalogs hold once each has scanned."""
    for library in libraries:
        library.scan()
    before = snapshot(photo.parent, times=True)
    for library in libraries:
        library.scan()
    assert snapshot(photo.parent, times=True) == before
    (scene,) = {labels(library, photo).get("scene") for library in libraries}
    return scene


@pytest.mark.parametrize("skew", [0, 120, -120])
def test_the_newest_answer_wins_whatever_the_clocks_say(library, nas, tagged, monkeypatch, skew):
    clock = time.time
    for turn, scene in enumerate(["indoor", "close-up", "outdoor", "indoor"]):
        monkeypatch.setattr(time, "time", lambda ahead=skew * (turn % 2): clock() + ahead)
        (library, nas)[turn % 2].label(scene, tagged)
        assert agreed(tagged, nas, library) == (scene, "confirmed")
        assert keywords(tagged) == [f"photoclass|scene|{scene}"]


@pytest.mark.parametrize(("name", "state"), [("a.jpg", "accepted"), ("other.jpg", "review")])
@pytest.mark.parametrize("seen", [True, False])
def test_a_clearing_is_an_answer_too(library, nas, photos, name, state, seen):
    library.label("indoor", photos / name)
    if seen:
        nas.scan()
    nas.unlabel("scene", photos / name)
    assert agreed(photos / name, library, nas) == ("outdoor", state)
    assert labels(library, photos / name)["kind"] == ("photo", "accepted")


def test_a_later_scene_outranks_an_earlier_kind(library, nas, tagged):
    library.label("graphic", tagged)
    nas.label("indoor", tagged)
    assert (agreed(tagged, library, nas), keywords(tagged)) == (("indoor", "confirmed"), INDOOR)


@pytest.mark.parametrize("later", ["catalog", "program"])
def test_an_answer_that_could_not_be_written_loses_to_a_later_one(library, nas, tagged, later):
    good = sidecar(tagged).read_bytes()
    sidecar(tagged).write_text("<half")
    assert library.label("close-up", tagged).unwritten.count == 1
    sidecar(tagged).write_bytes(good)
    time.sleep(0.02)
    nas.label("indoor", tagged) if later == "catalog" else edit(tagged, "outdoor", "indoor")
    assert (agreed(tagged, library, nas), keywords(tagged)) == (("indoor", "confirmed"), INDOOR)


def test_an_edit_follows_the_answer_that_it_replaces_whatever_its_mtime(library, nas, tagged):
    library.label("close-up", tagged)
    edit(tagged, "close-up", "indoor")
    os.utime(sidecar(tagged), (1e9, 1e9))
    assert agreed(tagged, nas, library) == ("indoor", "confirmed")


def test_a_restored_keyword_is_not_taken_out_by_the_other_catalog(library, nas, tagged):
    edit(tagged, "outdoor", None)
    agreed(tagged, library, nas)
    library.scan(restore=True)
    agreed(tagged, nas, library)
    assert keywords(tagged) == OUTDOOR


@pytest.mark.parametrize(
    "config",
    [
        "max_error = 0.1",
        "review_keyword = true",
        "[keywords]\nroot = 'auto'\noutdoor = 'draussen'",
        "[facets.pets]\nclasses = ['cat']",
    ],
)
def test_catalogs_with_other_settings_come_to_rest(library, nas, photos, tagged, configure, config):
    configure(config)
    if "pets" in config:
        library.label("cat", tagged)
    library.scan()
    written = snapshot(photos, times=True)
    for each in (nas, library, nas):
        each.scan()
    assert snapshot(photos, times=True) == written


@pytest.mark.parametrize("same_catalog", [True, False])
def test_a_model_that_cannot_do_better_leaves_the_keywords(library, tagged, tmp_path, same_catalog):
    with Library(None if same_catalog else tmp_path / "nas", model="pictorial") as weaker:
        weaker.scan(tagged.parent)
        assert keywords(tagged) == OUTDOOR
        if same_catalog:
            assert labels(weaker, tagged)["scene"] == ("outdoor", "accepted")


def test_a_stricter_max_error_reaches_the_labels_of_an_earlier_model(library, tagged, configure):
    with Library(model="pictorial") as weaker:
        weaker.scan()
        configure("max_error = 0.005")
        weaker.scan()
    assert keywords(tagged) == []


def test_with_embedding_off_only_undo_writes_to_a_photo(library, photos, configure, program):
    program("exiftool")
    original = put(photo := photos / "a.jpg", "unsure").read_bytes()
    configure("embed = true", "max_error = 0.1")
    library.scan(photos)
    embedded = photo.read_bytes()
    configure()
    library.scan()
    library.label("scene:none", photo)
    library.label("indoor", photo)
    library.unlabel("scene", photo)
    assert photo.read_bytes() == embedded != original
    library.undo(everything=True, apply=True)
    assert snapshot(photos) == {"a.jpg": (original, False)}


def test_undo_in_each_catalog_holds(library, nas, tagged):
    add_keyword(tagged, "mine")
    for each in (library, nas):
        each.undo(everything=True, apply=True)
        agreed(tagged, nas, library)
    assert keywords(tagged, marker=None) == ["mine"]
