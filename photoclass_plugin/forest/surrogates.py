"""Surrogate splits: the questions on other features that best mimic a split.

The pictorial-features paper, equations 8 to 10.
"""

import numpy as np

from photoclass_plugin.forest import splits

KEPT = 5
NEGLIGIBLE = 1e-9


def mimics(
    split: np.void, X: np.ndarray, weights: np.ndarray, categorical: np.ndarray
) -> np.ndarray:
    """For every feature, its best surrogate for `split` among a node's rows, as SPLIT records.

    Only rows that the split itself can place count, and a gap in the surrogate counts as a miss.
    A feature that does no better than sending all rows the usual way gets a blank record.
    """
    found = splits.blank_splits(X.shape[1])
    left, known = splits.answer(split, X[:, split["feature"]])
    left, weights, columns = left[known], weights[known], np.ascontiguousarray(X[known].T)
    minority = min(weights[left].sum(), weights[~left].sum())
    if minority == 0:
        return found
    pull = np.where(left, weights, -weights)
    agreement = _by_threshold(columns, pull, found)
    for feature in np.flatnonzero(categorical):
        agreement[feature] = _by_subset(columns[feature], pull, found[feature])
    found["feature"] = np.arange(len(found))
    found["association"] = association = (minority - (weights.sum() - agreement)) / minority
    return np.where(association > NEGLIGIBLE, found, splits.blank_splits(1))


def best_surrogates(
    split: np.void, X: np.ndarray, weights: np.ndarray, categorical: np.ndarray
) -> np.ndarray:
    """The KEPT records to fall back on, by falling association."""
    found = mimics(split, X, weights, categorical)
    found[split["feature"]] = splits.blank_splits(1)[0]
    order = np.argsort(-found["association"], kind="stable")
    ranked = found[order[found["association"][order] > 0]]
    # Camera values go missing together, so the last resort is a feature without gaps.
    complete = ranked[~np.isnan(X).any(axis=0)[ranked["feature"]]]
    kept = np.concatenate([ranked, splits.blank_splits(KEPT)])[:KEPT]
    if len(complete) and complete["feature"][0] not in kept["feature"]:
        kept[-1] = complete[0]
    return kept


def _by_threshold(columns: np.ndarray, pull: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Fills in each column's best threshold, and returns the weight on which it agrees."""
    order = np.argsort(columns, axis=1)  # NaN goes last.
    values = np.take_along_axis(columns, order, axis=1)
    present = ~np.isnan(columns)
    # Agreement is half the weight present, plus or minus this lead, whichever way is better.
    lead = np.cumsum(pull[order[:, :-1]], axis=1) - (present @ pull)[:, None] / 2
    strength = np.where(values[:, :-1] < values[:, 1:], np.abs(lead), -np.inf)
    each, best = np.arange(len(columns)), strength.argmax(axis=1)
    middle = (values[each, best].astype(float) + values[each, best + 1]) / 2
    found["threshold"], found["flipped"] = splits.round_down(middle), lead[each, best] < 0
    return present @ np.abs(pull) / 2 + strength[each, best]


def _by_subset(column: np.ndarray, pull: np.ndarray, found: np.void) -> float:
    """Sends each code the way that most of its rows go, and returns the weight that agrees."""
    present = splits.is_code(column)
    codes = column[present].astype(np.intp)
    left = np.bincount(codes, np.maximum(pull[present], 0), splits.MAX_CATEGORIES)
    right = np.bincount(codes, np.maximum(-pull[present], 0), splits.MAX_CATEGORIES)
    found["threshold"], found["flipped"] = 0, False
    found["left_codes"] = splits.code_bits(np.flatnonzero(left > right))
    found["right_codes"] = splits.code_bits(np.flatnonzero((right >= left) & (right > 0)))
    return float(np.maximum(left, right).sum())
