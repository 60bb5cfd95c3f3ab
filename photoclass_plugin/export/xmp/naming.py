"""The names that a photo's sidecars can have."""

import os

SUFFIXES = (".xmp", ".XMP")


def long_names(photo_name: str) -> tuple[str, ...]:
    """`IMG.jpg.xmp`, as darktable, digiKam and Immich name it."""
    return tuple(photo_name + suffix for suffix in SUFFIXES)


def short_names(photo_name: str) -> tuple[str, ...]:
    """`IMG.xmp`, as Adobe and Capture One name it. Photos that share a stem compete for it."""
    return long_names(os.path.splitext(photo_name)[0])


def sidecar_names(photo_name: str) -> tuple[str, ...]:
    """Every name that a sidecar of this photo could have."""
    return long_names(photo_name) + short_names(photo_name)
