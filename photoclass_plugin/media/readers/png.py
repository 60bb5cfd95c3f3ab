"""PNG, and the first frame of an animated one."""

import struct
from dataclasses import replace
from typing import BinaryIO

from PIL.PngImagePlugin import PngImageFile

from photoclass_plugin.media.bitmap import decode_whole, pixel_bytes
from photoclass_plugin.media.colour import CodePoints
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import TruncatedError, read_at, require_memory


def read(file: BinaryIO, request: Request) -> Frame:
    # Opening an animation can already allocate a frame, so the size is checked before that.
    require_memory(struct.unpack(">II", read_at(file, 16, 8)), 1)
    code_points = _walk_chunks(file)
    file.seek(0)
    image = PngImageFile(file)
    frame = decode_whole(image, request.side, pixel_bytes(image) if image.is_animated else 0)
    return replace(frame, profile=code_points or frame.profile)


def _walk_chunks(file: BinaryIO) -> CodePoints | None:
    """Checks that they run up to the last one, and returns the colour code points if any."""
    at, kind, code_points = 8, b"", None
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", read_at(file, at, 8))
        if not kind.isalpha():
            raise TruncatedError
        if kind == b"cICP":
            code_points = CodePoints(*read_at(file, at + 8, 2))
        at += 12 + length
    return code_points
