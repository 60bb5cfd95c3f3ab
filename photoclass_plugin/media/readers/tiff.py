"""The first page of a TIFF."""

from typing import BinaryIO

import cv2
import numpy as np
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.bitmap import pixel_bytes
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import (
    file_size,
    read_whole,
    require_memory,
    require_written_rows,
)
from photoclass_plugin.media.shrink import fitted, shrink, size_of
from photoclass_plugin.media.tiff_directories import (
    Directory,
    directories,
    is_compressed,
    pixel_runs,
    require_pixels,
    values,
)


def read(file: BinaryIO, request: Request) -> Frame:
    pages = directories(file)
    _require_whole(file, first := next(pages))
    for page in pages:
        _require_whole(file, page)
    exif = Exif.of_tiff(file)
    file.seek(0)
    image: TiffImageFile | np.ndarray
    try:
        image = TiffImageFile(file)
    except SyntaxError:  # Pillow has no mode for some layouts, such as floating-point colour.
        image = _decode_with_opencv(file, first)
    else:
        copies = 1 if exif.orientation == 1 else 2
        require_memory(image.size, copies * pixel_bytes(image), _strip_buffer(first))
        image.load()
    # Both decoders turn the image upright themselves.
    pixels = shrink(image, fitted(size_of(image), request.side), _white(image, first))
    profile = first.get(Tag.InterColorProfile)
    return Frame(pixels, size_of(image), exif, profile if isinstance(profile, bytes) else None)


def _require_whole(file: BinaryIO, page: Directory) -> None:
    require_pixels(file, page)
    if not is_compressed(page) and Tag.StripOffsets in page and (runs := pixel_runs(page)):
        stride = _row_bytes(page, page[Tag.ImageWidth])
        require_written_rows(file, min(runs)[0], max(runs)[1], stride)


def _bits(page: Directory) -> int:
    return max(values(page, Tag.BitsPerSample), default=1)


def _row_bytes(page: Directory, width: int) -> int:
    return -(-width * page.get(Tag.SamplesPerPixel, 1) * _bits(page) // 8)


def _strip_buffer(page: Directory) -> int:
    """libtiff unpacks a whole strip or tile at a time, and one may hold the whole image."""
    if not is_compressed(page):
        return 0
    height = page[Tag.ImageLength]
    rows = page.get(Tag.TileLength) or min(page.get(Tag.RowsPerStrip, height), height)
    return rows * _row_bytes(page, page.get(Tag.TileWidth) or page[Tag.ImageWidth])


def _decode_with_opencv(file: BinaryIO, page: Directory) -> np.ndarray:
    if Tag.ImageWidth not in page or Tag.ImageLength not in page:
        raise ImageError("damaged TIFF data: it states no image size")
    size = page[Tag.ImageWidth], page[Tag.ImageLength]
    require_memory(size, 2 * max(4, _row_bytes(page, 1)), file_size(file) + _strip_buffer(page))
    samples = cv2.imdecode(np.frombuffer(read_whole(file), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ImageError("damaged TIFF data, or an unsupported layout of samples")
    return samples if samples.ndim == 2 else samples[..., [2, 1, 0, 3][: samples.shape[2]]]


def _white(image: TiffImageFile | np.ndarray, page: Directory) -> float | None:
    if isinstance(image, np.ndarray):
        peak = float(np.nanmax(image)) if image.dtype.kind == "f" else 0
    elif image.mode in ("I", "F"):
        peak = float(image.getextrema()[1])  # type: ignore[arg-type]
    else:
        return 2 ** _bits(page) - 1
    # Photos in floating point have white at 1 and highlights above it. Other data has no rule.
    return peak if 16 < peak < np.inf else None
