"""Whether one file is a copy of another: shrunk, recompressed or converted, and nothing else.

People delete by this, so where it is in doubt the answer is no.
"""

import io
import math
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from photoclass_plugin.media.colour import to_srgb
from photoclass_plugin.media.comparing import is_plain
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.jpeg_stream import JpegStream
from photoclass_plugin.media.limits import read_whole
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.media.shrink import resized, size_of
from photoclass_plugin.media.small_print import is_shrunk_from
from photoclass_plugin.records import Likeness

LOSSLESS = ("png", "tiff", "bmp", "gif")
PAGED = ("png", "tiff", "gif", "webp", "avif")
MOST_TRACED_PIXELS = 60_000_000
IN_PLACE = 0.12  # Pixels.
LEGIBLE_SCALE = 0.65  # Below it, another digit of 12 px can pass for compression.


@dataclass(frozen=True)
class Difference:
    """In levels of 255, once what shrinking explains has been taken away."""

    shift: float
    """In pixels, where it is greatest."""
    softening: float
    brightness: float
    colour: float
    colour_peak: float
    noise: float
    """What is usual along the edges."""
    peak: float
    contrast: float
    """Of the picture itself."""


def compare(better: str, other: str, side: int) -> Likeness:
    """In a worker. `other` has at most as many pixels, and both are looked at within `side`."""
    if _same_jpeg_data(better, other):
        return Likeness.COPY
    small = load(Path(other), side=side)
    # A JPEG that is decoded at a fraction of its size is aliased, which a shrunk copy is not.
    large = load(Path(better), side=2 * side if side < 800 else side)
    if _has_pages(better, large) or _has_pages(other, small):
        return Likeness.DIFFERENT
    same_size = (large.width, large.height) == (small.width, small.height)
    formats = [each.camera["format"] for each in (large, small)]
    tables = list(map(_jpeg_tables, (better, other))) if formats == ["jpeg", "jpeg"] else []
    # Saved the same way, a copy would have lost next to nothing. This is rather the next frame.
    twins = same_size and (tables[0] == tables[1] if tables else set(formats) <= set(LOSSLESS))
    is_page = _may_hide_print(large, small)
    found = (_difference_of(large, each) for each in _readings(small, large))
    if not any(
        _looks_the_same(each, same_size, twins) and (is_page or _has_even_noise(each, twins))
        for each in filter(None, found)
    ):
        return Likeness.DIFFERENT
    if is_page and not _is_that_page(better, other, large, small):
        return Likeness.DIFFERENT
    if not same_size or twins:
        return Likeness.COPY
    if tables:
        is_source = _was_saved_from(better, other)
    else:
        same_pixels = _is_exact(resized(large.pixels, size_of(small.pixels)), small.pixels)
        is_source = formats[0] in LOSSLESS and same_pixels
        if formats[0] in LOSSLESS and not is_source and max(small.width, small.height) > side:
            is_source = _has_pixels_of(better, other, small)
    return Likeness.SOURCE if is_source else Likeness.COPY


def _may_hide_print(large: Picture, small: Picture) -> bool:
    """A screen, scan or drawing, much shrunk. Two photos of a page differ all over anyway."""
    if "exposure_time" in large.camera or size_of(small.pixels) != (small.width, small.height):
        return False
    is_page = large.camera["format"] in LOSSLESS or is_plain(_grey(small))
    return is_page and small.width < LEGIBLE_SCALE * large.width


def _is_that_page(better: str, other: str, large: Picture, small: Picture) -> bool:
    whole = load(Path(better), side=max(large.width, large.height))
    grey, steps = _grey(_readings(small, large)[0]), np.zeros((8, 8), np.float32)
    if stream := _stream(other):
        steps[:] = np.reshape(stream.header.quantization[min(stream.header.quantization)], (8, 8))
        image = Image.open(io.BytesIO(stream.data))
        if not (large.profile or small.profile) and image.getexif().get(Tag.Orientation, 1) == 1:
            image.draft("L", image.size)  # By way of RGB, strong colours would be clipped.
            grey = np.asarray(image.convert("L"))
    return is_shrunk_from(_grey(whole), grey, steps)


def _grey(picture: Picture) -> np.ndarray:
    return cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)


def _readings(copy: Picture, original: Picture) -> list[Picture]:
    """Messengers drop the colour profile, and leave the numbers as they were."""
    if copy.profile or not original.profile:
        return [copy]
    return [replace(copy, pixels=to_srgb(copy.pixels, original.profile)), copy]


def _difference_of(large: Picture, small: Picture) -> Difference | None:
    pixels = resized(large.pixels, size_of(small.pixels))
    return difference(pixels, small.pixels) if min(pixels.shape[:2]) >= 16 else None


def _looks_the_same(found: Difference, same_size: bool, twins: bool) -> bool:
    """The limits lie just past what JPEG quality 50 and the usual filters do."""
    return (
        found.contrast > 12  # One black frame is like the next.
        and found.shift < (IN_PLACE if same_size else 0.7)
        and found.softening < (0.12 if same_size else 0.3)
        and found.brightness < (0.3 if twins else 2.2)
        and found.colour < 1.5
        and found.colour_peak < 7
    )


def _has_even_noise(found: Difference, twins: bool) -> bool:
    """Compression spoils all edges alike. Another word or digit stands out from that."""
    most = min(11 if found.shift < IN_PLACE else 8, 4.5 * (found.noise + 0.45))
    return found.noise < (0.5 if twins else 4.5) and found.peak < most


def difference(one: np.ndarray, other: np.ndarray) -> Difference:
    """Of two RGB pictures of one size. The fit is that of Lucas and Kanade (1981)."""
    coarse = (max(1, one.shape[1] // 8), max(1, one.shape[0] // 8))
    planes = [cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb) for each in (one, other)]
    tints = [_smooth(resized(each, coarse)[..., 1:]) for each in planes]
    before, after = (_smooth(each[..., 0]) for each in planes)
    both, change, tint = (before + after) / 2, after - before, abs(tints[0] - tints[1])

    across, down = (np.linspace(-1, 1, side, dtype=np.float32) for side in size_of(both))
    dx, dy, dxx, dyy = (
        cv2.Sobel(both, -1, x, y, ksize=1, scale=(x + y) / 2)
        for x, y in ((1, 0), (0, 1), (2, 0), (0, 2))
    )
    terms = np.stack([dx, dx * across, dy, dy * down[:, None], dxx, dyy]).reshape(6, -1)
    fit = np.linalg.solve(terms @ terms.T + 10 * np.eye(6), terms @ change.ravel())
    left = abs(change - (fit.astype(np.float32) @ terms).reshape(both.shape))[2:-2, 2:-2]
    contrast = cv2.morphologyEx(both, cv2.MORPH_GRADIENT, np.ones((9, 9)))[2:-2, 2:-2]
    left /= 1 + contrast / 100
    on_edges = left[contrast >= min(30, contrast.max() / 2)][::3]
    return Difference(
        shift=float(abs(fit[:4]).reshape(2, 2).sum(axis=1).max()),
        softening=float(abs(fit[4:]).max()),
        brightness=abs(float(change.mean())),
        colour=float(tint.mean()),
        colour_peak=float(tint.max()),
        noise=float(np.quantile(on_edges, 0.95)),
        peak=float(left.max()),
        contrast=float(np.ptp(both)),
    )


def _smooth(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 1)


def _is_exact(one: np.ndarray, other: np.ndarray) -> bool:
    """But for the rounding of two decoders."""
    return one.shape == other.shape and cv2.norm(one, other) / math.sqrt(one.size) < 0.3


def _has_pixels_of(one: str, other: str, picture: Picture) -> bool:
    if picture.width * picture.height > MOST_TRACED_PIXELS / 4:
        return False
    side = max(picture.width, picture.height)
    return _is_exact(*(load(Path(each), side=side).pixels for each in (one, other)))


def _has_pages(path: str, picture: Picture) -> bool:
    """Only the first page or frame is compared, which says nothing of the rest."""
    if picture.camera["format"] not in PAGED:
        return picture.camera["format"] == "raw"
    try:
        with Image.open(path) as image:
            return bool(getattr(image, "is_animated", False))
    except Exception:  # Our own readers open more than Pillow does.
        return True


def _stream(path: str) -> JpegStream | None:
    with open(path, "rb") as file:
        if file.read(2) != b"\xff\xd8":
            return None
        file.seek(0)
        return JpegStream(read_whole(file))


def _jpeg_tables(path: str) -> object:
    return (stream := _stream(path)) and stream.header.quantization


def _same_jpeg_data(one: str, other: str) -> bool:
    """Then only the metadata differs, and nothing need be decoded."""
    first, second = _stream(one), _stream(other)
    return bool(first and second and first.picture_data() == second.picture_data())


def _was_saved_from(later: str, earlier: str) -> bool:
    """A JPEG that was saved again at a higher quality is larger, and yet the worse of the two.

    It is told by saving the other with its tables, which then gives the same pixels.
    """
    greys, tables = [], []
    for stream in filter(None, map(_stream, (later, earlier))):
        if math.prod(stream.size) > MOST_TRACED_PIXELS:
            return False
        image = Image.open(io.BytesIO(stream.data))
        image.draft("L", image.size)
        left, top = (max(0, side - 512) // 32 * 16 for side in image.size)  # On the blocks' grid.
        right, bottom = min(left + 512, image.width // 8 * 8), min(top + 512, image.height // 8 * 8)
        greys.append(image.convert("L").crop((left, top, right, bottom)))
        tables.append(stream.header.quantization[min(stream.header.quantization)])
    if greys[0].size != greys[1].size:
        return False
    greys[1].save(again := io.BytesIO(), "JPEG", qtables=tables[:1])
    wanted, before, after = map(np.asarray, (*greys, Image.open(again)))
    missed, apart = (cv2.norm(wanted, each, cv2.NORM_L1) / wanted.size for each in (after, before))
    return missed < 0.6 * apart + 0.05
