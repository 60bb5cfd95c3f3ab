"""WebP, and the first frame of an animated one."""

import struct
from io import BytesIO
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from photoclass_plugin.media.bitmap import decode_whole
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import ZERO_TAIL, TruncatedError, read_whole, require_not_zeros

_DECODER_BYTES = 12  # two canvases, and the frame on its way to Pillow
_FLAT_PIXELS_A_ZERO = 4000  # Flat colour does code as zeros: about a byte for 10,000 pixels.


def read(file: BinaryIO, request: Request) -> Frame:
    data = read_whole(file)
    coded = _coded_images(memoryview(data))
    image = WebPImageFile(BytesIO(data))
    for chunk in coded:
        require_not_zeros(chunk, ZERO_TAIL + image.width * image.height // _FLAT_PIXELS_A_ZERO)
    return decode_whole(image, request.side, _DECODER_BYTES)


def _coded_images(data: memoryview) -> list[memoryview]:
    at, end, coded = 12, 8 + int.from_bytes(data[4:8], "little"), []
    if end > len(data):
        raise TruncatedError
    while at + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, at)
        if not any(kind):
            raise TruncatedError
        if kind in (b"VP8 ", b"VP8L", b"ANMF"):
            coded.append(data[at + 8 : at + 8 + length])
        at += 8 + length + length % 2
    return coded
