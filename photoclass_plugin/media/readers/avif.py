"""AVIF, and the first frame of an animated one."""

from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

from PIL import AvifImagePlugin

from photoclass_plugin.media.bitmap import decode_whole
from photoclass_plugin.media.boxes import find
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.heif_items import Items
from photoclass_plugin.media.limits import read_whole, require_not_zeros

AvifImagePlugin.DEFAULT_MAX_THREADS = 1

_DECODER_BYTES = 8


def read(file: BinaryIO, request: Request) -> Frame:
    data = read_whole(file)
    items = Items(data)
    if data[8:12] == b"avis":  # Later frames are not items.
        require_not_zeros(find(data, b"mdat").body)
    # libavif refuses a file for its broken EXIF, so it is not told of any.
    unlisted = data[: items.meta_end].replace(b"\0\0Exif", b"\0\0skip") + data[items.meta_end :]
    image = AvifImagePlugin.AvifImageFile(BytesIO(unlisted))
    frame = decode_whole(image, request.side, _DECODER_BYTES)
    return replace(frame, exif=items.exif, profile=frame.profile or items.primary.profile)
