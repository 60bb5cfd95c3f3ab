import os
import sys
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.formats import is_image, is_raw
from tests.media.samples import distance, dng, encoded, heic, scene


def test_suffixes_in_any_case():
    assert all(map(is_image, ["a.JPG", "a.b.HeIc", "-a\n.webp", "a.CR3", "a.jxl"]))
    assert not any(map(is_image, ["a.mp3", "a.jpg.xmp", "jpg", "a.eps"]))
    assert is_raw("a.NEF") and not is_raw("a.tif")


def test_every_format_gives_its_first_picture(sample, load_bytes):
    name, data, image = sample
    picture = load_bytes(data)
    assert (picture.camera["format"], picture.source) == (name, "decode")
    assert (picture.width, picture.height) == image.size
    assert (picture.pixels.shape, picture.pixels.dtype) == ((213, 320, 3), np.uint8)
    assert distance(picture.pixels, image) < 8


@pytest.mark.parametrize(
    ("size", "shape"), [((40, 30), (30, 40)), ((1, 1), (1, 1)), ((9000, 2), (1, 320))]
)
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_never_enlarged_and_never_empty(format, size, shape, load_bytes):
    assert load_bytes(encoded(Image.new("RGB", size), format)).pixels.shape[:2] == shape


def test_fine_patterns_are_averaged_across_bands(load_bytes):
    stripes = np.zeros((1500, 2000), np.uint8)
    stripes[::2] = 200
    assert set(np.unique(load_bytes(encoded(Image.fromarray(stripes), "BMP")).pixels)) <= set(
        range(85, 116)
    )


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *[(format, "RGBA") for format in ("PNG", "WEBP", "TIFF", "GIF", "AVIF", "JXL", "HEIC")],
        ("PNG", "LA"),
        ("PNG", "P"),
    ],
)
def test_transparency_is_white(format, mode, load_bytes, program, tmp_path):
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((60, 60, 60, 255), (0, 0, 32, 64))
    image = image.convert(mode)
    data = (
        heic(program("heif-enc"), tmp_path, image) if format == "HEIC" else encoded(image, format)
    )
    pixels = load_bytes(data).pixels.astype(int)
    assert abs(pixels[32, 8] - 60).max() < 6 and pixels[32, 56].min() > 250


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("suffix", "dtype", "white"),
    [(".png", np.uint16, 65535), (".tif", np.uint16, 65535), (".tif", np.float32, 1)],
)
def test_deep_samples_are_scaled_not_clipped(suffix, dtype, white, channels, load_bytes):
    image = scene(size=(90, 60)).convert("L" if channels == 1 else "RGB")
    samples = (np.atleast_3d(image)[..., ::-1] / 255 * white).astype(dtype)
    assert distance(load_bytes(cv2.imencode(suffix, samples)[1].tobytes()).pixels, image) < 1


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk(format, load_bytes):
    image = scene(size=(300, 200))
    assert distance(load_bytes(encoded(image.convert("CMYK"), format)).pixels, image) < 4


def test_raw_shows_its_preview_upright(load_bytes):
    sensor, shown = scene(0, (600, 400)), scene(1, (600, 400))
    picture = load_bytes(dng(sensor, shown, orientation=6), "a.dng")
    assert (picture.width, picture.height) == (400, 600)
    assert distance(picture.pixels, shown.rotate(-90, expand=True)) < 5


@pytest.mark.parametrize("preview", [None, scene(1, (120, 80))])
def test_raw_without_a_usable_preview_is_developed(preview, load_bytes):
    sensor = scene(0, (600, 400))
    pixels = load_bytes(dng(sensor, preview, orientation=8), "a.dng").pixels
    expected = np.asarray(sensor.rotate(90, expand=True).resize(pixels.shape[1::-1]))
    assert np.corrcoef(pixels.ravel(), expected.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("format", ["EPS", "PPM", "PCX", "ICO", "TGA", "JPEG2000"])
def test_other_decoders_are_never_tried(format, load_bytes):
    with pytest.raises(ImageError, match="not a picture"):
        load_bytes(encoded(scene(size=(32, 32)), format))


def test_a_recompressed_jpeg_in_jpeg_xl(load_bytes, tmp_path):
    (tmp_path / "in.jpg").write_bytes(jpeg := encoded(scene(), "JPEG"))
    with Image.open(tmp_path / "in.jpg") as image:
        image.save(stream := BytesIO(), "JXL", lossless_jpeg=True, effort=1)
    assert np.array_equal(load_bytes(stream.getvalue()).pixels, load_bytes(jpeg).pixels)


def test_jpeg_xl_without_its_decoder_names_the_install_command(load_bytes, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_jxl", None)
    with pytest.raises(ImageError, match=r'pip install "\.\[jxl\]"'):
        load_bytes(b"\xff\x0a" + bytes(20))


def test_odd_file_names(sample, load_bytes):
    # Only Linux file systems take any bytes as a name.
    name = os.fsdecode(b"-caf\xe9\n%s $x.JPG") if sys.platform == "linux" else "-café %s $x.JPG"
    assert load_bytes(sample[1], name).width == sample[2].width


def test_a_missing_file_is_no_image_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "gone.jpg")


def test_real_files_load_and_stubs_are_explained(shared):
    failed = {}
    for path in (shared / "wild/images").iterdir():
        try:
            assert max(load(path, allow_preview=True).pixels.shape) <= 320
        except ImageError as error:
            failed[path.name] = str(error)
    assert all("stub" in name for name in failed), failed
    assert all("truncated" in text or "RAW" in text for text in failed.values()), failed


def test_real_files_that_are_odd_but_whole(shared):
    photos = [path for path in (shared / "wild/odd").iterdir() if is_image(path.name)]
    flat = [path.name for path in photos if load(path, allow_preview=True).pixels.std() < 10]
    assert len(photos) > 5 and flat == ["canon_r5.HIF"]  # It is black in every decoder.
