"""The review queue: rejected labels, in the order in which answers would teach the most."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    exists,
    false,
    func,
    or_,
    select,
)

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.labels import Verdict, label_counts, load_verdicts
from photoclass_plugin.catalog.schema import labels, photos
from photoclass_plugin.catalog.search import results
from photoclass_plugin.library.judge.panel import Panel
from photoclass_plugin.library.review.moments import Moments
from photoclass_plugin.library.scan.likeness import embeddings_of
from photoclass_plugin.library.search.searching import Terms, parse_terms, search, selection
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.media.formats import is_raw
from photoclass_plugin.records import Facet, Result, State

POOL = 400
RECENT = 200  # So many of the last questions count as having taught what they could.
UNLIKE = 0.4  # Below this cosine, an answer about one photo says nothing about the other.

Asked = tuple[int, str]
"""A photo's id and a facet."""
Pile = tuple[str, str | None]
"""A facet and the class guessed."""


@dataclass(frozen=True)
class Question:
    facet: str
    photos: list[Result]
    """The one to show, then its copies, its RAW or JPEG twin, and the rest of its burst."""
    reason: str


@dataclass(frozen=True)
class Queue:
    questions: list[Question]
    waiting: int
    """All the labels under review that match the search, before grouping."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Screenful:
    """Questions that share a guess, the surest first."""

    queue: Queue
    pile: Pile | None
    piles: dict[Pile, int]
    """The labels that can be asked about now, by guess."""


def review_queue(
    space: Workspace, terms: Terms, limit: int, leave_out: Sequence[Asked] = ()
) -> Queue:
    """`leave_out` holds what has been shown already, the latest last."""
    with space.catalog.read() as db:
        due = _Due(space, db, terms, leave_out)
        candidates = (row for pile in due.waiting for row in due.of(pile, POOL))
        pool = sorted(candidates, key=lambda row: (row.confidence, row.id))[:POOL]
        return due.queue(_most_telling_first(db, pool, leave_out[-RECENT:]), limit)


def screenful(
    space: Workspace, terms: Terms, limit: int, pile: Pile | None, leave_out: Sequence[Asked] = ()
) -> Screenful:
    """Of `pile`, or else of the largest one that has anything left to show."""
    with space.catalog.read() as db:
        due = _Due(space, db, terms, leave_out)
        piles = due.piles()
        for tried in sorted(piles, key=lambda other: (other != pile, -piles[other])):
            if found := due.of(tried, POOL, surest_first=True):
                return Screenful(due.queue(found, limit), tried, piles)
        return Screenful(due.queue([], limit), None, piles)


def parent_decided(facets: Sequence[Facet]) -> ColumnElement[bool]:
    """Nobody is asked for the scene of what may not be a photo."""
    parent = labels.alias()
    undecided = (
        (labels.c.facet == facet.name)
        & exists().where(
            parent.c.photo_id == labels.c.photo_id,
            parent.c.facet == facet.only_for[0],
            parent.c.state == State.REVIEW,
        )
        for facet in facets
        if facet.only_for
    )
    return ~or_(false(), *undecided)


class _Due:
    """The labels under review that match a search."""

    def __init__(self, space: Workspace, db: Connection, terms: Terms, leave_out: Iterable[Asked]):
        self._db, self._panel, self._left_out = db, space.last_panel(), set(leave_out)
        self._notes: list[str] = []
        query = parse_terms(space, terms)
        if query.ranking:
            best = search(space, terms, None, 0, self._notes.append)
            chosen: ColumnElement[bool] = photos.c.id.in_([result.id for result in best])
        else:
            chosen = selection(space, terms)
        in_review = and_(labels.c.state == State.REVIEW, rows.IS_PRESENT)
        self._askable = in_review & parent_decided(self._panel.facets)
        self._chosen, self._moments = chosen, Moments(db, self._askable)
        if query.ranking or any(query.groups):
            self.waiting = self._count(in_review)
        else:
            counts = label_counts(db).items()
            self.waiting = {key[:2]: count for key, count in counts if key[2] == State.REVIEW}
        # A facet that has left the config keeps its rows until the next scan.
        known = {facet.name for facet in self._panel.facets}
        self.waiting = {pile: count for pile, count in self.waiting.items() if pile[0] in known}

    def piles(self) -> dict[Pile, int]:
        parents = {facet.name: facet.only_for[0] for facet in self._panel.facets if facet.only_for}
        behind = dict.fromkeys(self.waiting, 0)
        for child, parent in parents.items():  # The few that wait for their parent are taken off.
            above = labels.alias()
            undecided = select(above.c.photo_id).where(
                above.c.state == State.REVIEW, above.c.facet == parent
            )
            behind |= self._count(
                labels.c.photo_id.in_(undecided)
                & (labels.c.facet == child)
                & (labels.c.state.concat("") == State.REVIEW)
                & rows.IS_PRESENT
            )
        return {pile: n - behind[pile] for pile, n in self.waiting.items() if n > behind[pile]}

    def of(self, pile: Pile, limit: int, surest_first: bool = False) -> list[Any]:
        """Within one guess, the index gives the order and nothing is sorted."""
        c = labels.c
        order = (c.confidence.desc(), c.photo_id.desc()) if surest_first else (c.confidence,)
        query = select(photos.c.id, photos.c.content_id, c.facet, c.confidence).join(labels)
        query = query.where(
            self._askable, self._chosen, c.facet == pile[0], c.class_name == pile[1]
        )
        found = self._db.execute(query.order_by(*order).limit(limit + len(self._left_out))).all()
        return [row for row in found if (row.id, row.facet) not in self._left_out][:limit]

    def queue(self, candidates: Iterable[Any], limit: int) -> Queue:
        unasked = (row for row in candidates if (row.id, row.facet) not in self._left_out)
        groups = list(islice(((row.facet, self._group(row)) for row in unasked), limit))
        shown = iter(results(self._db, [photo for _, group in groups for photo in group]))
        verdicts = load_verdicts(self._db, [group[0].id for _, group in groups])
        questions = [
            Question(
                facet,
                list(islice(shown, len(group))),
                _reason(self._panel, facet, verdicts[group[0].id][facet]),
            )
            for facet, group in groups
        ]
        return Queue(questions, sum(self.waiting.values()), self._notes)

    def _group(self, row: Any) -> list[rows.Photo]:
        photo = rows.photos_by_id(self._db, [row.id])[row.id]
        others = self._moments.companions(photo, row.facet)
        group = [photo, *(other for other in others if (other.id, row.facet) not in self._left_out)]
        self._left_out.update((member.id, row.facet) for member in group)
        return sorted(group, key=lambda member: is_raw(member.name))

    def _count(self, condition: ColumnElement[bool]) -> dict[Pile, int]:
        key = (labels.c.facet, labels.c.class_name)
        query = select(*key, func.count()).join(photos).where(condition, self._chosen)
        return {(facet, name): n for facet, name, n in self._db.execute(query.group_by(*key))}


def _most_telling_first(
    db: Connection, pool: Sequence[Any], recent: Sequence[Asked]
) -> Iterator[Any]:
    """Greedily, the photo that resembles the most doubt which no earlier one resembles."""
    earlier = rows.photos_by_id(db, [photo_id for photo_id, _ in recent])
    items = [(row.content_id, row.facet) for row in pool]
    items += [(earlier[at].content_id, facet) for at, facet in recent if at in earlier]
    embeddings = embeddings_of(db, [content_id for content_id, _ in items])
    if not pool or any(vector is None for vector in embeddings[: len(pool)]):
        yield from pool
        return
    known = [at for at, vector in enumerate(embeddings) if vector is not None]
    matrix = np.array([embeddings[at] for at in known], np.float32)
    facets = np.array([items[at][1] for at in known])
    likeness = np.clip(matrix @ matrix[: len(pool)].T - UNLIKE, 0, None)
    teaches, had = np.split(likeness * (facets[:, None] == facets[: len(pool)]), [len(pool)])
    doubt = 1.05 - np.array([row.confidence for row in pool], np.float32)
    taught, asked = had.max(axis=0, initial=0), np.zeros(len(pool), bool)
    for _ in pool:
        best = int(np.argmax(np.where(asked, -1, np.maximum(teaches - taught, 0) @ doubt)))
        asked[best], taught = True, np.maximum(taught, teaches[best])
        yield pool[best]


def _reason(panel: Panel, facet: str, verdict: Verdict) -> str:
    if verdict.doubted:
        return "Another program wrote back a keyword that had been replaced."
    if verdict.refusal:
        return verdict.refusal[0].upper() + verdict.refusal[1:].rstrip(".") + "."
    if facet not in panel.judges or verdict.model != panel.judges[facet].identity:
        return "The model that judged this photo was not sure enough."
    needed = panel.threshold(facet, verdict.guess)
    if panel.floors.get(facet, 0) > 1 and verdict.guess:
        return "Spot checks found too many wrong keywords at every share of the vote."
    if needed > 1:
        return f"This model cannot keep “{verdict.guess}” within max_error at any confidence."
    digits = 1 if f"{verdict.vote:.0%}" == f"{needed:.0%}" else 0
    return f"{verdict.vote:.{digits}%} of the vote, where {needed:.{digits}%} is needed."
