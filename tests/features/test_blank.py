import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.ndimage import gaussian_filter

from photoclass_plugin.features.blank import is_blank
from photoclass_plugin.features.groups import compute


def blank(image, noise=0):
    """Whether an image is blank after sensor noise and JPEG."""
    noisy = image + noise * np.random.default_rng(0).standard_normal(image.shape, np.float32)
    _, data = cv2.imencode(".jpg", noisy.round().clip(0, 255).astype(np.uint8))
    pixels = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)
    return is_blank(compute(pixels, ["detail"])["detail"][None]).item()


def canvas(level, height=600, width=800):
    return np.full((height, width), level, np.uint8)


@pytest.fixture(scope="module")
def photos(shared):
    return [cv2.imread(str(path)) for path in sorted((shared / "corpus/bsds500").iterdir())[:40]]


def test_detail_against_scipy():
    grey = np.random.default_rng(0).integers(0, 256, (96, 128), np.uint8)
    difference = np.abs(grey - gaussian_filter(grey.astype(float), 2, mode="mirror"))
    detail = compute(np.dstack([grey] * 3), ["detail"])["detail"]
    assert detail[:3] == approx(np.percentile(difference, [50, 99, 100]), rel=1e-3)
    assert detail[-1] == approx(grey.mean())


@given(st.tuples(*[st.integers(0, 255)] * 3), st.integers(1, 400), st.integers(1, 400))
def test_flat_colour_is_blank(colour, height, width):
    assert blank(np.full((height, width, 3), colour))


@pytest.mark.parametrize("noise", [0, 3, 8, 15])
@pytest.mark.parametrize("width", [160, 320, 800])
@pytest.mark.parametrize("glow", [0, 40])
def test_a_noisy_pocket_shot_is_blank(glow, width, noise):
    light = canvas(10, width * 3 // 4, width) + np.linspace(0, glow, width)
    assert blank(light[..., None] * [0.3, 0.4, 1], noise)


def test_a_bare_wall_is_blank():
    assert blank(canvas(150) + np.linspace(0, 60, 800), noise=4)


@pytest.mark.parametrize("stars", [10, 300])
def test_a_starry_sky_is_not_blank(stars):
    sky = canvas(6)
    sky.flat[np.random.default_rng(1).integers(sky.size, size=stars)] = 200
    assert not blank(sky, noise=3)


@pytest.mark.parametrize("radius", [3, 10, 100])
def test_the_moon_on_black_is_not_blank(radius):
    assert not blank(cv2.circle(canvas(0), (300, 200), radius, 220, cv2.FILLED), noise=2)


@pytest.mark.parametrize(("paper", "ink"), [(255, 0), (200, 110)])
def test_a_page_with_one_line_is_not_blank(paper, ink):
    page = canvas(paper, 1754, 1240)
    assert not blank(cv2.putText(page, "Chapter 1", (150, 200), cv2.FONT_HERSHEY_SIMPLEX, 0.7, ink))


@pytest.mark.parametrize(("exposure", "noise"), [(1, 0), (0.15, 0), (0.15, 3), (0.15, 8)])
def test_dark_and_noisy_photos_are_not_blank(photos, exposure, noise):
    assert not any(blank(photo * exposure, noise) for photo in photos)


def test_photos_blurred_beyond_recognition_are_blank(photos):
    assert all(blank(cv2.GaussianBlur(photo, (0, 0), 25)) for photo in photos[:10])
