"""A fingerprint as a short text for XMP, from which no picture can be made."""

import hashlib
import re
from dataclasses import dataclass

import cv2
import numpy as np

from photoclass_plugin.media import comparing
from photoclass_plugin.media.fingerprint import FINE, Fingerprint

_FORM = re.compile(r"1/(\w+)/(\w*)/(\w+)/(\d+x\d+)/([0-9a-f]{16})/(\w*)/(\d*)/((?:[0-9a-f]{42})?)")


@dataclass(frozen=True)
class _Id:
    """Digests, but for `size`, `shape`, `microsecond` and `detail`. What is not known is empty."""

    file: str
    pixels: str
    coarse: str
    size: str
    shape: str
    taken: str
    microsecond: str
    detail: str


def picture_id(fingerprint: Fingerprint, sha256: bytes, written: str = "") -> str:
    """`sha256` is the file's, which still holds when a new decoder rounds pixels differently.

    The text already `written` is kept while it is of the same pixels and time.
    """
    old, new = _parse(written), _id(fingerprint, sha256)
    if old and _same_pixels(old, new) and old.taken == new.taken:
        return written
    return "/".join(("1", *vars(new).values()))


def is_about(text: str, fingerprint: Fingerprint, sha256: bytes) -> bool:
    """Whether the text is this picture's, perhaps from before a turn or a change of tone."""
    old, new = _parse(text), _id(fingerprint, sha256)
    if not old or _same_pixels(old, new):
        return bool(old)
    same_size = old.size == new.size
    dated, timed = old.taken and new.taken, old.microsecond and new.microsecond
    if dated and (old.taken != new.taken or (timed and old.microsecond != new.microsecond)):
        return False
    if timed and not same_size:
        return True  # Cropped or shrunk: no other shot has this very time.
    grey = fingerprint.grey()
    distances = [(int(old.shape, 16) ^ _shape(each)).bit_count() for each in comparing.turns(grey)]
    if dated and not timed and same_size and distances[0] <= 6 and _is_next_frame(old, new):
        return False
    if (old.taken or new.taken) and not comparing.is_plain(grey):
        return min(distances) <= (14 if dated and not same_size else 6)
    return same_size and min(distances) <= 2 and distances[0] > 8  # Only turned.


def _parse(text: str) -> _Id | None:
    found = _FORM.fullmatch(text)
    return _Id(*found.groups()) if found else None


def _same_pixels(old: _Id, new: _Id) -> bool:
    same = old.pixels == new.pixels if old.pixels and new.pixels else old.coarse == new.coarse
    return old.file == new.file or (same and old.size == new.size)


def _id(fingerprint: Fingerprint, sha256: bytes) -> _Id:
    grey, taken = fingerprint.grey(), fingerprint.taken
    return _Id(
        sha256[:8].hex(),
        (fingerprint.pixel_digest or b"")[:8].hex(),
        _digest(grey.astype(np.uint8).tobytes()),
        "x".join(map(str, fingerprint.sides)),
        f"{_shape(grey):016x}",
        _digest(taken.encode()) if taken else "",
        str(fingerprint.microsecond or ""),
        _detail(fingerprint) if fingerprint.pixel_digest and taken else "",
    )


def _shape(grey: np.ndarray) -> int:
    """A perceptual hash: the signs of the 64 lowest frequencies."""
    return int.from_bytes(np.packbits(cv2.dct(grey)[:8, :8] > 0.5).tobytes())


def _detail(fingerprint: Fingerprint) -> str:
    """The pixels decoded, the tones' mean and spread, and the signs of 128 middle frequencies."""
    grey = fingerprint.grey(FINE)
    signs = np.packbits(cv2.dct(grey)[8:20, 8:20].ravel()[:128] > 0).tobytes()
    tones = bytes((round(grey.mean()), round(grey.std())))
    return (fingerprint.decoded_pixels.to_bytes(3) + tones + signs).hex()


def _is_next_frame(old: _Id, new: _Id) -> bool:
    """Frames of a burst differ in detail and not in tone. Most edits do the opposite."""
    one, other = bytes.fromhex(old.detail), bytes.fromhex(new.detail)
    if not one or one[:3] != other[:3] or max(abs(one[at] - other[at]) for at in (3, 4)) > 1:
        return False
    return (int.from_bytes(one[5:]) ^ int.from_bytes(other[5:])).bit_count() > 5


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]
