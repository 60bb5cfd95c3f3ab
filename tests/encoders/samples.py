"""Inputs whose vectors by transformers are on file. scripts/check_networks.py writes them."""

from pathlib import Path

import numpy as np

REFERENCE_FILE = Path(__file__).with_name("reference.json")
STRIDE = 16
"""The file holds every 16th number of each vector."""
SENTENCE = "A red house, under the sun."


def landscape():
    """A red house on striped grass, under a yellow sun."""
    y, x = np.mgrid[:240, :320]
    pixels = np.dstack([70 + y // 2, 140 + y // 3, np.full_like(y, 250)])
    grass = y > 165 + 8 * np.sin(x / 40)
    pixels[grass] = np.dstack([40 + x % 23, 120 + (x + 3 * y) % 41, 30 + y % 17])[grass]
    pixels[np.hypot(x - 260, y - 45) < 26] = (255, 220, 40)
    pixels[110:190, 70:170] = (200, 40, 35)
    pixels[(y < 110) & (y - 55 > 0.85 * abs(x - 120))] = (80, 50, 40)
    pixels[145:190, 85:110] = (60, 35, 20)
    pixels[128:155, 128:156] = (235, 240, 250)
    return pixels.astype(np.uint8)
