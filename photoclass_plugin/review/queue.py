"""The review queue: rejected labels, in the order in which answers would teach the most."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from photoclass_plugin.catalog import contents, labels, photos
from photoclass_plugin.catalog.database import EVERYTHING, Condition, Db
from photoclass_plugin.catalog.queue import Unanswered, Waiting, lengths_at
from photoclass_plugin.catalog.search import results
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.media.formats import is_raw
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.models.reasons import reason
from photoclass_plugin.records import Asked, Pile, State
from photoclass_plugin.reports import Grid, Question, Queue
from photoclass_plugin.review.stacks import stacked_with

POOL = 400
RECENT = 200  # So many of the last questions count as having taught what they could.
USUAL_ERRORS = (0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1)


class ReviewQueue:
    """For the `chosen` photos. `shown` is what has been asked already, the latest last."""

    def __init__(
        self,
        db: Db,
        models: ActiveModels,
        chosen: Condition,
        shown: Sequence[Asked],
        notes: list[str],
    ):
        self._db, self._models, self._shown, self._notes = db, models, shown, notes
        self._left_out, self._unanswered = set(shown), Unanswered(db, chosen)
        if chosen is EVERYTHING:
            counts = {k[:2]: n for k, n in labels.counts(db).items() if k[2] == State.REVIEW}
        else:
            counts = self._unanswered.counts()
        asked_about = {facet.name for facet in models.facets}
        self._counts = {pile: n for pile, n in counts.items() if pile[0] in asked_about}

    def most_telling(self, limit: int) -> Queue:
        candidates = (each for pile in self._counts for each in self._of_pile(pile))
        pool = sorted(candidates, key=lambda each: (each.confidence, each.photo_id))[:POOL]
        return self._questions(_most_telling_first(self._db, pool, self._shown[-RECENT:]), limit)

    def grid(self, limit: int, pile: Pile | None) -> Grid:
        """Of `pile`, or else of the largest one that has anything left to show."""
        behind = self._unanswered.counts_behind_parent()
        piles = {key: left for key, n in self._counts.items() if (left := n - behind.get(key, 0))}
        for tried in sorted(piles, key=lambda other: (other != pile, -piles[other])):
            if found := self._of_pile(tried, surest_first=True):
                return Grid(self._questions(found, limit), tried, piles)
        return Grid(self._questions([], limit), None, piles)

    def _of_pile(self, pile: Pile, surest_first: bool = False) -> list[Waiting]:
        found = self._unanswered.of_pile(pile, POOL + len(self._left_out), surest_first)
        return list(islice(filter(self._is_new, found), POOL))

    def _is_new(self, each: Waiting) -> bool:
        return (each.photo_id, each.facet) not in self._left_out

    def _questions(self, candidates: Iterable[Waiting], limit: int) -> Queue:
        unasked = filter(self._is_new, candidates)
        stacks = list(islice(((each.facet, self._stack(each)) for each in unasked), limit))
        shown = iter(results(self._db, [photo for _, stack in stacks for photo in stack]))
        known = labels.load(self._db, [stack[0].id for _, stack in stacks])
        questions = [
            Question(
                facet, list(islice(shown, len(stack))), self._reason(facet, known[stack[0].id])
            )
            for facet, stack in stacks
        ]
        return Queue(questions, sum(self._counts.values()), self._notes)

    def _stack(self, first: Waiting) -> list[photos.Photo]:
        photo, facet = photos.by_id(self._db, [first.photo_id])[first.photo_id], first.facet
        others = stacked_with(self._db, photo, self._unanswered.in_facet(facet))
        stack = [photo, *(other for other in others if (other.id, facet) not in self._left_out)]
        self._left_out.update((member.id, facet) for member in stack)
        return sorted(stack, key=lambda member: is_raw(member.name))

    def _reason(self, facet: str, photo: PhotoLabels) -> str:
        if facet in photo.conflicts:
            return "Another program wrote back a keyword that had been replaced."
        classifier, prediction = self._models.by_facet.get(facet), photo.predictions[facet]
        if not classifier or prediction.model != classifier.identity:
            return "The model that judged this photo was not sure enough."
        return reason(self._models, facet, prediction)


def lengths_by_max_error(db: Db, models: ActiveModels) -> dict[str, dict[float, int]]:
    """By facet, the labels that would wait. The user's own facets do not follow `max_error`."""
    errors, lengths = sorted({*USUAL_ERRORS, models.config.max_error}), {}
    for part in models.model.parts:
        name, at_each = part.facet.name, [part.thresholds(error) for error in errors]
        thresholds = {each: [one[each] for one in at_each] for each in part.facet.classes}
        counts = lengths_at(db, name, thresholds, models.minimum_thresholds.get(name, 0.0))
        lengths[name] = dict(zip(errors, counts, strict=True))
    return lengths


def _most_telling_first(
    db: Db, pool: Sequence[Waiting], recent: Sequence[Asked]
) -> Iterator[Waiting]:
    """Greedily, the photo most like the other unsure ones, but for what earlier ones cover."""
    earlier = photos.by_id(db, [photo_id for photo_id, _ in recent])
    items = [(each.content_id, each.facet) for each in pool]
    items += [(earlier[at].content_id, facet) for at, facet in recent if at in earlier]
    vectors = contents.vectors_of(db, [content_id for content_id, _ in items], DINOV2)
    if not pool or any(vector is None for vector in vectors[: len(pool)]):
        yield from pool
        return
    known = [at for at, vector in enumerate(vectors) if vector is not None]
    matrix = np.array([vectors[at] for at in known], np.float32)
    facets = np.array([items[at][1] for at in known])
    likeness = np.clip(matrix @ matrix[: len(pool)].T - DINOV2.related, 0, None)
    teaches, had = np.split(likeness * (facets[:, None] == facets[: len(pool)]), [len(pool)])
    doubt = 1.05 - np.array([each.confidence for each in pool], np.float32)
    taught, asked = had.max(axis=0, initial=0), np.zeros(len(pool), bool)
    for _ in pool:
        best = int(np.argmax(np.where(asked, -1, np.maximum(teaches - taught, 0) @ doubt)))
        asked[best], taught = True, np.maximum(taught, teaches[best])
        yield pool[best]
