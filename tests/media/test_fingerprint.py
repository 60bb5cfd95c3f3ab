import io
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance

from photoclass_plugin.media.decode import load
from photoclass_plugin.media.fingerprint import Fingerprint, same_picture, same_pixels
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.media.picture_id import is_about, picture_id
from photoclass_plugin.media.shrink import upright

NOON = "2024:06:01 12:00:00"


def scene(seed=0, left=0):
    noise = np.random.default_rng(seed).integers(20, 220, (10, 14, 3), np.uint8)
    wide = cv2.resize(noise, (660, 480), interpolation=cv2.INTER_CUBIC)
    return Image.fromarray(wide[:, left : left + 640])


def screen(text):
    image = Image.new("RGB", (1280, 800), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 300, 800), "gray")
    draw.rectangle((0, 0, 1280, 90), "navy")
    draw.text((400, 300), text, "black")
    return image


@pytest.fixture
def fingerprint(tmp_path):
    def of(image, taken=None, subsecond=None, format="JPEG"):
        exif = Image.Exif()
        values = {0x9003: taken, 0x9291: subsecond}
        exif.get_ifd(0x8769).update({tag: value for tag, value in values.items() if value})
        image.save(data := io.BytesIO(), format, exif=exif)
        (tmp_path / "file").write_bytes(data.getvalue())
        return Fingerprint.of(load(tmp_path / "file"))

    return of


def from_catalog_0001(fingerprint):
    return replace(fingerprint, data=fingerprint.data[:256], pixel_digest=None)


def same_by_text(old, new):
    return is_about(picture_id(old, b"one file"), new, b"another file")


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 8))
def test_an_orientation_tag_leaves_the_pixels_the_same(height, width, orientation):
    def of(pixels):
        return Fingerprint.of(Picture(pixels, "decode", *pixels.shape[1::-1], None, {}))

    pixels = np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)
    assert of(pixels).pixel_digest == of(upright(pixels, orientation)).pixel_digest
    changed = pixels.copy()
    changed[0, 0, 0] ^= 1
    assert not same_pixels(of(pixels), of(changed))


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_screens_that_differ_in_one_digit_are_two_pictures(fingerprint, format):
    one, other = (fingerprint(screen(f"Your code is 123{n}"), format=format) for n in (4, 5))
    assert not (same_pixels(one, other) or same_picture(one, other) or same_by_text(one, other))
    assert not same_pixels(from_catalog_0001(one), other)


@pytest.mark.parametrize("old", [lambda each: each, from_catalog_0001], ids=["new", "0001"])
@pytest.mark.parametrize("image", [scene(), screen("Hello")], ids=["photo", "screen"])
def test_a_date_or_a_turn_leaves_the_picture_the_same(fingerprint, image, old):
    before = old(fingerprint(image))
    for after in (fingerprint(image, NOON), fingerprint(image.rotate(90, expand=True))):
        assert same_picture(before, after) and same_by_text(before, after)


@pytest.mark.parametrize("old", [lambda each: each, from_catalog_0001], ids=["new", "0001"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda image: ImageEnhance.Contrast(image).enhance(1.2),
        lambda image: image.convert("L").resize((320, 240)),
        lambda image: image.crop((100, 20, 560, 400)).rotate(90, expand=True),
        lambda image: image.rotate(1.5).crop((20, 20, 620, 460)),
    ],
    ids=["toned", "grey and shrunk", "cropped and turned", "straightened"],
)
def test_a_dated_photo_outlasts_an_edit_but_is_not_followed_by_it(fingerprint, edit, old):
    before, after = old(fingerprint(scene(), NOON)), fingerprint(edit(scene()), NOON)
    assert same_picture(before, after) and not same_pixels(before, after)
    assert not same_picture(before, fingerprint(edit(scene(seed=1)), NOON))


def test_the_next_frame_is_another_picture(fingerprint):
    first = fingerprint(scene(), NOON, "10")
    untimed = fingerprint(scene(), NOON), fingerprint(scene(left=6), NOON)
    assert not (same_picture(*untimed) or same_by_text(*untimed))
    for time in ((NOON, "35"), ("2024:06:01 12:00:01", "10")):
        on_a_tripod = fingerprint(ImageEnhance.Brightness(scene()).enhance(1.01), *time)
        assert not (same_picture(first, on_a_tripod) or same_by_text(first, on_a_tripod))


def test_the_text_is_short_and_outlasts_another_decoder(fingerprint):
    one, rounded = fingerprint(screen("a")), fingerprint(screen("a"), format="PNG")
    text = picture_id(one, b"the file")
    assert len(text) < 130 and is_about(text, rounded, b"the file")
    assert picture_id(one, b"with keywords embedded", written=text) == text
    assert not is_about("1/nonsense", one, b"the file")


@pytest.mark.parametrize("source", ["debian-screenshots/01[0-3]*", "sroie/00[0-2]*"])
def test_no_real_screenshot_or_receipt_is_taken_for_another(shared, source):
    found = [Fingerprint.of(load(file)) for file in (shared / "corpus").glob(source)]
    assert len(found) > 20
    for one, other in combinations(found, 2):
        if one.pixel_digest != other.pixel_digest:
            assert not (same_picture(one, other) or same_by_text(one, other))
