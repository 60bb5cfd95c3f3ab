"""The photos that each export target has yet to catch up with."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import Row, bindparam, delete, exists, func, select, true, update
from sqlalchemy.dialects.sqlite import insert

from photoclass_plugin.catalog.database import Catalog, Condition, Db, batched, pages
from photoclass_plugin.catalog.photos import ARRIVED, Photo
from photoclass_plugin.catalog.schema import outbox, photos, targets

Entry = Row[Any]

PENDING = photos.c.id.in_(select(outbox.c.photo_id).correlate(None))


def add(db: Db, photo_ids: Iterable[int], target: str | None = None) -> None:
    """For every target, unless one is named."""
    for batch in batched(photo_ids):
        if target:
            db.execute(_ADD_FOR_TARGET, {"ids": batch, "for": target})
        else:
            db.execute(_ADD_BY_ID, {"ids": batch})


def add_all(db: Db, target: str | None = None) -> None:
    chosen = targets.c.name == target if target else true()
    db.execute(_adding(photos.c.content_id.is_not(None) & chosen))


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
        add_all(db, target)
    return last


def keep_targets(db: Db, names: Collection[str]) -> None:
    """Nothing waits for a target that has left the config."""
    for name in db.scalars(select(targets.c.name).where(targets.c.name.not_in(names))).all():
        db.execute(delete(outbox).where(outbox.c.target == name))
        db.execute(delete(targets).where(targets.c.name == name))


def state(db: Db, target: str) -> dict[str, Any]:
    """Empty again once its settings have changed."""
    return db.scalar(select(targets.c.state).where(targets.c.name == target)) or {}


def set_state(db: Db, target: str, value: dict[str, Any]) -> None:
    db.execute(update(targets).where(targets.c.name == target).values(state=value))


def drop(db: Db, photo_id: int) -> None:
    db.execute(delete(outbox).where(outbox.c.photo_id == photo_id))


def due(catalog: Catalog, target: str, size: int) -> tuple[int, Iterator[list[int]]]:
    """How many present photos wait and have not failed, and their ids a page at a time."""
    query, total = select(outbox.c.photo_id).where(_is_due(target)), count_due(catalog, target)
    return total, ([row.photo_id for row in page] for page in pages(catalog, query, size) if total)


def count_due(catalog: Catalog, target: str, among: Collection[int] | None = None) -> int:
    with catalog.read() as db:
        return (
            db.scalar(select(func.count()).select_from(outbox).where(_is_due(target, among))) or 0
        )


def newest_due(
    catalog: Catalog, target: str, among: Collection[int] | None, size: int
) -> Iterator[list[Entry]]:
    query = select(outbox).where(_is_due(target, among)).order_by(outbox.c.photo_id.desc())
    last = 2**63 - 1
    while True:
        with catalog.read() as db:
            page = list(db.execute(query.where(outbox.c.photo_id < last).limit(size)))
        if not page:
            return
        yield page
        last = page[-1].photo_id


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


def retry_failed_with(db: Db, target: str, error: str) -> None:
    chosen = (outbox.c.target == target) & (outbox.c.error == error)
    db.execute(update(outbox).where(chosen).values(error=None))


def _is_due(target: str, among: Collection[int] | None = None) -> Condition:
    present = exists().where(photos.c.id == outbox.c.photo_id, ARRIVED)
    chosen = true() if among is None else outbox.c.photo_id.in_(among)
    return (outbox.c.target == target) & outbox.c.error.is_(None) & chosen & present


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


_BY_ID = photos.c.id.in_(bindparam("ids", expanding=True))
_ADD_BY_ID = _adding(_BY_ID)
_ADD_FOR_TARGET = _adding(_BY_ID & (targets.c.name == bindparam("for")))
