"""A save by a program that never read our keywords is not the user's removal."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from photoclass_plugin import Library
from tests.looking import add_keyword, edit, keywords, labels, names, save_lists, sidecar, snapshot
from tests.pictures import put

OUTDOOR, INDOOR = "photoclass|scene|outdoor", "photoclass|scene|indoor"


def quiet_scan(library):
    report = library.scan()
    assert (report.withheld, report.corrected, report.failed) == (0, 0, False)


@pytest.mark.parametrize(
    "lists",
    [["subject"], ["hierarchicalSubject"], ["TagsList"], ["subject", "hierarchicalSubject"]],
    ids=str,
)
@pytest.mark.parametrize("mine", [["mine"], []], ids=str)
def test_an_overwritten_list_is_written_back_every_time(library, tagged, lists, mine):
    for _ in range(3):
        save_lists(tagged, **dict.fromkeys(lists, mine))
        quiet_scan(library)
        for name in lists:
            assert sorted(item[-7:] for item in keywords(tagged, name)) == [*mine, "outdoor"]


def test_a_late_sidecar_gains_our_keyword_and_keeps_its_own_of_that_name(library, tagged):
    sidecar(tagged).unlink()
    save_lists(tagged, subject=["mine", "outdoor"])
    os.utime(sidecar(tagged), (1e9, 1e9))
    quiet_scan(library)
    assert OUTDOOR in keywords(tagged)
    library.undo(everything=True, apply=True)
    assert (keywords(tagged, "subject", None), keywords(tagged)) == (["mine", "outdoor"], [])


@pytest.mark.parametrize(
    ("tags_list", "scene", "left"),
    [
        ([""], ("outdoor", "accepted"), [OUTDOOR]),
        (["photoclass"], ("outdoor", "accepted"), []),
        (["photoclass", "photoclass/scene/indoor"], ("indoor", "confirmed"), [INDOOR]),
    ],
)
def test_immich_edits_only_its_own_list(library, tagged, tags_list, scene, left):
    save_lists(tagged, TagsList=tags_list)
    library.scan()
    assert (labels(library, tagged)["scene"], keywords(tagged)) == (scene, left)


def test_immich_saves_the_tag_that_it_read_before_a_relabel(library, tagged):
    library.label("indoor", tagged)
    save_lists(tagged, TagsList=["mine", "photoclass", "photoclass/scene/outdoor"])
    quiet_scan(library)
    assert labels(library, tagged)["scene"] == ("indoor", "confirmed")
    assert keywords(tagged, "TagsList") == ["mine", "photoclass/scene/indoor"]


@pytest.mark.parametrize("saved", ["the guess", "an answer", "a removal"])
def test_a_restored_backup_is_brought_up_to_date(library, tagged, saved):
    if saved == "an answer":
        library.label("close-up", tagged)
    elif saved == "a removal":
        edit(tagged, "outdoor", None)
        library.scan()
    backup = sidecar(tagged).read_bytes()
    library.label("indoor", tagged)
    sidecar(tagged).write_bytes(backup)
    quiet_scan(library)
    assert labels(library, tagged)["scene"] == ("indoor", "confirmed")
    assert (keywords(tagged), keywords(tagged, "subject")) == ([INDOOR], ["indoor"])


@pytest.mark.parametrize("with_catalog", [True, False])
def test_a_keyword_that_a_host_brings_back_is_no_answer(library, photos, configure, with_catalog):
    photo = put(photos / "a.jpg", "unsure")
    configure("max_error = 0.1")
    library.scan(photos)
    known_to_host = keywords(photo, marker=None)
    configure()
    library.scan()
    save_lists(photo, hierarchicalSubject=known_to_host)
    with Library(None if with_catalog else photos.parent, model=library.status().model) as used:
        assert used.scan(photos).corrected == 0
        assert labels(used, photo)["scene"] == ("outdoor", "review")
    assert keywords(photo) == [OUTDOOR][with_catalog:]


def test_a_keyword_that_a_host_has_not_seen_yet_is_written_back_once(library, tagged, configure):
    configure("[facets.pets]", "classes = ['cat']")
    library.label("cat", tagged)
    for left in (["photoclass|pets|cat", OUTDOOR], [OUTDOOR]):
        edit(tagged, "cat", None)
        library.scan()
        assert (keywords(tagged), labels(library, tagged)["pets"]) == (left, ("cat", "confirmed"))


@pytest.mark.parametrize("look", ["unsure", "outdoor", "text"])
def test_adding_our_path_is_an_answer(library, photos, look):
    library.scan(put(photo := photos / "a.jpg", look).parent)
    add_keyword(photo, INDOOR)
    assert library.scan().corrected == 1
    assert (labels(library, photo)["scene"], keywords(photo)) == (("indoor", "confirmed"), [INDOOR])
    library.label("close-up", photo)
    assert keywords(photo) == ["photoclass|scene|close-up"]


def test_the_user_can_swap_back_and_put_back(library, tagged):
    for old, new in (("outdoor", "indoor"), ("indoor", "outdoor")):
        edit(tagged, old, new)
        assert library.scan().corrected == 1
    edit(tagged, "outdoor", None)
    library.scan()
    add_keyword(tagged, OUTDOOR)
    library.scan()
    assert (keywords(tagged), names(library, "state:withheld")) == ([OUTDOOR], [])


def test_a_deleted_sidecar_stays_deleted_though_it_held_an_answer(library, tagged, configure):
    library.label("indoor", tagged)
    sidecar(tagged).unlink()
    for config in ("", "review_keyword = true"):
        configure(config)
        library.scan()
        assert not sidecar(tagged).exists()


@pytest.fixture
def released(tmp_path):
    """A library that version 1 tagged, and one of its photos. Its sidecars have no marker."""
    stored = Path(__file__).parents[1] / "stored/version-1"
    stored = shutil.copytree(stored, tmp_path.resolve() / "stored")
    with Library(stored / "home", model=stored / "home/hues.npz") as library:
        library.scan(stored / "photos")
        yield library, stored / "photos/accepted.jpg"


@pytest.mark.parametrize("by", ["a late copy", "darktable", "Immich"])
def test_an_overwrite_of_version_1_is_written_back_with_the_marker(released, by):
    library, photo = released
    if by == "a late copy":
        sidecar(photo).unlink()
    save_lists(photo, **{"TagsList" if by == "Immich" else "hierarchicalSubject": ["mine"]})
    if by == "darktable":
        mark = (
            '<rdf:Description xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="5"'
        )
        sidecar(photo).write_text(sidecar(photo).read_text().replace("<rdf:Description", mark))
    library.scan(photo.parent)
    assert {"photoclass", OUTDOOR} <= set(keywords(photo, marker=None))
    edit(photo, "outdoor", None)
    assert library.scan(photo.parent).withheld == 1


@pytest.mark.parametrize("marker", [["photoclass"], []], ids=["a removal", "an old darktable"])
def test_the_marker_tells_a_removed_subject_from_version_1_coming_back(released, marker):
    library, photo = released
    before = keywords(photo)
    library.label("subject:bridge", photo)
    flat = [keyword.rpartition("|")[2] for keyword in before]
    save_lists(photo, hierarchicalSubject=[*marker, *before], subject=["photoclass", *flat])
    if keywords(photo, "TagsList"):
        save_lists(photo, TagsList=[*marker, *(each.replace("|", "/") for each in before)])
    assert library.scan(photo.parent).corrected == len(marker)
    assert ("photoclass|subject|bridge" in keywords(photo)) == (not marker)


def test_a_removal_from_version_1_holds(released):
    library, photo = released
    edit(photo, "outdoor", None)
    assert library.scan(photo.parent).withheld == 1
    assert OUTDOOR not in keywords(photo)


def test_darktable_at_its_defaults(library, photos, tmp_path, program):
    def darktable(lua):
        script = f"dt = require 'darktable'; {lua}"
        export = [put(tmp_path / "other.jpg", "text"), tmp_path / "out/$(FILE_NAME).jpg"]
        settings = ["--configdir", tmp_path, "--cachedir", tmp_path, "--disable-opencl"]
        # These two are the defaults of the program with a window.
        settings += ["--library", tmp_path / "lib.db", "--conf", "write_sidecar_files=on import"]
        command = [program("darktable-cli"), *export, "--core", *settings, "--luacmd", script]
        subprocess.run(command, check=True, capture_output=True, timeout=200)

    early, late = put(photos / "early.jpg", "outdoor"), put(photos / "late.jpg", "outdoor", 1)
    darktable(f"dt.database.import([[{early}]])")
    library.scan(photos)
    darktable(
        "for _, image in ipairs(dt.database) do dt.tags.attach(dt.tags.create('mine'), image) end;"
        f"late = dt.database.import([[{late}]]); dt.tags.detach(dt.tags.find('{OUTDOOR}'), late)"
    )
    assert (keywords(early, marker=None), keywords(late, marker=None)) == (["mine"], ["photoclass"])
    library.scan()
    assert (keywords(early), names(library, "state:withheld")) == (["mine", OUTDOOR], ["late.jpg"])
    library.undo(everything=True, apply=True)
    assert not any(b"photoclass" in data for data, _ in snapshot(photos).values())
