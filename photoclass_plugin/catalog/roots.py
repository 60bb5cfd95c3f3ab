"""The folders that make up the library."""

from collections.abc import Iterable

from sqlalchemy import delete, exists, insert, select, update

from photoclass_plugin.catalog.database import Db
from photoclass_plugin.catalog.photos import under
from photoclass_plugin.catalog.schema import Presence, photos, roots

_EXPECTED = photos.c.presence.not_in([Presence.GONE, Presence.REPLACED])


def known(db: Db) -> dict[str, bool]:
    """The remembered folders, and whether each was online at its last scan."""
    return {row.folder: row.online for row in db.execute(select(roots).order_by(roots.c.folder))}


def remember(db: Db, folder: str, online: bool = True) -> None:
    db.execute(insert(roots).prefix_with("OR REPLACE"), {"folder": folder, "online": online})


def forget(db: Db, folder: str) -> None:
    db.execute(delete(roots).where(roots.c.folder == folder))


def to_show(db: Db) -> dict[str, bool]:
    """Leaves out an offline root whose photos have all turned up elsewhere.

    It has probably moved. But that may have been a backup, so it is still scanned if it returns.
    """
    return {r: online for r, online in known(db).items() if online or expects_photos(db, r)}


def offline(db: Db) -> list[str]:
    return [root for root, online in to_show(db).items() if not online]


def expects_photos(db: Db, folder: str) -> bool:
    """Whether photos below the folder are there, or are only out of reach."""
    return bool(db.scalar(select(exists().where(under(folder), _EXPECTED))))


def set_presence(db: Db, root: str, presence: Presence, but_under: Iterable[str] = ()) -> None:
    chosen = update(photos).where(under(root), _EXPECTED, *(~under(other) for other in but_under))
    db.execute(chosen.values(presence=presence))
