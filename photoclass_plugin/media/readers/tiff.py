"""The first page of a TIFF."""

from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.bitmap import pixel_bytes
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import (
    require_memory,
    require_written_rows,
)
from photoclass_plugin.media.shrink import fitted, shrink
from photoclass_plugin.media.tiff_directories import (
    Directory,
    directories,
    is_compressed,
    pixel_runs,
    require_pixels,
    starting_at,
    values,
)

_WHITE_IS_ZERO, _GREY, _RGB, _CMYK, _YCBCR, _LAB = 0, 1, 2, 5, 6, (8, 9)
_OLD_JPEG, JPEG_XL = 6, 52546


def read(file: BinaryIO, request: Request) -> Frame:
    pages = list(directories(file))
    for page in pages:
        _require_whole(file, page)
    # Some scanners put a thumbnail first.
    page = next((page for page in pages if not page.get(Tag.NewSubfileType, 0) & 1), pages[0])
    return read_page(file, page, pages[0], request)


def read_page(file: BinaryIO, page: Directory, first: Directory, request: Request) -> Frame:
    if Tag.ImageWidth not in page or Tag.ImageLength not in page:
        raise ImageError("damaged TIFF data: it states no image size")
    exif, applied = Exif.of_tiff(file), 1
    if page is not first:
        file = starting_at(file, page)
    image: Image.Image
    if _suits_pillow(page):
        file.seek(0)
        image = TiffImageFile(file)
        applied = Exif(image.getexif).orientation  # Pillow turns it upright as it loads.
        copies = 1 if applied == 1 else 2
        require_memory(image.size, copies * pixel_bytes(image), _strip_buffer(page))
        image.load()
    else:
        from photoclass_plugin.media import tiff_samples

        image = tiff_samples.decode(file)
    pixels = shrink(image, fitted(image.size, request.side))
    profile, xmp = page.get(Tag.InterColorProfile), first.get(Tag.XMLPacket)
    if not isinstance(profile, bytes) or page.get(Tag.PhotometricInterpretation) in _LAB:
        profile = None
    xmp = xmp if isinstance(xmp, bytes) else b""
    return Frame(pixels, image.size, exif, profile, exif.orientation, applied=applied, xmp=xmp)


def _suits_pillow(page: Directory) -> bool:
    """Pillow needs less memory, and knows the old codings. It garbles many other layouts."""
    colour = page.get(Tag.PhotometricInterpretation, _WHITE_IS_ZERO)
    layout = colour, page.get(Tag.SamplesPerPixel, 1), _bits(page)
    if layout in {(_WHITE_IS_ZERO, 1, 1), (_GREY, 1, 1)} or page.get(Tag.Compression) == _OLD_JPEG:
        return True
    if page.get(Tag.Compression) == JPEG_XL:
        return False
    if layout == (_YCBCR, 3, 8):
        return is_compressed(page) and page.get(Tag.FillOrder, 1) == 1
    usual = {(_GREY, 1, 8), (_RGB, 3, 8), (_RGB, 3, 16), (_CMYK, 4, 8), (_LAB[0], 3, 8)}
    oddities = (Tag.PlanarConfiguration, Tag.FillOrder, Tag.SampleFormat)
    return layout in usual and all(set(values(page, tag)) <= {1} for tag in oddities)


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
