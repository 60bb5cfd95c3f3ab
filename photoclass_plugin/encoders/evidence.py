"""What only the file itself can tell about `blurry` and `screenshot`.

It is stored as vectors are, but only for the few photos where it may change the answer.
"""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

SHARPNESS, MARKS = "sharpness", "marks"
VERSIONS = {SHARPNESS: 1, MARKS: 1}

_USER_COMMENT = 0x9286
_IN_XMP = re.compile(rb"""UserComment\s*(?:=\s*["']|>(?:\s*<rdf:[^>]*>){0,2})\s*Screenshot\b""")
_SCREEN_TOOL = re.compile(rb"screen ?shot|greenshot|spectacle|snipping", re.IGNORECASE)


def examine(path: str, groups: Collection[str]) -> dict[str, np.ndarray]:
    """In a worker. MARKS are whether a camera took it, and whether it says it is a screenshot."""
    from photoclass_plugin.media import sharpness
    from photoclass_plugin.media.decode import load
    from photoclass_plugin.media.exif import Exif

    found = {}
    if SHARPNESS in groups:
        found[SHARPNESS] = sharpness.sharpness(load(Path(path), side=sharpness.SIDE).pixels)
    if MARKS in groups:
        with open(path, "rb") as file:
            exif = Exif(file)
        comment = exif.blocks.exif.get(_USER_COMMENT, b"").replace(b"\0", b"")
        marked = comment.endswith(b"Screenshot") or _IN_XMP.search(
            exif.blocks.xmp
        )  # As Apple does.
        by_camera = exif.camera.keys() & {"exposure_time", "f_number", "iso"}
        found[MARKS] = np.array(
            [bool(by_camera), bool(marked or _SCREEN_TOOL.search(exif.software))]
        )
    return found
