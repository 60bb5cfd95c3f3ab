"""What the library needs of any model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import numpy as np

from photoclass_plugin.records import Facet, Guess, Thresholds

Vectors = Mapping[str, np.ndarray]
"""By feature group, one row an image."""


class Classifier(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """Short, and different whenever the guesses would be, such as "default-3fa9c1"."""

    @property
    def groups(self) -> tuple[str, ...]:
        """The vectors that it reads, "detail" included."""

    @property
    def facets(self) -> tuple[Facet, ...]:
        """Parents before children."""

    @property
    def previews(self) -> bool:
        """Whether a file's embedded preview may stand in for a decode."""

    @property
    def provisional(self) -> bool:
        """Whether its thresholds are a fixed rule, not a measured bound."""

    def guess(self, vectors: Vectors) -> list[dict[str, Guess]]:
        """Per image a guess for every facet, or none at all for a blank frame.

        The caller applies `only_for`. A row's result never depends on the other rows.
        """

    def thresholds(self, max_error: float) -> dict[str, Thresholds]:
        """By facet, the confidences that keep each class's wrong tags within `max_error`."""


def take_rows(vectors: Vectors, rows: np.ndarray | slice) -> dict[str, np.ndarray]:
    return {group: values[rows] for group, values in vectors.items()}


def stack(images: Sequence[Vectors], groups: Iterable[str]) -> dict[str, np.ndarray]:
    """Single images' vectors as rows."""
    return {group: np.array([vectors[group] for vectors in images]) for group in groups}
