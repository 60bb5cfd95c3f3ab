"""Which fingerprints could be copies of one picture, in time that grows with their number.

This errs towards yes. media/same_image.py decides, from the pixels.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from photoclass_plugin.media import comparing
from photoclass_plugin.media.fingerprint import COARSE, Fingerprint
from photoclass_plugin.media.previews import SMALL_PICTURE

SIGNATURE = np.dtype([("bits", "<u8", 4), ("shape", "<f4"), ("slack", "<f4"), ("time", "<i8")])
FREQUENCIES = 8
TABLES = 16
NEIGHBOURS = 4  # In a table's order. It bounds the work on thousands of look-alikes.
LINKS = 3
MOST_BITS = 40  # By which two signatures may differ, of 256.


def signatures(rows: Sequence[Sequence]) -> np.ndarray:
    """From each fingerprint's width, height, capture time and data.

    The bits say on which side of 256 planes the picture lies (Charikar, 2002).
    """
    signed = np.empty(len(rows), SIGNATURE)
    coarse = np.frombuffer(b"".join(row[3][: COARSE**2] for row in rows), np.uint8)
    greys = coarse.reshape(-1, COARSE**2).astype(np.float32)
    waves, mixes = _planes()
    sides = (greys - greys.mean(axis=1, keepdims=True)) @ waves @ mixes > 0
    signed["bits"] = np.packbits(sides, axis=1).view("<u8")
    widths, heights = (np.array([row[at] for row in rows], np.float32).clip(1) for at in (0, 1))
    signed["shape"], signed["slack"] = np.log(widths / heights), 1.5 / np.minimum(widths, heights)
    signed["time"] = np.array([row[2] or 0 for row in rows], "datetime64[s]").view(np.int64)
    return signed


def bits_apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of the `bits` of signatures."""
    counts = np.bitwise_count(one ^ other).astype(np.int16)
    return counts[:, 0] + counts[:, 1] + counts[:, 2] + counts[:, 3]


def close_pairs(signed: np.ndarray) -> np.ndarray:
    """int (n, 2): each position with the few closest before it, which keeps copies connected.

    Each table sorts by another part of the signature, and looks at the neighbours there.
    """
    bits, unlinked = np.ascontiguousarray(signed["bits"]), np.iinfo(np.int64).max
    links = np.full((len(signed), LINKS), unlinked)  # The distance, then the position in 32 bits.
    for start in range(0, 32, 32 // TABLES):
        key = bits.view(np.uint8).take(range(start, start + 8), axis=1, mode="wrap").view(">u8")
        order = np.argsort(key.ravel().astype(np.uint64), kind="stable")
        ordered = bits.take(order, axis=0)
        for step in range(1, NEIGHBOURS + 1):
            apart = bits_apart(ordered[step:], ordered[:-step])
            at = np.flatnonzero(apart <= MOST_BITS)
            at = at[_may_match(signed, order[at], order[at + step])]
            for own, other in (order[at], order[at + step]), (order[at + step], order[at]):
                link = apart[at].astype(np.int64) << 32 | other
                new = (other < own) & (link < links[own, -1])
                new[new] = (links[own[new]] != link[new, None]).all(axis=1)
                links[own[new]] = np.sort(np.c_[links[own[new], :-1], link[new]])
    later, _ = found = np.nonzero(links != unlinked)
    return np.c_[links[found] & 0xFFFFFFFF, later]


def _may_match(signed: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    time, shape, slack = signed["time"], signed["shape"], signed["slack"]
    same_time = (time[one] == time[other]) | (time[one] == 0) | (time[other] == 0)
    return same_time & (abs(shape[one] - shape[other]) <= slack[one] + slack[other])


def could_be_copy(one: Fingerprint, other: Fingerprint) -> bool:
    """Another shape, or another capture time, is another picture."""
    small, large = sorted((one, other), key=lambda each: each.width)
    if abs(small.width * large.height - small.height * large.width) > 1.5 * max(large.sides):
        return False
    if one.taken and other.taken:
        timed = one.microsecond and other.microsecond
        if one.taken != other.taken or (timed and one.microsecond != other.microsecond):
            return False
    # A camera's preview is framed and toned a little differently from its picture.
    apart = difference(one, other)
    if apart <= (12 if may_be_preview(one) or may_be_preview(other) else 3):
        return True
    # A copy that has lost its colour profile has other tones, and the very same detail.
    return apart <= 15 and comparing.agreement(one.grey(), other.grey()) > 0.997


def may_be_preview(fingerprint: Fingerprint) -> bool:
    """A decode is 320 pixels long. Catalog 0001 did not say how many there were."""
    short, long = fingerprint.sides
    if not fingerprint.decoded_pixels:
        return long > SMALL_PICTURE and bool(fingerprint.taken)
    return long > SMALL_PICTURE and (
        bool(fingerprint.taken) or fingerprint.decoded_pixels < 300**2 * short / long
    )


def difference(one: Fingerprint, other: Fingerprint) -> float:
    """The root mean square, in grey levels."""
    return float(np.linalg.norm(one.grey() - other.grey())) / COARSE


def connected(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    group_of: dict[int, list[int]] = {}
    for pair in pairs:
        small, large = sorted((group_of.setdefault(at, [at]) for at in pair), key=len)
        if small is not large:
            large += small
            group_of.update(dict.fromkeys(small, large))
    return sorted(sorted(group) for at, group in group_of.items() if at == group[0])


@cache
def _planes() -> tuple[np.ndarray, np.ndarray]:
    """The lowest cosine waves, and random mixes. The finer weigh more, as pictures have less."""
    steps = np.arange(FREQUENCIES)
    waves = np.cos(np.pi * np.outer(np.arange(COARSE) + 0.5, steps) / COARSE)
    weighted = np.kron(waves, waves) * np.hypot(*np.meshgrid(steps, steps)).ravel()
    mixes = np.random.default_rng(0).normal(size=(FREQUENCIES**2, 256))
    return weighted.astype(np.float32), mixes.astype(np.float32)
