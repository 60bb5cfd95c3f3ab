"""Videos: a few frames that stand for the clip."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np

from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import require_whole_video
from photoclass_plugin.media.readers.clip import Clip, open_clip
from photoclass_plugin.media.shrink import fitted, resized, size_of

FRAMES = 4
SHARP = 70  # Of `edge_strength`. Most spoiled photos are below it, and hardly a sharp one.
SOFT = 25  # Below it, a frame is black, flat or far out of focus.
_EDGES = attrgetter("edges")
_JUDGED_AT = 320
_BAR_LEVEL = 12
# Pixels that may be decoded between key frames: to have more than one frame, and to have any.
_FOR_VARIETY, _FOR_ANY = 25e6, 300e6


def read_video(file: BinaryIO, request: Request) -> Frame:
    blocks = request.exif.blocks
    require_whole_video(file, blocks.format)
    with open_clip(file, blocks.format, 2 * max(request.side, _JUDGED_AT)) as clip:
        # A Live Photo's clip shows one moment, and so does a second of any other.
        wanted = 1 if blocks.live_id else min(FRAMES, math.ceil(clip.duration or FRAMES))
        chosen, duration = _choose(clip, wanted), clip.duration
    first, *others = (resized(f.pixels, fitted(size_of(f.pixels), request.side)) for f in chosen)
    return replace(chosen[0], pixels=first, others=tuple(others), duration=duration)


def edge_strength(pixels: np.ndarray) -> float:
    """The strength of the strongest edges. Black, faded and blurred frames have none."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = resized(grey, fitted(size_of(grey), _JUDGED_AT))
    return float(np.percentile(np.abs(cv2.Laplacian(grey, cv2.CV_16S)), 99.5))


class _Shot(NamedTuple):
    time: float
    edges: float
    frame: Frame

    @classmethod
    def of(cls, time: float, frame: Frame) -> "_Shot":
        pixels = _without_bars(frame.pixels)
        return cls(time, edge_strength(pixels), replace(frame, pixels=pixels))


def _choose(clip: Clip, wanted: int) -> list[Frame]:
    """The best frame seen in each stretch of the clip, unless it is spoiled. The poster first."""
    shots = list(filter(None, (_key_frame(clip, at, wanted) for at in range(wanted))))
    # An editor may set one key frame only, on the black that the clip fades in from.
    poor = len(shots) < FRAMES and all(shot.edges < SHARP / 2 for shot in shots)
    if poor or (len(shots) < wanted and clip.pixels_a_second < _FOR_VARIETY):
        shots = _with_frames_from_start(clip, shots, wanted, _FOR_ANY if poor else _FOR_VARIETY)
    if not shots:
        raise clip.failure()
    half_best = max(shot.edges for shot in shots) / 2
    usable = [shot for shot in shots if shot.edges >= min(SOFT, half_best)]
    # Varied tones keep a title card from being the poster.
    usable.sort(key=lambda shot: (shot.edges < min(SHARP, half_best), -_entropy(shot.frame.pixels)))
    return [shot.frame for shot in usable]


def _key_frame(clip: Clip, stretch: int, stretches: int) -> _Shot | None:
    """The one in the middle of a stretch, or a sharper one near either end."""
    shots = []
    for place, enough in ((0.5, SHARP), (0.9, SOFT), (0.1, 0)):
        if found := clip.key_frame((stretch + place) / stretches):
            shots.append(_Shot.of(*found))
        if any(shot.edges >= enough for shot in shots):
            break
    return max(shots, key=_EDGES, default=None)


def _with_frames_from_start(
    clip: Clip, shots: list[_Shot], wanted: int, budget: float
) -> list[_Shot]:
    seen = {shot.time: shot for shot in shots}
    for time, frame in clip.frames_from_start(3 * FRAMES, budget):
        seen[time] = _Shot.of(time, frame)
        if seen[time].edges >= SHARP and clip.decoded > _FOR_VARIETY:
            break
    runs = np.array_split(sorted(seen), wanted)
    return [max((seen[time] for time in run), key=_EDGES) for run in runs if len(run)]


def _entropy(pixels: np.ndarray) -> float:
    counts = np.bincount(pixels[::4, ::4, 1].ravel() // 4)
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _without_bars(pixels: np.ndarray) -> np.ndarray:
    """Editors pad a picture of another shape with black."""
    lit = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) > _BAR_LEVEL
    rows = _between_bars(lit)
    return np.ascontiguousarray(pixels[rows, _between_bars(lit[rows].T)])


def _between_bars(lit: np.ndarray) -> slice:
    """Bars are alike on both sides and end in a straight edge, which a night sky does not."""
    share = lit.mean(axis=1)
    first, last = int(np.argmax(share > 0)), int(np.argmax(share[::-1] > 0))
    bar, height = max(first, last) + 2, len(lit)  # The edge itself is smeared.
    if min(first, last) < 3 or abs(first - last) > 6 or bar > 0.4 * height:
        return slice(None)
    return slice(bar, -bar) if max(share[bar + 2], share[-bar - 3]) > 0.5 else slice(None)
