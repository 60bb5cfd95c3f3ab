"""The EXIF values that photoclass uses. A broken value counts as absent, and costs no other."""

import contextlib
import math
import re
from datetime import datetime
from typing import BinaryIO

from PIL.ExifTags import Base as Tag

from photoclass_plugin.media.colour import ADOBE_RGB
from photoclass_plugin.media.formats import identify
from photoclass_plugin.media.metadata import DAMAGE, READERS, Blocks

_CAMERA_TAGS = {
    "exposure_time": Tag.ExposureTime,
    "f_number": Tag.FNumber,
    "iso": Tag.ISOSpeedRatings,
    "focal_length": Tag.FocalLength,
    "focal_length_35mm": Tag.FocalLengthIn35mmFilm,
    "subject_distance": Tag.SubjectDistance,
}
_UNCALIBRATED = 0xFFFF
_DATE = re.compile(rb"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)")


class Exif:
    def __init__(self, file: BinaryIO) -> None:
        self.blocks = blocks = Blocks(identify(file))
        with contextlib.suppress(KeyError, *DAMAGE):  # What was read up to the damage is kept.
            READERS[blocks.format](file, blocks)
        numbers = blocks.numbers
        self.has_orientation = numbers.get(Tag.Orientation) in range(1, 9)
        self.orientation = int(numbers[Tag.Orientation]) if self.has_orientation else 1
        self.taken = self.date(Tag.DateTimeOriginal) or self.date(Tag.DateTimeDigitized)
        subsecond = re.match(rb"\d{1,6}", blocks.exif.get(Tag.SubsecTimeOriginal, b""))
        if self.taken and subsecond:
            self.taken = self.taken.replace(microsecond=int(subsecond[0].ljust(6, b"0")))
        values = {name: float(numbers.get(tag, 0)) for name, tag in _CAMERA_TAGS.items()}
        self.camera = {name: value for name, value in values.items() if 0 < value < math.inf}
        if isinstance(flash := numbers.get(Tag.Flash), int):
            self.camera["flash_fired"] = float(flash & 1)
        # Cameras set to Adobe RGB embed no profile, but say so in these two tags.
        adobe = blocks.exif.get(Tag.InteropIndex, b"").startswith(b"R03")
        self.profile = ADOBE_RGB if adobe and numbers.get(Tag.ColorSpace) == _UNCALIBRATED else None

    @property
    def software(self) -> bytes:
        tags = Tag.Software, Tag.ProcessingSoftware
        return b" ".join(self.blocks.exif.get(tag, b"") for tag in tags)

    @property
    def recorded_sides(self) -> set[float]:
        """The width and height that the camera wrote down, if it did."""
        sides = (self.blocks.numbers.get(t, 0) for t in (Tag.ExifImageWidth, Tag.ExifImageHeight))
        return {side for side in sides if side > 0}

    def date(self, tag: int) -> datetime | None:
        if found := _DATE.search(self.blocks.exif.get(tag, b"")):
            year, month, day, hour, minute, second = map(int, found.groups())
            with contextlib.suppress(ValueError):  # An unset clock gives all zeros.
                return datetime(year, month, day, hour, minute, second)
        return None
