"""AVIF, and the first frame of an animated one."""

from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

from PIL import AvifImagePlugin

from photoclass_plugin.media.bitmap import decode_whole
from photoclass_plugin.media.containers.boxes import find
from photoclass_plugin.media.containers.heif import Items
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.limits import read_whole, require_heif_items, require_written

AvifImagePlugin.DEFAULT_MAX_THREADS = 1

_DECODER_BYTES = 8


def read(file: BinaryIO, request: Request) -> Frame:
    data = read_whole(file)
    require_heif_items(items := Items(file), file)
    if data[8:12] == b"avis":  # Later frames are not items.
        frames = find(file, b"mdat")
        require_written(file, frames.start, frames.end)
    # libavif refuses a file for its broken EXIF, so it is not told of any.
    end, primary = items.tables[b"iinf"].end, items.primary
    image = AvifImagePlugin.AvifImageFile(
        BytesIO(data[:end].replace(b"\0\0Exif", b"\0\0skip") + data[end:])
    )
    frame = decode_whole(image, request, _DECODER_BYTES)
    return replace(frame, profile=frame.profile or primary.profile, orientation=primary.orientation)
