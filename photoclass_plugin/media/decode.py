"""One file to one small picture."""

import errno
import importlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from photoclass_plugin.errors import ImageError, cause_of
from photoclass_plugin.media import orientation
from photoclass_plugin.media.colour import to_srgb
from photoclass_plugin.media.containers.parts import file_size
from photoclass_plugin.media.containers.tiff import directories
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.formats import VIDEO_SIGNATURES, is_raw, is_video
from photoclass_plugin.media.frame import Frame, Request
from photoclass_plugin.media.metadata import DAMAGE
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.media.shrink import upright
from photoclass_plugin.media.video_time import local_time

_SENSOR_DATA = (32803, 34892)  # as PhotometricInterpretation: a colour mosaic, or linear RAW


def load(
    path: Path, *, side: int = 320, allow_preview: bool = False, smallest_preview: int = 0
) -> Picture:
    """Decodes a file once, to at most `side` pixels a side.

    With `allow_preview`, an embedded preview that is shown to be this picture stands in, even if
    it is smaller, down to a long side of `smallest_preview`. Raises ImageError for bad bytes, and
    OSError if the file can't be read.
    """
    with open(path, "rb") as file:
        exif = Exif(file)
        name = _reader_name(file, exif.blocks.format, path.name)
        frame = _read(name, file, Request(exif, side, allow_preview, smallest_preview))
    turn = orientation.chosen(path, frame, exif)
    exif = frame.exif or exif
    profile = frame.profile or exif.profile

    def finish(pixels: np.ndarray) -> np.ndarray:
        pixels = to_srgb(pixels, profile)
        if turn == frame.applied:
            return pixels
        return upright(upright(pixels, {6: 8, 8: 6}.get(frame.applied, frame.applied)), turn)

    pixels, *others = map(finish, (frame.pixels, *frame.others))
    width, height = frame.size[::-1] if (turn > 4) != (frame.applied > 4) else frame.size
    camera: dict[str, float | str] = {"format": name, **exif.camera}
    taken, tags, live_id = exif.taken, exif.blocks.video, exif.blocks.live_id
    if tags and not taken:
        taken = local_time(tags, path.name, frame.duration or 0)
    clip = tuple(others), frame.duration, live_id
    return Picture(pixels, frame.source, width, height, taken, camera, *clip, profile=profile)


def _reader_name(file: BinaryIO, format: str, file_name: str) -> str:
    """The format to read it as. Files get misnamed, so only RAW goes by the name."""
    if not file_size(file):
        raise ImageError("the file is empty")
    if format in ("cr3", "raf", "raw-tiff") or (format in ("tiff", "") and is_raw(file_name)):
        return "raw"
    if not format:
        what = "video" if is_video(file_name) else "picture"
        raise ImageError(f"not a {what} in any format that photoclass reads")
    if format in VIDEO_SIGNATURES:
        return "video"
    with suppress(*DAMAGE):  # The TIFF reader will say what is wrong.
        for page in directories(file) if format == "tiff" else ():
            if Tag.DNGVersion in page or page.number(Tag.PhotometricInterpretation) in _SENSOR_DATA:
                return "raw"
    return format


def _read(name: str, file: BinaryIO, request: Request) -> Frame:
    module = name if name in ("jpeg", "heif", "jxl", "raw", "tiff", "video") else "bitmaps"
    readers = importlib.import_module(f"photoclass_plugin.media.readers.{module}")
    file.seek(0)
    try:
        return getattr(readers, f"read_{name}")(file, request)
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
