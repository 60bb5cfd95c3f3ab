"""The shipped subjects, as far as the config chooses them."""

from collections.abc import Sequence

import numpy as np

from photoclass_plugin.encoders.evidence import MARKS, SHARPNESS
from photoclass_plugin.media.formats import is_video
from photoclass_plugin.models import blur, screenshots
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.frames import subject_confidences
from photoclass_plugin.models.screenshots import FileFacts
from photoclass_plugin.models.subjects import shipped_subjects
from photoclass_plugin.vocabulary import BLURRY, SCREENSHOT, vocabulary, with_children


class SubjectClassifier:
    def __init__(self, chosen: bool | Sequence[str]) -> None:
        self.model, self._blur = model, soft = shipped_subjects(), blur.shipped_blur()
        self.words = set(vocabulary()) if isinstance(chosen, bool) else with_children(chosen)
        self._columns = (*model.words, BLURRY)
        self._screenshot = model.words.index(SCREENSHOT)
        accept, suggest = np.r_[model.accept, soft.accept], np.r_[model.suggest, soft.suggest]
        accept[self._screenshot] = min(accept[self._screenshot], screenshots.SURE)
        self.thresholds = dict(zip(self._columns, accept.tolist(), strict=True))
        self.figures = {**model.figures, BLURRY: soft.figures}
        wanted = [word in self.words for word in self._columns]
        self._least = np.where(wanted, np.minimum(suggest, accept), np.inf)

    def guess(
        self, images: Sequence[Vectors], files: Sequence[FileFacts]
    ) -> list[dict[str, float]]:
        """For each image, the confidence of the words that are at least worth suggesting."""
        blurry = [self._blur.confidence(vectors) for vectors in images]
        confidences = np.c_[self._by_looks(images), blurry]
        for row, vectors, file in zip(confidences, images, files, strict=True):
            at = self._screenshot
            row[at] = screenshots.confidence(row[at], file, vectors.get(MARKS))
        found: list[dict[str, float]] = [{} for _ in images]
        rows, columns = np.nonzero(confidences >= self._least)
        values = confidences[rows, columns].tolist()
        for row, column, value in zip(rows.tolist(), columns.tolist(), values, strict=True):
            found[row][self._columns[column]] = value
        return found

    def lacking(self, images: Sequence[Vectors], files: Sequence[FileFacts]) -> list[list[str]]:
        """For each image, the evidence that is worth reading its file for."""
        found: list[list[str]] = [[] for _ in images]
        looks = self._by_looks(images)[:, self._screenshot].tolist() if images else []
        for groups, vectors, file, look in zip(found, images, files, looks, strict=True):
            if is_video(file.name):
                continue
            if SCREENSHOT in self.words and screenshots.needs_marks(look, file):
                groups += {MARKS} - vectors.keys()
            can_tell = BLURRY in self.words and max(file.width, file.height) >= blur.SMALLEST
            if can_tell and self._blur.looks_soft(vectors):
                groups += {SHARPNESS} - vectors.keys()
        return found

    def _by_looks(self, images: Sequence[Vectors]) -> np.ndarray:
        return subject_confidences(self.model, images)
