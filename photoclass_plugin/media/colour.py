"""Conversion to sRGB, from an ICC profile or from the code points of ITU-T H.273 (nclx)."""

from functools import lru_cache
from io import BytesIO
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageCms

from photoclass_plugin.media.shrink import size_of


class CodePoints(NamedTuple):
    primaries: int
    transfer: int


Profile = bytes | tuple[int, int]  # an ICC profile, or code points

GAMMA_22, LINEAR, PQ, HLG = 4, 8, 16, 18
ADOBE_RGB = CodePoints(-1, GAMMA_22)  # H.273 has no code for its primaries

_D65 = (0.3127, 0.3290)
_SRGB = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
# x and y of red, green and blue. The other codes in use are sRGB, or video's near neighbours of it.
_WIDE_PRIMARIES = {
    ADOBE_RGB.primaries: ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06)),
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    11: _P3,
    12: _P3,
}
_PAPER_WHITE = 203  # cd/m2 in an HDR picture
_KNEE = 0.6  # HDR light above this share of paper white is compressed rather than clipped


def to_srgb(pixels: np.ndarray, profile: Profile | None) -> np.ndarray:
    """Grey, RGB or CMYK in; RGB out. A profile that is broken or does not fit is ignored."""
    mode = "L" if pixels.ndim == 2 else "CMYK" if pixels.shape[2] == 4 else "RGB"
    transform = _icc_transform(profile, mode) if isinstance(profile, bytes) else None
    if transform or mode != "RGB":
        image = Image.frombytes(mode, size_of(pixels), pixels.tobytes())
        pixels = np.array(transform.apply(image) if transform else image.convert("RGB"))
    return _from_code_points(pixels, CodePoints(*profile)) if isinstance(profile, tuple) else pixels


@lru_cache(maxsize=16)
def _icc_transform(icc: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(BytesIO(icc), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":  # Most profiles are one of the many spellings of sRGB, and change nothing.
        cube = np.mgrid[0:256:51, 0:256:51, 0:256:51].T.reshape(1, -1, 3)
        if np.abs(transform.apply(Image.fromarray(cube.astype(np.uint8))) - cube).max() <= 1:
            return None
    return transform


def _from_code_points(pixels: np.ndarray, code: CodePoints) -> np.ndarray:
    if code.primaries not in _WIDE_PRIMARIES and code.transfer not in (LINEAR, PQ, HLG):
        return pixels
    primaries = _WIDE_PRIMARIES.get(code.primaries, _SRGB)
    light = cv2.LUT(pixels, _light(np.linspace(0, 1, 256), code.transfer).astype(np.float32))
    light = cv2.transform(light, np.linalg.solve(_to_xyz(_SRGB), _to_xyz(primaries))).clip(0)
    if code.transfer in (PQ, HLG):
        excess = (light - _KNEE).clip(0) / (1 - _KNEE)
        light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh(excess)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return cv2.convertScaleAbs(signal, alpha=255)


def _light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Linear light, with paper white at 1."""
    if transfer == LINEAR:
        return signal
    if transfer == GAMMA_22:
        return signal**2.2
    if transfer == PQ:
        root = signal ** (32 / 2523)
        ratio = (root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)
        return ratio ** (8192 / 1305) * 10_000 / _PAPER_WHITE
    if transfer == HLG:  # as shown on a display of 1,000 cd/m2
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2 * 1000 / _PAPER_WHITE
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> np.ndarray:
    x, y = np.array([*primaries, _D65]).T
    xyz = np.array([x / y, np.ones(4), (1 - x - y) / y])
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])
