"""The files that a scan has found and not yet read. They may be too many to hold in memory."""

from collections.abc import Callable, Collection, Iterator

from sqlalchemy import delete, func, insert, select, update

from photoclass_plugin.catalog.database import Catalog, Db, pages
from photoclass_plugin.catalog.schema import inbox


def add(db: Db, paths: Collection[str]) -> None:
    if paths:
        db.execute(insert(inbox).prefix_with("OR IGNORE"), [{"path": path} for path in paths])


def clear(db: Db) -> None:
    db.execute(delete(inbox))


def count(db: Db) -> int:
    return db.scalar(select(func.count()).select_from(inbox)) or 0


def sort(catalog: Catalog, rank: Callable[[str], int]) -> None:
    """Higher ranks come first, and 0 last."""
    for page in pages(catalog, select(inbox)):
        ranks = {row.id: rank(row.path) for row in page}
        with catalog.write() as db:
            for high in set(ranks.values()) - {0}:
                chosen = inbox.c.id.in_([at for at in ranks if ranks[at] == high])
                db.execute(update(inbox).where(chosen).values(id=inbox.c.id - (high << 40)))


def drain(catalog: Catalog) -> Iterator[str]:
    for page in pages(catalog, select(inbox)):
        yield from (row.path for row in page)
        with catalog.write() as db:
            db.execute(delete(inbox).where(inbox.c.id <= page[-1].id))
