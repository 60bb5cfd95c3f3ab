"""The labels that wait for review."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import case, exists, false, func, or_, select

from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.photos import IS_SHOWN
from photoclass_plugin.catalog.schema import exports, labels, photos, predictions
from photoclass_plugin.records import Pile, State

_IN_REVIEW = (labels.c.state == State.REVIEW) & IS_SHOWN


class Waiting(NamedTuple):
    photo_id: int
    content_id: int
    confidence: float
    facet: str


def parent_decided(known: Classes) -> Condition:
    """For a query on labels. Nobody is asked for the scene of what may not be a photo."""
    parent = labels.alias()
    undecided = (
        labels.c.class_id.in_(known.of_facets([facet.name]))
        & exists().where(
            parent.c.photo_id == labels.c.photo_id,
            parent.c.class_id.in_(known.of_facets(facet.only_for[:1])),
            parent.c.state.concat("") == State.REVIEW,
        )
        for facet in known.model_facets
        if facet.only_for
    )
    return ~or_(false(), *undecided)


class Unanswered:
    """The labels under review on the `chosen` photos."""

    def __init__(self, db: Db, chosen: Condition) -> None:
        self._db, self._chosen, self._known = db, chosen, Classes(db)
        self._askable = _IN_REVIEW & parent_decided(self._known)

    def counts(self) -> dict[Pile, int]:
        return self._count(_IN_REVIEW & labels.c.class_id.in_(self._known.of_facets()))

    def counts_behind_parent(self) -> dict[Pile, int]:
        """These are few, so they are found from their parents."""
        found, parent = dict[Pile, int](), labels.alias()
        for facet in self._known.model_facets:
            if facet.only_for:
                undecided = select(parent.c.photo_id).where(
                    parent.c.class_id.in_(self._known.of_facets(facet.only_for[:1])),
                    parent.c.state == State.REVIEW,
                )
                found |= self._count(
                    labels.c.photo_id.in_(undecided)
                    & labels.c.class_id.in_(self._known.of_facets([facet.name]))
                    & (labels.c.state.concat("") == State.REVIEW)
                    & IS_SHOWN
                )
        return found

    def of_pile(self, pile: Pile, limit: int, surest_first: bool = False) -> list[Waiting]:
        """Within one class, the index gives the order and nothing is sorted."""
        c = labels.c
        order = (c.confidence.desc(), c.photo_id.desc()) if surest_first else (c.confidence,)
        query = select(photos.c.id, photos.c.content_id, c.confidence).join(labels)
        query = query.where(self._askable, self._chosen, c.class_id == self._known.find(*pile))
        rows = self._db.execute(query.order_by(*order).limit(limit))
        return [Waiting(photo, content, confidence, pile[0]) for photo, content, confidence in rows]

    def in_facet(self, facet: str) -> Condition:
        """The photos, chosen or not, that can be asked about in a facet."""
        own = labels.c.class_id.in_(self._known.of_facets([facet]))
        return exists().where(labels.c.photo_id == photos.c.id, own, self._askable)

    def _count(self, condition: Condition) -> dict[Pile, int]:
        query = select(labels.c.class_id, func.count()).join(photos).where(condition, self._chosen)
        rows = self._db.execute(query.group_by(labels.c.class_id))
        return {self._known.names[class_id]: count for class_id, count in rows}


def lengths_at(
    db: Db, facet: str, thresholds: Mapping[str, Sequence[float]], minimum: float
) -> list[int]:
    """How many of a facet's labels would wait, at each of several thresholds for each class.

    `minimum` is the threshold that spot checks have set for new tags.
    """
    c, known = labels.c, Classes(db)
    refused = exists().where(
        predictions.c.photo_id == c.photo_id,
        predictions.c.class_id == c.class_id,
        predictions.c.refusal.is_not(None),
    )
    in_conflict = exists().where(
        exports.c.photo_id == c.photo_id,
        exports.c.class_id == known.find(facet),
        exports.c.conflict,
    )
    totals = []
    for name, needed in thresholds.items():
        review, accepted = c.state == State.REVIEW, c.state == State.ACCEPTED
        held_back = refused | in_conflict | (c.confidence < minimum)
        for among, waits in (
            (accepted & (c.confidence < max(needed)), [c.confidence < least for least in needed]),
            (review, [or_(c.confidence < least, held_back) for least in needed]),
        ):
            query = select(*(func.count(case((wait, 1))) for wait in waits))
            query = query.select_from(labels.join(photos)).where(IS_SHOWN, among)
            totals.append(db.execute(query.where(c.class_id == known.find(facet, name))).one())
    return [sum(column) for column in zip(*totals, strict=True)]
