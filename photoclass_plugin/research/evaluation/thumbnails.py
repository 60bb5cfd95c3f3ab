"""The report's thumbnails. Workers import this, so it stays apart from the plots."""

import base64
import io
from pathlib import Path

from PIL import Image

from photoclass_plugin.media.decode import load

SIDE = 240


def thumbnail(path: Path) -> str:
    """A JPEG data URL, without any of the file's metadata."""
    file = io.BytesIO()
    Image.fromarray(load(path, side=SIDE).pixels).save(file, "JPEG", quality=75)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
