"""Features of the colour distribution."""

import cv2
import numpy as np

from photoclass_plugin.features import palettes
from photoclass_plugin.features.layout import regions

# The (r, g) chromaticity of 3,947 faces in web photos, from skinHueParams.m in Dirk Walther's
# SaliencyToolbox. The correlation is positive there, but redder skin is less green: see the docs.
SKIN_MEAN = 0.434904, 0.301983
SKIN_DEVIATION = 0.053375, 0.024349
SKIN_CORRELATION = -0.5852
SKIN_LIMIT = 2.773  # the 75% point of chi-squared with two degrees of freedom

COHERENT_SHARE = 0.01


def central_moments(channel: np.ndarray) -> np.ndarray:
    """The mean, and the second to fourth moments about it."""
    values = channel.astype(np.float64).ravel()
    mean = values.mean()
    values -= mean
    squares = values * values
    return np.array([mean, squares.mean(), (squares * values).mean(), (squares * squares).mean()])


def hsv_moments(moments: np.ndarray) -> np.ndarray:
    """Mean, deviation and skewness (equations 3 to 5), from a row of central moments a channel."""
    mean, second, third, _ = moments.T
    return np.column_stack([mean, np.sqrt(second), np.cbrt(third)]).ravel()


def further_moments(moments: np.ndarray, grey: np.ndarray) -> list[float]:
    """Variance and kurtosis of each HSV channel, then all four moments of luminance."""
    mean, second, third, fourth = central_moments(grey)
    return [
        *(value for _, m2, _, m4 in moments for value in (m2, _kurtosis(m2, m4))),
        *(mean / 255, second / 255**2, np.cbrt(third) / 255, _kurtosis(second, fourth)),
    ]


def _kurtosis(second: float, fourth: float) -> float:
    # A channel that varies by rounding alone, such as the hue of shades of one colour, is flat.
    return fourth / second**2 if second > 1e-12 else 0.0


def skin_share(rgb: np.ndarray) -> list[float]:
    skin = is_skin(rgb)
    return [np.count_nonzero(skin) / skin.size]


def is_skin(rgb: np.ndarray) -> np.ndarray:
    """Which pixels are inside the 75% ellipse of skin chromaticity (equations 6 to 10)."""
    red, green, blue = (plane.astype(np.float32) for plane in cv2.split(rgb))
    total = np.maximum(red + green + blue, 1)  # black lands on (0, 0), far from skin
    r = (red / total - SKIN_MEAN[0]) / SKIN_DEVIATION[0]
    g = (green / total - SKIN_MEAN[1]) / SKIN_DEVIATION[1]
    distance = (r * r - 2 * SKIN_CORRELATION * r * g + g * g) / (1 - SKIN_CORRELATION**2)
    return distance < SKIN_LIMIT


def colouredness(zones: np.ndarray) -> list[float]:
    """The share of pixels that are not black, grey or white, and of those that are."""
    coloured = np.count_nonzero(zones > palettes.WHITE) / zones.size
    return [coloured, 1 - coloured]


def histogram(hsv: np.ndarray) -> np.ndarray:
    """The share of each of 64 colours."""
    colours = palettes.hsv_colours(hsv)
    return np.bincount(colours.ravel(), minlength=palettes.HSV_COLOURS) / colours.size


def coherence(rgb: np.ndarray) -> np.ndarray:
    """Each of 64 colours' share in regions of 1% of the image or more, then in smaller ones."""
    smoothed = cv2.blur(rgb, (3, 3), borderType=cv2.BORDER_REPLICATE)
    colours = palettes.hsv_colours(palettes.to_hsv(smoothed))
    region = regions(colours).ravel()
    small = (np.bincount(region) < COHERENT_SHARE * region.size).take(region)
    bins = colours.ravel() + palettes.HSV_COLOURS * small
    return np.bincount(bins, minlength=2 * palettes.HSV_COLOURS) / region.size
