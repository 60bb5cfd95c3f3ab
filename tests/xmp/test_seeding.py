import contextlib
import shutil
import struct
import subprocess
import sys
from xml.etree import ElementTree

import brotli
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.seeding.seeds import seed
from photoclass_plugin.media.metadata import Blocks, read_blocks
from tests.xmp.kit import (
    FLAT,
    INDOOR,
    OUTDOOR,
    PATH,
    TAGS,
    TREE,
    VOCABULARY,
    exif,
    exiftool,
    extended_jpeg,
    items,
    names,
    packet,
    picture,
    sidecar_of,
    text,
    title,
)

EMBEDDED = packet({FLAT: ["sea"]}, title("Dawn") + "<other:a>kept</other:a>", 'xmp:Rating="4"')


def box(kind, content):
    return struct.pack(">I4s", len(content) + 8, kind) + content


def assert_seeded(library, photo):
    library.write(photo, OUTDOOR)
    sidecar = sidecar_of(photo)
    assert (items(sidecar, FLAT), items(sidecar, TREE)) == (["sea", "outdoor"], ["sea", PATH])
    assert (text(sidecar, "dc:title"), text(sidecar, "xmp:Rating")) == ("Dawn", "4")
    assert text(sidecar, "dc:creator") == "Ann"
    assert b"kept</other:a>" in sidecar.read_bytes()


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif"])
def test_xmp_and_exif_are_read_from_what_pillow_writes(library, tmp_path, suffix):
    assert_seeded(library, picture(tmp_path / f"a.{suffix}", xmp=EMBEDDED, exif=exif(Artist="Ann")))


@pytest.mark.parametrize(("name", "big"), [("a.tif", False), ("a.tif", True), ("a.nef", False)])
def test_tiff_and_the_raws_built_on_it(library, tmp_path, name, big):
    photo = picture(tmp_path / name, tiffinfo={700: EMBEDDED, 315: "Ann"}, big_tiff=big)
    assert_seeded(library, photo)


@pytest.mark.parametrize("compressed", [False, True])
def test_png_text_after_the_pixels(library, tmp_path, compressed):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", EMBEDDED.decode(), zip=compressed)
    photo = picture(tmp_path / "a.png", exif=exif(Artist="Ann"))
    with photo.open("r+b") as file:
        file.seek(-12, 2)
        PngImagePlugin.putchunk(file, *info.chunks[0][:2])
        PngImagePlugin.putchunk(file, b"IEND")
    assert_seeded(library, photo)


@pytest.mark.parametrize("compressed", [False, True])
def test_jpeg_xl(library, tmp_path, compressed):
    data = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ") + box(b"jxlc", b"\xff\n")
    for kind, content in ((b"xml ", EMBEDDED), (b"Exif", bytes(4) + exif(Artist="Ann")[6:])):
        data += box(b"brob", kind + brotli.compress(content)) if compressed else box(kind, content)
    (photo := tmp_path / "a.jxl").write_bytes(data)
    assert_seeded(library, photo)


@pytest.mark.parametrize(
    "name",
    [
        "heic_cheers_1440x960.heic",
        "rawstub_CanonRaw.cr3",
        "rawstub_CanonRaw.cr2",
        "rawstub_FujiFilm.raf",
        "rawstub_Panasonic.rw2",
    ],
)
def test_camera_formats_need_no_exiftool(library, tmp_path, shared, program, monkeypatch, name):
    program("exiftool")
    photo = shutil.copyfile(shared / "wild/images" / name, tmp_path / name)
    (source := tmp_path / "packet").write_bytes(EMBEDDED)
    exiftool("-m", f"-XMP<={source}", "-EXIF:Artist=Ann", photo)
    monkeypatch.setenv("PATH", "")
    assert_seeded(library, photo)


def test_an_older_raw_format_is_read_through_exiftool(library, tmp_path, program):
    program("exiftool")
    tiff = picture(tmp_path / "t.tif", tiffinfo={700: EMBEDDED, 315: "Ann"}).read_bytes()
    minolta = b"\0TTW" + struct.pack(">I", len(tiff)) + tiff
    photo = tmp_path / "%d$a\n.mrw"
    photo.write_bytes(b"\0MRM" + struct.pack(">I", len(minolta)) + minolta)
    assert_seeded(library, photo)


@pytest.mark.parametrize("has_exiftool", [True, False])
@pytest.mark.parametrize(("inside", "expected"), [(b"", []), (EMBEDDED, ["sea"])])
def test_a_raw_of_unknown_structure(library, tmp_path, monkeypatch, has_exiftool, inside, expected):
    if not has_exiftool:
        monkeypatch.setenv("PATH", "")
    (photo := tmp_path / "a.raw").write_bytes(b"nii\x86" * 999 + inside + bytes(99))
    library.write(photo, OUTDOOR)
    assert items(sidecar_of(photo), FLAT) == [*expected, "outdoor"]


def test_gif(library, tmp_path, program):
    program("exiftool")
    exiftool("-XMP:Subject=sea", photo := picture(tmp_path / "a.gif", comment="hello"))
    library.write(photo, OUTDOOR)
    assert items(sidecar_of(photo), FLAT) == ["sea", "outdoor"]


@pytest.mark.parametrize(
    ("suffix", "charset"), [("jpg", "UTF8"), ("png", "Latin"), ("tif", "Latin")]
)
def test_iptc_and_exif_fill_the_gaps(library, tmp_path, program, suffix, charset):
    program("exiftool")
    long = "a keyword that is too long for IPTC as that stops at sixty-four bytes"
    settings = {
        "XMP:Title": "Dawn", "XMP:Subject": long, "IPTC:ObjectName": "stale",
        "IPTC:City": "Orléans", "IPTC:Credit": "Agency", "IPTC:By-line": "Ann",
        "EXIF:XPKeywords": "写真;sea",
        "EXIF:Rating": "3", "EXIF:Copyright": "© Ann", "EXIF:ImageDescription": "Waves",
    }  # fmt: skip
    photo = picture(tmp_path / f"a.{suffix}")
    arguments = [f"-{name}={value}" for name, value in settings.items()]
    arguments += ["-IPTC:Keywords=été", f"-IPTC:Keywords={long}"]
    exiftool("-charset", f"iptc={charset}", *arguments, photo)
    library.write(photo, OUTDOOR)
    sidecar = sidecar_of(photo)
    assert items(sidecar, TREE) == [long, "été", PATH]
    assert items(sidecar, FLAT) == [long, "été", "写真", "sea", "outdoor"]
    expected = {
        "dc:title": "Dawn", "photoshop:City": "Orléans", "photoshop:Credit": "Agency",
        "dc:creator": "Ann", "xmp:Rating": "3", "dc:rights": "© Ann", "dc:description": "Waves",
    }  # fmt: skip
    assert {name: text(sidecar, name) for name in expected} == expected


def test_each_host_keeps_the_keywords_that_it_showed(library, tmp_path):
    lists = {FLAT: ["Paris", "sea"], TREE: ["places|Paris"], TAGS: ["people/Ann"]}
    library.write(photo := picture(tmp_path / "a.jpg", xmp=packet(lists)), OUTDOOR)
    assert items(sidecar_of(photo), TREE) == ["places|Paris", PATH]
    assert set(items(sidecar_of(photo), FLAT)) == {"Paris", "sea", "Ann", "outdoor"}
    assert items(sidecar_of(photo), TAGS) == ["people/Ann", "photoclass/scene/outdoor"]


def test_extended_xmp_is_taken_but_not_what_describes_the_bytes(library, tmp_path):
    about_bytes = (
        '<c:MotionPhoto xmlns:c="http://ns.google.com/photos/1.0/camera/">secret</c:MotionPhoto>'
        '<g:Version xmlns:g="http://ns.adobe.com/hdr-gain-map/1.0/">secret</g:Version>'
        "<xmp:Thumbnails>secret</xmp:Thumbnails><darktable:history>secret</darktable:history>"
    )
    photo = extended_jpeg(tmp_path / "a.jpg", packet(body=about_bytes + title("x" * 70_000)))
    library.write(photo, OUTDOOR)
    assert text(sidecar_of(photo), "dc:title") == "x" * 70_000
    assert b"secret" not in (seeded := sidecar_of(photo).read_bytes())
    assert b"HasExtendedXMP" not in seeded


def test_dates_gps_and_orientation_stay_in_exif(library, tmp_path):
    when = "2020:01:02 03:04:05"
    camera = Image.Exif()
    camera.update({0x112: 6, 0x132: when, 0x8769: {0x9003: when}, 0x8825: {1: "N", 2: (1, 2, 3)}})
    repeats = 'exif:DateTimeOriginal="2020-01-02T03:04:05.5+01:00" xmp:CreateDate="2020-01-02"'
    attributes = f'{repeats} tiff:Orientation="1" photoshop:DateCreated="1975-06"'
    photo = picture(tmp_path / "a.jpg", exif=camera, xmp=packet(attributes=attributes))
    library.write(photo, OUTDOOR)
    seeded = sidecar_of(photo).read_text()
    assert not any(word in seeded for word in ("2020-", "2020:", "1975-", "GPS", "Orientation"))


@pytest.mark.parametrize("damage", ["header", "format"])
def test_nothing_is_created_if_the_metadata_cannot_be_read(library, tmp_path, damage):
    photo = picture(tmp_path / "a.jpg", xmp=EMBEDDED)
    photo.write_bytes(photo.read_bytes()[:200] if damage == "header" else b"no picture")
    with pytest.raises(XmpError, match="metadata cannot be read"):
        library.write(photo, OUTDOOR)
    assert names(tmp_path) == ["a.jpg"]


FLAWS = {
    "cut short": EMBEDDED[:-30],
    "cut trailer": EMBEDDED + b"<?xpacket end='w",
    "undeclared prefix": EMBEDDED.replace(b"<dc:title>", b"<a:b>c</a:b><dc:title>"),
    "undeclared dc": EMBEDDED.replace(b"xmlns:dc=", b"xmlns:cd="),
    "undeclared attribute": EMBEDDED.replace(b"xmp:Rating", b'a:b="c" xmp:Rating'),
    "ampersand": EMBEDDED.replace(b"kept", b"this & that &nbsp;"),
    "latin-1": EMBEDDED.replace(b"kept", b"\xe9t\xe9"),
    "control": EMBEDDED.replace(b"kept", b"\x01\x00&#1;"),
    "surrogates": EMBEDDED.replace(b"kept", b"&#xD83D;&#xDE00;"),
    "no uri": EMBEDDED.replace(b"urn:other/", b"my own"),
    "junk before": b"\x00junk <?xml version='1.0'?>" + EMBEDDED,
    "twice": EMBEDDED
    + EMBEDDED.replace(b"<dc:subject>", b"<!--").replace(b"</dc:subject>", b"-->"),
    "doctype": b'<!DOCTYPE x [<!ENTITY a "b">]>' + EMBEDDED,
    "loose text": EMBEDDED.replace(b"<dc:title>", b"loose<dc:title>"),
    "alternatives": EMBEDDED.replace(b"rdf:Bag", b"rdf:Alt"),
    "no structure": EMBEDDED.replace(b"kept", b"<other:b>1</other:b><other:b>2</other:b>"),
    "utf-16": EMBEDDED.decode().encode("utf-16"),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_in_the_photos_xmp_costs_nothing_else(library, tmp_path, program, flaw):
    photo = picture(tmp_path / "a.jpg", xmp=FLAWS[flaw])
    original, sidecar = photo.read_bytes(), sidecar_of(photo)
    library.write(photo, OUTDOOR)
    assert (items(sidecar, FLAT), items(sidecar, TREE)) == (["sea", "outdoor"], ["sea", PATH])
    assert (text(sidecar, "dc:title"), text(sidecar, "xmp:Rating")) == ("Dawn", "4")
    assert PATH.encode() in subprocess.check_output([program("exiv2"), "-PXv", sidecar])
    assert (photo.read_bytes(), library.plan(photo, OUTDOOR)) == (original, [])


@given(st.lists(st.tuples(st.integers(0, len(EMBEDDED)), st.binary(max_size=3)), max_size=4))
def test_any_damage_to_the_photos_xmp_gives_a_sound_packet_or_a_reason(splices):
    data = bytearray(EMBEDDED)
    for position, junk in splices:
        data[position : position + 1] = junk
    with contextlib.suppress(XmpError):
        seeded = seed(Blocks("jpeg", bytes(data)), None, VOCABULARY).packet.to_bytes()
        assert ElementTree.fromstring(seeded).tag == "{adobe:ns:meta/}xmpmeta"


def test_a_million_ancestors_are_no_obstacle(library, tmp_path):
    ancestors = packet({"photoshop:DocumentAncestors": ["a"] * 400_000, FLAT: ["sea"]})
    library.write(photo := picture(tmp_path / "a.tif", tiffinfo={700: ancestors}), OUTDOOR)
    assert items(sidecar_of(photo), FLAT) == ["sea", "outdoor"]


def test_padding_and_broken_exif_are_no_obstacle(library, tmp_path):
    broken = b"Exif\0\0II*\0\xff\xff\xff\x7f"
    library.write(
        photo := picture(tmp_path / "a.jpg", xmp=EMBEDDED + bytes(9), exif=broken), OUTDOOR
    )
    assert items(sidecar_of(photo), FLAT) == ["sea", "outdoor"]


@pytest.mark.parametrize(("lists", "expected"), [({}, ["sea", PATH]), ({FLAT: []}, [PATH])])
def test_an_existing_sidecar_is_seeded_only_if_it_has_no_list(library, tmp_path, lists, expected):
    photo = picture(tmp_path / "a.jpg", xmp=EMBEDDED)
    sidecar_of(photo).write_bytes(packet(lists))
    library.write(photo, OUTDOOR)
    assert items(sidecar_of(photo), TREE) == expected
    assert b"Dawn" not in sidecar_of(photo).read_bytes()
    library.write(photo)
    assert items(sidecar_of(photo), TREE) is None


def test_our_embedded_keywords_are_not_taken_for_the_users(library, embedder, tmp_path):
    embedder.write(photo := picture(tmp_path / "a.jpg", xmp=EMBEDDED), INDOOR)
    library.write(photo, OUTDOOR)
    assert items(sidecar_of(photo), FLAT) == ["sea", "outdoor"]


def test_a_560_megapixel_panorama_is_seeded_without_a_decoder(tmp_path):
    photo = picture(tmp_path / "a.jpg", xmp=EMBEDDED)
    frame = b"\xff\xc0\x00\x11\x08"
    size, huge = frame + struct.pack(">HH", 32, 48), frame + struct.pack(">HH", 14_000, 40_000)
    assert size in photo.read_bytes()
    photo.write_bytes(photo.read_bytes().replace(size, huge))
    script = """if True:
        import pathlib, sys
        from photoclass_plugin.records import Tag
        from photoclass_plugin.export.xmp.editor import Editor
        from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
        tags = [Tag("scene", "outdoor", 1, "accepted", "", ("outdoor",))]
        editor = Editor(None, False, Vocabulary({}))
        editor.apply(*editor.plan(pathlib.Path(sys.argv[1]), tags, {}))
        assert not {"PIL", "numpy", "pillow_heif"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script, photo], check=True)
    assert items(sidecar_of(photo), FLAT) == ["sea", "outdoor"]


def test_heic_metadata_is_what_libheif_finds(shared):
    photos = sorted(shared.glob("wild/images/heic_*"))
    assert photos
    for photo in photos:
        info, blocks = pillow_heif.open_heif(photo).info, read_blocks(photo, extract=None)
        assert blocks.xmp == (info.get("xmp") or b""), photo
        assert bool(blocks.exif) == bool(info["exif"]), photo
        assert bool(blocks.iptc) == any(each["type"] == "iptc" for each in info["metadata"]), photo


@pytest.mark.parametrize(("old", "new"), [(b"iptc", b"\xffptc"), (b"rdf+xml", b"rdf\xffxml")])
def test_a_damaged_heic_item_name_crashes_nothing(library, tmp_path, shared, old, new):
    data = (shared / "wild/images/heic_L_exif_xmp_iptc.heic").read_bytes()
    (photo := tmp_path / "a.heic").write_bytes(data.replace(old, new, 1))
    library.write(photo, OUTDOOR)
    assert "outdoor" in items(sidecar_of(photo), FLAT)
