"""The first page of a TIFF."""

import struct
from io import BytesIO
from typing import BinaryIO

from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media import limits
from photoclass_plugin.media.containers.tiff import Directory, directories
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.shrink import fitted, shrink

_WHITE_IS_ZERO, _GREY, _RGB, _CMYK, _YCBCR, _LAB = 0, 1, 2, 5, 6, (8, 9)
_OLD_JPEG, _JPEG, JPEG_XL = 6, 7, 52546
_PILLOW_CODINGS = {*range(1, 9), 32771, 32773, 32946}  # none, fax, LZW, JPEG, Deflate and PackBits


def read_tiff(file: BinaryIO, request: Request) -> Frame:
    pages = list(directories(file))
    for page in pages:
        _require_whole(page)
    # Some scanners put a thumbnail first.
    page = next((page for page in pages if not page.number(Tag.NewSubfileType) & 1), pages[0])
    return read_page(page, request)


def read_page(page: Directory, request: Request) -> Frame:
    if Tag.ImageWidth not in page or Tag.ImageLength not in page:
        raise ImageError("damaged TIFF data: it states no image size")
    file, applied = _starting_at(page), 1
    colour = page.number(Tag.PhotometricInterpretation)
    profile = None if colour in _LAB else page.raw(Tag.InterColorProfile)  # Lab is decoded to sRGB.
    image: Image.Image
    if _suits_pillow(page):
        # Pillow's own reader of uncompressed data takes YCbCr for RGB.
        TiffImagePlugin.READ_LIBTIFF = colour == _YCBCR
        file.seek(0)
        image = TiffImagePlugin.TiffImageFile(file)
        applied = image.getexif().get(Tag.Orientation, 1)  # Pillow applies it as it loads.
        applied = applied if applied in range(1, 9) else 1
        copies = 1 if applied == 1 else 2
        limits.require_memory(image.size, copies * limits.pixel_bytes(image), _strip_buffer(page))
        image.load()
    else:
        from photoclass_plugin.media import tiff_samples

        image = tiff_samples.decode(file)
    pixels = shrink(image, fitted(image.size, request.side))
    return Frame(pixels, image.size, profile, request.exif.orientation, applied=applied)


def _suits_pillow(page: Directory) -> bool:
    """Pillow needs less memory, and knows the old codings. It garbles many other layouts."""
    colour = page.number(Tag.PhotometricInterpretation, _WHITE_IS_ZERO)
    layout = colour, page.number(Tag.SamplesPerPixel, 1), _bits(page)
    coding = page.number(Tag.Compression, 1)
    if coding not in _PILLOW_CODINGS or (page.order, page.offset_code) == (">", "Q"):
        return False
    if layout in {(_WHITE_IS_ZERO, 1, 1), (_GREY, 1, 1)} or coding == _OLD_JPEG:
        return True
    if layout == (_YCBCR, 3, 8) or (layout, coding) == ((_RGB, 3, 8), _JPEG):
        return page.number(Tag.FillOrder, 1) == 1
    usual = {(_GREY, 1, 8), (_RGB, 3, 8), (_RGB, 3, 16), (_CMYK, 4, 8), (_LAB[0], 3, 8)}
    oddities = (Tag.PlanarConfiguration, Tag.FillOrder, Tag.SampleFormat)
    return layout in usual and all(set(page.numbers(tag)) <= {1} for tag in oddities)


def _require_whole(page: Directory) -> None:
    limits.require_tiff_pixels(page)
    if not _is_compressed(page) and Tag.StripOffsets in page and (runs := page.pixel_data()):
        stride = _row_bytes(page, page.number(Tag.ImageWidth))
        limits.require_written_rows(page.file, min(runs).start, max(runs).end, stride)


def _starting_at(page: Directory) -> BinaryIO:
    """Its file, or a copy in which it is the first page."""
    if page.start == Directory(page.file).start:
        return page.file
    copy = BytesIO(limits.read_whole(page.file))
    link = struct.pack(page.order + page.offset_code, page.start)
    copy.seek(len(link))  # The header's link is 4 bytes at 4, or 8 bytes at 8 in BigTIFF.
    copy.write(link)
    return copy


def _is_compressed(page: Directory) -> bool:
    return page.number(Tag.Compression, 1) != 1


def _bits(page: Directory) -> int:
    return max(page.numbers(Tag.BitsPerSample), default=1)


def _row_bytes(page: Directory, width: int) -> int:
    return -(-width * page.number(Tag.SamplesPerPixel, 1) * _bits(page) // 8)


def _strip_buffer(page: Directory) -> int:
    """libtiff unpacks a whole strip or tile at a time, and one may hold the whole image."""
    if not _is_compressed(page):
        return 0
    height = page.number(Tag.ImageLength)
    rows = page.number(Tag.TileLength) or min(page.number(Tag.RowsPerStrip, height), height)
    return rows * _row_bytes(page, page.number(Tag.TileWidth) or page.number(Tag.ImageWidth))
