"""What a sidecar copies from a photo stays true to that photo, and reaches no other."""

import pytest
from PIL import Image

from photoclass_plugin import Library
from tests.looking import keywords, labels, names, save_lists, sidecar
from tests.pictures import put
from tests.xmp.crafted import faces
from tests.xmp.kit import FLAT, TREE, exiftool, host_edits, packet, title

OUTDOOR, INDOOR = "photoclass|scene|outdoor", "photoclass|scene|indoor"


def with_xmp(photo, look, xmp):
    Image.open(put(photo, look)).save(photo, quality=95, xmp=xmp)
    return photo


@pytest.fixture
def shared_sidecar(library, photos):
    """A photo whose title and keyword we copied into a sidecar that a program then saved."""
    photo = with_xmp(photos / "a.jpg", "outdoor", packet({FLAT: ["Anna"]}, title("private")))
    library.scan(photos)
    host_edits(sidecar(photo))
    return photo


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize("look", ["unsure", "indoor"])
def test_a_picture_that_takes_the_name_keeps_none(library, shared_sidecar, undone, look):
    if undone:
        library.undo(everything=True, apply=True)
    put(shared_sidecar, look, seed=7)
    library.scan()
    assert keywords(shared_sidecar) == ([INDOOR] if look == "indoor" else [])
    assert "private" not in sidecar(shared_sidecar).read_text()


def test_after_undo_they_hide_nothing_and_still_follow(library, shared_sidecar):
    library.undo(everything=True, apply=True)
    assert "private" in sidecar(shared_sidecar).read_text()
    for word in ("second", "third"):
        with_xmp(shared_sidecar, "outdoor", packet({FLAT: [word]}, title(word))).chmod(0o600)
        library.scan()
        text = sidecar(shared_sidecar).read_text()
        assert (text.count(word), "private" in text, "photoclass" in text) == (3, False, False)
    assert sidecar(shared_sidecar).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("place", ["photo", "sidecar"])
def test_our_keywords_without_a_record_give_way(library, photos, place):
    lists = packet({FLAT: ["photoclass", "indoor", "sea"], TREE: ["photoclass", INDOOR, "sea"]})
    photo = with_xmp(photos / "a.jpg", "outdoor", lists if place == "photo" else b"")
    if place == "sidecar":
        sidecar(photo).write_bytes(lists)
    assert library.scan(photos).corrected == 0
    assert (keywords(photo), keywords(photo, "subject")) == ([OUTDOOR, "sea"], ["outdoor", "sea"])


@pytest.mark.parametrize(
    ("value", "reason"), [(faces(10), "faces"), ("-IPTC:Keywords=Smith, John", "comma")]
)
def test_a_photo_that_no_sidecar_suits_fails_no_scan(
    library, photos, program, configure, value, reason
):
    program("exiftool")
    exiftool("-overwrite_original", value, photo := put(photos / "a.jpg", "outdoor"))
    for _ in range(2):
        report = library.scan(photos)
        assert not report.failed and reason in dict(report.declined.listed)[photo]
    assert (sidecar(photo).exists(), names(library, "state:pending")) == (False, ["a.jpg"])
    configure("host = 'immich'")
    library.scan()
    assert OUTDOOR in keywords(photo)


def test_a_new_catalog_reads_and_undoes_what_was_embedded(library, photos, configure, program):
    program("exiftool")
    original = put(photo := photos / "a.jpg", "outdoor").read_bytes()
    configure("embed = true")
    library.scan(photos)
    library.label("indoor", photo)
    with Library(photos.parent / "new", model=library.status().model) as new:
        new.scan(photos)
        assert labels(new, photo)["scene"] == ("indoor", "confirmed")
        new.undo(everything=True, apply=True)
    assert (photo.read_bytes(), sidecar(photo).exists()) == (original, False)


def test_undo_leaves_an_export_that_holds_a_sidecars_record(library, photos, tagged):
    export = with_xmp(photos / "export.jpg", "indoor", sidecar(tagged).read_bytes())
    original = export.read_bytes()
    library.scan()
    assert keywords(export) == [INDOOR]
    library.undo(everything=True, apply=True)
    assert export.read_bytes() == original


@pytest.mark.parametrize("mine", ["Auto", "Auto|Ford"])
def test_a_root_that_the_user_had_is_no_marker(library, photos, configure, mine):
    lists = {"subject": mine.split("|"), "hierarchicalSubject": [mine]}
    save_lists(photo := put(photos / "a.jpg", "outdoor"), **lists)
    configure("[keywords]", "root = 'Auto'")
    for _ in range(3):
        assert library.scan(photos).withheld == 0
        assert "Auto|scene|outdoor" in keywords(photo)
        save_lists(photo, **lists)
