"""The shipped subjects, as far as the config chooses them."""

from collections.abc import Sequence

import numpy as np

from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.frames import subject_confidences
from photoclass_plugin.models.subjects import shipped_subjects
from photoclass_plugin.vocabulary import vocabulary, with_children


class SubjectClassifier:
    def __init__(self, chosen: bool | Sequence[str]) -> None:
        self.model = model = shipped_subjects()
        self.words = set(vocabulary()) if isinstance(chosen, bool) else with_children(chosen)
        self.thresholds = dict(zip(model.words, model.accept.tolist(), strict=True))
        wanted = [word in self.words for word in model.words]
        self._least = np.where(wanted, np.minimum(model.suggest, model.accept), np.inf)

    def guess(self, images: Sequence[Vectors]) -> list[dict[str, float]]:
        """For each image, the confidence of the words that are at least worth suggesting."""
        confidences = subject_confidences(self.model, images)
        found: list[dict[str, float]] = [{} for _ in images]
        rows, columns = np.nonzero(confidences >= self._least)
        values = confidences[rows, columns].tolist()
        for row, column, value in zip(rows.tolist(), columns.tolist(), values, strict=True):
            found[row][self.model.words[column]] = value
        return found
