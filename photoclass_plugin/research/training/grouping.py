"""Which labelled images are copies of one picture, or frames of one burst."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import cv2
import numpy as np

from photoclass_plugin.catalog.photos import BURST
from photoclass_plugin.media import comparing
from photoclass_plugin.media.copies import close_pairs, connected, could_be_copy, signatures
from photoclass_plugin.media.fingerprint import COARSE, FINE, Fingerprint
from photoclass_plugin.media.shrink import resized
from photoclass_plugin.review.stacks import ALIKE

TURNS = 8
TRIMS = (0.96, 0.92, 0.88, 0.84, 0.8)
"""The shares of each side that a crop may keep. A step is within what SAME_VIEW allows."""
SAME_DETAIL = 0.97
"""The agreement of fine fingerprints. Two pages of one layout seldom reach it, and copies do."""
SAME_VIEW = 0.88
"""The agreement of coarse fingerprints, once the camera has moved by a fiftieth of its view."""
SOME_DETAIL = 0.6
"""What the fine ones still reach then. Two scans with a black border agree only coarsely."""
RECOMPRESSED, UNCHANGED = 12, 3
"""The most grey levels that a poor copy, and a good one, change a fine fingerprint by."""
FRAMES_COMPARED = 8

Pair = tuple[int, int]


def group_images(fingerprints: Sequence[Fingerprint]) -> tuple[np.ndarray, np.ndarray]:
    """For each image, the position of the first of its group, and of the first of its series.

    A group is surely one picture or one burst. A series joins groups of nearly the same view.
    """
    sure, alike = list(_bursts(fingerprints)), []
    for pair, one, other in _candidates(fingerprints):
        if _is_copy(one, other):
            sure.append(pair)
        elif _look_alike(one, other):
            alike.append(pair)
    groups, series = np.tile(np.arange(len(fingerprints)), (2, 1))
    for firsts, pairs in (groups, sure), (series, sure + alike):
        for members in connected(pairs):
            firsts[members] = members[0]
    return groups, series


def _bursts(fingerprints: Sequence[Fingerprint]) -> Iterator[Pair]:
    """Taken within seconds, and alike, as the review page stacks them."""
    dated = sorted(
        (datetime.fromisoformat(each.taken), each.microsecond, at)
        for at, each in enumerate(fingerprints)
        if each.taken
    )
    for place, (taken, _, one) in enumerate(dated, 1):
        for later, _, other in dated[place : place + FRAMES_COMPARED]:
            if later - taken > BURST:
                break
            if comparing.correlation(fingerprints[one].grey(), fingerprints[other].grey()) > ALIKE:
                yield one, other


def _candidates(
    fingerprints: Sequence[Fingerprint],
) -> Iterator[tuple[Pair, Fingerprint, Fingerprint]]:
    """Roughly alike, with the second turned or cropped to match."""
    if not (count := len(fingerprints)):
        return
    edits: list[Callable[[Fingerprint], Fingerprint]] = [
        *(partial(_turned, turn=turn) for turn in range(1, TURNS)),
        *(partial(_middle, across=share, down=share) for share in TRIMS),
        _squared,
    ]
    plain = _signed(fingerprints)
    for one, other in close_pairs(plain).tolist():
        yield (one, other), fingerprints[one], fingerprints[other]
    for edit in edits:
        edited = [edit(each) for each in fingerprints]
        pairs = close_pairs(np.concatenate([plain, _signed(edited)])) - (0, count)
        for one, other in pairs.tolist():
            if one < count and other >= 0 and one != other:
                yield (one, other), fingerprints[one], edited[other]


def _signed(fingerprints: Sequence[Fingerprint]) -> np.ndarray:
    """Whatever their shapes, as a copy may be stretched to a fixed size."""
    return signatures([(1, 1, each.taken, each.data) for each in fingerprints])


def _turned(fingerprint: Fingerprint, turn: int) -> Fingerprint:
    greys = [comparing.turns(fingerprint.grey(side))[turn] for side in (COARSE, FINE)]
    width, height = (fingerprint.width, fingerprint.height)[:: -1 if turn >= TURNS // 2 else 1]
    return _edited(fingerprint, greys, width, height)


def _squared(fingerprint: Fingerprint) -> Fingerprint:
    side = fingerprint.sides[0]
    return _middle(fingerprint, side / fingerprint.width, side / fingerprint.height)


def _middle(fingerprint: Fingerprint, across: float, down: float) -> Fingerprint:
    centre = (FINE - 1) / 2
    to_whole = np.array([[across, 0, centre * (1 - across)], [0, down, centre * (1 - down)]])
    flags, border = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    fine = cv2.warpAffine(fingerprint.grey(FINE), to_whole, (FINE, FINE), None, flags, border)
    width, height = round(across * fingerprint.width), round(down * fingerprint.height)
    return _edited(fingerprint, [resized(fine, (COARSE, COARSE)), fine], width, height)


def _edited(
    fingerprint: Fingerprint, greys: Sequence[np.ndarray], width: int, height: int
) -> Fingerprint:
    data = b"".join(grey.round().clip(0, 255).astype(np.uint8).tobytes() for grey in greys)
    data += fingerprint.data[len(data) :]
    return replace(fingerprint, width=width, height=height, data=data)


def _is_copy(one: Fingerprint, other: Fingerprint) -> bool:
    fine = one.grey(FINE), other.grey(FINE)
    return (
        could_be_copy(one, other)
        and abs(fine[0] - fine[1]).max() <= RECOMPRESSED
        and comparing.agreement(*fine) >= SAME_DETAIL
    )


def _look_alike(one: Fingerprint, other: Fingerprint) -> bool:
    """A faint, edited, cropped or much smaller copy, or a burst's next frame without its dates."""
    coarse, fine = ((one.grey(side), other.grey(side)) for side in (COARSE, FINE))
    detail = comparing.agreement(*fine)
    if detail >= SAME_DETAIL or abs(fine[0] - fine[1]).max() <= UNCHANGED:
        return True
    return (
        detail >= SOME_DETAIL
        and not any(map(comparing.is_plain, coarse))
        and comparing.agreement(*coarse) >= SAME_VIEW
    )
