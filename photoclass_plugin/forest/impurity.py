"""The papers' two measures of a node's impurity."""

from typing import Literal

import numpy as np

Criterion = Literal["gini", "deviance"]


def impurity(mass: np.ndarray, criterion: Criterion) -> np.ndarray:
    """I(t) = i(t) p(t), for class masses along the last axis. An empty node has none."""
    total = mass.sum(axis=-1, keepdims=True)
    share = np.divide(mass, total, out=np.ones(mass.shape), where=(mass > 0) & (total > 0))
    loss = 1 - share if criterion == "gini" else -2 * np.log(share)
    return (mass * loss).sum(axis=-1)


def decrease(left: np.ndarray, right: np.ndarray, criterion: Criterion) -> np.ndarray:
    """What a split into these class masses takes off the impurity."""
    whole = impurity(left + right, criterion)
    return whole - impurity(left, criterion) - impurity(right, criterion)
