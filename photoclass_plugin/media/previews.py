"""Deciding whether an embedded preview shows the picture that its file holds now."""

import math
import re
from typing import Self

import cv2
import numpy as np

from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.shrink import Size, fitted, resized, size_of

Region = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the sides

SMALLEST_PREVIEW = 160  # the long side of an EXIF thumbnail; all comparing is done at this scale
SMALL_PICTURE = 1000  # up to this long side, a decode costs no more than checking a preview
BAR_LEVEL = 24  # letterbox bars are darker than this
SLACK = 2  # pixels by which a camera's preview may be out of register
FEWEST_LINES = 8
DETAIL_LEVEL = 3.0  # grey levels by which a pixel must stand out from its row to be detail
DETAILED_PIXELS = 100
SPREAD = 0.12  # standard deviation of their columns, as a share of the width
SAME = 0.9  # correlation of the detail, from which two parts agree
DIFFERENT = 0.6
SYMMETRICAL = 0.85
BRIGHTNESS_TOLERANCE = 12  # mean difference, in levels
TINT_TOLERANCE = 4

# Cameras put their firmware in the same fields, so these go by name.
_EDITOR = re.compile(
    r"acdsee|adobe|affinity|aperture|bibble|canva|capture ?(one|nx)|corel|darkroom|darktable"
    r"|digikam|dxo|edit|facetune|faststone|fotor|gimp|gthumb|gwenview|imag(e|ing)|instagram"
    r"|irfan|krita|lightroom|luminar|magick|meitu|nikon (view|scan)|on1 |paint|photo|picasa"
    r"|picsart|pixelmator|pixlr|polarr|preview|quicktime|rawtherapee|shotwell|silkypix|snapseed"
    r"|studio|topaz|view(er|nx)|vsco|workspace|xnview|zoner",
    re.IGNORECASE,
)
_XMP_PROGRAM = re.compile(rb"""(?:CreatorTool|softwareAgent)\s*(?:=\s*["']|>)([^"'<]*)""")
_XMP_EDITS = re.compile(rb"""crs:HasSettings\s*(?:=\s*["']|>)True|darktable:history""")


def worth_trying(size: Size, exif: Exif) -> bool:
    """Is the picture large, with no sign of an editor in its metadata?"""
    programs = b" ".join([exif.software, *_XMP_PROGRAM.findall(exif.blocks.xmp)])
    return (
        max(size) > SMALL_PICTURE
        and exif.recorded_sides <= set(size)
        and not _EDITOR.search(programs.decode("latin-1"))
        and not _XMP_EDITS.search(exif.blocks.xmp)
    )


class Preview:
    """RGB pixels that have the picture's shape, and may or may not show it."""

    def __init__(self, pixels: np.ndarray) -> None:
        self._pixels = pixels
        self._small = self.within(SMALLEST_PREVIEW)

    @classmethod
    def shaped_like(cls, size: Size, pixels: np.ndarray, smallest: int) -> Self | None:
        """Cuts any letterbox bars. None if the rest is too small, or has another shape."""
        if max(pixels.shape) < max(smallest, SMALLEST_PREVIEW):
            return None
        width, height = size_of(pixels)
        if size[0] * height >= size[1] * width:
            rows = _between_bars(pixels, width * size[1] / size[0])
            pixels = pixels[rows]
        else:
            columns = _between_bars(pixels.swapaxes(0, 1), height * size[0] / size[1])
            pixels = pixels[:, columns]
        return cls(pixels) if min(pixels.shape[:2]) >= SMALLEST_PREVIEW / 4 else None

    def within(self, side: int) -> np.ndarray:
        return resized(self._pixels, fitted(size_of(self._pixels), side))

    def can_tell(self, region: Region) -> bool:
        """Would agreeing here prove anything? Needs no decoding."""
        claimed = self._part(region)
        return claimed is not None and _is_telling(_detail(claimed))

    def agrees(self, decoded: np.ndarray, region: Region) -> bool | None:
        """Compares with a decoded region of the picture. None if that region can't tell."""
        if (claimed := self._part(region)) is None:
            return None
        actual = _softened(resized(decoded, size_of(claimed))[..., :3])
        detail = _detail(actual)
        score, (x, y) = _best_match(_detail(claimed), detail)
        inner = actual[SLACK:-SLACK, SLACK:-SLACK]
        facing = claimed[y : y + inner.shape[0], x : x + inner.shape[1]]
        if not _same_colours(facing, inner):
            return False
        if DIFFERENT <= score < SAME or not _is_telling(detail):
            return None
        return score >= SAME

    def _part(self, region: Region) -> np.ndarray | None:
        sides = size_of(self._small) * 2
        left, top, right, bottom = (round(a * b) for a, b in zip(region, sides, strict=True))
        if min(right - left, bottom - top) < FEWEST_LINES:
            return None
        return _softened(self._small[top:bottom, left:right])


def _between_bars(pixels: np.ndarray, wanted: float) -> slice:
    """The `wanted` middle rows, or no rows unless all the others are black."""
    height = len(pixels)
    if height - wanted < 0.02 * height:
        return slice(None)
    bar = math.ceil((height - wanted) / 2 - 0.01)
    sure = max(1, bar - SLACK)
    levels = pixels.mean(axis=(1, 2))
    if max(levels[:sure].max(), levels[-sure:].max()) > BAR_LEVEL:
        return slice(0)
    # Cameras round the bars their own way, and a black line left in would be a strong false edge.
    return slice(bar + _bar_left_over(levels[bar:]), -bar - _bar_left_over(levels[-bar - 1 :: -1]))


def _bar_left_over(levels: np.ndarray) -> int:
    edge = levels[: SLACK + 1]
    return int(np.argmax(edge >= edge[-1] / 2)) if len(edge) else 0


def _softened(pixels: np.ndarray) -> np.ndarray:
    """Hides the differences between cameras' ways of shrinking and sharpening."""
    return cv2.GaussianBlur(pixels.astype(np.float32), (5, 5), 1)


def _same_colours(claimed: np.ndarray, actual: np.ndarray) -> bool:
    claimed_grey, actual_grey = (part.mean(axis=2, keepdims=True) for part in (claimed, actual))
    claimed_tint, actual_tint = claimed - claimed_grey, actual - actual_grey
    # Previews smear colour, so the stronger it is, the more it may differ.
    tolerance = TINT_TOLERANCE + np.abs(actual_tint).mean() / 3
    return bool(
        np.abs(claimed_grey - actual_grey).mean() <= BRIGHTNESS_TOLERANCE
        and np.abs(claimed_tint - actual_tint).mean() <= tolerance
    )


def _detail(pixels: np.ndarray) -> np.ndarray:
    """What varies along the rows. Gradients and horizons, which any two skies share, drop out."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return grey - cv2.blur(grey, (15, 1))


def _is_telling(detail: np.ndarray) -> bool:
    """Enough of it, so spread that a crop would move some, and unlike its own mirror image."""
    _, columns = np.nonzero(np.abs(detail) > DETAIL_LEVEL)
    if len(columns) < DETAILED_PIXELS or columns.std() < SPREAD * detail.shape[1]:
        return False
    return _best_match(cv2.flip(detail, 1), detail)[0] < SYMMETRICAL


def _best_match(claimed: np.ndarray, actual: np.ndarray) -> tuple[float, tuple[int, int]]:
    """The highest correlation within SLACK, and where the inside of `actual` then lies."""
    scores = cv2.matchTemplate(claimed, actual[SLACK:-SLACK, SLACK:-SLACK], cv2.TM_CCORR_NORMED)
    _, score, _, (x, y) = cv2.minMaxLoc(scores)
    return score, (x, y)
