"""Sets each word's thresholds, and measures its tags on sources left out of training."""

from dataclasses import dataclass

import numpy as np

from photoclass_plugin.models.subjects import Figures, with_parents
from photoclass_plugin.vocabulary import trained_words
from subjects.dataset import NO, UNKNOWN, WORDS, YES, Dataset
from subjects.vectors import draw

EXPECTED_RIGHT = 0.92
FIRST_RANGE = (0.55, 0.8)
LOWEST = 0.3
STRICTER = (0.7, 0.8, 0.9, 0.96, 0.99)
"""Thresholds that a word tries in turn while too many of its tags are wrong."""
SUGGEST = 0.33
SAMPLE = 40
EARNS, SATISFIES = 0.85, 0.9
LEAST_POSITIVES = 10


@dataclass
class Measurement:
    accept: np.ndarray
    tags: np.ndarray
    """(images, words): what is accepted, parents included."""
    figures: dict[str, Figures]
    first_precision: dict[str, float]
    """At the first threshold, which no answer of the measurement had a say in."""
    unanswered: dict[str, np.ndarray]


def first_threshold(confidences: np.ndarray, weights: np.ndarray) -> float:
    """The lowest at which the word's tags are, by their own confidences, right often enough.

    A word with too few tags to measure goes lower, until it has enough.
    """
    order = np.argsort(-confidences)
    ranked, weights = confidences[order], weights[order]
    enough = np.cumsum((ranked - EXPECTED_RIGHT) * weights) >= 0
    wanted = np.clip(ranked[enough].min(initial=1), *FIRST_RANGE)
    return np.floor(100 * np.clip(ranked[SAMPLE - 1], LOWEST, wanted)) / 100


def sample(data: Dataset, word: str, tagged: np.ndarray) -> np.ndarray:
    """Random rows, by their sources' weights. Another threshold draws mostly the same ones."""
    rows = np.flatnonzero(tagged & (data.weight > 0))
    luck = -np.log([draw(f"{word} {data.images[row].id}") for row in rows]) / data.weight[rows]
    return rows[np.argsort(luck)[:SAMPLE]]


def measure(data: Dataset, confidences: np.ndarray, judged: np.ndarray) -> Measurement:
    """Children come first, since their tags are their parents' too."""
    answers = np.where(data.known == UNKNOWN, judged, data.known)
    accept = np.full(len(WORDS), np.inf, np.float32)
    found = Measurement(accept, np.zeros(answers.shape, bool), {}, {}, {})
    for column, word in reversed(list(enumerate(WORDS))):
        own, implied = confidences[:, column], found.tags[:, column].copy()
        first = first_threshold(own[data.weight > 0], data.weight[data.weight > 0])
        trials = []
        for threshold in (first, *(t for t in STRICTER if t > first + 0.04)):
            rows = sample(data, word, implied | (own >= threshold))
            if len(rows) < SAMPLE:
                break
            right = (answers[rows, column] == YES).mean()
            found.first_precision.setdefault(word, right)
            trials.append((right, threshold, rows))
            if (answers[rows, column] != NO).mean() < EARNS:
                trials.pop()  # It has failed, whatever the open answers are.
            elif len(open_rows := rows[answers[rows, column] == UNKNOWN]):
                found.unanswered[word] = open_rows
                break
            elif right >= SATISFIES:
                break
        if not trials:
            found.figures[word] = Figures(None, None, 0, 0, "model-labelled")
            continue
        right, threshold, rows = max(trials, key=lambda trial: trial[0])
        tagged = implied | (own >= threshold)
        if right >= EARNS or word in found.unanswered:
            accept[column] = threshold
            found.tags[:, column] = tagged
            if parent := trained_words()[word].parent:
                found.tags[:, WORDS.index(parent)] |= tagged
        found.figures[word] = _figures(data, column, tagged, rows, right)
    _withdraw_orphans(found, confidences)
    return found


def _figures(
    data: Dataset, column: int, tagged: np.ndarray, rows: np.ndarray, right: float
) -> Figures:
    """Recall counts the sources' own labels, which no model's opinion selected."""
    positives = data.clear[:, column] & (data.weight > 0)
    recall = None
    if positives.sum() >= LEAST_POSITIVES:
        recall = round(float(np.average(tagged[positives], weights=data.weight[positives])), 3)
    return Figures(
        precision=round(float(right), 3),
        recall=recall,
        tags=len(rows),
        positives=int(positives.sum()),
        labels="people" if (data.known[rows, column] != UNKNOWN).all() else "model-labelled",
    )


def _withdraw_orphans(found: Measurement, confidences: np.ndarray) -> None:
    """A child would write its parent, so it is not written unless the parent earned that too."""
    for column, word in enumerate(trained_words().values()):
        if word.parent and np.isinf(found.accept[WORDS.index(word.parent)]):
            found.accept[column] = np.inf
    found.tags = with_parents(confidences >= found.accept)
