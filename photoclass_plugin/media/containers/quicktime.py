"""The metadata boxes of an MP4, MOV or 3GP movie."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from photoclass_plugin.media.containers.boxes import Fields, boxes, find
from photoclass_plugin.media.containers.parts import (
    Part,
    TruncatedError,
    content,
    file_size,
    read_at,
)

_ESSENTIAL = (b"moov", b"moof", b"mdat")
_TEXT_DATA = b"\0\0\0\1"
_LONGEST_TEXT = 1 << 16


def require_whole(file: BinaryIO) -> None:
    """Cameras append trailers that are no boxes, so only a box that is needed counts as cut."""
    if read_at(file, max(0, file_size(file) - 12), 4) == b"mfro":
        return  # A fragmented file that was finished, and may have thousands of boxes.
    found = list(boxes(file))
    kinds, last = {box.kind for box in found}, found[-1]
    cut = not last.kind and read_at(file, last.start, min(last.size, 8))[4:] in _ESSENTIAL
    if cut or not kinds >= {b"moov", b"mdat"}:
        raise TruncatedError


def created(file: BinaryIO, movie: Part) -> int:
    """In seconds since 1904, or 0."""
    header = Fields(file, find(file, b"mvhd", movie))
    return header.take(8 if header.version else 4)


def user_data(file: BinaryIO, movie: Part) -> Iterator[Part]:
    for box in boxes(file, movie):
        if box.kind == b"udta":
            yield from boxes(file, box)


def place(file: BinaryIO, location: Part) -> bytes:
    """A 3GPP location as ISO 6709 text, which is how the other boxes give it."""
    numbers = content(file, location)[6:].partition(b"\0")[2]  # After its name, and its role.
    longitude, latitude = struct.unpack_from(">ii", numbers, 1)
    return b"%+.4f%+.4f" % (latitude / 65536, longitude / 65536)


def texts(file: BinaryIO, movie: Part) -> Iterator[tuple[bytes, bytes]]:
    """Names and values, from the keyed list, the iTunes list and QuickTime's older user data."""
    for box in (*boxes(file, movie), *user_data(file, movie)):
        if box.kind == b"meta":
            yield from _listed(file, box)
        elif box.kind.startswith(b"\xa9") and box.size < _LONGEST_TEXT:
            data = content(file, box)  # A length and a language come first.
            yield box.kind, data[4 : 4 + int.from_bytes(data[:2])]
        elif box.kind in (b"date", b"@day") and box.size < _LONGEST_TEXT:
            yield box.kind, content(file, box)


def _listed(file: BinaryIO, meta: Part) -> Iterator[tuple[bytes, bytes]]:
    has_version = read_at(file, meta.start, min(meta.size, 8))[4:] != b"hdlr"  # Not in QuickTime.
    inside = {box.kind: box for box in boxes(file, meta, skip=4 * has_version)}
    keys = boxes(file, inside[b"keys"], skip=8) if b"keys" in inside else ()
    names = {number.to_bytes(4): content(file, key) for number, key in enumerate(keys, 1)}
    for item in boxes(file, inside[b"ilst"]) if b"ilst" in inside else ():
        for value in boxes(file, item):
            data = content(file, value) if value.size < _LONGEST_TEXT else b""
            if value.kind == b"data" and data.startswith(_TEXT_DATA):
                yield names.get(item.kind, item.kind), data[8:]
    if b"xml " in inside:
        yield b"xml", content(file, inside[b"xml "])
