"""Listing and counting the photos of a query."""

from collections.abc import Iterator

from photoclass_plugin.catalog import labels, photos
from photoclass_plugin.catalog.database import Catalog, Condition
from photoclass_plugin.catalog.query import Query
from photoclass_plugin.catalog.search import Search
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.records import Result


def results(catalog: Catalog, query: Query, limit: int | None, offset: int) -> Iterator[Result]:
    with catalog.read() as db:
        yield from Search(db, query).results(limit, offset)


def paths(catalog: Catalog, query: Query, limit: int | None) -> Iterator[str]:
    with catalog.read() as db:
        yield from Search(db, query).paths(limit)


def count(catalog: Catalog, query: Query) -> tuple[int, labels.Counts]:
    with catalog.read() as db:
        search = Search(db, query)
        return photos.count(db, search.condition), search.label_counts()


def selection(catalog: Catalog, query: Query) -> Condition:
    """The photos that a command should act on."""
    if query.ranking:
        raise PhotoclassError(
            f"{query.ranking[0]}: orders every photo and selects none. Use it with `search`."
        )
    with catalog.read() as db:
        return Search(db, query).condition
