"""The photo rows: one for each path that a photo has, or had last."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row, bindparam, case, false, func, insert, or_, select, true, union, update

from photoclass_plugin.catalog import database
from photoclass_plugin.catalog.database import EVERYTHING, Catalog, Condition, Db, batched
from photoclass_plugin.catalog.schema import Presence, contents, photos
from photoclass_plugin.paths import Scope, folder_of
from photoclass_plugin.records import DateSource, Keyword, Progress
from photoclass_plugin.wildcards import SEPARATOR

Photo = Row[Any]

MAX_SCOPE = 200  # Beyond this many folders, a query that names them all is slower than none.
MAX_NEAR = 100
BURST = timedelta(seconds=3)

# As an expression, it cannot lead SQLite to the presence index, which nearly every row matches.
_PRESENCE = photos.c.presence.concat("")
IS_PRESENT = _PRESENCE == Presence.PRESENT
HIDDEN = photos.c.hidden == true()
"""Scanned and labelled like any other, and left out of all that the user sees."""
IS_SHOWN = IS_PRESENT & ~HIDDEN
ARRIVED = _PRESENCE.in_([Presence.PRESENT, Presence.PAIRED])
ON_DISK = _PRESENCE.in_([Presence.PRESENT, Presence.UNREADABLE])
MISSING = photos.c.presence.in_([Presence.GONE, Presence.OFFLINE])
METADATA_DUE = photos.c.taken_from.is_(None) & IS_PRESENT
EVIDENCE_DUE = photos.c.evidence_due & IS_PRESENT
_HOLDS_PATH = photos.c.presence != Presence.REPLACED

# Built once, as a scan runs these for every file.
_AT_PATH = select(photos).where(
    photos.c.folder == bindparam("folder"), photos.c.name == bindparam("name"), _HOLDS_PATH
)
_IN_FOLDER = select(
    photos.c.name, photos.c.id, photos.c.presence, photos.c.stamp, photos.c.sidecar_stamp
).where(photos.c.folder == bindparam("folder"), _HOLDS_PATH)
_WITH_CONTENT = select(photos).where(
    photos.c.content_id == bindparam("content_id"),
    photos.c.presence.in_(bindparam("presences", expanding=True)),
)
_GONE_AT = (
    select(photos)
    .join(contents)
    .where(contents.c.taken == bindparam("taken"), _PRESENCE == Presence.GONE)
    .limit(20)
)
_GONE_LATELY = (
    select(photos, contents.c.taken.label("exif_taken"))
    .join(contents)
    .where(photos.c.presence == Presence.GONE)
    .order_by(photos.c.id.desc())
    .limit(20)
)
_WITH_PIXELS = (
    select(photos).join(contents).where(contents.c.pixel_digest == bindparam("digest")).limit(50)
)
_EXIF_TAKEN = select(contents.c.taken).where(contents.c.id == bindparam("content_id"))
_TAKEN_BETWEEN = (
    select(contents.c.id)
    .where(contents.c.taken.between(bindparam("from"), bindparam("to")))
    .limit(MAX_NEAR)
)
_NEAR = union(
    *(
        select(select(photos.c.id).where(way).limit(MAX_NEAR).subquery())
        for way in (
            photos.c.content_id == bindparam("content_id"),
            (photos.c.folder == bindparam("folder"))
            & photos.c.name.between(bindparam("first"), bindparam("last")),
            photos.c.content_id.in_(_TAKEN_BETWEEN),
        )
    )
)
_UPDATE = update(photos).where(photos.c.id == bindparam("photo_id"))


def split(path: str) -> dict[str, str]:
    return {"folder": folder_of(path), "name": os.path.basename(path)}


def path_of(photo: Photo) -> str:
    return photo.folder + photo.name


def under(folder: str) -> Condition:
    """Photos anywhere below a folder, as a range of the path index."""
    return (photos.c.folder >= folder) & (photos.c.folder < folder[:-1] + chr(ord(os.sep) + 1))


def within(scope: Scope) -> Condition:
    places = (under(top) if deep else photos.c.folder == top for top, deep in scope.items())
    return or_(false(), *places) if len(scope) <= MAX_SCOPE else EVERYTHING


def with_id(ids: Collection[int]) -> Condition:
    return photos.c.id.in_(ids)


def with_content(content_ids: Collection[int]) -> Condition:
    return photos.c.content_id.in_(content_ids)


def with_bytes_of(ids: Collection[int]) -> Condition:
    """These photos and their identical copies."""
    return photos.c.content_id.in_(select(photos.c.content_id).where(with_id(ids)).correlate(None))


def with_stem_of(photo: Photo) -> Condition:
    """The files whose names differ from this one's in the suffix alone, and itself."""
    stem = os.path.splitext(photo.name)[0]
    return (photos.c.folder == photo.folder) & photos.c.name.between(stem + ".", stem + "/")


def replaced_by(some: Collection[Photo]) -> Condition:
    """Takes in every photo that one of these has replaced at its path."""
    near = photos.c.folder.in_({p.folder for p in some}) & photos.c.name.in_({p.name for p in some})
    return near & (photos.c.presence == Presence.REPLACED)


def not_classified_by(identity: str) -> Condition:
    return IS_PRESENT & (photos.c.classified_by != identity)


def find(db: Db, condition: Condition) -> list[Photo]:
    return list(db.execute(select(photos).where(condition)))


def by_id(db: Db, ids: Collection[int]) -> dict[int, Photo]:
    return {photo.id: photo for photo in find(db, with_id(ids))}


def unhidden(db: Db, ids: Collection[int]) -> dict[int, Photo]:
    """For ids that come from outside. A Live Photo's clip is hidden with its still."""
    found = find(db, with_id(ids) & ~HIDDEN)
    stills = {photo.id: photo.still_id for photo in found if photo.presence == Presence.PAIRED}
    hidden = {p.id for p in find(db, with_id(set(stills.values())) & HIDDEN)} if stills else ()
    return {photo.id: photo for photo in found if stills.get(photo.id) not in hidden}


def at(db: Db, path: str) -> Photo | None:
    return db.execute(_AT_PATH, split(path)).first()


def newest(db: Db) -> Photo | None:
    return db.execute(
        select(photos).where(IS_PRESENT).order_by(photos.c.id.desc()).limit(1)
    ).first()


def spread(db: Db, count: int) -> list[Photo]:
    """Present photos from the first to the last, evenly spaced, each found by its id."""
    last = newest(db)
    starts = {last.id * step // (count - 1) for step in range(count)} if last else set()
    in_order = select(photos).where(IS_PRESENT).order_by(photos.c.id).limit(1)
    return [db.execute(in_order.where(photos.c.id >= start)).one() for start in starts]


def count(db: Db, *conditions: Condition) -> int:
    return db.scalar(select(func.count()).select_from(photos).where(*conditions)) or 0


def content_ids(db: Db, condition: Condition, limit: int) -> list[int]:
    return list(db.scalars(select(photos.c.content_id).where(condition).limit(limit)))


def pages(
    catalog: Catalog,
    condition: Condition,
    size: int,
    progress: Progress | None = None,
    task: str = "",
) -> Iterator[list[Photo]]:
    """With nothing held open in between. `progress` is told after each page."""
    with catalog.read() as db:
        total, done = count(db, condition) if progress else None, 0
    for page in (
        database.pages(catalog, select(photos).where(condition), size) if total != 0 else ()
    ):
        yield page
        if progress and total:
            progress(task, done := done + len(page), max(done, total))


def copies(db: Db, content_id: int, wanted: list[Presence], limit: int) -> list[Photo]:
    values = {"content_id": content_id, "presences": wanted}
    return list(db.execute(_WITH_CONTENT.limit(limit), values))


def with_pixels(db: Db, pixel_digest: bytes | None) -> list[Photo]:
    return list(db.execute(_WITH_PIXELS, {"digest": pixel_digest}))


def gone(db: Db, taken: str | None) -> list[Photo]:
    """A few of those with this capture time. Without one, those among the newest that are gone."""
    if taken:
        return list(db.execute(_GONE_AT, {"taken": taken}))
    return [photo for photo in db.execute(_GONE_LATELY) if not photo.exif_taken]


def near(db: Db, photo: Photo, among: Condition) -> list[Photo]:
    """Others with its bytes, with its name but for the suffix, or taken within seconds of it."""
    stem = os.path.splitext(photo.name)[0]
    given = photo._asdict() | {"first": stem + ".", "last": stem + "/", "from": None, "to": None}
    if by_camera := db.scalar(_EXIF_TAKEN, given):
        given["from"], given["to"] = around(datetime.fromisoformat(by_camera), BURST)
    others = [at for at in db.scalars(_NEAR, given) if at != photo.id]
    return find(db, with_id(others) & among) if others else []


def around(time: datetime, gap: timedelta) -> tuple[str, str]:
    time = min(max(time, datetime.min + gap), datetime.max - gap)
    return str(time - gap), str(time + gap)


def in_folder(db: Db, folder: str) -> Sequence[Any]:
    """Name, id, presence, stamp and sidecar stamp of the photos directly in a folder."""
    return db.execute(_IN_FOLDER, {"folder": folder}).all()


def folders_under(db: Db, folder: str) -> list[str]:
    return list(db.scalars(select(photos.c.folder).where(under(folder)).distinct()))


def outside(db: Db, folders: Iterable[str]) -> list[Photo]:
    """Those on disk below none of the folders. `label` puts them in the catalog."""
    inside = tuple(folders)
    others = [f for f in db.scalars(select(photos.c.folder).distinct()) if not f.startswith(inside)]
    return [p for some in batched(others) for p in find(db, photos.c.folder.in_(some) & ON_DISK)]


def add(db: Db, path: str, **values: Any) -> int:
    return db.execute(insert(photos), split(path) | values).lastrowid


def update_one(db: Db, photo_id: int, **values: Any) -> None:
    db.execute(_UPDATE, {"photo_id": photo_id, **values})


def update_many(db: Db, ids: Iterable[int], **values: Any) -> None:
    for batch in batched(ids):
        db.execute(update(photos).where(with_id(batch)).values(values))


def update_each(db: Db, column: str, values: Mapping[int, Any]) -> None:
    if values:
        db.execute(_UPDATE, [{"photo_id": at, column: value} for at, value in values.items()])


def save_metadata(
    db: Db, found: Iterable[tuple[Photo, str | None, DateSource, Collection[Keyword]]]
) -> None:
    """A keyword is found by its whole path and by each level. A row changed since stays due."""
    rows = []
    for photo, taken, source, keywords in found:
        names = {name.strip() for path in keywords for name in (*path, "|".join(path))}
        values = {"taken": taken, "taken_from": source, "keywords": SEPARATOR.join(sorted(names))}
        rows.append({"photo_id": photo.id, "seen": photo.sidecar_stamp, **values})
    if rows:
        db.execute(_UPDATE.where(photos.c.sidecar_stamp == bindparam("seen")), rows)


def mark_metadata_due(db: Db, ids: Iterable[int]) -> None:
    update_many(db, ids, taken_from=None)


def poorly_dated(db: Db, folder: str) -> Sequence[Any]:
    """Name and id of the photos in a folder that have no date, or only one from their name."""
    poorly = photos.c.taken_from.in_([DateSource.NAME, DateSource.NOWHERE])
    query = select(photos.c.name, photos.c.id).where(photos.c.folder == folder, poorly, IS_PRESENT)
    return db.execute(query).all()


def set_presence(db: Db, ids: Iterable[int], presence: Presence) -> None:
    """A file that could not be read is still unreadable when it comes back."""
    broken = Presence.UNREADABLE if presence == Presence.PRESENT else presence
    update_many(db, ids, presence=case((photos.c.error.is_(None), presence), else_=broken))


def mark_unclassified(db: Db, condition: Condition) -> None:
    """The first part of the identity stays, which tells whether there has been an upgrade."""
    shipped = func.substr(photos.c.classified_by, 1, 8)
    db.execute(update(photos).where(condition).values(classified_by=shipped))
