"""The chunks of PNG and RIFF (WebP, AVI) files, and the blocks of a GIF."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from photoclass_plugin.media.containers.parts import Part, TruncatedError, file_size, read_at

_GIF_IMAGE, _GIF_EXTENSION, _GIF_TRAILER = b",!;"


def png_chunks(file: BinaryIO) -> Iterator[Part]:
    """Whatever follows IEND counts as its content."""
    position, end = 8, file_size(file)
    while position + 8 <= end:
        size, kind = struct.unpack(">I4s", read_at(file, position, 8))
        size = end - position - 8 if kind == b"IEND" else size
        yield Part(kind, position + 8, size)
        position += size + 12


def riff_chunks(file: BinaryIO, inside: Part | None = None) -> Iterator[Part]:
    """Those of the file's first form, or of a list or a later form."""
    inside = inside or Part(b"RIFF", 8, int.from_bytes(read_at(file, 4, 4), "little"))
    position, end = inside.start + 4, inside.end
    while position + 8 <= end:
        kind, size = struct.unpack("<4sI", read_at(file, position, 8))
        if not any(kind):
            raise TruncatedError
        yield Part(kind, position + 8, size)
        position += 8 + size + size % 2


def riff_forms(file: BinaryIO) -> Iterator[Part]:
    """An AVI goes on in another form after each gigabyte."""
    position, end = 0, file_size(file)
    while position + 8 <= end and (head := read_at(file, position, 8)).startswith(b"RIFF"):
        yield (form := Part(b"RIFF", position + 8, int.from_bytes(head[4:], "little")))
        position = form.end + form.size % 2


def gif_blocks(data: bytes) -> Iterator[Part]:
    """Images and extensions, each as its run of sub-blocks. Some writers leave the trailer out."""
    try:
        at = 13 + _palette_size(data[10])
        while at != len(data) and (kind := data[at]) != _GIF_TRAILER:
            if kind not in (_GIF_IMAGE, _GIF_EXTENSION):  # a stray byte
                at += 1
                continue
            start = at = at + (11 + _palette_size(data[at + 9]) if kind == _GIF_IMAGE else 2)
            while data[at]:
                at += 1 + data[at]
            at += 1
            yield Part(bytes([kind]), start, at - start)
    except IndexError:
        raise TruncatedError from None


def _palette_size(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0
