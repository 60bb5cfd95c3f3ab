"""Labelled images as evaluation needs them: distinct, and numbered by class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.features import groups as features
from photoclass_plugin.models.classifier import Vectors, take_rows
from photoclass_plugin.records import Facet
from photoclass_plugin.research.training.labels import Example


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
        labels = [example.classes.get(facet.name, ("",)) for example in examples]
        rows = np.flatnonzero([names[0] in facet.classes for names in labels])
        return cls(
            facet,
            [examples[row].path for row in rows.tolist()],
            np.array([facet.classes.index(labels[row][0]) for row in rows]),
            np.array([[name in labels[row] for name in facet.classes] for row in rows]),
            take_rows(vectors, rows),
        )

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
        return replace(
            self,
            paths=[self.paths[row] for row in rows],
            truth=self.truth[rows],
            allowed=self.allowed[rows],
            vectors=take_rows(self.vectors, rows),
        )


def categories(feature_names: Sequence[str], groups: Sequence[str]) -> np.ndarray:
    """Which of these features, from these groups, are category codes."""
    codes = {
        name
        for group in groups
        if group != DINOV2.name
        for name, is_code in zip(
            features.feature_names(group), features.categorical(group), strict=True
        )
        if is_code
    }
    return np.array([name in codes for name in feature_names])
