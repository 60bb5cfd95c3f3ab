"""The photos that each export target has yet to catch up with."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import Row, bindparam, delete, exists, func, select, true, update
from sqlalchemy.dialects.sqlite import insert

from photoclass_plugin.catalog.database import Catalog, Condition, Db, batched, pages
from photoclass_plugin.catalog.photos import IS_PRESENT, Photo
from photoclass_plugin.catalog.schema import outbox, photos, targets

Entry = Row[Any]

PENDING = photos.c.id.in_(select(outbox.c.photo_id).correlate(None))


def add(db: Db, photo_ids: Iterable[int]) -> None:
    for batch in batched(photo_ids):
        db.execute(_ADD_BY_ID, {"ids": batch})


def add_moved(db: Db, photo_id: int, old_path: str) -> None:
    """After several moves, the targets still need the first place."""
    add(db, [photo_id])
    unmoved = (outbox.c.photo_id == photo_id) & outbox.c.moved_from.is_(None)
    db.execute(update(outbox).where(unmoved).values(moved_from=old_path))


def apply_settings(db: Db, target: str, settings: str) -> str:
    """A new target, or one with other settings, gets every photo. Returns the last settings."""
    last = db.scalar(select(targets.c.settings).where(targets.c.name == target)) or ""
    if settings != last:
        db.execute(insert(targets).prefix_with("OR REPLACE").values(name=target, settings=settings))
        db.execute(_adding(photos.c.content_id.is_not(None) & (targets.c.name == target)))
    return last


def drop(db: Db, photo_id: int) -> None:
    db.execute(delete(outbox).where(outbox.c.photo_id == photo_id))


def due(catalog: Catalog, target: str, size: int) -> tuple[int, Iterator[list[int]]]:
    """How many present photos wait and have not failed, and their ids a page at a time."""
    present = exists().where(photos.c.id == outbox.c.photo_id, IS_PRESENT)
    query = select(outbox.c.photo_id).where(
        outbox.c.target == target, outbox.c.error.is_(None), present
    )
    with catalog.read() as db:
        total = db.scalar(select(func.count()).select_from(query.subquery())) or 0
    return total, ([row.photo_id for row in page] for page in pages(catalog, query, size) if total)


def entries(db: Db, target: str, photo_ids: Collection[int]) -> dict[int, Entry]:
    query = select(outbox).where(outbox.c.target == target, outbox.c.photo_id.in_(photo_ids))
    return {entry.photo_id: entry for entry in db.execute(query)}


def conclude(db: Db, outcomes: Collection[tuple[Entry, str | None]]) -> None:
    """Takes each entry as it was read, with any error. One that has changed since stays."""
    same = [outbox.c[name] == bindparam(f"_{name}") for name in ("photo_id", "target", "revision")]
    for failed, statement in ((False, delete(outbox)), (True, update(outbox))):
        values = [
            {"_photo_id": entry.photo_id, "_target": entry.target, "_revision": entry.revision}
            | ({"error": error} if failed else {})
            for entry, error in outcomes
            if bool(error) == failed
        ]
        if values:
            db.execute(statement.where(*same), values)


def moved(
    catalog: Catalog, target: str, ids: Collection[int] | None = None
) -> Iterator[list[Photo]]:
    """Pages of the photos that have moved, each with its `moved_from`."""
    query = select(outbox.c.photo_id, outbox.c.moved_from, photos).join(photos)
    query = query.where(outbox.c.target == target, outbox.c.moved_from.is_not(None))
    return pages(catalog, query if ids is None else query.where(outbox.c.photo_id.in_(ids)))


def has_moved_from(db: Db, path: str) -> bool:
    return bool(db.scalar(select(exists().where(outbox.c.moved_from == path))))


def set_moved_from(db: Db, target: str, photo_id: int, path: str | None) -> None:
    chosen = (outbox.c.target == target) & (outbox.c.photo_id == photo_id)
    db.execute(update(outbox).where(chosen).values(moved_from=path))


def retry_failed(db: Db, within: Condition) -> None:
    inside = select(photos.c.id).where(photos.c.id == outbox.c.photo_id, within).exists()
    db.execute(update(outbox).where(outbox.c.error.is_not(None), inside).values(error=None))


def _adding(condition: Condition) -> Any:
    """A new revision keeps a write that is under way from taking the photo out."""
    pairs = select(photos.c.id, targets.c.name).join(targets, true()).where(condition)
    return (
        insert(outbox)
        .from_select(["photo_id", "target"], pairs)
        .on_conflict_do_update(
            index_elements=outbox.primary_key.columns,
            set_={"revision": outbox.c.revision + 1, "error": None},
        )
    )


_ADD_BY_ID = _adding(photos.c.id.in_(bindparam("ids", expanding=True)))
