"""Refusing files that are too large, or not whole."""

from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.containers import matroska, mpeg, quicktime
from photoclass_plugin.media.containers.chunks import riff_chunks, riff_forms
from photoclass_plugin.media.containers.heif import Items
from photoclass_plugin.media.containers.parts import Part, TruncatedError, file_size, read_at
from photoclass_plugin.media.containers.tiff import Directory
from photoclass_plugin.media.shrink import Size

MEMORY_LIMIT = 800 << 20  # for one decode; with the network, a worker then stays near 1 GB
ZERO_TAIL = 256  # zero bytes at the end of compressed pixels that show them to be unwritten
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def require_memory(size: Size, bytes_per_pixel: float, besides: int = 0) -> None:
    width, height = size
    # Decoders also keep pointers to rows and a few whole rows, which tells in very thin images.
    needed = width * height * bytes_per_pixel + 32 * (width + height) + besides
    if needed > MEMORY_LIMIT:
        raise _too_large(f"decoding {width} x {height} pixels", needed)


def pixel_bytes(image: Image.Image) -> int:
    """What Pillow takes to hold a pixel."""
    return 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4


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


def require_not_zeros(compressed: bytes | memoryview, zeros: int = ZERO_TAIL) -> None:
    """A copy that reserved its space and then stopped leaves zeros at the end of the pixels."""
    if compressed[-zeros:] == bytes(zeros):
        raise TruncatedError


def require_written(file: BinaryIO, start: int, end: int) -> None:
    """Checks a run of compressed pixels in a file."""
    count = min(end - start, ZERO_TAIL)
    require_not_zeros(read_at(file, end - count, count))


def require_tiff_pixels(page: Directory) -> None:
    """Raises TruncatedError if the last strip or tile is missing, or compressed and unwritten."""
    last = max(page.pixel_data(), default=Part(b"", 0, 0))
    if last.end > file_size(page.file):
        raise TruncatedError
    if page.number(Tag.Compression, 1) != 1:
        require_written(page.file, last.start, last.end)


def require_heif_items(items: Items, file: BinaryIO) -> None:
    """Raises TruncatedError unless every item is all there."""
    if not items.tables.keys() >= {b"iinf", b"iloc", b"iprp", b"pitm"}:
        raise TruncatedError
    if max((part.end for part in items.extents), default=0) > file_size(file):
        raise TruncatedError
    for item in items.by_id.values():
        if item.kind in (b"hvc1", b"av01") and item.extents:
            require_written(file, item.extents[-1].start, item.extents[-1].end)


def require_whole_video(file: BinaryIO, format: str) -> None:
    """Raises TruncatedError if the container is cut short, or ends in unwritten space."""
    size = file_size(file)
    if format == "mp4":
        quicktime.require_whole(file)
    elif format == "avi":
        for form in riff_forms(file):
            if max(chunk.end for chunk in (form, *riff_chunks(file, form))) > size + 1:
                raise TruncatedError
    elif format == "matroska":
        require_written_end(file, matroska.segment(file).end, 1 << 10)
    elif format == "asf":
        head = read_at(file, 0, min(size, 1 << 16))
        properties = head.partition(_ASF_FILE_PROPERTIES)[2]
        if int.from_bytes(properties[24:32], "little") > size:
            raise TruncatedError
        packet = int.from_bytes(properties[80:84], "little")
        require_written_end(file, size, min(max(packet, ZERO_TAIL), 1 << 16))
    elif format == "mpegts":
        mpeg.require_whole_packets(file)
    elif format == "mpeg":
        mpeg.require_whole_packs(file)


def require_written_end(file: BinaryIO, end: int, zeros: int) -> None:
    require_not_zeros(read_at(file, max(0, end - zeros), min(end, zeros)), zeros)


def require_written_rows(file: BinaryIO, start: int, end: int, stride: int) -> None:
    """Checks uncompressed rows, where zeros may be honest black.

    A copy stops in the middle of a row, right under pixels that are not black. A picture does not.
    """
    stride = min(stride, end - start)
    if stride <= 0:
        raise ImageError("its header is damaged: it states no width or no pixels")
    written = end
    while written > start and not (row := read_at(file, written - stride, stride).rstrip(b"\0")):
        written -= stride
        if written - stride < start:
            return
    if written < end and written - 2 * stride >= start and stride - len(row) >= 32:
        above = np.frombuffer(read_at(file, written - 2 * stride, stride), np.uint8)[len(row) :]
        if np.count_nonzero(above) > 0.9 * len(above):
            raise TruncatedError
