"""The files that a scan has found and not yet read. They may be too many to hold in memory."""

from collections.abc import Collection, Iterator

from sqlalchemy import delete, func, insert, select

from photoclass_plugin.catalog.database import Catalog, Db, pages
from photoclass_plugin.catalog.schema import inbox


def add(db: Db, paths: Collection[str]) -> None:
    if paths:
        db.execute(insert(inbox).prefix_with("OR IGNORE"), [{"path": path} for path in paths])


def clear(db: Db) -> None:
    db.execute(delete(inbox))


def count(db: Db) -> int:
    return db.scalar(select(func.count()).select_from(inbox)) or 0


def drain(catalog: Catalog) -> Iterator[str]:
    for page in pages(catalog, select(inbox)):
        yield from (row.path for row in page)
        with catalog.write() as db:
            db.execute(delete(inbox).where(inbox.c.id <= page[-1].id))
