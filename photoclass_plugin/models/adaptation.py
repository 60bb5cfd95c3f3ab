"""Learning from the owner's answers, without forgetting what the model came with.

Only a facet's head is refitted, held near its own weights. The forest and the thresholds stay:
they read the head's output, which keeps its meaning. Library photos that are unlike every answer
are held to what the head said of them, so that learning about food does not spread to beaches.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.models.classifier import Vectors, take_rows
from photoclass_plugin.models.head import Head
from photoclass_plugin.models.model import FacetModel, Model

LOOSENESS = 16
MANY_ANSWERS = 100
"""Beyond this few photos are unlike them all, so the head's own weights must hold it instead."""
MOST_ANCHORS = 2000
LEAST_ANSWERS = 5
FOLDS = 5


@dataclass(frozen=True)
class Adaptation:
    model: Model
    better: bool
    """Whether `model` should replace the one in use."""
    before: float
    after: float
    """The share of the answers that each guesses, when they are held out."""
    note: str


def adapt(
    model: Model,
    facet: str,
    answers: Vectors,
    classes: Sequence[str],
    library: Vectors,
    seed: int = 0,
    current: Model | None = None,
) -> Adaptation:
    """Starts from `model`, as shipped or trained, and has to beat `current`, the one in use.

    `answers` are the vectors of all the photos that the owner has given a class in this facet, and
    `library` those of a random sample of the others.
    """
    current = current or model
    part, rival = model.part(facet), current.part(facet)
    known = np.flatnonzero([name in part.facet.classes for name in classes])
    if not len(known):
        return Adaptation(current, False, 0, 0, f"There are no answers on {facet} to learn from.")
    answers = take_rows(answers, known)
    y = np.array([part.facet.classes.index(classes[row]) for row in known.tolist()])
    before = _Score.of(rival.vote(answers), y)

    def unchanged(note: str) -> Adaptation:
        return Adaptation(current, False, before.accuracy, before.accuracy, note)

    if not part.head or DINOV2.name not in part.groups:
        return unchanged(
            f"The model {model.name} has no `semantic` features, and learns only by being trained "
            "anew. Use the model default, or sort examples into one folder for each class and run "
            "`photoclass train FOLDER --recipe pictorial`."
        )
    embeddings = answers[DINOV2.name].astype(np.float32)
    shots = _shots(embeddings)
    if (distinct := shots.max() + 1) < LEAST_ANSWERS:
        return unchanged(
            f"Learning {facet} takes answers on {LEAST_ANSWERS} different photos: "
            f"{LEAST_ANSWERS - distinct} more."
        )

    random = np.random.default_rng(seed)
    others = library.get(DINOV2.name, embeddings[:0]).reshape(-1, embeddings.shape[1])
    others = random.permutation(others)[:MOST_ANCHORS].astype(np.float32)
    weights = 1 / np.bincount(shots)[shots]

    def learn(rows: np.ndarray) -> FacetModel:
        return _refit(part, embeddings[rows], y[rows], weights[rows], others)

    folds = (random.permutation(distinct) % FOLDS)[shots]
    shares = np.zeros((len(y), len(part.facet.classes)))
    for fold in range(FOLDS):
        shares[folds == fold] = learn(folds != fold).vote(take_rows(answers, folds == fold))
    after = _Score.of(shares, y)
    learned = learn(np.ones(len(y), bool))
    untaught = _Score.of(part.vote(answers), y)
    if not after.beats(untaught):
        note = "What was learnt did no better on answers held out, and is not used."
        return Adaptation(current, False, before.accuracy, after.accuracy, note)
    # A model that has learned before has seen some of these answers, so none can be held out from
    # it. It gives way if the new one, having seen them all, agrees with them better.
    if not _Score.of(learned.vote(answers), y).beats(before):
        return unchanged("The model in use has learnt all that these answers teach.")
    note = (
        f"Learnt from {len(y)} answers. On those held out, it is right on "
        f"{after.accuracy:.0%}, against {untaught.accuracy:.0%} without them."
    )
    return Adaptation(current.with_part(learned), True, untaught.accuracy, after.accuracy, note)


@dataclass(frozen=True)
class _Score:
    accuracy: float
    support: float
    """The mean share of the vote for the owner's class."""

    @classmethod
    def of(cls, shares: np.ndarray, y: np.ndarray) -> "_Score":
        return cls(float(np.mean(shares.argmax(axis=1) == y)), shares[np.arange(len(y)), y].mean())

    def beats(self, other: "_Score") -> bool:
        """More often right, or as often and surer, which shortens the queue."""
        return (self.accuracy, self.support) > (other.accuracy, other.support + 0.002)


def _refit(
    part: FacetModel, embeddings: np.ndarray, y: np.ndarray, weights: np.ndarray, others: np.ndarray
) -> FacetModel:
    assert part.head
    anchors = others[(others @ embeddings.T).max(axis=1) < DINOV2.unrelated]
    answered = np.eye(len(part.facet.classes))[y] * weights[:, None]
    targets = np.vstack([answered, part.head.probabilities(anchors)])
    looseness = LOOSENESS * min(1, np.sqrt(MANY_ANSWERS / weights.sum()))
    head = Head.fit(np.vstack([embeddings, anchors]), targets, looseness, start=part.head)
    return replace(part, head=head)


def _shots(embeddings: np.ndarray) -> np.ndarray:
    """Numbers the answers from 0, with one number for each set of near copies."""
    shots = np.full(len(embeddings), -1)
    for row, embedding in enumerate(embeddings):
        if shots[row] < 0:
            alike = embeddings @ embedding >= DINOV2.same_shot * (embedding @ embedding)
            shots[alike & (shots < 0)] = shots.max() + 1
    return shots
