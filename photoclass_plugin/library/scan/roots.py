"""The folders that make up the library, and whether each is within reach."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, update

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.schema import Presence, photos
from photoclass_plugin.catalog.search import real_path
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.library.workspace import Workspace

Paths = Iterable[str | os.PathLike[str]]


def without_sidecars(files: Paths) -> Paths:
    """FOLDER/* names them too."""
    return (file for file in files if not os.fspath(file).lower().endswith(".xmp"))


def choose_roots(space: Workspace, folders: Paths) -> list[str]:
    """The named folders, now remembered; or if none is named, all that were before."""
    named = [rows.as_folder(spelt_as_on_disk(real_path(folder))) for folder in folders]
    with space.catalog.write() as db:
        known = rows.known_roots(db)
        for folder in set(named) - known.keys():
            if not os.path.isdir(folder):
                exists = os.path.exists(Path(folder))
                cause = "not a folder; `classify` takes files" if exists else "no such folder"
                raise PhotoclassError(f"{Path(folder)}: {cause}.")
            rows.remember_root(db, folder)
    if not (named or known):
        raise PhotoclassError("No folder is remembered yet. Name one: photoclass scan ~/Pictures")
    return sorted(set(named or known))


def check_roots(db: Connection) -> dict[str, bool]:
    """Notes which roots are online now. A mount that is gone or empty is offline, not deleted."""
    known, online = rows.known_roots(db), dict[str, bool]()
    for root, was_online in known.items():
        inside_another = any(root.startswith(other) for other, is_on in online.items() if is_on)
        if inside_another and not os.path.lexists(root):
            rows.forget_root(db, root)
            continue
        online[root] = _has_entries(root) or (
            os.path.isdir(root) and not rows.expects_photos(db, root)
        )
        if online[root] != was_online:
            rows.remember_root(db, root, online[root])
            if not online[root]:
                _set_presence(db, root, Presence.OFFLINE)
    return online


def forget(space: Workspace, folder: str | os.PathLike[str]) -> None:
    root = rows.as_folder(spelt_as_on_disk(real_path(folder)))
    with space.lock("scan"), space.catalog.write() as db:
        known = rows.known_roots(db)
        if root not in known:
            listed = ", ".join(str(Path(other)) for other in known) or "none"
            raise PhotoclassError(f"{Path(root)} is not remembered. Folders that are: {listed}.")
        rows.forget_root(db, root)
        others = known.keys() - {root}
        _set_presence(db, root, Presence.GONE, but_under=others)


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


def empty_folder_at(folder: str) -> str | None:
    """The folder, or the nearest above it that exists, if that is empty like a bare mount point."""
    path = rows.as_path(folder)
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path if os.path.isdir(path) and not _has_entries(path) else None


def _has_entries(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(not entry.name.startswith(".") for entry in entries)
    return False


def _set_presence(
    db: Connection, root: str, presence: Presence, but_under: Iterable[str] = ()
) -> None:
    left = photos.c.presence.not_in([Presence.GONE, Presence.REPLACED])
    chosen = update(photos).where(rows.under(root), ~rows.under_any(but_under), left)
    db.execute(chosen.values(presence=presence))
