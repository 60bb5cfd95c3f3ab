from io import BytesIO

import pillow_heif
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from photoclass_plugin.media.decode import load
from tests.media.samples import distance, dng, encoded, exif_of, scene

STORED = scene(size=(384, 256))
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "JXL", "HEIF"]


def xmp(orientation, more=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
        'syntax-ns#"><rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:photoshop='
        f'"http://ns.adobe.com/photoshop/1.0/" {more}><tiff:Orientation>{orientation}'
        "</tiff:Orientation></rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def photo(format, exif=None, packet=b""):
    options = {"exif": exif_of({0x112: exif}).tobytes()} if exif else {}
    if format == "HEIF":  # Its writer would make a turn of the XMP's value.
        heif = pillow_heif.from_pillow(STORED)
        disguised = packet.replace(b"Orientation", b"Orientatiom") or None
        heif.save(stream := BytesIO(), xmp=disguised, **options)
        return stream.getvalue().replace(b"Orientatiom", b"Orientation")
    if format == "TIFF":
        options = {"tiffinfo": ({274: exif} if exif else {}) | ({700: packet} if packet else {})}
    if format == "PNG":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", packet.decode())
    return encoded(STORED, format, xmp=packet, speed=10, effort=1, **options)


def assert_turned(picture, orientation):
    (stored := STORED.copy()).getexif()[0x112] = orientation
    expected = ImageOps.exif_transpose(stored)
    assert (picture.width, picture.height) == expected.size
    assert distance(picture.pixels, expected) < 8


@pytest.mark.parametrize("format", FORMATS)
def test_a_turn_held_only_in_the_embedded_xmp(format, load_bytes):
    assert_turned(load_bytes(photo(format, packet=xmp(6))), 6)


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "JXL"])
@pytest.mark.parametrize(("exif", "sidecar"), [(None, 8), (6, 6), (6, 3), (8, 5)])
def test_a_sidecar_replaces_the_photos_turn(format, exif, sidecar, load_bytes, tmp_path):
    (tmp_path / "picture.jpg.xmp").write_bytes(xmp(sidecar))
    assert_turned(load_bytes(photo(format, exif, xmp(exif) if exif else b"")), sidecar)


@pytest.mark.parametrize("format", FORMATS[:4])
@pytest.mark.parametrize("exif", [1, 8])
def test_exif_wins_over_embedded_xmp(format, exif, load_bytes):
    assert_turned(load_bytes(photo(format, exif, xmp(6))), exif)


@pytest.mark.parametrize(("format", "expected"), [("JPEG", 1), ("TIFF", 1), ("HEIF", 6)])
def test_a_sidecar_that_says_upright(format, expected, load_bytes, tmp_path):
    (tmp_path / "picture.jpg.xmp").write_bytes(xmp(1))
    assert_turned(load_bytes(photo(format, 6)), expected)


@pytest.mark.parametrize("text", [xmp(0), xmp(9), xmp("x"), b"", b"\xff<tiff:Orientation>6"])
def test_a_sidecar_without_a_valid_turn_changes_nothing(text, load_bytes, tmp_path):
    (tmp_path / "picture.jpg.xmp").write_bytes(text)
    assert_turned(load_bytes(photo("JPEG", 3)), 3)


def test_pixels_that_were_turned_since_are_not_turned_again(load_bytes, tmp_path):
    stale = xmp(6, 'tiff:ImageWidth="384" tiff:ImageLength="256"')
    (tmp_path / "picture.jpg.xmp").write_bytes(stale)
    assert_turned(load_bytes(encoded(STORED.transpose(Image.Transpose.ROTATE_270), "JPEG")), 6)


@pytest.mark.parametrize("named", ["", "JPG"])
def test_a_short_sidecar_turns_only_its_own_photo(named, tmp_path):
    (tmp_path / "a.jpg").write_bytes(photo("JPEG"))
    (tmp_path / "a.dng").write_bytes(dng(STORED, STORED))
    (tmp_path / "a.xmp").write_bytes(xmp(8, f'photoshop:SidecarForExtension="{named}"'))
    assert_turned(load(tmp_path / "a.jpg"), 8 if named else 1)
    assert_turned(load(tmp_path / "a.dng"), 1 if named else 8)
