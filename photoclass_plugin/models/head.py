"""A logistic head: it turns the network's vector into the `semantic` features of one facet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

MOST_CLASSES_IN_PAIRS = 8
"""Pairs grow with the square of the classes, so beyond this each class gets only its lead."""

PATCH_PENALTY = 0.16
"""The vector's second half, the mean patch token, varies less than the class token, and so
needs larger weights to have its say."""


@dataclass(frozen=True, eq=False)
class Head:
    weights: np.ndarray
    """(vector width + 1, classes) float32. The last row is the bias."""

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        targets: np.ndarray,
        C: float,
        start: "Head | None" = None,
        patch_penalty: float = 1,
    ) -> "Head":
        """Minimises `C` times the log loss, plus half the squared distance from `start`.

        `targets` is (rows, classes): each row's wanted probabilities, times its weight. Without
        `start` this is logistic regression with that C. scikit-learn's can neither hold
        weights near given ones nor learn from probabilities.
        """
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        # Centred rows converge several times sooner. Only the free bias of a new head allows it.
        centre = np.zeros(vectors.shape[1], np.float32)
        if start is None:
            centre = vectors.mean(axis=0, dtype=np.float32)
        rows = _with_bias(vectors.astype(np.float32) - centre)
        origin = start.weights if start else np.zeros((rows.shape[1], targets.shape[1]))
        held = np.ones((len(origin), 1))
        held[len(held) // 2 :] = patch_penalty
        held[-1] = start is not None
        row_weights = targets.sum(axis=1, keepdims=True)

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            change = flat.reshape(origin.shape)
            logs = log_softmax((rows @ (origin + change).astype(np.float32)).astype(float), axis=1)
            misses = (np.exp(logs) * row_weights - targets).astype(np.float32)
            value = (held * change**2).sum() / 2 - C * (targets * logs).sum()
            return value, (held * change + C * (misses.T @ rows).T).ravel()

        found = minimize(loss, np.zeros(origin.size), method="L-BFGS-B", jac=True, tol=1e-6)
        weights = origin + found.x.reshape(origin.shape)
        weights[-1] -= centre @ weights[:-1]
        return cls(weights.astype(np.float32))

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        # Summed in double precision and then rounded, a row comes out the same in any batch.
        return (vectors.astype(float) @ self.weights[:-1] + self.weights[-1]).astype(np.float32)

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return _softmax(self.logits(vectors))

    def features(self, vectors: np.ndarray) -> np.ndarray:
        return features_of(self.logits(vectors))


def features_of(logits: np.ndarray) -> np.ndarray:
    """Each class's probability, then the log-odds of each pair of classes."""
    count = logits.shape[1]
    if count > MOST_CLASSES_IN_PAIRS:
        second, best = np.sort(logits, axis=1)[:, -2:].T[..., None]
        odds = logits - np.where(logits == best, second, best)
    else:
        first, other = np.triu_indices(count, 1)
        odds = logits[:, first] - logits[:, other]
    return np.hstack([_softmax(logits), odds])


def head_features(classes: Sequence[str]) -> dict[str, str]:
    """The names of `features_of`, in order, each with its meaning in plain words."""
    pairs = list(combinations(classes, 2))
    if len(classes) > MOST_CLASSES_IN_PAIRS:
        pairs = [(name, "any other") for name in classes]
    return {f"semantic_{name}": f"how much the content looks like {name}" for name in classes} | {
        f"semantic_{one}_over_{other}": f"how much more the content looks like {one} than {other}"
        for one, other in pairs
    }


def _with_bias(rows: np.ndarray) -> np.ndarray:
    return np.hstack([rows, np.ones((len(rows), 1), rows.dtype)])


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
