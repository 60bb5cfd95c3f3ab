"""JPEG and MPO, with their EXIF and MPF previews."""

import contextlib
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import numpy as np

from photoclass_plugin.media.containers.jpeg import mpf_images
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.jpeg_stream import START, JpegStream
from photoclass_plugin.media.limits import read_whole
from photoclass_plugin.media.previews import SMALLEST_PREVIEW, Preview, worth_trying

_MP_PREVIEW = 1
_MOST_MP_IMAGES = 8


def read_jpeg(file: BinaryIO, request: Request) -> Frame:
    jpeg, exif = JpegStream(data := read_whole(file)), request.exif
    previews = [exif.blocks.thumbnail]
    for role, part, _ in mpf_images(file)[1:_MOST_MP_IMAGES] if "mp" in jpeg.header.info else ():
        if data.startswith(START, part.start):  # Editors often keep the index and drop the images.
            with contextlib.suppress(SyntaxError, OSError):  # Only its being cut short matters.
                if not (further := JpegStream(data[part.start :])).is_closed():
                    further.decode(SMALLEST_PREVIEW)
                previews += [further.data] * (role == _MP_PREVIEW)

    profile = jpeg.header.info.get("icc_profile")
    if request.allow_preview and worth_trying(jpeg.size, exif):
        pixels = _proven_preview(jpeg, previews, request)
        if pixels is not None:
            return Frame(pixels, jpeg.size, profile, exif.orientation, "preview")
    return Frame(jpeg.decode(request.side), jpeg.size, profile, exif.orientation)


def read_embedded(data: bytes, request: Request) -> Frame:
    """A JPEG inside another file, with its own EXIF."""
    exif = Exif(file := BytesIO(data))
    return replace(read_jpeg(file, replace(request, exif=exif)), exif=exif)


def _proven_preview(
    jpeg: JpegStream, candidates: list[bytes], request: Request
) -> np.ndarray | None:
    if not (jpeg.single_scan and jpeg.header.mode == "RGB" and jpeg.is_closed()):
        return None
    for data in filter(None, candidates):
        with contextlib.suppress(Exception):  # A broken preview is no fault of the picture.
            pixels = JpegStream(data).decode(max(request.side, SMALLEST_PREVIEW))
            preview = Preview.shaped_like(jpeg.size, pixels, request.smallest_preview)
            if preview and _agrees_from_the_top(jpeg, preview):
                return preview.within(request.side)
    return None


def _agrees_from_the_top(jpeg: JpegStream, preview: Preview) -> bool:
    if not preview.can_tell((0, 0, 1, 0.7)):
        return False
    for rows, height_share, byte_share in jpeg.top_rows():
        agrees = preview.agrees(rows, (0, 0, 1, height_share))
        # If these rows took far more than their share of the bytes, the rest may be missing.
        if agrees is False or (agrees and byte_share < 2 * height_share):
            return agrees
    return False
