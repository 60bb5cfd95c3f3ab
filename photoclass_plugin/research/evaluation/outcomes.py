"""Labelled images numbered by class, a forest's answers on them, and the papers' measures.

A share of no images is NaN.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.importance import Importance
from photoclass_plugin.forest.rejection import LocalRule
from photoclass_plugin.models.classifier import Vectors, take_rows
from photoclass_plugin.records import Facet
from photoclass_plugin.research.training.labels import Example, group_numbers, numbered

RULES = GLOBAL, LOCAL, SIZED = "Global rule", "Local rule", "Local rule with leaf size"
SIZED_RULE = LocalRule(0, large_leaf=100, small_leaf=10)
DRAWS = 100


@dataclass(frozen=True, eq=False)
class Sample:
    """The images that have one of a facet's classes."""

    facet: Facet
    paths: Sequence[Path]
    truth: np.ndarray
    """(images,): the first label."""
    allowed: np.ndarray
    """(images, classes) bool: either label of a borderline image."""
    groups: np.ndarray
    """(images,): those of one number are copies or one burst, under different classes."""
    vectors: Vectors

    @classmethod
    def of(cls, facet: Facet, examples: Sequence[Example], vectors: Vectors) -> "Sample":
        rows, truth, allowed = numbered(facet, examples)
        paths = [examples[row].path for row in rows]
        groups = group_numbers(examples, rows)
        return cls(facet, paths, truth, allowed, groups, take_rows(vectors, rows))

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.truth, minlength=len(self.facet.classes))

    def columns(self, groups: Sequence[str]) -> np.ndarray:
        return np.hstack([self.vectors[group] for group in groups], dtype=np.float32)

    def split(self, to_train: np.ndarray, seed: int) -> tuple["Sample", "Sample"]:
        """So many random images of each class, and all the others. No group is parted.

        Where groups span classes, the numbers may be missed, but both sides have every class.
        """
        random = np.random.default_rng(seed)
        for _ in range(DRAWS):
            training = self._draw(to_train, random)
            sides = self._take(np.flatnonzero(training)), self._take(np.flatnonzero(~training))
            if all(side.counts.all() for side in sides):
                return sides
        raise PhotoclassError(
            f"The images of {self.facet.name} can't be split so that both sides have every class: "
            "too many are copies of each other. Add different images."
        )

    def _draw(self, to_train: np.ndarray, random: np.random.Generator) -> np.ndarray:
        training, decided = np.zeros((2, len(self.truth)), bool)
        for index, count in enumerate(to_train):
            own = self.truth == index
            free = random.permutation(self.groups[own & ~decided])
            training |= np.isin(self.groups, free[: max(count - training[own].sum(), 0)])
            decided |= np.isin(self.groups, free)
        return training

    def _take(self, rows: np.ndarray) -> "Sample":
        paths, vectors = [self.paths[row] for row in rows], take_rows(self.vectors, rows)
        labels = self.truth[rows], self.allowed[rows]
        return Sample(self.facet, paths, *labels, self.groups[rows], vectors)


@dataclass(frozen=True)
class Rejection:
    """What remains when a rule rejects a given share of the images."""

    rate: float
    threshold: float
    kept: np.ndarray
    """(images,) from 0 to 1. Images that tie at the threshold are each rejected in part."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    sample: Sample
    forest: Forest
    columns: np.ndarray
    features: Mapping[str, str]
    """Each column's name, and its meaning in plain words."""
    importance: Importance | None = None
    """On the forest's training set, if that is known."""
    fair_ties: bool = False
    """Whether a tied vote is settled as in `accuracy_by_size`. A model names the first class."""

    @cached_property
    def leaves(self) -> np.ndarray:
        return self.forest.leaves(self.columns)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.forest.vote(self.columns)

    @cached_property
    def guessed(self) -> np.ndarray:
        if not self.fair_ties:
            return self.shares.argmax(axis=1)
        *_, winners = self._winners_by_size()
        return winners

    @property
    def exact(self) -> np.ndarray:
        return self.guessed == self.sample.truth

    @property
    def acceptable(self) -> np.ndarray:
        """Right, if either label of a borderline image counts."""
        return self.sample.allowed[np.arange(len(self.guessed)), self.guessed]

    def confusion(self, kept: np.ndarray | None = None) -> np.ndarray:
        """(true, guessed): the number of images."""
        count = self.forest.n_classes
        cells = self.sample.truth * count + self.guessed
        return np.bincount(cells, kept, count**2).reshape(count, count)

    def confusion_shares(self, kept: np.ndarray | None = None) -> np.ndarray:
        counts = self.confusion(kept)
        return share(counts, counts.sum(axis=1, keepdims=True))

    def accuracy(self, kept: np.ndarray | None = None) -> np.ndarray:
        """(classes,), by first label."""
        return self.confusion_shares(kept).diagonal()

    def by_class(self, chosen: np.ndarray) -> np.ndarray:
        """(classes,): the share of each class's images that are in this mask."""
        counts = self.sample.counts
        return share(np.bincount(self.sample.truth, chosen, len(counts)), counts)

    @cached_property
    def accuracy_by_size(self) -> np.ndarray:
        """(trees, classes): the accuracy of the forests of the first 1, 2, 3... trees."""
        return np.array(
            [self.by_class(won == self.sample.truth) for won in self._winners_by_size()]
        )

    def _winners_by_size(self) -> Iterator[np.ndarray]:
        """Of tied classes, the one that an earlier tree chose wins. The trees' order is random."""
        votes = np.zeros((len(self.columns), self.forest.n_classes))
        images = np.arange(len(votes))
        for place, labels in enumerate(self.forest.nodes.label[self.leaves].T):
            votes[images, labels] += 1 + (votes[images, labels] == 0) / (place + 2)
            yield votes.argmax(axis=1)

    def sureness(self, rule: str = GLOBAL) -> np.ndarray:
        """(images,): a rule rejects those whose sureness is under its threshold."""
        return self.shares.max(axis=1) if rule == GLOBAL else self._local_sureness[rule]

    def rejecting(self, rate: float, rule: str = GLOBAL) -> Rejection | None:
        """None if no threshold makes the rule reject so many, as when most votes are unanimous."""
        sureness = self.sureness(rule)
        if rate == 0:
            return Rejection(0.0, 0.0, np.ones(len(sureness)))
        wanted = round(rate * len(sureness), 9)
        last = np.sort(sureness)[int(np.ceil(wanted)) - 1]
        if last >= 1:
            return None
        tied = sureness == last
        spared = ((sureness <= last).sum() - wanted) / tied.sum()
        return Rejection(rate, float(last), np.where(tied, spared, sureness > last))

    def sweep(self, thresholds: np.ndarray, rule: str) -> tuple[np.ndarray, np.ndarray]:
        """(thresholds, classes) twice: the share rejected, and the accuracy on the rest."""
        kept = self.sureness(rule) >= thresholds[:, None]
        rejected = np.array([self.by_class(~each) for each in kept])
        return rejected, np.array([self.accuracy(each) for each in kept])

    @cached_property
    def _local_sureness(self) -> dict[str, np.ndarray]:
        rules = {LOCAL: LocalRule(0), SIZED: SIZED_RULE}
        return {name: rule.sureness(self.forest, self.columns) for name, rule in rules.items()}


def share(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    return np.divide(part, np.where(np.greater(whole, 0), whole, np.nan))
