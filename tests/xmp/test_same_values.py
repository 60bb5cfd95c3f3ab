"""Each photo program shows the same with our sidecar as without it, but for our keywords."""

import os
import shutil
from contextlib import suppress

import pytest

from photoclass_plugin.errors import XmpError
from tests.xmp import programs
from tests.xmp.crafted import make_crafted
from tests.xmp.kit import OUTDOOR, Library


@pytest.fixture(scope="module")
def photos(shared, program, tmp_path_factory):
    program("exiftool")
    make_crafted(folder := tmp_path_factory.mktemp("photos"))
    for part in ("images", "camera", "odd"):
        for source in programs.photos_in(shared / "wild" / part):
            shutil.copyfile(source, folder / source.name)
    for photo in folder.iterdir():
        os.utime(photo, (10**9, 10**9))  # darktable's date for a photo that has none.
    return folder


def compare(read, photos, tmp_path, host=None):
    """The photos that lack our keyword, and for each photo the fields that differ."""
    shown = []
    for name in ("plain", "tagged"):
        folder = shutil.copytree(photos, tmp_path / name / "photos")
        with (library := Library(host)).editor:
            for photo in programs.photos_in(folder) if name == "tagged" else ():
                with suppress(XmpError):
                    library.write(photo, OUTDOOR)
        shown.append(read(folder, folder.parent))
    before, after = shown
    assert before.keys() == after.keys() and len(before) > 120
    untagged = {name for name in after if OUTDOOR.keyword not in after[name]["keywords"]}
    changes = {}
    for name, old in before.items():
        new = after[name]
        new["keywords"] = {path for path in new["keywords"] if path[0] != "photoclass"}
        if fields := {key for key in old | new if old.get(key) != new.get(key)}:
            changes[name] = {key: (old.get(key), new.get(key)) for key in fields}
    return untagged, changes


def test_darktable(photos, tmp_path, program):
    program("darktable-cli")
    untagged, changes = compare(programs.darktable, photos, tmp_path)
    assert untagged == {"ten faces.jpg"}
    # Without a sidecar, it stumbles over this one's Latin-1 caption.
    assert changes.pop("iptc_Nikon_E995_iptc.jpg", {}) in ({}, {"saved": (False, True)})
    # Exiv2 cannot open this cut-down file, so only the sidecar tells of its no stars.
    assert changes == {"rawstub_CanonRaw.cr3": {"stars": (1, 0)}}


def test_immich(photos, tmp_path):
    untagged, changes = compare(programs.immich, photos, tmp_path)
    assert untagged == {"ten faces.jpg"}
    # Its XMP has more keywords than its IPTC. Immich now shows them, as the other two always did.
    [(field, (before, after))] = changes.pop("xmp_subject_alt.jpg").items()
    assert field == "keywords" and before < after
    assert changes == {}


@pytest.mark.digikam
@pytest.mark.parametrize("host", [None, "digikam"])
def test_digikam(photos, tmp_path, program, host):
    for name in ("digikam", "xvfb-run", "dbus-run-session"):
        program(name)
    untagged, changes = compare(programs.digikam, photos, tmp_path, host)
    assert untagged == (set() if host else {"ten faces.jpg"})
    # Exiv2 cannot open these, and beside any sidecar digiKam tries no other reader.
    for name in ("kodak_c330.raw", "rawstub_CanonRaw.cr3", "tiff_BigTIFF.tif"):
        del changes[name]
    # It drops EXIF's author and copyright unless a sidecar has them, and then it files them too.
    gains = {"creator", "copyrightNotice"}
    others = {
        name
        for name, fields in changes.items()
        if any(key not in gains or old for key, (old, _) in fields.items())
    }
    assert others == (set() if host else {"two places.jpg", "corrected in xmp.jpg"})
