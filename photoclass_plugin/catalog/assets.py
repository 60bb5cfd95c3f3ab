"""Immich's assets as they were last seen, each with our part in it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Row, case, exists, insert, select, update

from photoclass_plugin.catalog.database import PAGE, Catalog, Db, batched
from photoclass_plugin.catalog.schema import immich_assets

TARGET = "immich"

_c = immich_assets.c


class Standing(StrEnum):
    LIVE = "live"
    TRASHED = "trashed"
    HIDDEN = "hidden"
    """The video of a Live Photo."""
    GONE = "gone"
    """Deleted or locked."""


class Writer(StrEnum):
    """Of the asset's sidecar."""

    IMMICH = "immich"
    PHOTOCLASS = "photoclass"
    READ_ONLY = "read-only"
    """photoclass, because Immich has been seen to fail."""


class Sent(NamedTuple):
    """A change that has yet to be read back."""

    changes: dict[str, bool]
    """By tag, whether the asset should have it."""
    refresh: bool
    """Immich is to get them from our sidecar."""
    time: float
    stamp: str
    """Of the sidecar, before the change."""
    received: bool = False


@dataclass
class Asset:
    id: str
    path: str = ""
    """As Immich sees it."""
    owner: str = ""
    library: str | None = None
    """None for an upload."""
    standing: str = Standing.LIVE
    ready: bool = False
    updated: float = 0
    """By Immich's clock."""
    noticed: float = 0
    """When we learnt of that, by ours."""
    read: float = 0
    """What `updated` was when we last read its tags."""
    photo_id: int | None = None
    tags: list[str] = field(default_factory=list)
    """Those of its tags that are ours to take out."""
    writer: str = Writer.IMMICH
    sent: Sent | None = None
    goal: str = ""
    """A digest of the tags that it should have."""
    tries: int = 0
    """The changes towards that goal that Immich has lost, in a row."""


def by_id(db: Db, ids: Iterable[str]) -> dict[str, Asset]:
    queries = (select(immich_assets).where(_c.id.in_(some)) for some in batched(ids))
    return {row.id: _asset(row) for query in queries for row in db.execute(query)}


def at(db: Db, paths: Iterable[str]) -> dict[str, list[Asset]]:
    """By path, the live ones first."""
    found = defaultdict(list)
    query = select(immich_assets).where(_c.standing != Standing.GONE)
    query = query.order_by(_c.standing != Standing.LIVE, _c.id)
    for some in batched(paths):
        for row in db.execute(query.where(_c.path.in_(some))):
            found[row.path].append(_asset(row))
    return found


def live(catalog: Catalog, owner: str) -> Iterator[Asset]:
    query = select(immich_assets).where(_c.owner == owner, _c.standing == Standing.LIVE)
    last = ""
    while True:
        with catalog.read() as db:
            rows = db.execute(query.where(_c.id > last).order_by(_c.id).limit(PAGE)).all()
        if not rows:
            return
        yield from map(_asset, rows)
        last = rows[-1].id


def upload_ids(db: Db, owner: str) -> set[str]:
    """Of those that are not known to be gone."""
    uploads = (_c.owner == owner, _c.library.is_(None), _c.standing != Standing.GONE)
    return set(db.scalars(select(_c.id).where(*uploads)))


def save(db: Db, some: Collection[Asset]) -> None:
    if some:
        db.execute(insert(immich_assets).prefix_with("OR REPLACE"), list(map(vars, some)))


def tags_of(db: Db, photo_ids: Collection[int]) -> dict[int, set[str]]:
    found: dict[int, set[str]] = {photo_id: set() for photo_id in photo_ids}
    for photo_id, tags in db.execute(select(_c.photo_id, _c.tags).where(_c.photo_id.in_(found))):
        found[photo_id].update(tags)
    return found


def count_queued(db: Db, since: float) -> int:
    """The changes sent since then that Immich's jobs have not come to."""
    query = select(_c.sent).where(_c.sent.is_not(None), _c.read == _c.updated)
    sent = (Sent(*each) for each in db.scalars(query))
    return sum(each.received and each.time > since for each in sent)


def libraries(db: Db, owner: str, folder: str) -> list[str]:
    """Those with an asset below this folder of Immich's."""
    below = (_c.path >= folder) & (_c.path < folder[:-1] + "0")
    query = select(_c.library).where(below, _c.owner == owner, _c.library.is_not(None))
    return list(db.scalars(query.distinct()))


def any_listed(db: Db) -> bool:
    return db.scalar(select(immich_assets.c.id).limit(1)) is not None


def any_read_only(db: Db, library: str | None) -> bool:
    reverts = exists().where(_c.library == library, _c.writer == Writer.READ_ONLY)
    return bool(library and db.scalar(select(reverts)))


def forget_failures(db: Db) -> None:
    """A library may have been made writable. Sidecars of ours stay ours."""
    writer = case((_c.writer == Writer.READ_ONLY, Writer.PHOTOCLASS), else_=_c.writer)
    db.execute(update(immich_assets).values(tries=0, writer=writer))


def _asset(row: Row[Any]) -> Asset:
    asset = Asset(**row._asdict())
    asset.sent = row.sent and Sent(*row.sent)
    return asset
