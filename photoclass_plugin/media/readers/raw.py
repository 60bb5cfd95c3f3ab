"""Camera RAW files, through the preview that the camera rendered."""

import contextlib
import struct
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import numpy as np
import rawpy
from PIL.ExifTags import Base as Tag

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.containers.boxes import find
from photoclass_plugin.media.containers.parts import TruncatedError
from photoclass_plugin.media.containers.tiff import Directory, directories
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import read_whole, require_memory, require_tiff_pixels
from photoclass_plugin.media.readers import jpeg, tiff
from photoclass_plugin.media.shrink import Size, fitted, shrink, size_of

_SMALLEST_PREVIEW = 320  # Below this it is a letterboxed thumbnail, and developing is better.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips
_UNPACKING_BYTES = 8  # a pixel, for the worst case of four 16-bit channels
_DEVELOPING_BYTES = 12
_MOST_PIXELS_A_BYTE = 50  # far beyond any RAW compression
_RW2_TAGS = (0x02, 0x03, 0x2D, 0x118)  # the sensor data's width, height, coding and start
_RW2_VARIABLE_LENGTH = 8


def read_raw(file: BinaryIO, request: Request) -> Frame:
    data = read_whole(file)
    if frame := _jpeg_xl_dng(data, request):
        return frame
    listed_whole = _lists_only_what_it_holds(data)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(BytesIO(data))
            size = raw.sizes.width, raw.sizes.height
            if size[0] * size[1] > _MOST_PIXELS_A_BYTE * len(data):
                raise TruncatedError
            orientation = _ORIENTATIONS[raw.sizes.flip & 7]
            frame = _preview(raw, request)
            if not listed_whole:  # Then only reading all the sensor data can tell.
                require_memory(size, _UNPACKING_BYTES, len(data))
                raw.unpack()
            frame = frame or _develop(raw, size, request.side)
        except (rawpy.LibRawIOError, rawpy.LibRawDataError):
            raise ImageError("the RAW data is truncated or damaged") from None
        except rawpy.LibRawError as error:
            cause = error.args[0]
            raise ValueError(cause.decode() if isinstance(cause, bytes) else cause) from None

    exif, applied = None, 1
    if not request.exif.taken and (exif := frame.exif):
        # LibRaw puts what it knows in the preview, the time under another tag.
        exif.taken = exif.taken or exif.date(Tag.DateTime)
    if orientation > 4 and _is_tall(frame.size) and not _is_tall(size):  # stored upright already
        size, applied = size[::-1], orientation
    return replace(frame, size=size, exif=exif, orientation=orientation, applied=applied)


def _jpeg_xl_dng(data: bytes, request: Request) -> Frame | None:
    """LibRaw cannot open a DNG 1.7 that is coded in JPEG XL, so its largest preview is read."""
    pages = _directories(data)
    if not any(page.number(Tag.Compression) == tiff.JPEG_XL for page in pages):
        return None
    for page in pages:
        require_tiff_pixels(page)
    pages.sort(key=lambda page: -page.number(Tag.ImageWidth, 0))
    previews = [page for page in pages if page.number(Tag.PhotometricInterpretation) in (2, 6)]
    if not previews:
        raise ImageError("its sensor data is JPEG XL, which LibRaw cannot develop, with no preview")
    frame = tiff.read_page(previews[0], request)
    size = pages[0].number(Tag.ImageWidth), pages[0].number(Tag.ImageLength)
    return replace(frame, size=size[::-1] if frame.applied > 4 else size)


def _directories(data: bytes) -> list[Directory]:
    found: list[Directory] = []
    with contextlib.suppress(Exception):  # It is not built like a TIFF, or breaks off.
        found.extend(directories(BytesIO(data)))
    return found


def _is_tall(size: Size) -> bool:
    return size[1] > size[0]


def _lists_only_what_it_holds(data: bytes) -> bool:
    """True if the file's own index shows it whole, and False if the index can't tell.

    Most formats have no specification, and some state wrong lengths. Those that can be trusted
    raise TruncatedError.
    """
    last_tenth = len(data) * 9 // 10
    # Cameras pad their files with zeros, but never by this much.
    if not np.frombuffer(data, np.uint8)[last_tenth:].any():
        raise TruncatedError
    if data[4:8] == b"ftyp":
        return bool(find(BytesIO(data), b"mdat"))
    if data.startswith(b"FUJIFILM"):
        return sum(struct.unpack_from(">II", data, 100)) <= len(data)
    found = _directories(data)
    if data.startswith(b"IIU") and found:
        return _holds_panasonic_data(found[0], len(data))
    if found and Tag.DNGVersion in found[0]:
        for directory in found:
            require_tiff_pixels(directory)
    end = max((part.end for directory in found for part in directory.pixel_data()), default=0)
    # If the listed pixels end early, the sensor data is listed somewhere else.
    return last_tenth <= end <= len(data)


def _holds_panasonic_data(tags: Directory, length: int) -> bool:
    """These files state no length, and LibRaw reads past their end without complaint."""
    width, height, coding, start = (max(tags.numbers(tag), default=0) for tag in _RW2_TAGS)
    least = start + width * 8 // 7 * height  # at best, 14 pixels in 16 bytes
    if coding < _RW2_VARIABLE_LENGTH and length < least * 0.99:
        raise TruncatedError
    return coding < _RW2_VARIABLE_LENGTH


def _preview(raw: rawpy.RawPy, request: Request) -> Frame | None:
    try:
        thumbnail = raw.extract_thumb()
        if isinstance(thumbnail.data, bytes):
            frame = jpeg.read_embedded(thumbnail.data, request)
        else:
            size = size_of(thumbnail.data)
            pixels = shrink(thumbnail.data, fitted(size, request.side))
            frame = Frame(pixels, size)
    except (rawpy.LibRawNonFatalError, NotImplementedError, ImageError, SyntaxError, OSError):
        return None
    return frame if max(frame.size) >= _SMALLEST_PREVIEW else None


def _develop(raw: rawpy.RawPy, size: Size, side: int) -> Frame:
    require_memory(size, _DEVELOPING_BYTES)
    image = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
    pixels = shrink(image, fitted(size_of(image), side))
    return Frame(pixels, size)
