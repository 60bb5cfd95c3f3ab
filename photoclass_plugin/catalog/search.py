"""Turns a parsed query into SQL, and rows into results."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, exists, func, not_, or_, select, true

from photoclass_plugin.catalog.labels import WITHHELD, label_counts, labels_of, load_verdicts
from photoclass_plugin.catalog.photos import ON_DISK, Photo, as_folder, path_of, split, under
from photoclass_plugin.catalog.query import (
    Confidence,
    HasClass,
    HasState,
    InPath,
    Query,
    Taken,
    Term,
    Test,
)
from photoclass_plugin.catalog.schema import Presence, labels, photos
from photoclass_plugin.records import Result, State

TAGGED = (State.ACCEPTED, State.CONFIRMED)
RARE = 20_000
ABSENT = (HasState("gone"), HasState("offline"))
_IDS = select(photos.c.id)
PHOTO_STATES = {
    "error": _IDS.where(photos.c.presence == Presence.UNREADABLE),
    "blank": _IDS.where(photos.c.blank == true()),
    "pending": _IDS.where(photos.c.pending == true()),
    "withheld": select(labels.c.photo_id).where(labels.c.wish.in_(WITHHELD)),
    "offline": _IDS.where(photos.c.presence == Presence.OFFLINE),
    "gone": _IDS.where(photos.c.presence.in_([Presence.GONE, Presence.REPLACED])),
}

Counts = Mapping[tuple[str, str | None, State], int]


def matching(db: Connection, query: Query) -> ColumnElement[bool]:
    """The condition on photos that the query's terms set."""
    counts = label_counts(db)
    return or_(*(_group(terms, counts) for terms in query.groups))


def ordering(query: Query) -> list[Any]:
    by_path = [photos.c.folder, photos.c.name]
    if query.sort == "path":
        return [column.desc() for column in by_path] if query.descending else by_path
    least = select(func.min(labels.c.confidence))
    key = (
        photos.c.taken
        if query.sort == "taken"
        else least.where(labels.c.photo_id == photos.c.id, labels.c.state.is_not(None))
        .correlate(photos)
        .scalar_subquery()
    )
    if query.descending:
        return [key.desc(), photos.c.id.desc()]
    return [key.is_(None), key, photos.c.id]


def results(
    db: Connection, rows: Sequence[Photo], matches: Mapping[int, float] | None = None
) -> list[Result]:
    verdicts = load_verdicts(db, [row.id for row in rows])
    return [
        Result(
            path=Path(path_of(row)),
            labels={} if row.error else labels_of(verdicts[row.id]),
            error=row.error,
            id=row.id,
            taken=row.taken,
            match=matches[row.content_id] if matches else None,
        )
        for row in rows
    ]


def real_path(path: str | os.PathLike[str]) -> str:
    """As the catalog spells it: links among the folders are resolved, a linked file is not."""
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _group(terms: Iterable[Term], counts: Counts) -> ColumnElement[bool]:
    conditions, wants_absent = [], False
    for term in terms:
        # Beside state:gone, the other alternatives still mean photos that are there.
        absent = not term.negated and any(test in ABSENT for test in term.any_of)
        condition = or_(
            *(
                _test(test, counts) & ON_DISK
                if absent and test not in ABSENT
                else _test(test, counts)
                for test in term.any_of
            )
        )
        conditions.append(not_(condition) if term.negated else condition)
        wants_absent |= absent
    return and_(true() if wants_absent else ON_DISK, *conditions)


def _test(test: Test, counts: Counts) -> ColumnElement[bool]:
    """Never NULL, so that negation keeps photos without a date or a label."""
    match test:
        case HasClass(facet, class_name):
            count = sum(counts.get((facet, class_name, state), 0) for state in TAGGED)
            is_class = (labels.c.facet == facet) & (labels.c.class_name == class_name)
            return _has_label(is_class & labels.c.state.in_(TAGGED), count)
        case HasState(state) if state in PHOTO_STATES:
            return photos.c.id.in_(PHOTO_STATES[state].correlate(None))
        case HasState(state):
            count = sum(photos for key, photos in counts.items() if key[2] == state)
            return _has_label(labels.c.state == state, count)
        case Confidence(low, high):
            within = labels.c.confidence.between(low - 1e-6, high + 1e-6)
            return _has_label(within & labels.c.state.is_not(None), RARE)
        case Taken(first, last):
            return photos.c.taken.is_not(None) & photos.c.taken.between(first, last + "~")
        case InPath(path):
            at = split(path := real_path(path))
            is_file = (photos.c.folder == at["folder"]) & (photos.c.name == at["name"])
            return is_file if os.path.isfile(path) else under(as_folder(path)) | is_file


def _has_label(condition: ColumnElement[bool], count: int) -> ColumnElement[bool]:
    """A rare label is quickest found from its index, and a common one by trying each photo."""
    label = (
        photos.c.id.in_(select(labels.c.photo_id).where(condition).correlate(None))
        if count < RARE
        else exists().where(labels.c.photo_id == photos.c.id, condition).correlate(photos)
    )
    return label & photos.c.error.is_(None)
