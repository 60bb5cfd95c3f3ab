"""WebP, and the first frame of an animated one."""

from io import BytesIO
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from photoclass_plugin.media.bitmap import decode_whole
from photoclass_plugin.media.containers.chunks import riff_chunks
from photoclass_plugin.media.containers.parts import TruncatedError
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import ZERO_TAIL, read_whole, require_not_zeros

_DECODER_BYTES = 12  # two canvases, and the frame on its way to Pillow
_FLAT_PIXELS_A_ZERO = 4000  # Flat colour does code as zeros: about a byte for 10,000 pixels.


def read(file: BinaryIO, request: Request) -> Frame:
    data = read_whole(file)
    chunks = list(riff_chunks(file))
    if any(chunk.end > len(data) for chunk in chunks):
        raise TruncatedError
    image = WebPImageFile(BytesIO(data))
    zeros = ZERO_TAIL + image.width * image.height // _FLAT_PIXELS_A_ZERO
    for chunk in chunks:
        if chunk.kind in (b"VP8 ", b"VP8L", b"ANMF"):
            require_not_zeros(memoryview(data)[chunk.start : chunk.end], zeros)
    return decode_whole(image, request, _DECODER_BYTES)
