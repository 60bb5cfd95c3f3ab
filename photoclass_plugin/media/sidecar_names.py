"""The names that a photo's sidecars can have, and which photo owns a name that several share."""

import os
from pathlib import Path

from photoclass_plugin.media import formats
from photoclass_plugin.media.formats import is_image, is_raw

SUFFIXES = (".xmp", ".XMP")
_SPELLINGS = sorted(
    {form for s in formats.SUFFIXES for form in (s, s.upper(), "." + s[1:].capitalize())}
)


def long_names(photo_name: str) -> tuple[str, ...]:
    """`IMG.jpg.xmp`, as darktable, digiKam and Immich name it."""
    return tuple(photo_name + suffix for suffix in SUFFIXES)


def short_names(photo_name: str) -> tuple[str, ...]:
    """`IMG.xmp`, as Adobe and Capture One name it. Photos that share a stem compete for it."""
    return long_names(os.path.splitext(photo_name)[0])


def sidecar_names(photo_name: str) -> tuple[str, ...]:
    """Every name that a sidecar of this photo could have."""
    return long_names(photo_name) + short_names(photo_name)


def owns_short_name(photo: Path, named_extension: str | None = None) -> bool:
    """`IMG.xmp` is for the file that it names, else the only RAW, else the only image."""
    stem, raw = os.path.splitext(photo)[0], is_raw(photo.name)
    if is_anothers_long_name(Path(stem + ".xmp")):
        return False
    if named := (named_extension or "").strip().lstrip("."):
        return named.lower() == photo.suffix[1:].lower()
    rivals = (stem + s for s in _SPELLINGS if s != photo.suffix and (not raw or is_raw(stem + s)))
    return not any(os.access(rival, os.F_OK) and not same_file(photo, rival) for rival in rivals)


def same_file(one: Path, other: str | Path) -> bool:
    return one.exists() and one.samefile(other)


def is_anothers_long_name(file: Path) -> bool:
    """`a.jpg.xmp` is the sidecar of `a.jpg`, whatever `a.jpg.png` may think."""
    return is_image(file.stem) and os.path.lexists(file.with_suffix(""))
