"""One file to one small picture."""

import errno
import importlib
import re
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from photoclass_plugin.errors import ImageError, cause_of
from photoclass_plugin.media import orientation
from photoclass_plugin.media.colour import to_srgb
from photoclass_plugin.media.formats import is_raw
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.media.shrink import upright

# Each format has a module of its name in readers/. The first match wins.
SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG\r\n\x1a\n",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM.{13}\0\0\0",
    "jxl": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "raw": rb"....ftypcrx |II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILM|\0MRM|II....HEAPCCDR",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "avif": rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avi[fs])",
    "heif": rb"....ftyp(he[iv][cxms]|m[is]f1)",
}


def load(
    path: Path, *, side: int = 320, allow_preview: bool = False, smallest_preview: int = 0
) -> Picture:
    """Decodes a file once, to at most `side` pixels a side.

    With `allow_preview`, an embedded preview that is shown to be this picture stands in, even if
    it is smaller, down to a long side of `smallest_preview`. Raises ImageError for bad bytes, and
    OSError if the file can't be read.
    """
    with open(path, "rb") as file:
        name = _identify(file, path.name)
        frame = _read(name, file, Request(side, allow_preview, smallest_preview))
    turn = orientation.chosen(path, frame, name)
    pixels = to_srgb(frame.pixels, frame.profile or frame.exif.profile)
    if turn != frame.applied:
        pixels = upright(upright(pixels, {6: 8, 8: 6}.get(frame.applied, frame.applied)), turn)
    width, height = frame.size[::-1] if (turn > 4) != (frame.applied > 4) else frame.size
    camera: dict[str, float | str] = {"format": name, **frame.exif.camera}
    return Picture(pixels, frame.source, width, height, frame.exif.taken, camera)


def _identify(file: BinaryIO, file_name: str) -> str:
    """Goes by content, since files get misnamed. Only RAW formats need the name."""
    head = file.read(64)
    if not head:
        raise ImageError("the file is empty")
    name = next((name for name, mark in SIGNATURES.items() if re.match(mark, head, re.S)), None)
    if name in ("tiff", None) and is_raw(file_name):
        return "raw"
    if name is None:
        raise ImageError("not a picture in any format that photoclass reads")
    if name == "tiff":
        from photoclass_plugin.media.tiff_directories import holds_sensor_data

        return "raw" if holds_sensor_data(file) else name
    return name


def _read(name: str, file: BinaryIO, request: Request) -> Frame:
    reader = importlib.import_module(f"photoclass_plugin.media.readers.{name}")
    file.seek(0)
    try:
        return reader.read(file, request)
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(f"too large: {error}") from error
    except Exception as error:  # Decoders raise every kind of exception at bad bytes.
        # Their own OSErrors have no number, but for a seek to an impossible offset.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        cause = " ".join(cause_of(error).split()) or type(error).__name__
        raise ImageError(f"damaged or unsupported {name.upper()} data: {cause}") from error
