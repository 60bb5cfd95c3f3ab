"""Clopper-Pearson bounds on error rates."""

import math

import numpy as np
from numpy.typing import ArrayLike

RISK = 0.05


def error_interval(wrong: int, total: int) -> tuple[float, float]:
    """The two-sided 95% interval of an error rate."""
    low = 1 - upper_bound(total - wrong, total, RISK / 2)
    return float(low), float(upper_bound(wrong, total, RISK / 2))


def upper_bound(wrong: ArrayLike, total: ArrayLike, risk: float = RISK) -> np.ndarray:
    """The error rate that is exceeded with probability `risk`. Counts may be fractions."""
    from scipy.special import betaincinv

    wrong = np.asarray(wrong, float)
    right = np.asarray(total, float) - wrong
    return np.where(right > 1e-9, betaincinv(wrong + 1, np.maximum(right, 1e-9), 1 - risk), 1.0)


def loosest_threshold(confidences: ArrayLike, wrong: ArrayLike, max_error: float) -> float:
    """The least confidence from which on the one-sided 95% bound is within `max_error`."""
    confidences = np.asarray(confidences, float)
    levels = np.unique(confidences)
    bounds = upper_bound(
        sum_from(levels, confidences, np.asarray(wrong, float)),
        sum_from(levels, confidences, np.ones(len(confidences))),
    )
    return first_within(levels, bounds, max_error)


def sum_from(levels: np.ndarray, confidences: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each level, the summed weight of the guesses that are at least that confident."""
    order = np.argsort(confidences)
    tails = np.append(np.cumsum(weights[order][::-1])[::-1], 0.0)
    return tails[np.searchsorted(confidences[order], levels)]


def first_within(levels: np.ndarray, bounds: np.ndarray, max_error: float) -> float:
    """The lowest of the ascending levels whose bound is within `max_error`, or infinity."""
    within = np.flatnonzero(bounds <= max_error)
    return float(levels[within[0]]) if len(within) else math.inf


def images_needed(max_error: float) -> int:
    """How many guesses, all of them right, it takes to show an error within `max_error`."""
    return math.ceil(math.log(RISK) / math.log1p(-max_error))
