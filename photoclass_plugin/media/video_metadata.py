"""Finds the XMP, EXIF and tags inside a video, without reading its frames."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import BinaryIO

from photoclass_plugin.media import camera_boxes
from photoclass_plugin.media.containers import matroska, mpeg, quicktime
from photoclass_plugin.media.containers.boxes import XMP_UUID, boxes
from photoclass_plugin.media.containers.chunks import riff_chunks
from photoclass_plugin.media.containers.parts import Part, content, starts_with

# Each container's names for the tags that are used here, in lower case.
_NAMES = {
    b"com.apple.quicktime.content.identifier": "live_id",
    b"com.apple.quicktime.creationdate": "recorded",
    b"date_recorded": "recorded",
    b"idit": "recorded",
    b"\xa9day": "date",
    b"@day": "date",
    b"date": "date",
    b"icrd": "date",
    b"com.samsung.android.utc_offset": "offset",
    b"tzon": "offset",
    b"com.apple.quicktime.location.iso6709": "location",
    b"\xa9xyz": "location",
    b"location": "location",
    b"com.apple.quicktime.keywords": "keywords",
    b"keyw": "keywords",
    b"keywords": "keywords",
    b"ikey": "keywords",
}
_SONY_DATE = re.compile(rb'<CreationDate value="([^"]+)"')
_AVCHD_DATE = re.compile(rb"MDPM.(?:.{5})*?\x18.(...)\x19(....)", re.S)


@dataclass
class VideoTags:
    texts: dict[str, str] = field(default_factory=dict)
    """By the names in _NAMES."""
    created: datetime | None = None
    """The container's own time: in UTC, or naive if the camera is known to write local time."""
    xmp: bytes = b""
    exif: bytes = b""

    def add(self, tags: Iterable[tuple[bytes, bytes]]) -> None:
        for name, value in tags:
            if name == b"xml" and (found := _SONY_DATE.search(value)):
                self.texts.setdefault("recorded", found[1].decode(errors="replace"))
            elif name.lower() in _NAMES and (text := value.strip(b"\0 \r\n")):
                self.texts.setdefault(_NAMES[name.lower()], text.decode(errors="replace"))

    def set_created(self, seconds: int, first_year: int) -> None:
        """Unset clocks give the start of 1904, 1970 or 2001."""
        with suppress(OverflowError):
            time = datetime(first_year, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
            if seconds and time.year < 1970:  # Some encoders count from 1970.
                time = datetime.fromtimestamp(max(seconds, 0), UTC)
            self.created = time if seconds and time.year > 1970 else None


def _quicktime(file: BinaryIO, tags: VideoTags) -> None:
    for top in boxes(file):
        if top.kind == b"moof":  # Only fragments follow.
            return
        if top.kind == b"uuid" and starts_with(file, top, XMP_UUID):
            tags.xmp = content(file, top)[16:]
        elif top.kind == b"meta":
            tags.add(quicktime.texts(file, Part(b"", top.start - 8, top.size + 8)))
        elif top.kind == b"moov":
            _movie(file, top, tags)


def _movie(file: BinaryIO, movie: Part, tags: VideoTags) -> None:
    tags.set_created(quicktime.created(file, movie), 1904)
    tags.add(quicktime.texts(file, movie))
    by_camera = False
    for box in (*boxes(file, movie), *quicktime.user_data(file, movie)):
        if box.kind == b"XMP_":
            tags.xmp = content(file, box)
        elif box.kind == b"loci":
            tags.add([(b"location", quicktime.place(file, box))])
        elif camera_boxes.is_makers(box):
            by_camera = True
            tags.add([(b"idit", camera_boxes.clock_in(file, box))])
        else:
            tags.exif = tags.exif or camera_boxes.exif_in(file, box)
            tags.add([(b"tzon", camera_boxes.offset_in(file, box))])
    if by_camera and tags.created and "offset" not in tags.texts:  # It knows no UTC, then.
        tags.created = tags.created.replace(tzinfo=None)


def _avi(file: BinaryIO, tags: VideoTags, inside: Part | None = None) -> None:
    for chunk in riff_chunks(file, inside):
        if chunk.kind == b"_PMX":
            tags.xmp = content(file, chunk)
        elif chunk.kind.lower() in _NAMES:
            tags.add([(chunk.kind, camera_boxes.head(file, chunk))])
        elif chunk.kind == b"LIST" and not inside and not starts_with(file, chunk, b"movi"):
            _avi(file, tags, chunk)


def _matroska(file: BinaryIO, tags: VideoTags) -> None:
    for element in matroska.headers(file):
        if element.kind == matroska.INFO:
            tags.set_created(matroska.created(file, element), 2001)
        elif element.kind == matroska.TAGS:
            tags.add(matroska.texts(file, element))


def _transport_stream(file: BinaryIO, tags: VideoTags) -> None:
    """Camcorders put the local time in each key frame, in decimal digits."""
    for stream in mpeg.first_payloads(file):
        if found := _AVCHD_DATE.search(stream.replace(b"\0\0\3", b"\0\0")):
            digits = (found[1] + found[2]).hex()
            tags.texts["recorded"] = f"{digits[:8]}T{digits[8:]}"


def read_tags(file: BinaryIO, format: str, tags: VideoTags) -> None:
    """Fills `tags` in, so that damage costs only what comes after it."""
    readers = {"mp4": _quicktime, "avi": _avi, "matroska": _matroska, "mpegts": _transport_stream}
    if format in readers:
        readers[format](file, tags)
