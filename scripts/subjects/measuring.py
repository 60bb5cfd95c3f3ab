"""Sets each word's threshold, and measures its tags on images left out of training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from photoclass_plugin.models.subjects import Figures, with_parents
from photoclass_plugin.vocabulary import trained_words
from subjects.calibration import Evidence
from subjects.dataset import CLUTTER, COLUMN, NO, UNKNOWN, WORDS, YES, Dataset
from subjects.vectors import draw

AIMS = {60: 0.89, 1200: 0.915, 12000: 0.98}
"""The share of right tags to aim at, by a word's number of photos: common words write most tags."""
USUAL = (0.5, 0.85)
"""The range of a first threshold."""
LOWEST = 0.35
"""A word for clutter may go down to this, and so may one with too few tags to measure."""
FLOORS = {"handwriting": 0.8}
"""Below this, the sources' many pages of notes hide that its tags on everyday photos are wrong."""
STRICTER = (0, 0.4, 0.8, 1.3, 1.9)
"""Log-odds that a word adds to its threshold in turn, until it has earned being written."""
SUGGEST = 0.33
SAMPLE = 40
ONE_IN = 25
"""A common word gets a larger sample, as its tags weigh most in the total."""
EARNS = 0.85
LEAST_POSITIVES = 10
GROUPS = 5
"""Each group of images is measured at thresholds that the other groups set."""


@dataclass
class Measurement:
    accept: np.ndarray
    tags: np.ndarray
    """(images, words): what is accepted, parents included."""
    figures: dict[str, Figures]
    first_precision: dict[str, float]
    """At the first threshold, which the measured tags had no say in."""
    samples: dict[str, "Sample"]
    unanswered: dict[str, np.ndarray]


@dataclass(frozen=True)
class Sample:
    """Random tags of one word. Another threshold draws mostly the same ones."""

    rows: np.ndarray
    weights: np.ndarray
    """How many tags each stands for."""

    @classmethod
    def of(cls, data: Dataset, word: str, tagged: np.ndarray) -> "Sample":
        rows = np.flatnonzero(tagged & (data.weight > 0))
        weights = data.weight[rows]
        luck = -np.log([draw(f"{word} {data.images[row].id}") for row in rows]) / weights
        order = np.argsort(luck)
        size = max(SAMPLE, round(weights.sum() / ONE_IN))
        drawn, limit = order[:size], luck[order[size:]].min(initial=np.inf)
        return cls(rows[drawn], weights[drawn] / -np.expm1(-weights[drawn] * limit))

    def share(self, flags: np.ndarray) -> float:
        return round(float(np.average(flags[self.rows], weights=self.weights)), 3)


def measure(
    data: Dataset, logits: np.ndarray, confidences: np.ndarray, judged: np.ndarray
) -> Measurement:
    """Children come first, since their tags are their parents' too."""
    answers = data.truth(data.judged("mined", "training", "measuring"))
    group = np.array([int(draw(image.id + "group") * GROUPS) for image in data.images])
    accept = np.full(len(WORDS), np.inf, np.float32)
    found = Measurement(accept, np.zeros(answers.shape, bool), {}, {}, {}, {})
    for column, word in reversed(list(enumerate(WORDS))):
        own, implied = confidences[:, column], found.tags[:, column].copy()
        evidence = Evidence.of(data, logits, judged, column)
        first = _first_thresholds(data, evidence, np.maximum(own, implied), group)
        first = first.clip(FLOORS.get(word, LOWEST if CLUTTER[column] else USUAL[0]), USUAL[1])
        found.figures[word] = Figures(None, None, 0, 0, "model-labelled")
        for thresholds in _trials(first, np.maximum(own, implied), data.weight > 0, group):
            tagged = implied | (own >= thresholds[group])
            sample = found.samples[word] = Sample.of(data, word, tagged)
            right = sample.share(answers[:, column] == YES)
            found.first_precision.setdefault(word, right)
            found.figures[word] = _figures(data, column, tagged, sample, right)
            if sample.share(answers[:, column] != NO) >= EARNS:
                if len(open_rows := sample.rows[answers[sample.rows, column] == UNKNOWN]):
                    found.unanswered[word] = open_rows
                accept[column], found.tags[:, column] = thresholds[-1], tagged
                if parent := trained_words()[word].parent:
                    found.tags[:, COLUMN[parent]] |= tagged
                break
    _withdraw_orphans(found)
    return found


def _first_thresholds(
    data: Dataset, evidence: Evidence, confidences: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """One for each group of images, set without that group, and last the one that ships."""
    aim = np.interp(np.log1p(data.weight @ confidences), np.log(list(AIMS)), list(AIMS.values()))
    parts = (evidence.among(group[evidence.rows] != left_out) for left_out in range(GROUPS + 1))
    return np.array([part.threshold(confidences, aim) for part in parts])


def _trials(
    first: np.ndarray, confidences: np.ndarray, counted: np.ndarray, group: np.ndarray
) -> Iterator[np.ndarray]:
    """Ever stricter thresholds that leave enough tags to measure."""
    confidences, group = confidences[counted], group[counted]
    ladder = [first / (first + (1 - first) * np.exp(-step)) for step in STRICTER]
    counts = [(confidences >= thresholds[group]).sum() for thresholds in ladder]
    yield from (each for each, count in zip(ladder, counts, strict=True) if count >= SAMPLE)
    surest = np.sort(confidences)[-SAMPLE]
    if min(counts) < SAMPLE and surest >= LOWEST:
        yield np.full(len(first), surest)


def recall(data: Dataset, column: int, tagged: np.ndarray, among: np.ndarray) -> float | None:
    """It counts the sources' own labels, which no model's opinion selected."""
    positives = data.clear[:, column] & among & (data.weight > 0)
    if positives.sum() < LEAST_POSITIVES:
        return None
    return round(float(np.average(tagged[positives], weights=data.weight[positives])), 3)


def _figures(
    data: Dataset, column: int, tagged: np.ndarray, sample: Sample, right: float
) -> Figures:
    by_people = (data.known[sample.rows, column] != UNKNOWN).all()
    return Figures(
        precision=right,
        recall=recall(data, column, tagged, data.weight > 0),
        tags=len(sample.rows),
        positives=int(data.clear[data.weight > 0, column].sum()),
        labels="people" if by_people else "model-labelled",
    )


def _withdraw_orphans(found: Measurement) -> None:
    """A child would write its parent, so it is not written unless the parent earned that too."""
    for column, word in enumerate(trained_words().values()):
        if word.parent and np.isinf(found.accept[COLUMN[word.parent]]):
            found.accept[column] = np.inf
    found.tags = with_parents(found.tags & np.isfinite(found.accept))
