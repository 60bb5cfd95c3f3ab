"""A run of bytes in a file, which is what every container is made of."""

import os
from typing import BinaryIO, NamedTuple

from photoclass_plugin.errors import ImageError

MAX_PART_BYTES = 64 << 20


class TruncatedError(ImageError):
    def __init__(self, text: str = "the file is truncated: part of it is missing") -> None:
        super().__init__(text)


class Part(NamedTuple):
    """A segment, chunk, box or TIFF value: its type, and where its content lies."""

    kind: bytes
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


def file_size(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def read_at(file: BinaryIO, start: int, size: int) -> bytes:
    if not 0 <= start < 1 << 40:  # File systems refuse to seek much further.
        raise TruncatedError
    file.seek(start)
    if size < 0 or len(data := file.read(size)) < size:
        raise TruncatedError
    return data


def content(file: BinaryIO, *parts: Part) -> bytes:
    if sum(part.size for part in parts) > MAX_PART_BYTES:
        raise ImageError(f"one of its blocks is larger than {MAX_PART_BYTES >> 20} MB")
    return b"".join(read_at(file, part.start, part.size) for part in parts)


def starts_with(file: BinaryIO, part: Part, signature: bytes) -> bool:
    return read_at(file, part.start, min(part.size, len(signature))) == signature
