"""The folders that make up the library, and whether each is within reach."""

import os
from contextlib import suppress
from pathlib import Path

from photoclass_plugin.catalog import roots
from photoclass_plugin.catalog.database import Db
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.paths import Paths, as_folder, as_path, real_path, spelt_as_on_disk


def choose_roots(db: Db, folders: Paths) -> list[str]:
    """The named folders, now remembered; or if none is named, all that were before."""
    named, known = set(map(as_root, folders)), roots.known(db)
    for folder in named - known.keys():
        if not os.path.isdir(folder):
            exists = os.path.exists(Path(folder))
            cause = "not a folder; `classify` takes files" if exists else "no such folder"
            raise PhotoclassError(f"{Path(folder)}: {cause}.")
        roots.remember(db, folder)
    if not (named or known):
        raise PhotoclassError("No folder is remembered yet. Name one: photoclass scan ~/Pictures")
    return sorted(named or known)


def check_roots(db: Db) -> dict[str, bool]:
    """Notes which roots are online now. A mount that is gone or empty is offline, not deleted."""
    known, online = roots.known(db), dict[str, bool]()
    for root, was_online in known.items():
        inside_another = any(root.startswith(other) for other, is_on in online.items() if is_on)
        if inside_another and not os.path.lexists(root):
            roots.forget(db, root)
            continue
        online[root] = _has_entries(root) or (
            os.path.isdir(root) and not roots.expects_photos(db, root)
        )
        if online[root] != was_online:
            roots.remember(db, root, online[root])
            if not online[root]:
                roots.set_presence(db, root, Presence.OFFLINE)
    return online


def forget_root(db: Db, folder: str | os.PathLike[str]) -> None:
    root, known = as_root(folder), roots.known(db)
    if root not in known:
        listed = ", ".join(str(Path(other)) for other in known) or "none"
        raise PhotoclassError(f"{Path(root)} is not remembered. Folders that are: {listed}.")
    roots.forget(db, root)
    roots.set_presence(db, root, Presence.GONE, but_under=known.keys() - {root})


def as_root(folder: str | os.PathLike[str]) -> str:
    return as_folder(spelt_as_on_disk(real_path(folder)))


def empty_folder_at(folder: str) -> str | None:
    """The folder, or the nearest above it that exists, if that is empty like a bare mount point."""
    path = as_path(folder)
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path if os.path.isdir(path) and not _has_entries(path) else None


def _has_entries(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(not entry.name.startswith(".") for entry in entries)
    return False
