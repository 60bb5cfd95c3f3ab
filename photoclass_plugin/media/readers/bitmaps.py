"""BMP, GIF, PNG, WebP and AVIF, which Pillow decodes at full size. Of an animation, one frame."""

import struct
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

from PIL import AvifImagePlugin, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from photoclass_plugin.media import limits
from photoclass_plugin.media.colour import CodePoints
from photoclass_plugin.media.containers.boxes import find
from photoclass_plugin.media.containers.chunks import gif_blocks, png_chunks, riff_chunks
from photoclass_plugin.media.containers.heif import Items
from photoclass_plugin.media.containers.parts import TruncatedError, file_size, read_at
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.shrink import fitted, shrink

_WEBP_BYTES = 12  # two canvases, and the frame on its way to Pillow
_FLAT_PIXELS_A_ZERO = 4000  # Flat colour does code as zeros: about a byte for 10,000 pixels.
AvifImagePlugin.DEFAULT_MAX_THREADS = 1

_AVIF_BYTES = 8


def read_bmp(file: BinaryIO, request: Request) -> Frame:
    image = BmpImageFile(file)
    limits.require_memory(image.size, limits.pixel_bytes(image))
    codec, _, start, arguments = image.tile[0]
    if codec == "raw" and isinstance(arguments, tuple):
        stride = arguments[1]
        limits.require_written_rows(file, start, start + stride * image.height, stride)
        return _decode(image, request)
    limits.require_written(file, start, file_size(file))
    return _decode(image, request, decoder_bytes=2)  # run-length coded


def read_gif(file: BinaryIO, request: Request) -> Frame:
    for _ in gif_blocks(limits.read_whole(file).rstrip(b"\0") + b"\0"):
        pass  # The walk raises if a block is cut short, or ends in unwritten zeros.
    file.seek(0)
    return _decode(GifImageFile(file), request, decoder_bytes=1)


def read_png(file: BinaryIO, request: Request) -> Frame:
    # Opening an animation can already allocate a frame, so the size is checked before that.
    limits.require_memory(struct.unpack(">II", read_at(file, 16, 8)), 1)
    code_points, kind = None, b""
    for kind, start, _ in png_chunks(file):
        if not kind.isalpha():
            break
        if kind == b"cICP":
            code_points = CodePoints(*read_at(file, start, 2))
    if kind != b"IEND":
        raise TruncatedError
    file.seek(0)
    image = PngImageFile(file)
    frame = _decode(image, request, limits.pixel_bytes(image) if image.is_animated else 0)
    return replace(frame, profile=code_points or frame.profile)


def read_webp(file: BinaryIO, request: Request) -> Frame:
    data = limits.read_whole(file)
    chunks = list(riff_chunks(file))
    if any(chunk.end > len(data) for chunk in chunks):
        raise TruncatedError
    image = WebPImageFile(BytesIO(data))
    zeros = limits.ZERO_TAIL + image.width * image.height // _FLAT_PIXELS_A_ZERO
    for chunk in chunks:
        if chunk.kind in (b"VP8 ", b"VP8L", b"ANMF"):
            limits.require_not_zeros(memoryview(data)[chunk.start : chunk.end], zeros)
    return _decode(image, request, _WEBP_BYTES)


def read_avif(file: BinaryIO, request: Request) -> Frame:
    data = limits.read_whole(file)
    limits.require_heif_items(items := Items(file), file)
    if data[8:12] == b"avis":  # Later frames are not items.
        frames = find(file, b"mdat")
        limits.require_written(file, frames.start, frames.end)
    # libavif refuses a file for its broken EXIF, so it is not told of any.
    end, primary = items.tables[b"iinf"].end, items.primary
    stream = BytesIO(data[:end].replace(b"\0\0Exif", b"\0\0skip") + data[end:])
    frame = _decode(AvifImagePlugin.AvifImageFile(stream), request, _AVIF_BYTES)
    return replace(frame, profile=frame.profile or primary.profile, orientation=primary.orientation)


def _decode(image: Image.Image, request: Request, decoder_bytes: float = 0) -> Frame:
    """The first frame. `decoder_bytes` is the memory a pixel takes outside Pillow's own copy."""
    limits.require_memory(image.size, limits.pixel_bytes(image) + decoder_bytes)
    pixels = shrink(image, fitted(image.size, request.side))
    return Frame(pixels, image.size, image.info.get("icc_profile"), request.exif.orientation)
