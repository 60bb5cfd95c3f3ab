"""Paths as users type them, and as the catalog spells them."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress

Paths = Iterable[str | os.PathLike[str]]

Scope = Mapping[str, bool]
"""Folders to look at, each with whether to go into its subfolders."""


def as_folder(path: str | os.PathLike[str]) -> str:
    """The catalog's spelling of a folder: with a closing separator."""
    return os.path.join(path, "")


def as_path(folder: str) -> str:
    """The usual spelling of one of the catalog's folders."""
    return os.path.dirname(folder)


def folder_of(path: str | os.PathLike[str]) -> str:
    return as_folder(os.path.dirname(path))


def shared_folder(folders: Iterable[str]) -> str:
    """The deepest folder that holds them all. Empty for none, or for several drives."""
    with suppress(ValueError):
        return as_folder(os.path.commonpath(list(folders)))
    return ""


def real_path(path: str | os.PathLike[str]) -> str:
    """As the catalog spells it: links among the folders are resolved, a linked file is not."""
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def without_sidecars(files: Paths) -> Paths:
    """FOLDER/* names them too."""
    return (file for file in files if not os.fspath(file).lower().endswith(".xmp"))


def spelt_as_on_disk(path: str) -> str:
    """Where the file system ignores letter case or the form of accents, a typed path may differ."""
    parent, name = os.path.split(path)
    if not name:
        return path
    parent = spelt_as_on_disk(parent)
    if os.path.lexists(os.path.join(parent, name.swapcase())) or not name.isascii():
        with suppress(OSError):
            names = os.listdir(parent)
            if name not in names and os.path.lexists(path):
                name = next((other for other in names if _folded(other) == _folded(name)), name)
    return os.path.join(parent, name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
