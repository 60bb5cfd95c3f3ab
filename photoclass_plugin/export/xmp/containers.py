"""Walks the parts of image files by seeking, so that cost does not grow with the picture.

Pillow would decode a PNG to reach the text after its pixels, refuses large panoramas, and does not
show GIF's XMP, RAW files' metadata, or where the image data lies.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.packet import MAX_BYTES

APP1, APP13, START_OF_SCAN, END_OF_IMAGE = b"\xe1", b"\xed", b"\xda", b"\xd9"
XMP_SIGNATURE = b"http://ns.adobe.com/xap/1.0/\0"
EXTENSION_SIGNATURE = b"http://ns.adobe.com/xmp/extension/\0"

TIFF_DATA = {273: 279, 324: 325, 513: 514, 288: 289}
"""The tags that point at strips, tiles and thumbnails, and the tags that give their sizes."""

_TIFF_LINKS = {330, 34665, 34853, 40965}  # to further images, EXIF, GPS and Interoperability
_MAX_PADDING = 2**17
_TIFF_TYPES = dict(enumerate("BBHIQbBhiqfdI", start=1)) | {16: "Q", 17: "q", 18: "Q"}


class Part(NamedTuple):
    """A JPEG segment, a chunk or a box: its type, and where its content lies."""

    kind: bytes
    start: int
    size: int


def read_at(file: BinaryIO, start: int, size: int) -> bytes:
    if size > MAX_BYTES:
        raise XmpError(f"a block of its metadata is larger than {MAX_BYTES >> 20} MB")
    file.seek(start)
    if size < 0 or len(data := file.read(size)) < size:
        raise XmpError("its metadata is cut short")
    return data


def content(file: BinaryIO, part: Part) -> bytes:
    return read_at(file, part.start, part.size)


def length(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def jpeg_segments(file: BinaryIO, start: int = 0) -> Iterator[Part]:
    """The header's segments, and then all the rest of the file as one part."""
    position, padding = start + 2, 0
    while padding < _MAX_PADDING:
        marker = read_at(file, position, 2)
        if marker[0] != 0xFF or marker[1] in (0, 0xFF):
            position, padding = position + 1, padding + 1  # Decoders skip such bytes too.
        elif marker[1:] in (START_OF_SCAN, END_OF_IMAGE):
            yield Part(marker[1:], position, length(file) - position)
            return
        elif marker[1] == 1 or 0xD0 <= marker[1] <= 0xD8:
            position += 2
        else:
            size = int.from_bytes(read_at(file, position + 2, 2))
            yield Part(marker[1:], position + 4, size - 2)
            position += 2 + size
    raise XmpError("its JPEG header is damaged")


def png_chunks(file: BinaryIO) -> Iterator[Part]:
    """Whatever follows IEND counts as its content."""
    position, end = 8, length(file)
    while position + 8 <= end:
        size, kind = struct.unpack(">I4s", read_at(file, position, 8))
        size = end - position - 8 if kind == b"IEND" else size
        yield Part(kind, position + 8, size)
        position += size + 12


def riff_chunks(file: BinaryIO) -> Iterator[Part]:
    position, end = 12, length(file)
    while position + 8 <= end:
        kind, size = struct.unpack("<4sI", read_at(file, position, 8))
        yield Part(kind, position + 8, size)
        position += 8 + size + size % 2


def boxes(file: BinaryIO, inside: Part | None = None, skip: int = 0) -> Iterator[Part]:
    """The boxes of HEIF, JPEG XL and CR3. A trailer that is no box is a part without a type."""
    position, end = (
        (inside.start + skip, inside.start + inside.size) if inside else (0, length(file))
    )
    while position < end:
        head = read_at(file, position, min(16, end - position))
        size, header = int.from_bytes(head[:4]), 8
        if size == 1:
            size, header = int.from_bytes(head[8:]), 16
        size = size or end - position
        if not header <= size <= end - position:
            yield Part(b"", position, end - position)
            return
        yield Part(head[4:8], position + header, size - header)
        position += size


class Tiff:
    """The directories of a TIFF file, of the RAW formats built on it, and of EXIF."""

    def __init__(self, file: BinaryIO) -> None:
        header = read_at(file, 0, 8)
        self._file = file
        self.order = "<" if header.startswith(b"II") else ">"
        big = self._number(2, "H") == 43
        self._count, self._offset = ("Q", "Q") if big else ("H", "I")
        self.first = self._number(8 if big else 4, self._offset)

    def directory(self, start: int) -> tuple[dict[int, Part], int]:
        """Each tag's value, with its struct code for a type, and the next directory's offset."""
        word = struct.calcsize("=" + self._offset)
        entry = struct.Struct(f"{self.order}HH2{self._offset}")
        count = self._number(start, self._count)
        start += struct.calcsize("=" + self._count)
        table = read_at(self._file, start, count * entry.size)
        values = {}
        for tag, kind, items, offset in entry.iter_unpack(table):
            start += entry.size
            code = _TIFF_TYPES.get(kind, "B")
            size = items * struct.calcsize("=" + code)
            values[tag] = Part(code.encode(), start - word if size <= word else offset, size)
        return values, self._number(start, self._offset) if start + word <= length(
            self._file
        ) else 0

    def parts(self) -> Iterator[Part]:
        """All that the directories account for: themselves, their values and the image data."""
        waiting, seen = [self.first], {0}
        while waiting:
            if (start := waiting.pop()) in seen:
                continue
            seen.add(start)
            values, following = self.directory(start)
            yield Part(b"directory", start, 6 + 12 * len(values))
            yield from values.values()
            waiting.append(following)
            for tag in values.keys() & _TIFF_LINKS:
                waiting += self.numbers(values[tag])
            for offsets, sizes in TIFF_DATA.items():
                if offsets in values and sizes in values:
                    runs = zip(*map(self.numbers, (values[offsets], values[sizes])), strict=False)
                    yield from (Part(b"data", offset, size) for offset, size in runs)

    def numbers(self, value: Part) -> list[int]:
        layout = self.order + value.kind.decode()
        return [int(number) for (number,) in struct.iter_unpack(layout, content(self._file, value))]

    def _number(self, start: int, code: str) -> int:
        layout = struct.Struct(self.order + code)
        return layout.unpack(read_at(self._file, start, layout.size))[0]
