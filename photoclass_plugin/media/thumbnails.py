"""Small JPEGs of photos."""

import io
import os
from pathlib import Path

from photoclass_plugin.errors import FileError
from photoclass_plugin.records import stamp_of

QUALITY = 82
EXIF_PREVIEW = 160  # The long side of the smallest preview that cameras store.


def render(path: str, side: int, quick: bool = False) -> tuple[bytes, str, bool]:
    """In a worker: a JPEG without metadata, the stamp of its file, and whether it is sharp."""
    from PIL import Image

    from photoclass_plugin.media.decode import load

    if not os.path.isfile(path):  # Opening a pipe could wait for ever.
        raise FileError("the file is not there")
    sharp_enough = side * 4 // 5
    smallest = EXIF_PREVIEW if quick else sharp_enough
    picture = load(Path(path), side=side, allow_preview=True, smallest_preview=smallest)
    is_sharp = not quick or max(picture.pixels.shape) >= sharp_enough
    Image.fromarray(picture.pixels).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY)
    return jpeg.getvalue(), stamp_of(os.stat(path)), is_sharp
