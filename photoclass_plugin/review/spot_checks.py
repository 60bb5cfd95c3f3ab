"""Measuring the error rate on this library, from accepted photos drawn at random.

Only these may move a threshold: answers from the queue are the hard cases.
"""

import math

import numpy as np

from photoclass_plugin.catalog import labels, photos, spot_checks
from photoclass_plugin.catalog.database import Db
from photoclass_plugin.catalog.search import results
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.models.bounds import error_interval, loosest_threshold, sum_from
from photoclass_plugin.records import Asked, State
from photoclass_plugin.reports import Question

# The interval is looked at after every check, so fewer mistakes are too often a false alarm.
FEWEST_WRONG = 3
REASON = "The model was sure of this one. It was drawn at random, to measure how often it errs."


def draw(db: Db, models: ActiveModels, count: int) -> list[Question]:
    chosen = spot_checks.draw(db, [facet.name for facet in models.facets], count)
    found = photos.by_id(db, [photo_id for photo_id, _ in chosen])
    return [Question(facet, results(db, [found[at]]), REASON) for at, facet in chosen]


def record(db: Db, models: ActiveModels, checked: Asked, answer: str | None) -> None:
    """`answer` is the owner's class or "none", and None for "either is fine".

    Call this before the answer is given, while the label is still the model's.
    """
    photo_id, facet = checked
    label = labels.load(db, [photo_id])[photo_id].resolve(models.facets).get(facet)
    if label and label.state == State.ACCEPTED:
        wrong = answer not in (None, label.class_name)
        spot_checks.add(db, checked, models.original.identity, label.confidence, wrong)


def minimum_thresholds(db: Db, models: ActiveModels) -> dict[str, float]:
    """For new tags, in each facet whose error is clearly above `max_error`."""
    found, max_error = {}, models.config.max_error
    for facet, outcomes in spot_checks.outcomes(db, models.original.identity).items():
        confidences, wrong = map(np.array, zip(*outcomes, strict=True))
        mistakes = int(wrong.sum())
        if mistakes >= FEWEST_WRONG and error_interval(mistakes, len(wrong))[0] > max_error:
            found[facet] = _minimum_threshold(confidences, wrong, max_error)
    return found


def _minimum_threshold(confidences: np.ndarray, wrong: np.ndarray, max_error: float) -> float:
    """A bound takes about 150 checks. Until then, the observed rate has to do."""
    if math.isfinite(bounded := loosest_threshold(confidences, wrong, max_error)):
        return bounded
    levels = np.unique(confidences)
    checks = sum_from(levels, confidences, np.ones(len(wrong)))
    rates = sum_from(levels, confidences, wrong * 1.0) / checks
    return float(min(levels[rates <= max_error], default=math.inf))
