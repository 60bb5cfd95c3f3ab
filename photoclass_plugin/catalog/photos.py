"""The photo rows, and the folders they lie in."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    case,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    update,
)
from sqlalchemy.dialects.sqlite import insert

from photoclass_plugin.catalog.database import batched
from photoclass_plugin.catalog.schema import Presence, contents, photos, presences, roots

Photo = Row[Any]

# As an expression, it cannot lead SQLite to the presence index, which nearly every row matches.
_PRESENCE = photos.c.presence.concat("")
IS_PRESENT = _PRESENCE == Presence.PRESENT
ON_DISK = _PRESENCE.in_([Presence.PRESENT, Presence.UNREADABLE])
HOLDS_PATH = photos.c.presence != Presence.REPLACED

# A new revision keeps a write that is under way from clearing the flag.
PENDING = {"pending": True, "revision": photos.c.revision + 1, "xmp_error": None}

_AT_PATH = select(photos).where(
    photos.c.folder == bindparam("folder"), photos.c.name == bindparam("name"), HOLDS_PATH
)
_IN_FOLDER = select(
    photos.c.name, photos.c.id, photos.c.presence, photos.c.stamp, photos.c.xmp_stamp
).where(photos.c.folder == bindparam("folder"), HOLDS_PATH)
_WITH_CONTENT = select(photos).where(
    photos.c.content_id == bindparam("content_id"),
    photos.c.presence.in_(bindparam("presences", expanding=True)),
)
_GONE_AT = (
    select(photos).where(photos.c.taken == bindparam("taken"), _PRESENCE == Presence.GONE).limit(20)
)
_GONE_LATELY = (
    select(photos).where(photos.c.presence == Presence.GONE).order_by(photos.c.id.desc()).limit(20)
)
_WITH_PIXELS = (
    select(photos).join(contents).where(contents.c.pixel_digest == bindparam("digest")).limit(50)
)
_UPDATE = update(photos).where(photos.c.id == bindparam("photo_id"))


def as_folder(path: str | os.PathLike[str]) -> str:
    """The catalog's spelling of a folder: with a closing separator."""
    return os.path.join(path, "")


def as_path(folder: str) -> str:
    """The usual spelling of one of the catalog's folders."""
    return os.path.dirname(folder)


def split(path: str) -> dict[str, str]:
    folder, name = os.path.split(path)
    return {"folder": as_folder(folder), "name": name}


def path_of(photo: Photo) -> str:
    return photo.folder + photo.name


def under(folder: str) -> ColumnElement[bool]:
    """Photos anywhere below a folder, as a range of the path index."""
    return (photos.c.folder >= folder) & (photos.c.folder < folder[:-1] + chr(ord(os.sep) + 1))


def under_any(folders: Iterable[str]) -> ColumnElement[bool]:
    return or_(false(), *map(under, folders))


def photo_at(db: Connection, path: str) -> Photo | None:
    return db.execute(_AT_PATH, split(path)).first()


def photos_by_id(db: Connection, ids: Collection[int]) -> dict[int, Photo]:
    return {row.id: row for row in db.execute(select(photos).where(photos.c.id.in_(ids)))}


def twins(db: Connection, content_id: int, wanted: list[Presence], most: int) -> list[Photo]:
    """Some of the photos that have these very bytes."""
    values = {"content_id": content_id, "presences": wanted}
    return list(db.execute(_WITH_CONTENT.limit(most), values))


def photos_with_pixels(db: Connection, pixel_digest: bytes | None) -> list[Photo]:
    return list(db.execute(_WITH_PIXELS, {"digest": pixel_digest}))


def gone_photos(db: Connection, taken: str | None) -> list[Photo]:
    """A few of those with this capture time. Without one, those among the newest that are gone."""
    if taken:
        return list(db.execute(_GONE_AT, {"taken": taken}))
    return [photo for photo in db.execute(_GONE_LATELY) if photo.content_id and not photo.taken]


def photos_in(db: Connection, folder: str) -> Sequence[Any]:
    """Name, id, presence, stamp and XMP stamp of the photos directly in a folder."""
    return db.execute(_IN_FOLDER, {"folder": folder}).all()


def folders_under(db: Connection, folder: str) -> list[str]:
    return list(db.scalars(select(photos.c.folder).where(under(folder)).distinct()))


def photos_outside(db: Connection, folders: Iterable[str]) -> list[Photo]:
    """Those on disk below none of the folders. `label` puts them in the catalog."""
    inside = tuple(folders)
    others = [f for f in db.scalars(select(photos.c.folder).distinct()) if not f.startswith(inside)]
    queries = (select(photos).where(photos.c.folder.in_(some), ON_DISK) for some in batched(others))
    return [photo for query in queries for photo in db.execute(query)]


def add_photo(db: Connection, path: str, **values: Any) -> int:
    return db.execute(insert(photos), split(path) | values).lastrowid


def update_photo(db: Connection, photo_id: int, **values: Any) -> None:
    db.execute(_UPDATE, {"photo_id": photo_id, **values})


def update_photos(db: Connection, ids: Iterable[int], **values: Any) -> None:
    for batch in batched(ids):
        db.execute(update(photos).where(photos.c.id.in_(batch)).values(values))


def set_stamps(db: Connection, stamps: Mapping[int, str]) -> None:
    if stamps:
        db.execute(_UPDATE, [{"photo_id": at, "stamp": stamp} for at, stamp in stamps.items()])


def set_presence(db: Connection, ids: Iterable[int], presence: Presence) -> None:
    """A file that could not be read is still unreadable when it comes back."""
    broken = Presence.UNREADABLE if presence == Presence.PRESENT else presence
    update_photos(db, ids, presence=case((photos.c.error.is_(None), presence), else_=broken))


def mark_pending(db: Connection, ids: Iterable[int]) -> None:
    update_photos(db, ids, **PENDING)


def note_writes(db: Connection, outcomes: Iterable[tuple[Photo, str, str | None]]) -> None:
    """Takes each photo as it was when planned, its sidecars' stamp now, and any error."""
    values = [
        {
            "photo_id": photo.id,
            "planned": photo.revision,
            "pending": error is not None,
            "xmp_stamp": stamp,
            "xmp_error": error,
        }
        for photo, stamp, error in outcomes
    ]
    if values:
        db.execute(_UPDATE.where(photos.c.revision == bindparam("planned")), values)


def with_stem_of(photo: Photo) -> ColumnElement[bool]:
    """The files that compete with this one for the sidecar `IMG.xmp`, and itself."""
    return (photos.c.folder == photo.folder) & photos.c.name.between(*stem_range(photo.name))


def stem_range(name: str) -> tuple[str, str]:
    """The names that differ from this one in their suffix alone sort between these two."""
    stem = os.path.splitext(name)[0]
    return stem + ".", stem + "/"


def count_photos(db: Connection, *conditions: ColumnElement[bool]) -> int:
    return db.scalar(select(func.count()).select_from(photos).where(*conditions)) or 0


def presence_counts(db: Connection) -> Counter[str]:
    return Counter({row.presence: row.photos for row in db.execute(select(presences))})


def known_roots(db: Connection) -> dict[str, bool]:
    """The remembered folders, and whether each was online at its last scan."""
    return {row.folder: row.online for row in db.execute(select(roots).order_by(roots.c.folder))}


def remember_root(db: Connection, folder: str, online: bool = True) -> None:
    db.execute(insert(roots).prefix_with("OR REPLACE"), {"folder": folder, "online": online})


def forget_root(db: Connection, folder: str) -> None:
    db.execute(delete(roots).where(roots.c.folder == folder))


def roots_to_show(db: Connection) -> dict[str, bool]:
    """Leaves out an offline root whose photos have all turned up elsewhere.

    It has probably moved. But that may have been a backup, so it is still scanned if it returns.
    """
    return {r: online for r, online in known_roots(db).items() if online or expects_photos(db, r)}


def offline_roots(db: Connection) -> list[str]:
    return [root for root, online in roots_to_show(db).items() if not online]


def expects_photos(db: Connection, folder: str) -> bool:
    """Whether photos below the folder are there, or are only out of reach."""
    awaited = photos.c.presence.not_in([Presence.GONE, Presence.REPLACED])
    return bool(db.scalar(select(exists().where(under(folder), awaited))))
