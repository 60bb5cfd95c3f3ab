"""What decoding a file gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np

Source = Literal["preview", "decode"]


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # uint8 (h, w, 3): sRGB, upright, on white, shrunk but never enlarged
    source: Source  # "preview" only when allowing previews made a difference
    width: int  # of the whole upright image
    height: int
    taken: datetime | None  # naive local capture time
    # Always "format". If known: exposure_time (s), f_number, iso, focal_length (mm),
    # focal_length_35mm, flash_fired (0 or 1), subject_distance (m).
    camera: Mapping[str, float | str]
    others: tuple[np.ndarray, ...] = ()  # a video's further frames, like `pixels`
    duration: float | None = None  # a video's, in seconds
    live_id: str = ""  # Apple's content identifier, which both halves of a Live Photo carry
    profile: bytes | tuple[int, int] | None = field(default=None, kw_only=True)  # the file's
