"""From the logits of left-out images to probabilities, and from those to thresholds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from photoclass_plugin.models.subjects import sigmoid
from subjects.dataset import CLUTTER, UNKNOWN, WORDS, YES, Dataset

LOWEST_LOGIT = -3
"""Images below this are never tagged, and would only bend the line."""
UNASKED = -0.5
"""Mined images were picked as likely, so at the same logit the others are right less often."""
PHOTO_LINE = (2, 1)
"""Steep, so that the doubt whether it is a photo costs an ordinary photo nothing."""


@dataclass(frozen=True)
class Evidence:
    """The images that one word might tag, and what is known of them."""

    rows: np.ndarray
    logits: np.ndarray
    weights: np.ndarray
    truth: np.ndarray
    asked: np.ndarray
    """Where `truth` is an answer. Unlike a folder's name, that could have been no."""

    @classmethod
    def of(cls, data: Dataset, logits: np.ndarray, judged: np.ndarray, column: int) -> "Evidence":
        possible = (logits[:, column] > LOWEST_LOGIT) & (CLUTTER[column] | (logits[:, -1] > 0))
        rows = np.flatnonzero(possible & (data.weight > 0))
        known, answers = data.known[rows, column], judged[rows, column]
        asked = (known == UNKNOWN) & (answers != UNKNOWN)
        truth = np.where(asked, answers, known)
        return cls(rows, logits[rows, column], data.weight[rows], truth, asked)

    def among(self, mask: np.ndarray) -> "Evidence":
        return Evidence(*(values[mask] for values in vars(self).values()))

    def chances(self) -> np.ndarray:
        """1 or 0 where that is known, and elsewhere what the answers at that logit suggest."""
        yes = self.truth == YES
        slope, shift = fit_line(self.logits[self.asked], yes[self.asked], 1, (1.2, 0), (0.3, 1.5))
        return np.where(self.truth == UNKNOWN, sigmoid(slope * self.logits + shift + UNASKED), yes)

    def line(self) -> np.ndarray:
        return fit_line(self.logits, self.chances(), self.weights, (1.2, 0), (0.3, 1.5))

    def threshold(self, confidences: np.ndarray, aim: float) -> float:
        """The lowest confidence from which the share `aim` of the tags should be right."""
        slope, shift = self.line()
        # The line alone misses a source's noise at the top, and the answers alone are jumpy.
        right = (self.chances() + sigmoid(slope * self.logits + shift)) / 2
        order = np.argsort(-confidences[self.rows])
        enough = np.cumsum(((right - aim) * self.weights)[order]) >= 0
        return confidences[self.rows][order][enough].min(initial=1)


def lines(data: Dataset, logits: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """A slope and a shift for each head's logits, (2, heads)."""
    words = [Evidence.of(data, logits, judged, column).line() for column in range(len(WORDS))]
    return np.array([*words, PHOTO_LINE], np.float32).T


def fit_line(
    logits: np.ndarray, yes: np.ndarray, weights: ArrayLike, usual: ArrayLike, leeway: ArrayLike
) -> np.ndarray:
    """Logistic regression, held near a usual line, as a word may have only a few dozen answers."""

    def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = line[0] * logits + line[1], (line - usual) / leeway
        loss, miss = np.logaddexp(0, odds) - yes * odds, weights * (sigmoid(odds) - yes)
        slopes = np.array([miss @ logits, miss.sum()]) + away / leeway
        return (weights * loss).sum() + away @ away / 2, slopes

    return minimize(cost, usual, jac=True, tol=0.01).x
