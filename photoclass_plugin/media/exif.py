"""The EXIF values that photoclass uses. A broken value counts as absent, and costs no other."""

import contextlib
import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from photoclass_plugin.media.colour import ADOBE_RGB, Profile

_CAMERA_TAGS = {
    "exposure_time": Tag.ExposureTime,
    "f_number": Tag.FNumber,
    "iso": Tag.ISOSpeedRatings,
    "focal_length": Tag.FocalLength,
    "focal_length_35mm": Tag.FocalLengthIn35mmFilm,
    "subject_distance": Tag.SubjectDistance,
}
_UNCALIBRATED = 0xFFFF
_DATE = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)")


class Exif:
    def __init__(self, read: Callable[[], Image.Exif], block: bytes = b"") -> None:
        self._block = block
        self._pillow = Image.Exif()
        with contextlib.suppress(Exception):
            self._pillow = read()
        self._shot = self._directory(IFD.Exif)
        self.has_orientation = 1 <= self._number(Tag.Orientation) <= 8
        self.orientation = int(self._number(Tag.Orientation)) if self.has_orientation else 1
        self.taken = self.date(Tag.DateTimeOriginal) or self.date(Tag.DateTimeDigitized)
        self.camera = self._camera()
        self.profile = self._profile()

    @classmethod
    def parse(cls, block: bytes | None) -> "Exif":
        block = (block or b"").removeprefix(b"Exif\0\0")

        def read() -> Image.Exif:
            tags = Image.Exif()
            tags.load(block)
            return tags

        return cls(read, block)

    @classmethod
    def of_tiff(cls, file: BinaryIO) -> "Exif":
        def read() -> Image.Exif:
            tags = Image.Exif()
            file.seek(0)
            tags.load_from_fp(file)
            return tags

        return cls(read)

    @property
    def software(self) -> str:
        return " ".join(str(self._get(tag) or "") for tag in (Tag.Software, Tag.ProcessingSoftware))

    @property
    def recorded_sides(self) -> set[float]:
        """The width and height that the camera wrote down, if it did."""
        sides = map(self._number, (Tag.ExifImageWidth, Tag.ExifImageHeight))
        return {side for side in sides if side > 0}

    @property
    def thumbnail(self) -> bytes:
        start = self._directory(IFD.IFD1).get(Tag.JpegIFOffset)
        return self._block[start:] if isinstance(start, int) else b""

    def date(self, tag: int) -> datetime | None:
        if found := _DATE.search(str(self._get(tag))):
            year, month, day, hour, minute, second = map(int, found.groups())
            with contextlib.suppress(ValueError):  # An unset clock gives all zeros.
                return datetime(year, month, day, hour, minute, second)
        return None

    def _camera(self) -> dict[str, float]:
        values = {name: self._number(tag) for name, tag in _CAMERA_TAGS.items()}
        known = {name: value for name, value in values.items() if 0 < value < math.inf}
        if isinstance(flash := self._get(Tag.Flash), int):
            known["flash_fired"] = float(flash & 1)
        return known

    def _profile(self) -> Profile | None:
        """Cameras set to Adobe RGB embed no profile, but say so here."""
        if self._get(Tag.ColorSpace) != _UNCALIBRATED:
            return None
        return ADOBE_RGB if self._directory(IFD.Interop).get(Tag.InteropIndex) == "R03" else None

    def _directory(self, which: IFD) -> Mapping[int, Any]:
        with contextlib.suppress(Exception):
            return self._pillow.get_ifd(which)
        return {}

    def _get(self, tag: int) -> Any:
        with contextlib.suppress(Exception):  # Pillow parses a value when it is first asked for.
            value = self._shot[tag] if tag in self._shot else self._pillow.get(tag)
            return value[0] if isinstance(value, tuple) else value
        return None

    def _number(self, tag: int) -> float:
        with contextlib.suppress(TypeError, ValueError, ZeroDivisionError):
            return float(self._get(tag))
        return math.nan
