"""Which files are one shot: a RAW file with its JPEG, and a Live Photo's still with its clip."""

import os
from collections.abc import Iterable
from datetime import timedelta

from photoclass_plugin.media.formats import is_raw, is_video

LONGEST_LIVE = 6.0  # Phones record up to three seconds.
LIVE_GAP = timedelta(seconds=5)
_FROM_CAMERA = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
_LIVE_CLIPS = (".mov", ".mp4", ".mp")
CLIP_ENDING = "_HEVC"  # iCloud's downloaders add it to the clip's name.


def stem_of(name: str) -> str:
    """What the names of a pair share."""
    stem = os.path.splitext(name)[0]
    return stem.removesuffix(CLIP_ENDING) if is_video(name) else stem


def is_still(name: str) -> bool:
    """Whether a camera could have made it. `a.jpg` and `a.png` are no pair."""
    return is_raw(name) or name.lower().endswith(_FROM_CAMERA)


def raw_partners(name: str, names: Iterable[str]) -> list[str]:
    """Among the names in its folder, a RAW file's JPEG or a JPEG's RAW file."""
    stills = [each for each in names if is_still(each) and stem_of(each) == stem_of(name)]
    is_pair = is_still(name) and any(map(is_raw, stills))
    return sorted(set(stills) - {name}, key=lambda each: (not is_raw(each), each)) * is_pair


def named_as_live_pair(still: str, clip: str) -> bool:
    """Their identifiers, or else their times, have the last word: see ingest/pairing.py."""
    is_clip = clip.lower().endswith(_LIVE_CLIPS)
    return is_clip and is_still(still) and stem_of(still) == stem_of(clip)


def rank(name: str) -> int:
    """Of files that share a stem, the highest owns what is named after the stem alone."""
    return 0 if is_video(name) else 2 if is_raw(name) else 1
