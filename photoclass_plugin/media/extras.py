"""What a file can hold besides the picture that is compared: a clip, or transparency."""

import re
from pathlib import Path

from PIL import Image

from photoclass_plugin.media.formats import identify
from photoclass_plugin.media.limits import read_whole

_CLIP = re.compile(rb"ftyp(?:mp4|iso|qt  |avc1)")  # Phones append a motion photo's as it is.


def extras(photo: Path) -> set[str]:
    with photo.open("rb") as file:
        format = identify(file)
        file.seek(0)
        if format in ("jpeg", "heif"):
            return {"clip"} if _CLIP.search(read_whole(file), 16) else set()
        try:
            image = Image.open(file)
            is_clear = image.has_transparency_data and any(
                image.convert("RGBA").getchannel("A").histogram()[:255]
            )
        except Exception:  # Our own readers open more than Pillow does.
            return {f"whatever {format} can hold"}
        return {"transparency"} if is_clear else set()
