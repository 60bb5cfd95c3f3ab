"""What the owner is asked: the review queue and spot checks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from photoclass_plugin.catalog import photos
from photoclass_plugin.catalog.database import EVERYTHING
from photoclass_plugin.records import Asked, Terms
from photoclass_plugin.reports import Question
from photoclass_plugin.review import spot_checks
from photoclass_plugin.review.queue import ReviewQueue, lengths_by_max_error
from photoclass_plugin.search.listing import selection
from photoclass_plugin.workflows.find import parse_terms, run_query
from photoclass_plugin.workflows.workspace import Workspace


def draw_spot_checks(space: Workspace, count: int) -> list[Question]:
    with space.catalog.read() as db:
        return spot_checks.draw(db, space.catalog_models(), count)


def queue_lengths(space: Workspace) -> dict[str, dict[float, int]]:
    with space.catalog.read() as db:
        return lengths_by_max_error(db, space.catalog_models())


@contextmanager
def review_queue(space: Workspace, terms: Terms, shown: Sequence[Asked]) -> Iterator[ReviewQueue]:
    query, notes = parse_terms(space, terms), list[str]()
    if query.ranking:
        best = run_query(space, query, None, 0, notes.append)
        chosen = photos.with_id([result.id or 0 for result in best])
    else:
        chosen = selection(space.catalog, query) if any(query.groups) else EVERYTHING
    with space.catalog.read() as db:
        yield ReviewQueue(db, space.catalog_models(), chosen, shown, notes)
