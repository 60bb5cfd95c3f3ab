"""The first frame of a GIF."""

from typing import BinaryIO

from PIL.GifImagePlugin import GifImageFile

from photoclass_plugin.media.bitmap import decode_whole
from photoclass_plugin.media.containers.chunks import gif_blocks
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import read_whole


def read(file: BinaryIO, request: Request) -> Frame:
    for _ in gif_blocks(read_whole(file).rstrip(b"\0") + b"\0"):
        pass  # The walk raises if a block is cut short, or ends in unwritten zeros.
    file.seek(0)
    return decode_whole(GifImageFile(file), request, decoder_bytes=1)
