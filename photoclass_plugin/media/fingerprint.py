"""Tells whether two files hold one picture. Where it is in doubt, they do not."""

import hashlib
from dataclasses import dataclass

import cv2
import numpy as np

from photoclass_plugin.media import comparing
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.media.shrink import resized

COARSE, FINE = 16, 32
_COARSE_END = COARSE**2
_FINE_END = _COARSE_END + FINE**2


@dataclass(frozen=True)
class Fingerprint:
    width: int
    height: int
    taken: str | None
    """To the second."""
    data: bytes
    """Grey copies of 16 x 16 and 32 x 32, then `microsecond` and `decoded_pixels` in three bytes
    each. Catalog 0001 held only the first copy."""
    pixel_digest: bytes | None
    """The same however the picture is turned. None from catalog 0001."""
    duration: float | None = None
    """A video's, in seconds."""
    live_id: str | None = None
    """Empty if the file has none. None from catalog 0001."""

    @classmethod
    def of(cls, picture: Picture) -> "Fingerprint":
        grey, taken = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY), picture.taken
        copies = b"".join(resized(grey, (side, side)).tobytes() for side in (COARSE, FINE))
        return cls(
            picture.width,
            picture.height,
            taken.isoformat(" ", "seconds") if taken else None,
            copies + (taken.microsecond if taken else 0).to_bytes(3) + grey.size.to_bytes(3),
            _pixel_digest(picture.pixels) if picture.duration is None else _video_digest(picture),
            picture.duration,
            picture.live_id,
        )

    @property
    def sides(self) -> list[int]:
        return sorted((self.width, self.height))

    @property
    def microsecond(self) -> int:
        """0 if the camera gave none."""
        return int.from_bytes(self.data[_FINE_END : _FINE_END + 3])

    @property
    def decoded_pixels(self) -> int:
        """It tells a preview from a decode, which frame the picture a little differently."""
        return int.from_bytes(self.data[_FINE_END + 3 :])

    def grey(self, side: int = COARSE) -> np.ndarray:
        data = self.data[:_COARSE_END] if side == COARSE else self.data[_COARSE_END:_FINE_END]
        return np.frombuffer(data, np.uint8).reshape(side, side).astype(np.float32)


def same_pixels(old: Fingerprint, new: Fingerprint) -> bool:
    """Whether only the metadata differs. It takes this to follow a photo to another name."""
    before, after = old.grey(), new.grey()
    if old.sides != new.sides or (old.taken != new.taken and np.ptp(after) < 8):
        return False  # One black frame has the pixels of the next.
    if not (old.pixel_digest and new.pixel_digest):
        return np.array_equal(before, after) and bool(old.taken or not comparing.is_plain(before))
    turned = comparing.turns(after)
    return old.pixel_digest == new.pixel_digest and any(abs(before - t).max() < 2 for t in turned)


def same_picture(old: Fingerprint, new: Fingerprint, same_source: bool = True) -> bool:
    """Whether a file that has changed under its name was only edited.

    `same_source` is False if one was made from a preview and the other was not.
    """
    fine, same_size = bool(old.pixel_digest and new.pixel_digest), old.sides == new.sides
    before, after = (each.grey(FINE if fine else COARSE) for each in (old, new))
    if same_pixels(old, new) or (same_size and not fine and np.array_equal(before, after)):
        return True
    dated, timed = bool(old.taken and new.taken), bool(old.microsecond and new.microsecond)
    if (old.duration is None) != (new.duration is None) or (old.duration and not dated):
        return False  # Two videos may share a frame.
    if dated and (old.taken != new.taken or (timed and old.microsecond != new.microsecond)):
        return False
    plain = comparing.is_plain(before) and not timed
    could_be_next_frame = same_size and (
        old.decoded_pixels == new.decoded_pixels if fine else same_source
    )
    if (dated and not could_be_next_frame) or (old.taken and not new.taken and not plain):
        match = comparing.best_crop(before, old.width / old.height, after, new.width / new.height)
        return match > (0.97 if plain else 0.72 if fine else 0.8)

    turned = max(comparing.turns(after), key=lambda grey: comparing.agreement(before, grey))
    was_toned = np.median(abs(before - turned)) > 3  # Clipped tones pass for a slight shift.
    most_shift = (0.0014 if was_toned else 0.0009) * (1 if fine else 1.5)
    if comparing.agreement(before, turned) < 0.88 or comparing.shift(before, turned) > most_shift:
        return False
    change = comparing.largest_change(before, turned)
    if plain and not dated:  # Screens and pages may differ in one word, which no copy shows.
        return change < 3 and not (same_size and np.array_equal(turned, after))
    return bool(change < (3 if plain else 8) or was_toned or (dated and not plain))


def _video_digest(video: Picture) -> bytes:
    """Never that of a still of one of its frames, nor of a longer or shorter cut."""
    frames = b"".join(map(_pixel_digest, (video.pixels, *video.others)))
    return hashlib.sha256(frames + b"%.1f" % (video.duration or 0)).digest()[:12]


def _pixel_digest(pixels: np.ndarray) -> bytes:
    """Of the picture added to its mirror images, so that an orientation tag makes no difference."""
    wide = cv2.transpose(pixels) if pixels.shape[0] > pixels.shape[1] else pixels
    folded = wide + cv2.flip(wide, 1)
    folded = folded + cv2.flip(folded, 0)
    if folded.shape[0] == folded.shape[1]:
        folded = folded + cv2.transpose(folded)
    quarter = folded[len(folded) // 2 :, folded.shape[1] // 2 :]
    return hashlib.sha256(quarter.tobytes()).digest()[:12]
