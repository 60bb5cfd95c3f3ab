"""What a facet's forest did on images held out, and the thresholds that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photoclass_plugin.models.bounds import first_within, sum_from, upper_bound

LEVELS = np.arange(51, 101) / 100
"""The thresholds to choose from. However few errors a class has, most trees must agree on it."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Guesses by forests that had not seen the image. Classes are numbered in the facet's order."""

    images: np.ndarray
    """(images,): each one's position among the labelled examples."""
    truth: np.ndarray
    """(images,): the first label."""
    allowed: np.ndarray
    """(images, classes) bool: either label of a borderline image."""
    shares: np.ndarray
    """(variants, images, classes): the votes. The plain variant is the first."""
    refused: np.ndarray
    """(variants, images) bool: rejected whatever the threshold."""
    by_source: bool
    """Whether whole sources were held out."""

    @property
    def guessed(self) -> np.ndarray:
        return self.shares.argmax(axis=2)

    @property
    def confidence(self) -> np.ndarray:
        return self.shares.max(axis=2)

    @property
    def wrong(self) -> np.ndarray:
        return ~self.allowed[np.arange(len(self.truth)), self.guessed]

    def accepted(self, thresholds: Sequence[float]) -> np.ndarray:
        return ~self.refused & (self.confidence >= np.array(thresholds)[self.guessed])


@dataclass(frozen=True, eq=False)
class Calibration:
    bounds: np.ndarray
    """(classes, LEVELS): the 95% upper bound on the share of a class's tags that are wrong."""

    @classmethod
    def measure(cls, held_out: HeldOut, mix: Sequence[float] | None = None) -> "Calibration":
        """`mix` gives the classes' shares of the libraries to be tagged, if not as in training."""
        variants, _, classes = held_out.shares.shape
        # No image counts as more than one, in all its variants: that would claim evidence.
        by_class = np.ones(classes)
        if mix is not None:
            by_class = np.array(mix) / np.bincount(held_out.truth)
        weights = (by_class / by_class.max())[held_out.truth] * ~held_out.refused / variants
        confidence = held_out.confidence.ravel()
        bounds = []
        for index in range(classes):
            tags = weights * (held_out.guessed == index)
            wrong = sum_from(LEVELS, confidence, (tags * held_out.wrong).ravel())
            bounds.append(upper_bound(wrong, sum_from(LEVELS, confidence, tags.ravel())))
        return cls(np.array(bounds))

    def thresholds(self, max_error: float) -> list[float]:
        return [first_within(LEVELS, bounds, max_error) for bounds in self.bounds]

    def bound_at(self, class_index: int, threshold: float) -> float:
        return float(self.bounds[class_index, np.searchsorted(LEVELS, threshold)])

    @property
    def least_errors(self) -> np.ndarray:
        """For each class, the lowest `max_error` at which it is ever accepted."""
        return self.bounds.min(axis=1)
