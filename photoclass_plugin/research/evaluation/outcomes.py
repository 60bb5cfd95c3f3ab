"""Labelled images numbered by class, a forest's answers on them, and the papers' measures.

A share of no images is NaN.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from photoclass_plugin.features.groups import is_category
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.importance import Importance, importance
from photoclass_plugin.forest.rejection import LocalRule
from photoclass_plugin.models.classifier import Vectors, take_rows
from photoclass_plugin.records import Facet
from photoclass_plugin.research.training.labels import Example, numbered

RULES = GLOBAL, LOCAL, SIZED = "Global rule", "Local rule", "Local rule with leaf size"
SIZED_RULE = LocalRule(0, large_leaf=100, small_leaf=10)

IMPORTANCE_TREES, IMPORTANCE_IMAGES = 25, 2000
"""Importance tries every feature at every node, and more than these hardly changes it."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The images that have one of a facet's classes."""

    facet: Facet
    paths: Sequence[Path]
    truth: np.ndarray
    """(images,): the first label."""
    allowed: np.ndarray
    """(images, classes) bool: either label of a borderline image."""
    vectors: Vectors

    @classmethod
    def of(cls, facet: Facet, examples: Sequence[Example], vectors: Vectors) -> "Sample":
        rows, truth, allowed = numbered(facet, examples)
        paths = [examples[row].path for row in rows]
        return cls(facet, paths, truth, allowed, take_rows(vectors, rows))

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.truth, minlength=len(self.facet.classes))

    def columns(self, groups: Sequence[str]) -> np.ndarray:
        return np.hstack([self.vectors[group] for group in groups], dtype=np.float32)

    def split(self, to_train: np.ndarray, seed: int) -> tuple["Sample", "Sample"]:
        """So many random images of each class, and all the others."""
        random, training = np.random.default_rng(seed), np.zeros(len(self.truth), bool)
        for index, count in enumerate(to_train):
            training[random.permutation(np.flatnonzero(self.truth == index))[:count]] = True
        return self._take(np.flatnonzero(training)), self._take(np.flatnonzero(~training))

    def _take(self, rows: np.ndarray) -> "Sample":
        paths, vectors = [self.paths[row] for row in rows], take_rows(self.vectors, rows)
        return Sample(self.facet, paths, self.truth[rows], self.allowed[rows], vectors)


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

    @cached_property
    def shares(self) -> np.ndarray:
        return self.forest.vote(self.columns)

    @cached_property
    def guessed(self) -> np.ndarray:
        return self.shares.argmax(axis=1)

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
        votes, found = np.zeros(self.shares.shape, int), []
        for labels in self.forest.nodes.label[self.forest.leaves(self.columns)].T:
            votes[np.arange(len(votes)), labels] += 1
            found.append(self.by_class(votes.argmax(axis=1) == self.sample.truth))
        return np.array(found)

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
    def importance(self) -> Importance:
        rows = np.random.default_rng(0).permutation(len(self.columns))[:IMPORTANCE_IMAGES]
        trees = self.forest.first(IMPORTANCE_TREES)
        categorical = np.array([is_category(name) for name in self.features])
        return importance(trees, self.columns[rows], self.sample.truth[rows], categorical)

    @cached_property
    def _local_sureness(self) -> dict[str, np.ndarray]:
        rules = {LOCAL: LocalRule(0), SIZED: SIZED_RULE}
        return {name: rule.sureness(self.forest, self.columns) for name, rule in rules.items()}


def share(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    return np.divide(part, np.where(np.greater(whole, 0), whole, np.nan))
