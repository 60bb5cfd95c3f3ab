"""The names that a photo's sidecars can have, and which photo owns a name that several share."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from photoclass_plugin.media import formats
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.media.pairs import rank
from photoclass_plugin.records import stamp_of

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
    """`IMG.xmp` is for the file that it names, else the only RAW, else the only image.

    It is a video's only where no photo has that stem.
    """
    if is_anothers_long_name(photo.with_suffix(".xmp")):
        return False
    if named := (named_extension or "").strip().lstrip("."):
        return named.lower() == photo.suffix[1:].lower()
    return not any(rank(rival.name) >= rank(photo.name) for rival in siblings(photo))


def siblings(photo: Path) -> Iterator[Path]:
    """The other images with its stem."""
    stem = os.path.splitext(photo)[0]
    others = (stem + suffix for suffix in _SPELLINGS if suffix != photo.suffix)
    return (Path(o) for o in others if os.access(o, os.F_OK) and not same_file(photo, o))


def same_file(one: Path, other: str | Path) -> bool:
    return one.exists() and one.samefile(other)


def is_anothers_long_name(file: Path) -> bool:
    """`a.jpg.xmp` is the sidecar of `a.jpg`, whatever `a.jpg.png` may think."""
    return is_image(file.stem) and os.path.lexists(file.with_suffix(""))


class SidecarStamps(dict[str, str]):
    """The stamps of one folder's sidecars, by name without `.xmp`."""

    def add(self, name: str, status: os.stat_result) -> None:
        # A file system that ignores letter case finds one file under two names.
        self[name[:-4]] = " ".join(sorted({stamp_of(status), *self.get(name[:-4], "").split()}))

    def of(self, photo_name: str) -> str:
        """Of `IMG.jpg.xmp` and `IMG.xmp`. Empty if there is neither."""
        long, short = self.get(photo_name, ""), self.get(photo_name.rpartition(".")[0])
        return f"{long}/{short}" if short else long


def sidecar_stamp(folder: str, photo_name: str) -> str:
    stamps = SidecarStamps()
    for name in sidecar_names(photo_name):
        with suppress(OSError):
            stamps.add(name, os.stat(folder + name))
    return stamps.of(photo_name)
