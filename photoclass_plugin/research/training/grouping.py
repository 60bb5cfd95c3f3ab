"""Which labelled images are copies of one picture, or frames of one burst."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from photoclass_plugin.catalog.photos import BURST
from photoclass_plugin.media import comparing
from photoclass_plugin.media.copies import close_pairs, connected, could_be_copy, signatures
from photoclass_plugin.media.fingerprint import COARSE, FINE, Fingerprint
from photoclass_plugin.review.stacks import ALIKE

TURNS = 8
SAME_DETAIL = 0.97
"""The agreement of fine fingerprints. Two pages of one layout seldom reach it, and copies do."""
SAME_VIEW = 0.88
"""The agreement of coarse fingerprints, once the camera has moved by a fiftieth of its view."""
RECOMPRESSED, UNCHANGED = 12, 3
"""The most grey levels that a poor copy, and a good one, change a fine fingerprint by."""
LONGEST_SERIES, LARGEST_SHARE = 30, 0.1
"""More look-alikes than either are the pictures of a fixed camera, or pages of one form."""
FRAMES_COMPARED = 8

Pair = tuple[int, int]


def group_images(fingerprints: Sequence[Fingerprint]) -> np.ndarray:
    """For each image, the position of the first of its group."""
    sure, alike = list(_bursts(fingerprints)), []
    for pair, one, other in _candidates(fingerprints):
        if _is_copy(one, other):
            sure.append(pair)
        elif _look_alike(one, other):
            alike.append(pair)
    groups = np.arange(len(fingerprints))
    for members in connected(sure):
        groups[members] = members[0]
    longest = min(LONGEST_SERIES, LARGEST_SHARE * len(np.unique(groups)))
    merged = np.arange(len(fingerprints))
    for members in connected((int(groups[a]), int(groups[b])) for a, b in alike):
        if len(members) <= longest:
            merged[members] = members[0]
    return merged[groups]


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
    """Roughly alike, with the second turned to match: a copy without EXIF may lie on its side."""
    if not (count := len(fingerprints)):
        return
    by_turn = ([_turned(each, turn) for each in fingerprints] for turn in range(TURNS))
    signed = [signatures([(f.width, f.height, f.taken, f.data) for f in each]) for each in by_turn]
    for one, turned in close_pairs(np.concatenate(signed)).tolist():
        turn, other = divmod(turned, count)
        if one < count and one != other:
            yield (one, other), fingerprints[one], _turned(fingerprints[other], turn)


def _turned(fingerprint: Fingerprint, turn: int) -> Fingerprint:
    if not turn:
        return fingerprint
    greys = (comparing.turns(fingerprint.grey(side))[turn] for side in (COARSE, FINE))
    data = b"".join(grey.astype(np.uint8).tobytes() for grey in greys)
    width, height = (fingerprint.width, fingerprint.height)[:: -1 if turn >= TURNS // 2 else 1]
    return replace(
        fingerprint, width=width, height=height, data=data + fingerprint.data[len(data) :]
    )


def _is_copy(one: Fingerprint, other: Fingerprint) -> bool:
    fine = one.grey(FINE), other.grey(FINE)
    return (
        could_be_copy(one, other)
        and abs(fine[0] - fine[1]).max() <= RECOMPRESSED
        and comparing.agreement(*fine) >= SAME_DETAIL
    )


def _look_alike(one: Fingerprint, other: Fingerprint) -> bool:
    """A faint, edited or much smaller copy, or the next frame of a burst without its dates."""
    coarse, fine = ((one.grey(side), other.grey(side)) for side in (COARSE, FINE))
    return (
        abs(fine[0] - fine[1]).max() <= UNCHANGED
        or comparing.agreement(*fine) >= SAME_DETAIL
        or (not comparing.is_plain(coarse[0]) and comparing.agreement(*coarse) >= SAME_VIEW)
    )
