"""The times in the boxes that cameras add to an MP4 or MOV, laid out as ExifTool's tables say."""

import re
from typing import BinaryIO

from photoclass_plugin.media.containers.boxes import CANON_UUID, boxes
from photoclass_plugin.media.containers.parts import Part, read_at, starts_with

_HEAD = 1 << 17
_JPEG_EXIF = re.compile(rb"\xff\xe1..Exif\0\0", re.S)
_LATE_EXIF = 0x200080  # In the box of a Panasonic GH6.
# Casio's, Fujifilm's, Nikon's, Pentax's, GoPro's, and the one that many makers share.
_MAKERS = (b"QVMI", b"MVTG", b"NCDT", b"PENT", b"FIRM", b"TAGS")
_DATE = rb"((?:19|20)\d\d:\d\d:\d\d \d\d:\d\d:\d\d)"
_NIKON_ORIGINAL = re.compile(rb"\0\0\0\x12\0\x02\0." + _DATE, re.S)
_GOPRO_ZONE = re.compile(rb"TZONs\x02\0\x01(..)", re.S)


def exif_in(file: BinaryIO, box: Part) -> bytes:
    """Canon, Panasonic and Leica store a photo's EXIF, mostly inside a thumbnail."""
    if box.kind == b"uuid" and starts_with(file, box, CANON_UUID):
        return next(filter(None, (exif_in(file, each) for each in boxes(file, box, skip=16))), b"")
    if box.kind == b"CMT2":
        return head(file, box)
    for skip in (0, _LATE_EXIF) if box.kind in (b"CNTH", b"PANA", b"LEIC") else ():
        if found := _JPEG_EXIF.search(data := head(file, box, skip)):
            return data[found.end() :]
    return b""


def is_makers(box: Part) -> bool:
    return box.kind in _MAKERS


def clock_in(file: BinaryIO, box: Part) -> bytes:
    """The camera's clock, which a maker's box gives as EXIF would."""
    data = head(file, box)
    found = _NIKON_ORIGINAL.search(data) or re.search(_DATE, data)
    return found[1] if found else b""


def offset_in(file: BinaryIO, box: Part) -> bytes:
    """As `+0200`. A GoPro that knows its zone stores it, and then writes UTC."""
    if box.kind == b"GPMF" and (found := _GOPRO_ZONE.search(head(file, box))):
        minutes = int.from_bytes(found[1], signed=True)
        return b"%c%02d%02d" % (b"+-"[minutes < 0], *divmod(abs(minutes), 60))
    return b""


def head(file: BinaryIO, part: Part, skip: int = 0) -> bytes:
    size = min(part.size - skip, _HEAD)
    return read_at(file, part.start + skip, size) if size > 0 else b""
