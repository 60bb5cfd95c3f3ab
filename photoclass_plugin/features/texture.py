"""Texture features of a uint8 (h, w) luminance image."""

import cv2
import numpy as np

EPSILON = 1e-12


def grey_tone_differences(grey: np.ndarray) -> list[float]:
    """Coarseness, contrast, complexity, strength and busyness: equations 13 to 17 as printed."""
    inner = grey[1:-1, 1:-1].astype(np.intp).ravel()
    if not inner.size:  # no pixel has eight neighbours, so no texture shows: as a flat image
        return [1 / EPSILON, 0, 0, 0, 0]
    window = cv2.boxFilter(grey, cv2.CV_16S, (3, 3), normalize=False)[1:-1, 1:-1].ravel()
    counts = np.bincount(inner)
    i = np.flatnonzero(counts)
    p = counts[i] / inner.size
    s = np.bincount(inner, np.abs(9 * inner - window))[i] / 8
    levels, n_squared, weighted = len(i), inner.size**2, float(p @ s)

    # The sums over pairs of levels, but for complexity's, reduce to sums over single levels.
    offsets = (i - p @ i) ** 2
    pair_contrast = 2 * p @ offsets
    pair_strength = levels * pair_contrast + 2 * offsets.sum()
    # Scaled to whole numbers, so that it is exactly 0 when every i * p is the same.
    pair_busyness = 2 * levels**2 * np.var(i * counts[i]) / n_squared
    i32, p32 = i.astype(np.float32), p.astype(np.float32)
    pair_complexity = (np.abs(i32[:, None] - i32) / (p32[:, None] + p32)).sum(axis=1)
    return [
        1 / (EPSILON + weighted),
        pair_contrast / max(levels * (levels - 1), 1) * s.sum() / n_squared,
        2 * (p * s) @ pair_complexity / n_squared,
        pair_strength / (EPSILON + weighted),
        weighted / pair_busyness if pair_busyness else 0,
    ]


def wavelet_energies(grey: np.ndarray) -> list[float]:
    """Mean and deviation of the absolute values in ten db8 bands (equations 11 and 12)."""
    return [value.item() for band in wavelet_bands(grey) for value in cv2.meanStdDev(np.abs(band))]


def wavelet_bands(grey: np.ndarray) -> list[np.ndarray]:
    """Horizontal, vertical and diagonal detail from the finest level, then what is left."""
    import pywt

    smooth, bands = grey / 255, []
    for _ in range(3):
        smooth, details = pywt.dwt2(smooth, "db8", mode="periodization")
        bands += details
    return [*bands, smooth]
