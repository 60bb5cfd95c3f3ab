import struct
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import IFDRational

from photoclass_plugin.media.colour import HLG, PQ, CodePoints, to_srgb
from photoclass_plugin.media.decode import load
from tests.media.samples import distance, encoded, exif_of, hevc_item, phone_heic, prop, scene

WITH_EXIF = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "JXL"]
SHOT = {
    0x9003: "2024:06:01 12:30:05",
    0x829A: IFDRational(1, 250),
    0x829D: IFDRational(28, 10),
    0x8827: 400,
    0x920A: IFDRational(35),
    0xA405: 52,
    0x9209: 0x19,
    0x9206: IFDRational(0, 0),
}
# Worked out with the published matrix from linear Display P3 to linear sRGB.
P3_ORANGE, AS_SRGB = (200, 100, 50), (215, 93, 31)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", WITH_EXIF[:-1])
def test_all_eight_orientations(format, orientation, load_bytes):
    stored = scene(size=(192, 128))
    data = encoded(stored, format, exif=exif_of({0x112: orientation}).tobytes(), speed=10)
    stored.getexif()[0x112] = orientation
    expected = ImageOps.exif_transpose(stored)
    picture = load_bytes(data)
    assert (picture.width, picture.height) == picture.pixels.shape[1::-1] == expected.size
    assert distance(picture.pixels, expected) < 8


@pytest.mark.parametrize("format", WITH_EXIF)
def test_capture_time_and_camera_data(format, load_bytes):
    picture = load_bytes(encoded(scene(size=(48, 32)), format, exif=exif_of(shot=SHOT).tobytes()))
    assert picture.taken == datetime(2024, 6, 1, 12, 30, 5)
    assert picture.camera == {
        "format": format.lower(),
        "exposure_time": 0.004,
        "f_number": 2.8,
        "iso": 400,
        "focal_length": 35,
        "focal_length_35mm": 52,
        "flash_fired": 1,
    }


def test_bad_values_cost_only_themselves(load_bytes):
    exif = exif_of({0x112: 0}, {0x9003: "0000:00:00 00:00:00", 0x8827: (200, 0)})
    picture = load_bytes(encoded(scene(size=(48, 32)), "JPEG", exif=exif))
    assert (picture.taken, picture.width) == (None, 48)
    assert picture.camera == {"format": "jpeg", "iso": 200}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF"])
@given(changes=st.lists(st.tuples(st.integers(0, 150), st.integers(0, 255)), max_size=8))
def test_broken_exif_never_fails_a_picture(format, load_bytes, changes):
    block = exif_of({0x11A: IFDRational(72), 0x128: 2}, SHOT).tobytes()
    data = bytearray(encoded(Image.new("RGB", (16, 16), "white"), format, exif=block, speed=10))
    start = data.index(block[6:14])
    for place, value in changes:
        data[start + place] = value
    assert load_bytes(data).pixels.min() > 250


def p3_profile():
    """Little CMS's sRGB profile, with Display P3's colorants (adapted to D50) put in."""
    icc = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    colorants = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in colorants.items():
        (offset,) = struct.unpack_from(">I", icc, icc.index(tag) + 4)
        struct.pack_into(">3i", icc, offset + 8, *(round(v * 65536) for v in xyz))
    return bytes(icc)


@pytest.mark.parametrize("format", WITH_EXIF[:-1])
def test_display_p3_profile(format, load_bytes):
    data = encoded(Image.new("RGB", (32, 32), P3_ORANGE), format, icc_profile=p3_profile())
    assert load_bytes(data).pixels[9, 9].tolist() == pytest.approx(AS_SRGB, abs=4)


@pytest.mark.parametrize("format", ["HEIC", "AVIF", "PNG"])
def test_display_p3_code_points(format, load_bytes, program, tmp_path):
    image = Image.new("RGB", (64, 64), P3_ORANGE)
    if format == "PNG":
        (chunks := PngInfo()).add(b"cICP", bytes([12, 13, 0, 1]))
        data = encoded(image, "PNG", pnginfo=chunks)
    elif format == "AVIF":
        data = encoded(image, "AVIF").replace(b"nclx\0\1", b"nclx\0\x0c")
    else:
        tile = hevc_item(program("heif-enc"), tmp_path, image)
        nclx = prop(b"colr", b"nclx" + struct.pack(">3HB", 12, 13, 6, 0x80))
        data = phone_heic(image.size, 1, [tile], tile, [nclx])
    assert load_bytes(data).pixels[9, 9].tolist() == pytest.approx(AS_SRGB, abs=4)


def test_adobe_rgb_named_only_in_the_exif(load_bytes):
    exif = exif_of(shot={0xA001: 0xFFFF, 0xA005: {1: "R03"}})
    data = encoded(Image.new("RGB", (32, 32), (144, 255, 60)), "JPEG", exif=exif, quality=100)
    red, green, blue = load_bytes(data).pixels[9, 9]  # Adobe RGB's name for sRGB's pure green
    assert red < 25 and green > 252 and blue < 25


@pytest.mark.parametrize(("transfer", "signal"), [(PQ, 0.38), (HLG, 0.38)])
def test_hdr_mid_grey_stays_mid_grey(transfer, signal):
    """ITU-R BT.2408 puts an 18% grey card at 38% of either signal."""
    pixels = np.array([[[round(255 * signal)] * 3, [255] * 3]], np.uint8)
    grey, peak = to_srgb(pixels, CodePoints(9, transfer))[0]
    assert grey.min() > 95 and grey.max() < 120 and peak.min() == 255


@pytest.mark.parametrize(
    ("mode", "icc"), [("RGB", b"junk"), ("L", p3_profile())], ids=["junk", "L"]
)
def test_an_unusable_profile_is_ignored(mode, icc, load_bytes):
    assert (
        load_bytes(encoded(Image.new(mode, (8, 8), "grey"), "PNG", icc_profile=icc)).pixels == 128
    ).all()


def test_real_orientations_give_one_picture(shared):
    first, *others = (load(shared / f"wild/images/orient_Landscape_{n}.jpg") for n in range(1, 9))
    assert all(distance(other.pixels, Image.fromarray(first.pixels)) < 3 for other in others)
