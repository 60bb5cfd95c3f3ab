"""The directories of a TIFF file, of the RAW formats built on it, and of EXIF."""

import struct
from collections.abc import Collection, Iterator
from typing import Any, BinaryIO

from photoclass_plugin.media.containers.parts import Part, TruncatedError, content, read_at

SUB_IMAGES, XMP, EXIF, GPS, INTEROPERABILITY = 330, 700, 34665, 34853, 40965
_MOST_TAGS = 200_000  # In a damaged file, any bytes can pass for a large directory.
# Each TIFF type as a struct code. A fraction is two numbers.
_CODES = dict(enumerate(b"c c H I II b c h i ii f d I c c Q q Q".split(), start=1)) | {1: b"B"}
_SIZES = {code: struct.calcsize(b"=" + code) for code in _CODES.values()}
_PIXEL_TAGS = {273: 279, 324: 325}  # the offsets of strips or tiles: their sizes
_OTHER_DATA_TAGS = {513: 514, 288: 289}  # the same for a JPEG thumbnail, and for free space


class Directory:
    """The one at `start`, or else the file's first. Values are read when they are asked for."""

    def __init__(self, file: BinaryIO, start: int | None = None) -> None:
        head = read_at(file, 0, 8)
        self.file, self.order = file, "<" if head.startswith(b"II") else ">"
        big = head[2:4] in (b"+\0", b"\0+")
        count_code, self.offset_code, word = ("Q", "Q", 8) if big else ("H", "I", 4)
        self.start = self._unpack(self.offset_code, word) if start is None else start
        entry = struct.Struct(f"{self.order}HH2{self.offset_code}")
        position = self.start + (8 if big else 2)
        table = Part(b"", position, self._unpack(count_code, self.start) * entry.size)
        self.values: dict[int, Part] = {}
        for tag, kind, count, offset in entry.iter_unpack(content(file, table)):
            position += entry.size
            size = count * _SIZES[code := _CODES.get(kind, b"c")]
            self.values[tag] = Part(code, position - word if size <= word else offset, size)
        self.own_bytes = Part(b"directory", self.start, position + word - self.start)
        self.next = int.from_bytes(file.read(word), "little" if self.order == "<" else "big")

    def __contains__(self, tag: int) -> bool:
        return tag in self.values

    def raw(self, tag: int) -> bytes:
        return content(self.file, self.values[tag]) if tag in self else b""

    def numbers(self, tag: int) -> list[Any]:
        """Empty for text, and for a tag that is not there."""
        if tag not in self or (code := self.values[tag].kind.decode()) == "c":
            return []
        found = struct.iter_unpack(self.order + code, self.raw(tag))
        if len(code) == 2:
            return [top / bottom if bottom else float("nan") for top, bottom in found]
        return [number for (number,) in found]

    def number(self, tag: int, default: int = 0) -> Any:
        return next(iter(self.numbers(tag)), default)

    def pixel_data(self) -> list[Part]:
        """Its strips or tiles."""
        return self._runs(_PIXEL_TAGS)

    def data(self) -> list[Part]:
        """All that its standard tags point at, other than directories."""
        return self._runs(_PIXEL_TAGS | _OTHER_DATA_TAGS)

    def _runs(self, tags: dict[int, int]) -> list[Part]:
        return [
            Part(b"data", start, size)
            for starts, sizes in tags.items()
            for start, size in zip(self.numbers(starts), self.numbers(sizes), strict=False)
        ]

    def _unpack(self, code: str, start: int) -> int:
        layout = struct.Struct(self.order + code)
        return layout.unpack(read_at(self.file, start, layout.size))[0]


def directories(file: BinaryIO, links: Collection[int] = (SUB_IMAGES,)) -> Iterator[Directory]:
    """The first, then those that it leads to. Raises TruncatedError where one is missing."""
    waiting: list[int | None] = [None]
    seen, tags = {0}, 0
    while waiting and tags <= _MOST_TAGS:
        if (start := waiting.pop()) in seen:
            continue
        directory = Directory(file, start)
        if not directory.values and links == (SUB_IMAGES,):  # An image has tags; these are zeros.
            raise TruncatedError
        seen.add(directory.start)
        tags += directory.own_bytes.size // 12 + 1
        yield directory
        waiting += [directory.next, *(each for tag in links for each in directory.numbers(tag))]
