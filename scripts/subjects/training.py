"""From labels, answers and the teacher's scores to heads."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from photoclass_plugin.models.subjects import Heads
from photoclass_plugin.vocabulary import trained_words
from subjects.calibration import fit_line
from subjects.dataset import CLUTTER, COLUMN, NO, UNKNOWN, YES, Dataset
from subjects.heads import Inputs, Targets
from subjects.teacher import Teacher

TEACHER_SHARE = 0.7
"""How much the teacher's score counts in the prior, where likeness to known photos counts 1."""
SLOPE = 2.5
"""Log-odds for each standard deviation of that sum."""
UNJUDGED_CENTRE = 4
CERTAIN = 9
PRIOR_WEIGHT = 0.4
JUDGED_WEIGHT = 4.0
"""The model-labelled answers are few, and were asked where the heads were unsure."""
LOOK_ALIKES = (
    "dog cat horse cow sheep deer bear elephant giraffe zebra big-cat fox monkey squirrel rabbit "
    "bird reptile frog fish insect",
    "butterfly bee dragonfly spider",
    "waterfowl songbird gull bird-of-prey",
    "bicycle motorcycle race-car classic-car",
    "bus train truck airplane boat",
    "rose tulip sunflower daisy dandelion blossom",
    "kitchen bedroom bathroom living-room office classroom",
    "pizza sandwich hot-dog fries cake pasta soup salad ice-cream",
    "fire fireworks",
    "meme screenshot",
    "church castle temple lighthouse skyscraper house shed",
    "soccer american-football rugby baseball basketball tennis golf hockey frisbee athletics "
    "gymnastics martial-arts boxing bowling skiing snowboarding ice-skating skateboarding surfing "
    "swimming climbing cycling motorsport playground amusement-park",
)
"""A photo of one word in a group seldom shows another."""
RIVALS = [[COLUMN[word] for word in group.split()] for group in LOOK_ALIKES]


def fit_heads(data: Dataset, teacher: Teacher, judged: np.ndarray, rows: np.ndarray) -> Heads:
    """Heads that learn from the mask `rows` alone."""
    inputs, labels = Inputs(data.vectors[rows]), data.truth(judged)[rows]
    asked = labels != data.known[rows]
    scores = _standard(inputs.likeness(labels == YES)) + TEACHER_SHARE * teacher.scores(rows)[rows]
    prior = _log_odds(_standard(scores), labels, asked)
    words, photo = inputs.fit(_targets(data, rows, prior, labels, asked)), _photo_head(data, rows)
    return Heads(np.hstack([words.weights, photo.weights]), np.hstack([words.bias, photo.bias]))


def _standard(scores: np.ndarray) -> np.ndarray:
    return scores / scores.std(axis=0).clip(1e-9)


def _log_odds(scores: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
    odds = np.empty(scores.shape, np.float32)
    for column, (own, used) in enumerate(zip(scores.T, asked.T, strict=True)):
        # Centred where the answers were asked, the slope and the shift hardly affect each other.
        centred = own - (own[used].mean() if used.any() else UNJUDGED_CENTRE)
        slope, shift = fit_line(centred[used], labels[used, column] == YES, 1, (SLOPE, 0), (0.3, 2))
        odds[:, column] = slope * centred + shift
    return odds


def _targets(
    data: Dataset, rows: np.ndarray, prior: np.ndarray, labels: np.ndarray, asked: np.ndarray
) -> Targets:
    mentions, labels = data.mentions[rows], labels.copy()
    for group in RIVALS:
        other = (labels[:, group] == YES).any(axis=1, keepdims=True) & (mentions[:, group] < 1)
        labels[:, group] = np.where(other & (labels[:, group] == UNKNOWN), NO, labels[:, group])
    logits = prior + 2 * (mentions == 1) - np.float32(1.5) * (mentions == 0)
    logits -= np.float32(2) * (data.photo[rows, None] & CLUTTER)
    for column, word in enumerate(trained_words().values()):
        if word.parent:
            absent = labels[:, COLUMN[word.parent]] == NO
            logits[absent, column] = np.minimum(logits[absent, column], 0) - 2
    weights = np.select([asked, labels != UNKNOWN], [JUDGED_WEIGHT, 1], PRIOR_WEIGHT)
    logits = np.where(labels == UNKNOWN, logits, CERTAIN * labels)
    return Targets(prior, logits.astype(np.float32), weights.astype(np.float32), labels == UNKNOWN)


def _photo_head(data: Dataset, rows: np.ndarray) -> Heads:
    """Tells photos from graphics and documents. A third of the photos is plenty."""
    rows = rows & (~data.photo | (np.arange(len(rows)) % 3 == 0))
    model = LogisticRegression(C=30, max_iter=300)
    model.fit(data.vectors[rows].astype(np.float32), data.photo[rows])
    return Heads(model.coef_.T, model.intercept_)


def left_out_logits(
    data: Dataset, teacher: Teacher, judged: np.ndarray, groups: list[np.ndarray]
) -> np.ndarray:
    """The logits of the images in each mask, by heads that learnt from all other images."""
    logits = np.zeros((len(data.images), len(COLUMN) + 1), np.float32)
    for rows in groups:
        logits[rows] = fit_heads(data, teacher, judged, ~rows).logits(data.vectors[rows])
    return logits
