"""A sidecar of ours hides nothing when its photo, or another sidecar, changes."""

import json
import stat
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import RECORD, bytes_with_checksum
from tests.xmp.crafted import faces
from tests.xmp.kit import (
    FLAT,
    INDOOR,
    OUTDOOR,
    PATH,
    TAGS,
    TREE,
    Library,
    exif,
    exiftool,
    host_edits,
    items,
    names,
    packet,
    picture,
    sidecar_of,
    title,
    values,
)
from tests.xmp.test_properties import scratch_photo


def value(file, name):
    return (Packet(file.read_bytes()).text(name) or "").strip() or None


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


def set_in(file, name, text):
    """As a host would, in a layout of its own."""
    edited = Packet(file.read_bytes())
    edited.set_text(name, text) if text else edited.remove(name)
    file.write_bytes(edited.to_bytes())
    host_edits(file)


def write_version_1(photo, body="", attributes="", touched=False):
    """A sidecar as the first release made it."""
    label = {"facet": "scene", "class": "outdoor", "confidence": 0.9, "state": "accepted"}
    label |= {"model": "default-1", "keyword": PATH.split("|"), "withheld": False}
    lists = {FLAT: ["outdoor"], TREE: [PATH]}
    record = {"version": 1, "labels": [label], "added": lists, "seed": "1" * 32}
    old = Packet(packet(lists, body, attributes))
    old.set_text(RECORD, json.dumps(record))
    sidecar_of(photo).write_bytes(bytes_with_checksum(old) + b"\n" * touched)


@pytest.mark.parametrize("touched", [False, True])
def test_an_edit_inside_the_photo_reaches_the_sidecar(library, photo, sidecar, touched):
    picture(photo, xmp=packet({FLAT: ["sea", "boat"]}, title("Dawn"), 'xmp:Rating="1"'))
    library.write(photo, OUTDOOR)
    if touched:
        host_edits(sidecar)
    picture(photo, xmp=packet({FLAT: ["lake", "boat"]}, "", 'xmp:Rating="5" xmp:Label="Red"'))
    library.write(photo, OUTDOOR)
    assert set(items(sidecar, TREE)) == {"lake", "boat", PATH}
    assert [value(sidecar, n) for n in ("xmp:Rating", "xmp:Label", "dc:title")] == [
        "5",
        "Red",
        None,
    ]
    assert (library.plan(photo, OUTDOOR), library.edits(photo)) == ([], [])
    assert library.plan(photo)[0].deleted != touched


def test_values_follow_after_exiftool_has_laid_them_out_anew(library, photo, sidecar, program):
    program("exiftool")
    exiftool("-overwrite_original", faces(2), "-XMP:Title=Dawn", "-XMP:Rating=1", photo)
    library.write(photo, OUTDOOR)
    exiftool("-overwrite_original", "-api", "Compact=Shorthand", "-XMP:Rating=3", sidecar)
    exiftool("-overwrite_original", faces(3), "-XMP:Title=Dusk", "-XMP:Rating=5", photo)
    Library().write(photo, OUTDOOR)  # The file alone is enough.
    shown = exiftool("-T", "-RegionName", "-Title", "-Rating", sidecar)
    assert shown == b"P0, P1, P2\tDusk\t3\n"


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([None, "1", "2", "3"])), max_size=6))
def test_a_value_follows_the_photo_unless_it_differs_in_the_sidecar(steps):
    with scratch_photo() as photo:
        library, inside, beside = Library(), None, None
        library.write(photo, OUTDOOR)
        for in_photo, stars in steps:
            if in_photo:
                picture(photo, xmp=packet(attributes=f'xmp:Rating="{stars}"' if stars else ""))
                inside, beside = stars, stars if beside == inside else beside
            else:
                set_in(sidecar_of(photo), "xmp:Rating", beside := stars)
            library.write(photo, OUTDOOR)
            assert value(sidecar_of(photo), "xmp:Rating") == beside
            assert library.plan(photo, OUTDOOR) == []


def test_keywords_changed_in_the_sidecar_stay_so(library, photo, sidecar):
    library.write(picture(photo, xmp=packet({FLAT: ["sea", "outdoor"]})), OUTDOOR)
    host_edits(sidecar, {TREE: ["photoclass", PATH, "mine"]})
    library.write(picture(photo, xmp=packet({FLAT: ["sea", "lake"], TAGS: ["a/b"]})), OUTDOOR)
    assert items(sidecar, TREE) == [PATH, "mine", "lake"]
    assert {"mine", "a/b", "photoclass/scene/outdoor"} <= set(items(sidecar, TAGS))
    assert "outdoor" in items(sidecar, FLAT)
    assert library.edits(photo) == []


@pytest.mark.parametrize("lists", [{}, {FLAT: ["mine"]}])
def test_a_list_that_we_start_in_the_users_sidecar_follows_too(library, photo, sidecar, lists):
    sidecar.write_bytes(original := packet(lists))
    library.write(picture(photo, xmp=packet({TREE: ["a|b"]})), OUTDOOR)
    assert "a|b" in items(sidecar, TREE)
    library.write(picture(photo, xmp=packet({TREE: ["a|c"]})), OUTDOOR)
    assert set(items(sidecar, TREE)) == {"a|c", PATH, *lists.get(FLAT, ())}
    library.write(photo)
    assert values(sidecar.read_bytes()) == values(original)


@pytest.mark.parametrize("touched", [False, True])
@pytest.mark.parametrize("raw", [False, True])
def test_a_short_sidecar_that_comes_later_shows_through(library, photo, sidecar, touched, raw):
    library.write(picture(photo, xmp=packet(attributes='xmp:Rating="1"')), OUTDOOR)
    if touched:
        host_edits(sidecar)
    if raw:
        picture(photo.with_suffix(".NEF"))
    theirs = 'xmp:Rating="5" exif:DateTimeOriginal="1999-09-09T09:09:09" exif:GPSLatitude="1,2N"'
    short = photo.with_suffix(".xmp")
    short.write_bytes(packet({FLAT: ["Wedding"]}, "", theirs + ' crs:Exposure="1"'))
    library.write(photo, OUTDOOR)
    for name in ("xmp:Rating", "exif:DateTimeOriginal", "exif:GPSLatitude"):
        assert value(sidecar, name) == value(short, name)
    assert (set(items(sidecar, TREE)), value(sidecar, "crs:Exposure")) == ({"Wedding", PATH}, None)
    assert library.plan(photo, OUTDOOR) == []
    set_in(short, "xmp:Rating", "2")
    library.write(photo, INDOOR)
    assert (value(sidecar, "xmp:Rating"), set(items(sidecar, FLAT))) == ("2", {"Wedding", "indoor"})
    short.unlink()
    library.write(photo, INDOOR)
    assert (value(sidecar, "xmp:Rating"), items(sidecar, FLAT)) == ("1", ["indoor"])


def test_darktable_reads_a_caption_that_someone_puts_in_the_sidecar(library, photo, sidecar):
    library.write(picture(photo, exif=exif(ImageDescription="camera")), OUTDOOR)
    assert b"darktable.sf.net" in sidecar.read_bytes()
    set_in(sidecar, "dc:description", "mine")
    library.write(photo, OUTDOOR)
    assert b"darktable.sf.net" not in sidecar.read_bytes()
    assert library.plan(photo, OUTDOOR) == []


@pytest.mark.parametrize("touched", [False, True])
def test_the_first_releases_copies_of_dates_and_sizes_go(library, photo, sidecar, touched):
    copies = 'xmp:CreateDate="2023-02-03T04:05:06" tiff:ImageWidth="3000" xmp:Rating="4"'
    taken = exif(DateTimeOriginal="1985:06:01 12:00:00")
    picture(photo, exif=taken, xmp=packet(attributes=copies + ' exif:GPSLatitude="1,2N"'))
    write_version_1(photo, "", copies + ' exif:GPSLatitude="3,4N"', touched)
    library.write(photo, OUTDOOR)
    assert (value(sidecar, "xmp:CreateDate"), value(sidecar, "tiff:ImageWidth")) == (None, None)
    assert value(sidecar, "xmp:Rating") == "4"
    assert value(sidecar, "exif:GPSLatitude") == ("3,4N" if touched else "1,2N")
    assert library.plan(photo, OUTDOOR) == []


@pytest.mark.parametrize(("host", "copied"), [("digikam", True), ("darktable", False)])
def test_ten_faces_need_a_host(library, photo, sidecar, program, host, copied):
    program("exiftool")
    library.write(photo, OUTDOOR)
    exiftool("-overwrite_original", faces(10), photo)
    for _ in range(2):
        with pytest.raises(XmpError, match="ten or more faces"):
            library.write(photo, OUTDOOR)
        assert (names(photo.parent), library.edits(photo)) == ([photo.name], [])
    Library(host).write(photo, OUTDOOR)
    assert (b"P9" in sidecar.read_bytes()) == copied


@pytest.mark.parametrize("touched", [False, True])
def test_a_sidecar_is_as_private_as_its_photo(library, photo, sidecar, touched):
    photo.chmod(0o644)
    library.write(photo, OUTDOOR)
    if touched:
        host_edits(sidecar)
    before = sidecar.read_bytes()
    for photos, expected in ((0o640, 0o640), (0o400, 0o600), (0o664, 0o664)):
        photo.chmod(photos)
        library.write(photo, OUTDOOR)
        assert (mode(sidecar), sidecar.read_bytes()) == (expected, before)
        assert library.plan(photo, OUTDOOR) == []
    sidecar.chmod(0o600)
    assert library.plan(photo, OUTDOOR) == []


def test_a_private_short_sidecar_is_not_copied_in_the_open(library, photo, sidecar):
    picture(photo.with_suffix(".NEF"))
    (short := photo.with_suffix(".xmp")).write_bytes(packet(body=title(escape("private"))))
    short.chmod(0o600)
    library.write(photo, OUTDOOR)
    assert (value(sidecar, "dc:title"), mode(sidecar)) == ("private", 0o600)


@pytest.mark.parametrize("touched", [False, True])
def test_the_first_releases_read_only_sidecar_is_mended_once(library, photo, sidecar, touched):
    write_version_1(photo, touched=touched)
    photo.chmod(0o444)
    sidecar.chmod(0o444)
    library.write(photo, OUTDOOR)
    assert mode(sidecar) == 0o644
    sidecar.chmod(0o444)
    with pytest.raises(XmpError, match="write-protected"):
        library.write(photo, INDOOR)


@pytest.mark.parametrize(
    ("sibling", "attributes", "year", "copied"),
    [
        ("NEF", "", 2020, True),
        ("NEF", "", 2010, False),
        ("NEF", "", None, False),
        ("NEF", 'exif:DateTimeOriginal="2010-01-01T10:00:00"', 2010, True),
        ("tif", 'photoshop:SidecarForExtension="tif"', 2010, False),
        ("tif", 'photoshop:SidecarForExtension="dng"', 2020, False),
        ("tif", 'exif:DateTimeOriginal="2020-01-01T10:00:00"', 2010, False),
        ("tif", "", 2010, True),
    ],
)
def test_anothers_sidecar_is_copied_only_for_the_same_shot(
    library, photo, sidecar, sibling, attributes, year, copied
):
    picture(photo.with_suffix(f".{sibling}"), exif=exif(DateTimeOriginal="2020:01:01 10:00:00"))
    picture(photo, exif=exif(DateTimeOriginal=f"{year}:01:01 10:00:00") if year else b"")
    photo.with_suffix(".xmp").write_bytes(packet({FLAT: ["private"]}, title("private"), attributes))
    library.write(photo, OUTDOOR)
    assert (b"private" in sidecar.read_bytes()) == copied
