"""Measures of how alike two small, square, grey copies of pictures are (float32, 0 to 255)."""

from collections.abc import Iterator

import cv2
import numpy as np

from photoclass_plugin.media.shrink import resized


def turns(grey: np.ndarray) -> list[np.ndarray]:
    """All eight orientations. The first is the one given, and the last four swap its sides."""
    flips = (grey, grey[::-1], grey[:, ::-1], grey[::-1, ::-1])
    return [np.ascontiguousarray(each) for each in (*flips, *(flip.T for flip in flips))]


def is_plain(grey: np.ndarray) -> bool:
    """Whether much of it is one even tone, as in screenshots and pages."""
    counts = np.bincount(grey.astype(np.uint8).ravel(), minlength=256)
    return bool(np.convolve(counts, np.ones(9)).max() > 0.3 * grey.size)


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    if min(one.std(), other.std()) < 0.2:  # There is no pattern to compare.
        return 0.0
    return float(np.corrcoef(one.ravel(), other.ravel())[0, 1])


def agreement(one: np.ndarray, other: np.ndarray) -> float:
    """The correlation of their detail. Unrelated pictures often share their broad shading."""
    return correlation(_detail(one), _detail(other))


def largest_change(before: np.ndarray, after: np.ndarray) -> float:
    """In grey levels, leaving aside a change of tone."""
    return float(abs(_residual(before, after)).max())


def shift(before: np.ndarray, after: np.ndarray) -> float:
    """How far the view has moved, as a share of its side (Lucas and Kanade, 1981)."""
    slopes = np.stack([slope.ravel() for slope in np.gradient(after)], axis=1)
    moved = np.linalg.lstsq(slopes, _residual(before, after).ravel())[0]
    return float(np.hypot(*moved)) / len(before)


def best_crop(one: np.ndarray, one_aspect: float, other: np.ndarray, other_aspect: float) -> float:
    """How well either agrees with a part of the other. An aspect is width over height."""
    ways = ((one, one_aspect, other, other_aspect), (other, other_aspect, one, one_aspect))
    return max((match for way in ways for match in _crops(*way)), default=0.0)


def _crops(
    whole: np.ndarray, whole_aspect: float, part: np.ndarray, part_aspect: float
) -> Iterator[float]:
    """The best match for each orientation and scale, in steps of half a cell."""
    side = 2 * len(whole)
    searched = _enlarged_detail(whole, (side, side))
    for at, grey in enumerate(turns(part)):
        ratio = (part_aspect if at < 4 else 1 / part_aspect) / whole_aspect
        for longest in range(side // 2, side + 1):
            width, height = round(longest * min(ratio, 1)), round(longest / max(ratio, 1))
            if min(width, height) >= side // 4:
                wanted = _enlarged_detail(resized(grey, (width // 2, height // 2)), (width, height))
                if wanted.std() > 0.2:
                    yield float(cv2.matchTemplate(searched, wanted, cv2.TM_CCOEFF_NORMED).max())


def _detail(grey: np.ndarray) -> np.ndarray:
    return grey - cv2.GaussianBlur(grey, (0, 0), 1.5)


def _enlarged_detail(grey: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(_detail(grey), size, interpolation=cv2.INTER_CUBIC)


def _residual(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """What no cubic tone curve explains."""
    tones = np.vander(before.ravel().astype(float) / 255, 4)
    return after - (tones @ np.linalg.lstsq(tones, after.ravel())[0]).reshape(after.shape)
