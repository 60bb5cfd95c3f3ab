"""The queries behind `duplicates`, and what it remembers of the files that it has compared."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Row, bindparam, exists, func, insert, select, tuple_

from photoclass_plugin.catalog.database import Catalog, Condition, Db, batched, pages
from photoclass_plugin.catalog.photos import IS_SHOWN
from photoclass_plugin.catalog.schema import comparisons, contents, photos, whole_hashes
from photoclass_plugin.records import Likeness

File = Row[*tuple[Any, ...]]
"""A photo's row with its content's, whose `taken` is EXIF's. `shown` is the photo's own date."""

_CLIPS = photos.alias()
_FILES = select(
    *(photos.c[name] for name in ("id", "folder", "name", "stamp", "keywords", "content_id")),
    *(contents.c[name] for name in ("size", "width", "height", "taken", "fingerprint")),
    *(contents.c[name] for name in ("pixel_digest", "duration", "live_id")),
    photos.c.taken.label("shown"),
    exists().where(_CLIPS.c.still_id == photos.c.id).label("had_clip"),
).join_from(photos, contents)
_START = func.substr(contents.c.fingerprint, 1, 256)
_OUTLINES = select(contents.c.id, contents.c.width, contents.c.height, contents.c.taken, _START)


def repeated_contents(db: Db, among: Condition) -> list[int]:
    """Those that several of the photos have."""
    query = select(photos.c.content_id).where(among, IS_SHOWN).group_by(photos.c.content_id)
    return list(db.scalars(query.having(func.count() > 1)))


def files_of(db: Db, content_ids: Collection[int], among: Condition) -> dict[int, list[File]]:
    found: dict[int, list[File]] = {}
    for batch in batched(content_ids):
        for file in db.execute(_FILES.where(photos.c.content_id.in_(batch), among, IS_SHOWN)):
            found.setdefault(file.content_id, []).append(file)
    return found


def files_by_id(db: Db, ids: Collection[int]) -> dict[int, File]:
    found = (db.execute(_FILES.where(photos.c.id.in_(batch))) for batch in batched(ids))
    return {file.id: file for rows in found for file in rows}


def outlines(catalog: Catalog, among: Condition) -> Iterator[list[Any]]:
    """Pages of the photos' contents: id, width, height, capture time and the coarse grey copy."""
    chosen = exists().where(photos.c.content_id == contents.c.id, among, IS_SHOWN)
    return pages(catalog, _OUTLINES.where(chosen), 5000)


def outlines_by_id(db: Db, content_ids: Collection[int]) -> dict[int, Any]:
    found = (db.execute(_OUTLINES.where(contents.c.id.in_(each))) for each in batched(content_ids))
    return {row[0]: row for rows in found for row in rows}


def in_time_order(catalog: Catalog, among: Condition) -> Iterator[tuple[str, int]]:
    """The date and id of each photo that has a time of day."""
    key, last = (photos.c.taken, photos.c.id), ("", 0)
    query = select(*key).where(among, IS_SHOWN, photos.c.taken.not_like("% 00:00:00"))
    while True:
        with catalog.read() as db:
            rows = db.execute(query.where(tuple_(*key) > last).order_by(*key).limit(5000)).all()
        if not rows:
            return
        yield from rows
        last = tuple(rows[-1])


def compared(db: Db, content_ids: Collection[int]) -> dict[tuple[int, int], Likeness]:
    query = select(comparisons).where(comparisons.c.better.in_(bindparam("ids", expanding=True)))
    found = (db.execute(query, {"ids": batch}) for batch in batched(content_ids))
    return {(one, other): Likeness(how) for rows in found for one, other, how in rows}


def save_comparisons(db: Db, found: Mapping[tuple[int, int], Likeness]) -> None:
    """A scan may have dropped a content meanwhile."""
    left = outlines_by_id(db, {at for pair in found for at in pair})
    rows: Sequence[dict[str, Any]] = [
        {"better": one, "other": other, "likeness": how}
        for (one, other), how in found.items()
        if one in left and other in left
    ]
    if rows:
        db.execute(insert(comparisons).prefix_with("OR REPLACE"), rows)


def whole_hash(db: Db, photo_id: int, stamp: str) -> bytes | None:
    mine = (whole_hashes.c.photo_id == photo_id) & (whole_hashes.c.stamp == stamp)
    return db.scalar(select(whole_hashes.c.sha256).where(mine))


def save_whole_hash(db: Db, photo_id: int, stamp: str, sha256: bytes) -> None:
    row = {"photo_id": photo_id, "stamp": stamp, "sha256": sha256}
    db.execute(insert(whole_hashes).prefix_with("OR REPLACE"), row)
