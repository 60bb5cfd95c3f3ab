"""How fine the finest detail of a picture is."""

import cv2
import numpy as np

from photoclass_plugin.media.shrink import resized

SIDE = 500  # An eighth of a 12-megapixel JPEG, which is its cheapest decode.
SCALES, TILES = 3, 8
SMALLEST = 64


def sharpness(pixels: np.ndarray) -> np.ndarray:
    """float32 (24,), all logarithms: eight measures at full, half and quarter size.

    They look at the strongest edges and the best tiles, so that a soft background does not count,
    and at the weakest direction, since shake leaves the edges along its path sharp.
    """
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    if min(grey.shape) < SMALLEST:
        grey = resized(grey, (max(SMALLEST, grey.shape[1]), max(SMALLEST, grey.shape[0])))
    values = []
    for _ in range(SCALES):
        values += _measures(grey)
        grey = resized(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    return np.log(np.array(values, np.float32))


def _measures(grey: np.ndarray) -> list[float]:
    before, middle, after = slice(-2), slice(1, -1), slice(2, None)
    directions = ((before, middle, after, middle), (middle, before, middle, after))
    diagonals = ((before, before, after, after), (before, after, after, before))
    twice = 2 * grey[middle, middle]
    bends = [abs(grey[a, b] + grey[c, d] - twice) for a, b, c, d in directions + diagonals]
    strongest = 1 + np.array([_ranked(bend, 0.9, 0.997) for bend in bends])
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5)))
    weakest = np.min([resized(bend**2, (TILES, TILES)) for bend in bends], axis=0)
    by_tile = (weakest + 0.3) / (resized(contrast**2, (TILES, TILES)) + 100)
    return [
        *strongest.min(axis=0),
        *strongest.max(axis=0),
        1 + _ranked(contrast, 0.997)[0],
        *_ranked(by_tile, 0.5, 0.9, 0.99),
    ]


def _ranked(values: np.ndarray, *quantiles: float) -> list[float]:
    ordered = np.sort(values, axis=None)
    return [ordered[round(quantile * (ordered.size - 1))] for quantile in quantiles]
