"""What every reader is asked, and what it answers."""

from dataclasses import dataclass

import numpy as np

from photoclass_plugin.media.colour import Profile
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.picture import Source
from photoclass_plugin.media.shrink import Size


@dataclass(frozen=True)
class Request:
    exif: Exif  # of the file
    side: int
    allow_preview: bool
    smallest_preview: int  # its long side


@dataclass(frozen=True)
class Frame:
    """A picture that is shrunk, but not yet upright or in sRGB."""

    pixels: np.ndarray  # uint8: grey (h, w), RGB (h, w, 3) or CMYK (h, w, 4)
    size: Size  # of the whole image, lying the same way as `pixels`
    profile: Profile | None = None
    orientation: int = 1  # the EXIF orientation that is still to be applied
    source: Source = "decode"
    applied: int = 1  # the EXIF orientation that the decoder has applied already
    exif: Exif | None = None  # of a JPEG inside the file, if that knows more
    others: tuple[np.ndarray, ...] = ()  # a video's further frames, lying the same way
    duration: float | None = None  # a video's, in seconds
