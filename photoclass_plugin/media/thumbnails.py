"""Small JPEGs of photos."""

import io
import os
from pathlib import Path

from photoclass_plugin.errors import FileError
from photoclass_plugin.records import stamp_of

QUALITY = 82


def render(path: str, side: int) -> tuple[bytes, str]:
    """In a worker: a JPEG without metadata, and the stamp of the file that it shows."""
    from PIL import Image

    from photoclass_plugin.media.decode import load

    if not os.path.isfile(path):  # Opening a pipe could wait for ever.
        raise FileError("the file is not there")
    sharp_enough = side * 4 // 5
    picture = load(Path(path), side=side, allow_preview=True, smallest_preview=sharp_enough)
    Image.fromarray(picture.pixels).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY)
    return jpeg.getvalue(), stamp_of(os.stat(path))
