"""Searching and counting."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice, takewhile

from photoclass_plugin.catalog import labels, photos
from photoclass_plugin.catalog.database import Condition
from photoclass_plugin.catalog.labels import Counts
from photoclass_plugin.catalog.query import HasClass, Query, Suggested
from photoclass_plugin.catalog.search import results
from photoclass_plugin.records import SUBJECT, Narrowed, Result, State, Terms, split_terms
from photoclass_plugin.search import listing
from photoclass_plugin.search.companions import Companions
from photoclass_plugin.search.parsing import STATES, parse
from photoclass_plugin.vocabulary import BLURRY, SCREENSHOT, vocabulary
from photoclass_plugin.workflows.workspace import Workspace

BEST_MATCHES = 100

Note = Callable[[str], None]


def parse_terms(space: Workspace, terms: Terms) -> Query:
    if isinstance(terms, Narrowed):
        query = parse_terms(space, terms.terms)
        for each in terms.filters:
            narrowing = parse_terms(space, [each]).groups[0]
            query.groups = [group + narrowing for group in query.groups]
        return query
    words = split_terms(terms) if isinstance(terms, str) else list(terms)
    return parse(words, space.facets()) if words else Query()


def search(
    space: Workspace, terms: Terms, limit: int | None, offset: int, note: Note
) -> Iterator[Result]:
    """Checks the terms at once, and reads the rows only as they are asked for."""
    return run_query(space, _prepare(space, terms, note), limit, offset, note)


def run_query(
    space: Workspace, query: Query, limit: int | None, offset: int, note: Note
) -> Iterator[Result]:
    if query.ranking is None:
        return listing.results(space.catalog, query, limit, offset)
    from photoclass_plugin.search.ranking import Ranking

    ranking = Ranking(space.catalog, space.config, space.home, space.workers, note)
    best_first = ranking.best_first(query, *query.ranking)
    if query.match:
        low, high = query.match
        close = takewhile(lambda result: (result.match or 0) >= low, best_first)
        within = (result for result in close if min(result.match or 0, 1) <= high)
        return islice(within, offset, None if limit is None else offset + limit)
    return islice(best_first, offset, offset + (BEST_MATCHES if limit is None else limit))


def paths(space: Workspace, terms: Terms, limit: int | None, note: Note) -> Iterator[str]:
    query = _prepare(space, terms, note)
    if query.ranking:
        return (str(result.path) for result in run_query(space, query, limit, 0, note))
    return listing.paths(space.catalog, query, limit)


def companions(
    space: Workspace, paths: Iterable[str | os.PathLike[str]]
) -> Iterator[tuple[str, list[str]]]:
    finder = Companions(space.catalog)
    return ((os.fspath(path), finder.of(os.fspath(path))) for path in paths)


def count(space: Workspace, terms: Terms) -> tuple[int, Counts]:
    return listing.count(space.catalog, parse_terms(space, terms))


def selection(space: Workspace, terms: Terms) -> Condition:
    return listing.selection(space.catalog, parse_terms(space, terms))


def by_id(space: Workspace, photo_ids: Collection[int]) -> list[Result]:
    with space.catalog.read() as db:
        return results(db, list(photos.unhidden(db, photo_ids).values()))


def known_terms(space: Workspace) -> list[str]:
    classes = [(f.name.partition(":")[0], name) for f in space.facets() for name in f.classes]
    terms = [f"{facet}:{name}" for facet, name in classes] + [name for _, name in classes]
    terms += [prefix + word for word in vocabulary() for prefix in ("", SUBJECT)]
    return [*terms, "taken:none", "type:video", "type:live"] + [
        f"state:{state}" for state in STATES
    ]


def _prepare(space: Workspace, terms: Terms, note: Note) -> Query:
    """Says how a phrase was read, and why a subject can find nothing."""
    query = parse_terms(space, terms)
    if query.read_as:
        note(f"Searching for: {query.read_as}")
    tests = [test for group in query.groups for term in group for test in term.any_of]
    keys = {t.facet for t in tests if isinstance(t, HasClass) and t.facet.startswith(SUBJECT)}
    if (keys or any(isinstance(test, Suggested) for test in tests)) and space.is_upgraded():
        from photoclass_plugin.workflows.subjects import catch_up

        catch_up(space, note)
    if keys:
        with space.catalog.read() as db:
            missing = keys - {key for key, _, state in labels.counts(db) if state != State.REVIEW}
        if missing:
            from photoclass_plugin.workflows.subjects import account_for

            account_for(space, sorted(key.removeprefix(SUBJECT) for key in missing), note)
    if keys & {SUBJECT + BLURRY, SUBJECT + SCREENSHOT}:
        from photoclass_plugin.workflows.subjects import examine_some

        examine_some(space, note)
    return query
