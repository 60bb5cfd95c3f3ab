"""The directories of a TIFF file, or of a RAW file built like one."""

import contextlib
import struct
from collections.abc import Iterator
from io import BytesIO
from typing import Any, BinaryIO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.limits import (
    TruncatedError,
    file_size,
    read_at,
    read_whole,
    require_written,
)

Directory = ImageFileDirectory_v2

SENSOR_DATA = (32803, 34892)  # as PhotometricInterpretation: a colour mosaic, or linear RAW
_MOST_DIRECTORIES = 10_000
_BIG_TIFF = (b"II+\0", b"MM\0+")


def directories(file: BinaryIO) -> Iterator[Directory]:
    """The first, then those that it leads to. Raises TruncatedError where one is missing."""
    head = read_at(file, 0, 16)
    order = "<" if head.startswith(b"II") else ">"
    if big := head.startswith(_BIG_TIFF):
        count_format, entry_length = f"{order}Q", 20
    else:  # RAW formats put their own mark in place of the 42.
        count_format, entry_length = f"{order}H", 12
        head = head[:2] + struct.pack(f"{order}H", 42) + head[4:8]
    waiting, seen = [Directory(head).next], {0}
    while waiting and len(seen) <= _MOST_DIRECTORIES:
        if (offset := waiting.pop()) in seen:
            continue
        seen.add(offset)
        (count,) = struct.unpack(count_format, read_at(file, offset, 8 if big else 2))
        if not count:
            raise TruncatedError
        read_at(file, offset + count * entry_length, 1)
        directory = Directory(head)
        file.seek(offset)
        directory.load(file)
        yield directory
        waiting += [directory.next, *values(directory, Tag.SubIFDs)]


def starting_at(file: BinaryIO, directory: Directory) -> BinaryIO:
    """A copy of the file in which this directory is the first."""
    copy = BytesIO(data := read_whole(file))
    width = 8 if data.startswith(_BIG_TIFF) else 4
    copy.seek(width)
    copy.write((directory.offset or 0).to_bytes(width, "little" if data[:2] == b"II" else "big"))
    return copy


def values(directory: Directory, tag: int) -> tuple[Any, ...]:
    value = directory.get(tag, ())
    return value if isinstance(value, tuple) else (value,)


def pixel_runs(directory: Directory) -> list[tuple[int, int]]:
    """The start and end in the file of each strip or tile."""
    starts = values(directory, Tag.StripOffsets) + values(directory, Tag.TileOffsets)
    lengths = values(directory, Tag.StripByteCounts) + values(directory, Tag.TileByteCounts)
    return [(start, start + length) for start, length in zip(starts, lengths, strict=False)]


def is_compressed(directory: Directory) -> bool:
    return directory.get(Tag.Compression, 1) != 1


def require_pixels(file: BinaryIO, directory: Directory) -> None:
    """Raises TruncatedError if the last strip or tile is missing, or compressed and unwritten."""
    start, end = max(pixel_runs(directory), default=(0, 0))
    if end > file_size(file):
        raise TruncatedError
    if is_compressed(directory):
        require_written(file, start, end)


def holds_sensor_data(file: BinaryIO) -> bool:
    """Tells a misnamed RAW file, whose first image is at most a thumbnail, from a TIFF."""
    with contextlib.suppress(ImageError, OSError, ValueError, TypeError, OverflowError):
        return any(
            Tag.DNGVersion in page or page.get(Tag.PhotometricInterpretation) in SENSOR_DATA
            for page in directories(file)
        )
    return False  # The TIFF reader will say what is wrong.
