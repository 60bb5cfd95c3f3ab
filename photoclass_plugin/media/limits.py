"""Refusing files that are too large, or not whole."""

import os
from typing import BinaryIO

import numpy as np

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.shrink import Size

MEMORY_LIMIT = 800 << 20  # for one decode; with the network, a worker then stays near 1 GB
ZERO_TAIL = 256  # zero bytes at the end of compressed pixels that show them to be unwritten


class TruncatedError(ImageError):
    def __init__(self, text: str = "the file is truncated: part of it is missing") -> None:
        super().__init__(text)


def require_memory(size: Size, bytes_per_pixel: float, besides: int = 0) -> None:
    width, height = size
    # Decoders also keep pointers to rows and a few whole rows, which tells in very thin images.
    needed = width * height * bytes_per_pixel + 32 * (width + height) + besides
    if needed > MEMORY_LIMIT:
        raise _too_large(f"decoding {width} x {height} pixels", needed)


def read_whole(file: BinaryIO) -> bytes:
    """For decoders that need the bytes in memory, and may copy them once."""
    size = file_size(file)
    if 2 * size > MEMORY_LIMIT:
        raise _too_large("reading it", 2 * size)
    return read_at(file, 0, size)


def _too_large(job: str, needed: float) -> ImageError:
    return ImageError(
        f"too large: {job} would take {needed / 2**20:,.0f} MB of memory, "
        f"and the limit is {MEMORY_LIMIT >> 20} MB"
    )


def file_size(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    data = file.read(count)
    if len(data) < count:
        raise TruncatedError
    return data


def require_not_zeros(compressed: bytes | memoryview, zeros: int = ZERO_TAIL) -> None:
    """A copy that reserved its space and then stopped leaves zeros at the end of the pixels."""
    if compressed[-zeros:] == bytes(zeros):
        raise TruncatedError


def require_written(file: BinaryIO, start: int, end: int) -> None:
    """Checks a run of compressed pixels in a file."""
    count = min(end - start, ZERO_TAIL)
    require_not_zeros(read_at(file, end - count, count))


def require_written_rows(file: BinaryIO, start: int, end: int, stride: int) -> None:
    """Checks uncompressed rows, where zeros may be honest black.

    A copy stops in the middle of a row, right under pixels that are not black. A picture does not.
    """
    stride = min(stride, end - start)
    written = end
    while written > start and not (row := read_at(file, written - stride, stride).rstrip(b"\0")):
        written -= stride
        if written - stride < start:
            return
    if written < end and written - 2 * stride >= start and stride - len(row) >= 32:
        above = np.frombuffer(read_at(file, written - 2 * stride, stride), np.uint8)[len(row) :]
        if np.count_nonzero(above) > 0.9 * len(above):
            raise TruncatedError
