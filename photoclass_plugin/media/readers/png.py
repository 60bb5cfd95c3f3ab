"""PNG, and the first frame of an animated one."""

import struct
from dataclasses import replace
from typing import BinaryIO

from PIL.PngImagePlugin import PngImageFile

from photoclass_plugin.media.bitmap import decode_whole, pixel_bytes
from photoclass_plugin.media.colour import CodePoints
from photoclass_plugin.media.containers.chunks import png_chunks
from photoclass_plugin.media.containers.parts import (
    TruncatedError,
    read_at,
)
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import require_memory


def read(file: BinaryIO, request: Request) -> Frame:
    # Opening an animation can already allocate a frame, so the size is checked before that.
    require_memory(struct.unpack(">II", read_at(file, 16, 8)), 1)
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
    frame = decode_whole(image, request, pixel_bytes(image) if image.is_animated else 0)
    return replace(frame, profile=code_points or frame.profile)
