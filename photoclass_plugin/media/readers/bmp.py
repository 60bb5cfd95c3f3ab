"""BMP."""

from typing import BinaryIO

from PIL.BmpImagePlugin import BmpImageFile

from photoclass_plugin.media.bitmap import decode_whole, pixel_bytes
from photoclass_plugin.media.containers.parts import (
    file_size,
)
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import require_memory, require_written, require_written_rows


def read(file: BinaryIO, request: Request) -> Frame:
    image = BmpImageFile(file)
    require_memory(image.size, pixel_bytes(image))
    codec, _, start, arguments = image.tile[0]
    if codec == "raw" and isinstance(arguments, tuple):
        stride = arguments[1]
        require_written_rows(file, start, start + stride * image.height, stride)
        return decode_whole(image, request)
    require_written(file, start, file_size(file))
    return decode_whole(image, request, decoder_bytes=2)  # run-length coded
