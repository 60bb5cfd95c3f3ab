"""The boxes of the ISO base media file format: HEIF, AVIF, CR3, JPEG XL, MP4 and MOV."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

from photoclass_plugin.media.containers import parts
from photoclass_plugin.media.containers.parts import Part, TruncatedError

XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")


def boxes(file: BinaryIO, inside: Part | None = None, skip: int = 0) -> Iterator[Part]:
    """A box that is cut short, or a trailer that is no box, comes last as a part without a type."""
    position, end = (inside.start + skip, inside.end) if inside else (0, parts.file_size(file))
    while position < end:
        head = parts.read_at(file, position, min(16, end - position))
        size, header = int.from_bytes(head[:4]), 8
        if size == 1:
            size, header = int.from_bytes(head[8:]), 16
        size = size or end - position
        if not header <= size <= end - position:
            yield Part(b"", position, end - position)
            return
        yield Part(head[4:8], position + header, size - header)
        position += size


def find(file: BinaryIO, kind: bytes, inside: Part | None = None) -> Part:
    """The first box of a kind that must be there."""
    for found in boxes(file, inside):
        if found.kind == kind:
            return found
    raise TruncatedError


def box(kind: bytes, *contents: bytes) -> bytes:
    body = b"".join(contents)
    return struct.pack(">I4s", 8 + len(body), kind) + body


class Fields(io.BytesIO):
    """The big-endian numbers of a box that begins with a version and flags."""

    def __init__(self, file: BinaryIO, part: Part) -> None:
        super().__init__(parts.content(file, part))
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, size: int) -> int:
        if len(data := self.read(size)) < size:
            raise TruncatedError
        return int.from_bytes(data)
