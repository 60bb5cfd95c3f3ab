"""Learning from the owner's answers, without forgetting what the model came with.

Only a facet's head is refitted, held near its own weights. The forest and the thresholds stay:
they read the head's output. Library photos that are unlike every correction are held to what
they and their nearest neighbours say, so that learning about food does not spread to beaches, and
an unsure photo among sure or answered ones becomes sure.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.models.classifier import Vectors, take_rows
from photoclass_plugin.models.head import Head
from photoclass_plugin.models.model import FacetModel, Model

C_VALUES = (32, 16, 8, 4, 2)
"""How far corrections may move the head. The first that leaves the library alone is used."""
ANSWER_C = 4
"""The same for answers that contradict no tag. Those from the queue are close calls."""
LIBRARY_C = 2
MANY_ANSWERS = 100
"""Beyond this few photos are unlike them all, so the head's own weights must hold it instead."""
LEAST_ANSWERS = 5
FOLDS = 5
REPLACING = 0.9
"""The confidence that a learnt model needs to replace a tag. Less is a border moving slightly."""
MAX_STRAY = 0.001
"""The share of the library's tags that may be replaced though no correction is like them."""
ANSWERS_SAY = 0.5
"""What a related answer counts for on an unsure photo, against 1 for its own shares."""
NEIGHBOURS = 15
NEIGHBOURS_SHARE = 0.4
LIKENESS_SCALE = 0.1
"""A neighbour whose cosine is lower by this much weighs 1 / e as much."""
SHARPENING = 0.25
"""The library's shares are raised to the power of 1 plus this, which makes the head surer.

That clears the queue, at the price of a few wrong tags."""
FULL_ANSWERS = 40
FULL_ERROR = 0.02
"""With fewer answers, or a stricter `max_error`, there is less sharpening."""
REVIEW = -1


@dataclass(frozen=True)
class Adaptation:
    model: Model
    better: bool
    """Whether `model` is a new one."""
    note: str


def adapt(
    model: Model,
    facet: str,
    answers: Vectors,
    classes: Sequence[str],
    library: Vectors,
    max_error: float,
) -> Adaptation:
    """The same input gives the same model. `model` is as shipped or trained.

    `answers` are the vectors of all the photos that the owner has given a class in this facet, and
    `library` those of a random sample of the others.
    """
    part = model.part(facet)
    if not (head := part.head) or DINOV2.name not in part.groups:
        note = (
            f"The model {model.name} has no `semantic` features, and learns only by being trained "
            "anew. Use the model default, or sort examples into one folder for each class and run "
            "`photoclass train FOLDER --recipe pictorial`."
        )
        return Adaptation(model, False, note)
    y = np.array([part.facet.classes.index(name) for name in classes], int)
    examples = answers[DINOV2.name].astype(np.float32)
    shots = _shots(examples)
    if (distinct := shots.max(initial=-1) + 1) < LEAST_ANSWERS:
        more = LEAST_ANSWERS - distinct
        note = f"Learning {facet} takes answers on {LEAST_ANSWERS} different photos: {more} more."
        return Adaptation(model, False, note)

    library = _where_it_applies(model, part, library)
    others, weights = library[DINOV2.name].astype(np.float32), 1 / np.bincount(shots)[shots]

    tagged, told = tags(part, library, max_error), tags(part, answers, max_error)
    if (told == y).all():
        return Adaptation(model, False, "The model already agrees with all these answers.")
    is_correction = (told != REVIEW) & (told != y)
    settled = (tagged != REVIEW) & _unlike(others, examples[is_correction])
    power = 1 + SHARPENING * min(1, distinct / FULL_ANSWERS) * min(1, max_error / FULL_ERROR)

    def learn(rows: np.ndarray, C: float) -> FacetModel:
        C *= min(1, np.sqrt(MANY_ANSWERS / weights[rows].sum()))
        pull = weights * np.where(is_correction, C, min(C, ANSWER_C))
        held = _unlike(others, examples[rows & is_correction])
        unsure, given = tagged[held] == REVIEW, np.eye(len(part.facet.classes))[y[rows]]
        shares = _smoothed(head, others[held], unsure, examples[rows], given) ** power
        shares /= shares.sum(axis=1, keepdims=True)
        targets = np.vstack([given * pull[rows, None], shares * LIBRARY_C])
        refitted = Head.fit(np.vstack([examples[rows], others[held]]), targets, 1, start=head)
        return replace(part, head=refitted)

    allowed = MAX_STRAY * (tagged != REVIEW).sum()
    for C in C_VALUES:
        learnt = learn(np.ones(len(y), bool), C)
        replaced = tags(learnt, library, max_error, standing=tagged) != tagged
        if (replaced & settled).sum() <= allowed:
            break
    else:
        note = (
            "What was learnt would change tags on photos unlike your corrections, and is not used."
        )
        return Adaptation(model, False, note)

    folds = (np.random.default_rng(0).permutation(distinct) % FOLDS)[shots]
    before, after = part.vote(answers), np.zeros((len(y), len(part.facet.classes)))
    for fold in range(FOLDS):
        after[folds == fold] = learn(folds != fold, C).vote(take_rows(answers, folds == fold))
    # Answers from the queue are close calls, so chance is large. Replacing tags takes a real gain.
    gains = (after - before)[np.arange(len(y)), y]
    replaces_tags = (replaced & (tagged != REVIEW)).sum() > allowed
    if gains.mean() <= (0 if replaces_tags else -2 * gains.std() / np.sqrt(distinct)):
        note = "What was learnt did no better on answers held out, and is not used."
        return Adaptation(model, False, note)
    right, untaught = (np.mean(shares.argmax(axis=1) == y) for shares in (after, before))
    note = (
        f"Learnt from {len(y)} answers. On those held out, it is right on {right:.0%},"
        f" against {untaught:.0%} without them."
    )
    return Adaptation(model.with_part(learnt), True, note)


def tags(
    part: FacetModel, vectors: Vectors, max_error: float, standing: np.ndarray | None = None
) -> np.ndarray:
    """Each photo's accepted class by its number, or REVIEW. `standing` are the tags before."""
    shares = part.vote(vectors)
    guessed, confidence = shares.argmax(axis=1), shares.max(axis=1)
    sure = confidence >= np.array(part.calibration.thresholds(max_error))[guessed]
    if standing is None:
        return np.where(sure, guessed, REVIEW)
    return np.where(sure & ((standing == REVIEW) | (confidence >= REPLACING)), guessed, standing)


def _where_it_applies(model: Model, part: FacetModel, library: Vectors) -> Vectors:
    if not part.facet.only_for:
        return library
    parent = model.part(part.facet.only_for[0])
    needed = parent.facet.classes.index(part.facet.only_for[1])
    return take_rows(library, parent.vote(library).argmax(axis=1) == needed)


def _smoothed(
    head: Head, photos: np.ndarray, unsure: np.ndarray, examples: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """Each photo's shares, blended with those of its nearest neighbours, answered or not."""
    shares, to_photos, to_answers = (
        head.probabilities(photos),
        photos @ photos.T,
        photos @ examples.T,
    )
    to_photos[to_photos >= DINOV2.same_shot] = -1  # Near copies share their mistakes.
    likeness = np.hstack([to_photos, to_answers])
    nearest = np.argpartition(-likeness, min(NEIGHBOURS, likeness.shape[1]) - 1)[:, :NEIGHBOURS]
    # Far neighbours say little: the photo itself weighs as one that is just related.
    cosines = np.take_along_axis(likeness, nearest, axis=1)
    weights = np.exp((cosines - DINOV2.related) / LIKENESS_SCALE)[..., None]
    around = (shares + (np.vstack([shares, given])[nearest] * weights).sum(axis=1)) / (
        1 + weights.sum(axis=1)
    )
    blended = shares + NEIGHBOURS_SHARE * (around - shares)
    # Where a whole series is unsure, the neighbours know nothing, and its few answers must decide.
    blended[unsure] += ANSWERS_SAY * (to_answers[unsure] >= DINOV2.related) @ given
    return blended


def _unlike(photos: np.ndarray, examples: np.ndarray) -> np.ndarray:
    return (photos @ examples.T).max(axis=1, initial=0) < DINOV2.unrelated


def _shots(examples: np.ndarray) -> np.ndarray:
    """Numbers the answers from 0, with one number for each set of near copies."""
    shots = np.full(len(examples), -1)
    for row, vector in enumerate(examples):
        if shots[row] < 0:
            alike = examples @ vector >= DINOV2.same_shot * (vector @ vector)
            shots[alike & (shots < 0)] = shots.max() + 1
    return shots
