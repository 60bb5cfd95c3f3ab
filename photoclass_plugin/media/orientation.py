"""Rotation that is held in XMP, inside a photo or in its sidecar."""

import os
import re
from pathlib import Path

from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.frame import Frame
from photoclass_plugin.media.sidecar_names import long_names, owns_short_name, short_names

_MOST_SIDECAR_BYTES = 1 << 24
_TIFF_PREFIX = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*["']http://ns\.adobe\.com/tiff/1\.0/""")


def chosen(photo: Path, frame: Frame, exif: Exif) -> int:
    """The EXIF orientation in which to show the stored pixels. Only one source ever counts.

    A sidecar comes first, since digiKam and Lightroom save a turn there. The XMP inside comes
    last, since programs that turn the pixels often reset the EXIF and forget the XMP.
    """
    own = frame.applied if frame.applied > 1 else frame.orientation
    turn = _orientation_in(_sidecar(photo), frame)
    # These formats turn their own pixels. Sidecars then hold 1, or a copy of the unused EXIF value.
    if exif.blocks.format in ("heif", "avif", "jxl") and turn in (1, exif.orientation):
        return own
    if exif.blocks.video:
        return turn if turn > 1 else own
    if not turn and own == 1 and not exif.has_orientation:
        turn = _orientation_in(exif.blocks.xmp, frame)
    return turn or own


def in_sidecar(photo: Path) -> int:
    """0 if there is none."""
    return _tiff_number(_sidecar(photo), b"Orientation")


def _sidecar(photo: Path) -> bytes:
    folder, own_names = os.path.dirname(photo), long_names(photo.name)
    for name in own_names + short_names(photo.name):
        if os.path.isfile(path := os.path.join(folder, name)) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                xmp = file.read(_MOST_SIDECAR_BYTES).replace(b"\0", b"")  # UTF-16 too
            if _tiff_number(xmp, b"Orientation") and (
                name in own_names
                or owns_short_name(photo, _value(xmp, b"photoshop:SidecarForExtension"))
            ):
                return xmp
    return b""


def _orientation_in(xmp: bytes, frame: Frame) -> int:
    """0 if there is none, or if the pixels have been given a quarter turn since it was written."""
    orientation = _tiff_number(xmp, b"Orientation")
    height, width = frame.size[::-1] if frame.applied < 5 else frame.size
    stated = _tiff_number(xmp, b"ImageWidth"), _tiff_number(xmp, b"ImageLength")
    stale = orientation > 4 and stated == (height, width) and height > width
    return 0 if stale or orientation > 8 else orientation


def _tiff_number(xmp: bytes, name: bytes) -> int:
    prefix = _TIFF_PREFIX.search(xmp)
    text = _value(xmp, prefix[1] + b":" + name) if prefix else ""
    return int(text) if text.isdecimal() else 0


def _value(xmp: bytes, name: bytes) -> str:
    """A one-word property, as attribute or element. Parsing the XML would cost far more."""
    found = re.search(re.escape(name) + rb"""(?:\s*=\s*["']|(?:\s[^<>]*)?>)\s*\.?(\w{1,9})""", xmp)
    return found[1].decode() if found else ""
