"""From labels and the teacher's scores to logits, and from those to probabilities."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from photoclass_plugin.models.subjects import Heads
from photoclass_plugin.vocabulary import trained_words
from subjects.dataset import CLUTTER, NO, UNKNOWN, WORDS, YES, Dataset
from subjects.heads import Targets, fit

SLOPE = 2.5
"""Log-odds for each standard deviation of the teacher's score."""
UNJUDGED_CENTRE = 4
CERTAIN = 9
PHOTO_LINE = (2, 1)
"""Steep, so that the doubt whether it is a photo costs an ordinary photo nothing."""
TEACHER_WEIGHT = 0.4
JUDGED_WEIGHT = 2.0
"""The model-labelled answers are few, and were asked where the heads were unsure."""
EXCLUSIVE = ("animal", "bird", "insect", "reptile", "flower", "sport")
"""A photo that is labelled with one child of these seldom shows another."""


def teacher_lines(data: Dataset, scores: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """The slope and shift, (2, words), that turn the teacher's scores into log-odds."""
    lines = []
    for column in range(len(WORDS)):
        used = (judged[:, column] != UNKNOWN) & (data.known[:, column] == UNKNOWN)
        # Centred where the answers were asked, the slope and the shift hardly affect each other.
        centre = scores[used, column].mean() if used.any() else UNJUDGED_CENTRE
        slope, shift = _line(
            scores[used, column] - centre, judged[used, column] == YES, 1, (SLOPE, 0), (0.3, 2)
        )
        lines.append((slope, shift - slope * centre))
    return np.array(lines, np.float32).T


def targets(data: Dataset, prior: np.ndarray, judged: np.ndarray, rows: np.ndarray) -> Targets:
    """What to learn from the mask `rows`, given the teacher's log-odds for all images."""
    prior = prior[rows]
    mentions = data.mentions[rows]
    logits = prior + 2 * (mentions == 1) - np.float32(1.5) * (mentions == 0)
    logits -= np.float32(2) * (data.photo[rows, None] & CLUTTER)
    asked = (judged[rows] != UNKNOWN) & (data.known[rows] == UNKNOWN)
    labels = np.where(asked, judged[rows], data.known[rows])
    for column, word in enumerate(trained_words().values()):
        if word.parent:
            absent = labels[:, WORDS.index(word.parent)] == NO
            if word.parent in EXCLUSIVE:
                absent |= (labels[:, _children(word.parent)] == YES).any(axis=1)
            logits[absent, column] = np.minimum(logits[absent, column], 0) - 2
    weights = np.select([asked, labels != UNKNOWN], [JUDGED_WEIGHT, 1], TEACHER_WEIGHT)
    logits = np.where(labels == UNKNOWN, logits, CERTAIN * labels)
    return Targets(prior, logits.astype(np.float32), weights.astype(np.float32), labels == UNKNOWN)


def photo_head(data: Dataset, rows: np.ndarray) -> Heads:
    """Tells photos from graphics and documents. A quarter of the photos is plenty."""
    rows = rows & (~data.photo | (np.arange(len(rows)) % 4 == 0))
    model = LogisticRegression(C=30, max_iter=300)
    model.fit(data.vectors[rows].astype(np.float32), data.photo[rows])
    return Heads(model.coef_.T, model.intercept_)


def fit_heads(data: Dataset, prior: np.ndarray, judged: np.ndarray, rows: np.ndarray) -> Heads:
    words = fit(data.vectors[rows], targets(data, prior, judged, rows))
    photo = photo_head(data, rows)
    return Heads(np.hstack([words.weights, photo.weights]), np.hstack([words.bias, photo.bias]))


def _children(parent: str) -> list[int]:
    return [column for column, word in enumerate(trained_words().values()) if word.parent == parent]


def held_out_logits(
    data: Dataset, folds: np.ndarray, priors: list[np.ndarray], judged: np.ndarray
) -> np.ndarray:
    """Each image's logits, by heads that learnt from the other folds alone."""
    logits = np.empty((len(folds), len(WORDS) + 1), np.float32)
    for fold, prior in enumerate(priors):
        rows = folds != fold
        logits[~rows] = fit_heads(data, prior, judged, rows).logits(data.vectors[~rows])
    return logits


def calibration(
    data: Dataset, logits: np.ndarray, checks: np.ndarray, left_out: bool
) -> np.ndarray:
    """A slope and a shift for each head's logits, (2, heads).

    Only answers that could have been no count: a folder's name or a caption can only say yes.
    """
    labels = np.where(checks == UNKNOWN, data.known * data.complete, checks)
    mirflickr = data.source == "mirflickr"
    lines = []
    for column, word in enumerate(WORDS):
        listed = checks[:, column] == UNKNOWN
        used = (labels[:, column] != UNKNOWN) & ~(listed & (logits[:, column] < -2))
        # Without MIRFLICKR, a head knows that source's words far worse than the shipped one.
        if left_out and data.complete[mirflickr, column].any():
            used &= ~mirflickr
        if word == "people":  # Nearly all of these COCO photos hold a person.
            used &= data.source != "coco"
        yes, weights = labels[used, column] == YES, np.where(listed[used], 0.3, 1)
        lines.append(_line(logits[used, column], yes, weights, (1.2, 0), (0.3, 1.5)))
    return np.array([*lines, PHOTO_LINE], np.float32).T


def stricter(lines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each word, the calibration that needs the higher logit to be 80% sure."""
    needed = [(np.log(4) - shift) / slope for slope, shift in (lines, others)]
    return np.where(needed[0] >= needed[1], lines, others)


def _line(
    logits: np.ndarray, yes: np.ndarray, weights: ArrayLike, usual: ArrayLike, leeway: ArrayLike
) -> np.ndarray:
    """Logistic regression, held near a usual line, as a word has only a few dozen answers."""

    def cost(line: np.ndarray) -> float:
        odds = line[0] * logits + line[1]
        loss = weights * (np.logaddexp(0, odds) - yes * odds)
        return loss.sum() + (((line - usual) / leeway) ** 2).sum() / 2

    return minimize(cost, usual).x
