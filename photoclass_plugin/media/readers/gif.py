"""The first frame of a GIF."""

from typing import BinaryIO

from PIL.GifImagePlugin import GifImageFile

from photoclass_plugin.media.bitmap import decode_whole
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import TruncatedError, read_whole

_IMAGE, _EXTENSION, _TRAILER = b",!;"


def read(file: BinaryIO, request: Request) -> Frame:
    try:
        _walk_blocks(read_whole(file).rstrip(b"\0") + b"\0")
    except IndexError:
        raise TruncatedError from None
    file.seek(0)
    return decode_whole(GifImageFile(file), request.side, decoder_bytes=1)


def _walk_blocks(data: bytes) -> None:
    """Runs off the end of `data` if a block is cut short. Some writers leave the trailer out."""
    at = 13 + _palette_length(data[10])
    while at != len(data) and data[at] != _TRAILER:
        if data[at] == _IMAGE:
            at += 11 + _palette_length(data[at + 9])
        elif data[at] == _EXTENSION:
            at += 2
        else:  # a stray byte between blocks
            at += 1
            continue
        while data[at]:
            at += 1 + data[at]
        at += 1


def _palette_length(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0
