"""Videos: a few frames that stand for the clip."""

import math
from dataclasses import replace
from typing import BinaryIO

import cv2
import numpy as np

from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import require_whole_video
from photoclass_plugin.media.readers.clip import Clip, open_clip
from photoclass_plugin.media.shrink import fitted, resized, size_of

FRAMES = 4
SHARP = 70  # Of `edge_strength`. Most spoiled photos are below it, and hardly a sharp one.
FAINT = 8  # Below it, a frame is flat.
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
    chosen.sort(key=lambda frame: -_entropy(frame.pixels))  # So that no title card comes first.
    cut = _without_bars([frame.pixels for frame in chosen if frame.size == chosen[0].size])
    first, *others = (resized(each, fitted(size_of(each), request.side)) for each in cut)
    return replace(chosen[0], pixels=first, others=tuple(others), duration=duration)


def edge_strength(pixels: np.ndarray) -> float:
    """The strength of the strongest edges. Black, faded and blurred frames have none."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = resized(grey, fitted(size_of(grey), _JUDGED_AT))
    return float(np.percentile(np.abs(cv2.Laplacian(grey, cv2.CV_16S)), 99.5))


def _choose(clip: Clip, wanted: int) -> list[Frame]:
    """The key frame in the middle of each stretch of the clip, or a sharper one beside it."""
    seen: dict[float, tuple[float, Frame]] = {}

    def look(time: float, frame: Frame) -> float:
        seen[time] = edge_strength(_without_bars([frame.pixels])[0]), frame
        return seen[time][0]

    def best() -> float:
        return max((score for score, _ in seen.values()), default=0)

    for stretch in range(wanted):
        for place in (0.5, 0.9, 0.1):
            found = clip.key_frame((stretch + place) / wanted)
            # Two soft frames in a row are more likely a soft scene than an accident.
            if found and look(*found) >= (SHARP if place == 0.5 else FAINT):
                break
    # An editor may set one key frame only, on the black that the clip fades in from.
    poor = best() < SHARP / 2 and len(seen) < FRAMES
    if poor or (len(seen) < wanted and clip.pixels_a_second < _FOR_VARIETY):
        for found in clip.frames_from_start(3 * FRAMES, _FOR_ANY if poor else _FOR_VARIETY):
            if look(*found) >= SHARP and clip.decoded > _FOR_VARIETY:
                break
    if not seen:
        raise clip.failure()
    usable = [seen[time][1] for time in sorted(seen) if seen[time][0] >= min(SHARP, best() / 2)]
    spread = np.linspace(0, len(usable), min(wanted, len(usable)) * 2 + 1)[1::2]
    return [usable[int(at)] for at in spread]


def _entropy(pixels: np.ndarray) -> float:
    counts = np.bincount(pixels[::4, ::4, 1].ravel() // 4)
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _without_bars(frames: list[np.ndarray]) -> list[np.ndarray]:
    """Editors pad a picture of another shape with black."""
    grey = np.max([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames], axis=0)
    rows = _between_bars(grey > _BAR_LEVEL)
    columns = _between_bars(grey[rows].T > _BAR_LEVEL)
    return [np.ascontiguousarray(frame[rows, columns]) for frame in frames]


def _between_bars(lit: np.ndarray) -> slice:
    """Bars are alike on both sides and end in a straight edge, which a night sky does not."""
    share = lit.mean(axis=1)
    first, last = int(np.argmax(share > 0)), int(np.argmax(share[::-1] > 0))
    bar, height = max(first, last) + 2, len(lit)  # The edge itself is smeared.
    if min(first, last) < 3 or abs(first - last) > 6 or bar > 0.4 * height:
        return slice(None)
    return slice(bar, -bar) if max(share[bar + 2], share[-bar - 3]) > 0.5 else slice(None)
