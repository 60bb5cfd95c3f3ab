"""JPEG and MPO, with their EXIF and MPF previews."""

import contextlib
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.jpeg_stream import START, JpegStream
from photoclass_plugin.media.limits import read_whole
from photoclass_plugin.media.picture import Source
from photoclass_plugin.media.previews import SMALLEST_PREVIEW, Preview, worth_trying

_MP_ENTRIES = 0xB002
_MP_PREVIEW = 1
_MOST_MP_IMAGES = 8


def read(file: BinaryIO, request: Request) -> Frame:
    return read_bytes(read_whole(file), request)


def read_bytes(data: bytes, request: Request) -> Frame:
    jpeg = JpegStream(data)
    info = jpeg.header.info
    exif = Exif.parse(info.get("exif"))
    previews = [exif.thumbnail]
    for kind, further in _further_images(jpeg):
        with contextlib.suppress(SyntaxError, OSError):  # Only its being cut short matters.
            if not (stream := JpegStream(further)).is_closed():
                stream.decode(SMALLEST_PREVIEW)
        if kind == _MP_PREVIEW:
            previews.append(further)

    pixels = None
    if request.allow_preview and worth_trying(jpeg.size, exif, info.get("xmp")):
        pixels = _proven_preview(jpeg, previews, request)
    source: Source = "preview"
    if pixels is None:
        pixels, source = jpeg.decode(request.side), "decode"
    profile, xmp = info.get("icc_profile"), info.get("xmp", b"")
    return Frame(pixels, jpeg.size, exif, profile, exif.orientation, source, xmp=xmp)


def _further_images(jpeg: JpegStream) -> Iterator[tuple[int, bytes]]:
    """The class and bytes of the images that the MPF index lists after the first.

    Editors often keep the index and drop the images, so only those that begin are given.
    """
    info, index = jpeg.header.info, Image.Exif()
    with contextlib.suppress(Exception):  # no index, or a broken one
        index.load(info["mp"])
        entries = np.frombuffer(index[_MP_ENTRIES], f"{index.endian}u4").reshape(-1, 4)
        for attributes, _, offset, _ in entries[1:_MOST_MP_IMAGES].tolist():
            if jpeg.data.startswith(START, start := info["mpoffset"] + offset):
                yield attributes >> 16 & 0xFF, jpeg.data[start:]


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
        verdict = preview.agrees(rows, (0, 0, 1, height_share))
        # If these rows took far more than their share of the bytes, the rest may be missing.
        if verdict is False or (verdict and byte_share < 2 * height_share):
            return verdict
    return False
