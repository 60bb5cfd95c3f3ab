import contextlib
import re
import struct
import zlib
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFile

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media import limits
from photoclass_plugin.media.jpeg_stream import JpegStream
from tests.media.samples import distance, encoded, scene

MOTION_VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 9 + b"\xff\xd9"


def test_an_empty_file(load_bytes):
    with pytest.raises(ImageError, match="empty"):
        load_bytes(b"")


@pytest.mark.parametrize("share", [0.02, 0.3, 0.6, 0.97])
def test_a_truncated_file_is_an_error(sample, share, load_bytes):
    _, data, _ = sample
    with pytest.raises(ImageError):
        load_bytes(data[: int(share * len(data))])


@pytest.mark.parametrize("share", [0.31, 0.62, 0.83])
def test_a_tail_of_zeros_is_an_error(sample, share, load_bytes):
    _, data, _ = sample
    with pytest.raises(ImageError):
        load_bytes(data[: int(share * len(data))].ljust(len(data), b"\0"))


@pytest.mark.parametrize("tail", [bytes(5000), MOTION_VIDEO], ids=["zeros", "video"])
def test_trailing_bytes_are_fine(sample, tail, load_bytes):
    _, data, _ = sample
    assert (load_bytes(data + tail).pixels == load_bytes(data).pixels).all()


@pytest.mark.parametrize("tail", [b"\xff\xd9", MOTION_VIDEO, b"\xff" * 9999], ids=len)
def test_a_cut_jpeg_is_not_filled_in_whatever_follows(tail, load_bytes):
    data = encoded(scene(), "JPEG")
    with pytest.raises(ImageError, match="truncated"):
        load_bytes(data[: len(data) // 2] + tail)


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("JPEG", {"optimize": True}),
        ("WEBP", {}),
        ("WEBP", {"lossless": True}),
        ("TIFF", {"compression": "jpeg"}),
        ("AVIF", {"speed": 10}),
        ("JXL", {"lossless": True, "effort": 1}),
        *[(format, {}) for format in ("BMP", "TIFF", "GIF", "PNG")],
    ],
)
def test_honest_black_is_not_taken_for_a_missing_tail(format, options, load_bytes):
    image = Image.new("RGB", (1500, 2000))
    assert load_bytes(encoded(image, format, **options)).pixels.max() < 3
    ImageDraw.Draw(image).polygon([(0, 100), (1500, 90), (1500, 480), (0, 500)], "white")
    assert load_bytes(encoded(image, format, **options)).pixels.max() > 250


@settings(max_examples=12)
@given(
    changes=st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), min_size=1, max_size=4)
)
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_header_gives_a_picture_or_an_image_error(
    sample, load_bytes, monkeypatch, changes
):
    monkeypatch.setattr(limits, "MEMORY_LIMIT", 20 << 20)
    data = bytearray(sample[1])
    for place, value in changes:
        data[place] = value
    with contextlib.suppress(ImageError):
        assert load_bytes(data, allow_preview=True).pixels.shape[2] == 3


JPEG_CODINGS = [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.mark.parametrize("options", JPEG_CODINGS, ids=str)
@pytest.mark.parametrize("tail", [b"", b"\xff", bytes(500)], ids=len)
@settings(max_examples=8)
@given(seed=st.integers(0, 999))
def test_a_whole_jpeg_needs_no_end_marker(options, tail, load_bytes, seed):
    data = encoded(scene(seed, (700, 96)), "JPEG", **options)
    assert (load_bytes(data[:-2] + tail).pixels == load_bytes(data).pixels).all()


@pytest.mark.parametrize("options", JPEG_CODINGS, ids=str)
def test_a_jpeg_cut_at_a_marker_or_near_its_end_is_refused(options, load_bytes):
    data = encoded(scene(size=(700, 96)), "JPEG", **options)
    markers = [found.start() for found in re.finditer(rb"\xff[\xc4\xd0-\xd7\xda]", data)]
    for end in (*markers, *range(len(data) - 40, len(data) - 6)):
        with pytest.raises(ImageError):
            load_bytes(data[:end])


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@settings(max_examples=12)
@given(
    size=st.tuples(st.integers(150, 420), st.integers(150, 420)),
    subsampling=st.integers(0, 2),
    restarts=st.integers(0, 1),
)
def test_leaving_out_progressive_scans_changes_no_pixel(mode, size, subsampling, restarts):
    options = {"subsampling": subsampling, "restart_marker_rows": restarts}
    image = scene(size=size).convert(mode)
    baseline, progressive = (
        JpegStream(encoded(image, "JPEG", progressive=each, **options)).decode(30)
        for each in (False, True)
    )
    assert (baseline == progressive).all()


@pytest.mark.parametrize("segment", [b"\xe0\0\7JFIF\0", b"\xee\0\7Adobe"], ids=["JFIF", "Adobe"])
def test_an_empty_segment_is_passed_over(segment, load_bytes):
    data = encoded(scene(size=(64, 48)), "JPEG")
    assert (load_bytes(data[:3] + segment + data[2:]).pixels == load_bytes(data).pixels).all()


def test_pillow_still_has_the_private_parts_that_are_used():
    image = Image.open(BytesIO(data := encoded(scene(), "JPEG")))
    assert image.decodermaxblock == ImageFile.MAXBLOCK
    rows, share, _ = next(found for found in JpegStream(data).top_rows() if len(found[0]) > 9)
    assert distance(rows[..., :3], scene().crop((0, 0, 1200, round(800 * share)))) < 5


def jpeg_claiming(width, height, **options):
    data = encoded(scene(size=(64, 48)), "JPEG", **options)
    return data.replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, height, width), 1)


def png_claiming(width, height):
    data = encoded(scene(size=(64, 48)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    "data",
    [
        jpeg_claiming(40_000, 14_000, progressive=True),
        png_claiming(20_000, 20_000),
        png_claiming(1, 100_000_000),
        b"\xff\x0a" + (0b100 | 49_999 << 3 | 1 << 21).to_bytes(12, "little"),
    ],
    ids=["progressive", "png", "thin png", "jxl"],
)
def test_what_needs_too_much_memory_is_refused_from_its_header(data, load_bytes):
    with pytest.raises(ImageError, match=r"too large.*limit is 800 MB"):
        load_bytes(data)


def test_every_format_heeds_the_memory_limit(sample, load_bytes, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_LIMIT", 90_000)
    with pytest.raises(ImageError, match="too large"):
        load_bytes(sample[1])


def test_a_560_megapixel_panorama_loads(load_bytes):
    """One grey row of blocks, repeated between restart markers."""
    width, height = 40_000, 14_000
    row = encoded(Image.new("L", (width, 8), 90), "JPEG", restart_marker_rows=1, optimize=True)
    start = row.index(b"\xff\xda") + 10
    header = row[:start].replace(struct.pack(">HH", 8, width), struct.pack(">HH", height, width))
    scan = b"".join(row[start:-2] + bytes([0xFF, 0xD0 + n % 8]) for n in range(height // 8))
    picture = load_bytes(header + scan[:-2] + b"\xff\xd9")
    assert (picture.width, picture.height, picture.pixels.shape) == (width, height, (112, 320, 3))
    assert (picture.pixels == 90).all()
