"""The boxes that HEIF, AVIF, CR3 and JPEG XL files are made of (ISO base media file format)."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from photoclass_plugin.media.limits import TruncatedError


class Box(NamedTuple):
    kind: bytes
    body: memoryview
    end: int  # among the bytes that it was found in

    def __bytes__(self) -> bytes:
        return box(self.kind, bytes(self.body))


def box(kind: bytes, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return struct.pack(">I4s", 8 + len(body), kind) + body


def boxes(data: bytes | memoryview) -> Iterator[Box]:
    """Raises TruncatedError on reaching a box that is cut short."""
    view, at = memoryview(data), 0
    while at + 8 <= len(view):
        length, kind = struct.unpack_from(">I4s", view, at)
        start = at + 8
        if length == 1:
            length, start = int.from_bytes(view[start : start + 8]), start + 8
        end = at + length if length else len(view)
        if not start <= end <= len(view):
            raise TruncatedError
        yield Box(kind, view[start:end], end)
        at = end


def find(data: bytes | memoryview, kind: bytes) -> Box:
    """The first box of a kind that must be there. Later boxes are not looked at."""
    for found in boxes(data):
        if found.kind == kind:
            return found
    raise TruncatedError


class Fields:
    """Reads the big-endian numbers of a box that begins with a version and flags."""

    def __init__(self, body: memoryview) -> None:
        self._body, self._at = body, 0
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, length: int) -> int:
        self._at += length
        if self._at > len(self._body):
            raise TruncatedError
        return int.from_bytes(self._body[self._at - length : self._at])

    def rest(self) -> memoryview:
        return self._body[self._at :]


def exif_block(payload: bytes) -> bytes:
    """EXIF in these formats begins with the number of bytes to skip, if the writer remembered."""
    if payload.startswith((b"II", b"MM", b"Exif")):
        return payload
    return payload[4 + int.from_bytes(payload[:4]) :]
