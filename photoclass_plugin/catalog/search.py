"""Turns a parsed query into SQL, and rows into results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Boolean, LargeBinary, and_, cast, exists, func, not_, or_, select, true

from photoclass_plugin.catalog import labels as stored
from photoclass_plugin.catalog.database import PAGE, Condition, Db
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.outbox import PENDING
from photoclass_plugin.catalog.pairs import IS_PAIRED, LEFT_WITH_STILL
from photoclass_plugin.catalog.photos import (
    HIDDEN,
    IS_PRESENT,
    ON_DISK,
    Photo,
    path_of,
    split,
    under,
)
from photoclass_plugin.catalog.query import (
    Confidence,
    HasClass,
    HasKeyword,
    HasState,
    InPath,
    Named,
    OfType,
    Query,
    Suggested,
    Taken,
    Term,
    Test,
    Undated,
)
from photoclass_plugin.catalog.schema import Presence, contents, exports, labels, photos
from photoclass_plugin.labels import WITHHELD, ExportState
from photoclass_plugin.media.formats import VIDEO_SUFFIXES
from photoclass_plugin.paths import as_folder, real_path
from photoclass_plugin.records import Result, State
from photoclass_plugin.wildcards import has_wildcard

TAGGED = (State.ACCEPTED, State.CONFIRMED)
RARE = 20_000
ABSENT = (HasState("gone"), HasState("offline"))


def _among(ids: Any) -> Condition:
    """As a subquery, a condition is sure to be met from its own index."""
    return photos.c.id.in_(ids.correlate(None))


def _matches(pattern: str, names: Any) -> Condition:
    return func.matches(os.fsencode(pattern), names, type_=Boolean)


_IDS = select(photos.c.id)
PHOTO_STATES = {
    "error": _among(_IDS.where(photos.c.presence == Presence.UNREADABLE)),
    "blank": _among(_IDS.where(photos.c.blank == true())),
    "pending": PENDING,
    "withheld": _among(select(exports.c.photo_id).where(exports.c.state.in_(WITHHELD))),
    "held": _among(select(exports.c.photo_id).where(exports.c.state == ExportState.HELD)),
    "offline": _among(_IDS.where(photos.c.presence == Presence.OFFLINE, ~LEFT_WITH_STILL)),
    "gone": _among(
        _IDS.where(photos.c.presence.in_([Presence.GONE, Presence.REPLACED]), ~LEFT_WITH_STILL)
    ),
}
_VIDEO = _among(_IDS.join(contents).where(contents.c.duration.is_not(None)))
_NAMED_VIDEO = or_(*(_matches(f"*{suffix}", photos.c.name) for suffix in sorted(VIDEO_SUFFIXES)))
_VIDEO |= _among(_IDS.where(photos.c.presence == Presence.UNREADABLE, _NAMED_VIDEO))
_LIVE = select(photos.c.still_id).where(IS_PAIRED)
_TYPES = {"video": _VIDEO, "image": ~_VIDEO, "live": _among(_LIVE)}


class Search:
    """A query's photos. Its ranking plays no part here."""

    def __init__(self, db: Db, query: Query) -> None:
        self._db, self._query, self._known = db, query, Classes(db)
        self._counts = stored.counts(db, self._known)
        self.condition: Condition = or_(*map(self._group, query.groups))

    def results(self, limit: int | None, offset: int) -> Iterator[Result]:
        for page in self._pages(select(photos).limit(limit).offset(offset)):
            yield from results(self._db, page, known=self._known)

    def paths(self, limit: int | None) -> Iterator[str]:
        for page in self._pages(select(photos.c.folder, photos.c.name).limit(limit)):
            yield from (folder + name for folder, name in page)

    def label_counts(self) -> stored.Counts:
        if not any(self._query.groups):
            return self._counts
        key = (labels.c.class_id, labels.c.state)
        chosen = labels.c.photo_id.in_(_IDS.where(self.condition, IS_PRESENT))
        counted = self._db.execute(select(*key, func.count()).where(chosen).group_by(*key))
        return {(*self._known.names[at], State(state)): n for at, state, n in counted}

    def _pages(self, query: Any) -> Iterator[Sequence[Any]]:
        return self._db.execute(query.where(self.condition).order_by(*self._order())).partitions(
            PAGE
        )

    def _order(self) -> list[Any]:
        sort, descending = self._query.sort, self._query.descending
        if sort == "path":
            return [
                part.desc() if descending else part for part in (photos.c.folder, photos.c.name)
            ]
        least = select(func.min(labels.c.confidence)).where(
            labels.c.photo_id == photos.c.id, (labels.c.class_id + 0).in_(self._known.of_facets())
        )
        key = photos.c.taken if sort == "taken" else least.correlate(photos).scalar_subquery()
        if descending:
            return [key.desc(), photos.c.id.desc()]
        if sort == "confidence":  # Named twice, the subquery would run twice.
            return [func.coalesce(key, 2), photos.c.id]
        return [key.is_(None), key, photos.c.id]

    def _group(self, terms: Sequence[Term]) -> Condition:
        conditions, wants_absent = [], False
        sizes = sorted(filter(None, map(self._size, terms)))
        # Of several labels the rarest is looked up, even if common, and the others are checked.
        self._most_looked_up = RARE if len(sizes) < 2 else min(sizes[0] + 1, 5 * RARE)
        for term in terms:
            # Beside state:gone, the other alternatives still mean photos that are there.
            absent = not term.negated and any(test in ABSENT for test in term.any_of)
            condition = or_(
                *(
                    self._test(test) & ON_DISK
                    if absent and test not in ABSENT
                    else self._test(test)
                    for test in term.any_of
                )
            )
            conditions.append(not_(condition) if term.negated else condition)
            wants_absent |= absent
        return and_(true() if wants_absent else ON_DISK, ~HIDDEN, *conditions)

    def _size(self, term: Term) -> int:
        """How many photos have the label, if the term asks for just one."""
        match term:
            case Term((HasClass(key, name),), False):
                return sum(self._counts.get((key, name, state), 0) for state in TAGGED)
        return 0

    def _test(self, test: Test) -> Condition:
        """Never NULL, so that negation keeps photos without a date or a label."""
        match test:
            case HasClass(key, class_name):
                return self._has_label([self._known.find(key, class_name) or 0], TAGGED)
            case Suggested(key):
                return self._has_label([self._known.find(key) or 0], [State.REVIEW])
            case HasState(state) if state in PHOTO_STATES:
                return PHOTO_STATES[state]
            case HasState(state):
                return self._has_label(self._known.of_facets(), [State(state)])
            case Confidence(low, high):
                within = labels.c.confidence.between(low - 1e-6, high + 1e-6)
                return self._has_label(self._known.of_facets(), list(State), within)
            case Taken(first, last):
                return photos.c.taken.is_not(None) & photos.c.taken.between(first, last + "~")
            case OfType(name):
                return _TYPES[name]
            case Undated():
                return photos.c.taken.is_(None)
            case Named(pattern):
                return _matches(pattern, photos.c.name)
            case HasKeyword(pattern):
                return _matches(pattern, photos.c.keywords)
            case InPath(path):
                return self._in_path(path)

    def _in_path(self, typed: str) -> Condition:
        """The place itself if there is one. Otherwise a pattern, which may start at any level."""
        at = split(path := real_path(typed))
        is_file = (photos.c.folder == at["folder"]) & (photos.c.name == at["name"])
        exactly = is_file if os.path.isfile(path) else under(as_folder(path)) | is_file
        anchored = os.path.isabs(os.path.expanduser(typed)) or Path(typed).parts[:1] == ("..",)
        anchored |= typed.startswith(("./", "." + os.sep))
        if (
            (anchored and not has_wildcard(typed))
            or os.path.lexists(path)
            or self._db.execute(_IDS.where(exactly).limit(1)).first()
        ):
            return exactly
        pattern = path if anchored else os.path.join("*", os.path.normpath(typed))
        whole = cast(photos.c.folder.op("||")(photos.c.name), LargeBinary)
        return _matches(os.path.join(pattern, "*"), photos.c.folder) | _matches(pattern, whole)

    def _has_label(
        self, class_ids: list[int], states: Sequence[State], *more: Condition
    ) -> Condition:
        """A rare label is quickest found from its index, and a common one by trying each photo."""
        names = [self._known.names[at] for at in class_ids if at]
        count = sum(self._counts.get((*name, state), 0) for name in names for state in states)
        if count < self._most_looked_up:
            wanted = (labels.c.class_id.in_(class_ids), labels.c.state.in_(states), *more)
            label = _among(select(labels.c.photo_id).where(*wanted))
        else:
            wanted = ((labels.c.class_id + 0).in_(class_ids), labels.c.state.in_(states), *more)
            label = exists().where(labels.c.photo_id == photos.c.id, *wanted).correlate(photos)
        return label & photos.c.error.is_(None)


def results(
    db: Db,
    rows: Sequence[Photo],
    matches: Mapping[int, float] | None = None,
    known: Classes | None = None,
) -> list[Result]:
    known = known or Classes(db)
    found = stored.load(db, [row.id for row in rows], known)
    columns = (contents.c.size, contents.c.width, contents.c.height, contents.c.duration)
    wanted = contents.c.id.in_([row.content_id for row in rows])
    rows_of_contents = db.execute(select(contents.c.id, *columns).where(wanted))
    sizes = {
        at: {"size": size, "width": width, "height": height, "duration": duration}
        for at, size, width, height, duration in rows_of_contents
    }
    return [
        Result.of(
            Path(path_of(row)),
            {} if row.error else found[row.id].resolve(known.model_facets),
            error=row.error,
            id=row.id,
            taken=row.taken,
            match=matches[row.content_id] if matches else None,
            **({} if row.error else sizes.get(row.content_id, {})),
        )
        for row in rows
    ]
