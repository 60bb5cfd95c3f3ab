"""Fits a logistic head for each word to probabilities, all at once, by Adam."""

from dataclasses import dataclass

import numpy as np

from photoclass_plugin.models.subjects import Heads, sigmoid

BATCH = 512
EPOCHS = 6
RATE = 0.003
LIKENESS_RIDGE = 0.5
WHITENING = 0.3
"""From 0, which leaves the vectors as they are, to 1, which evens out all directions."""
NOISE = 0.9
"""Added to the inputs. It makes the heads hold up better on other sources."""
TRUST = 0.9
"""How far a head's own opinion replaces the prior by the last step."""


@dataclass(frozen=True)
class Targets:
    """Tables (images, words)."""

    prior: np.ndarray
    """A first guess at the log-odds, from which the heads start."""
    logits: np.ndarray
    """What to learn: the labels, and elsewhere the prior as weak evidence moves it."""
    weights: np.ndarray
    unlabelled: np.ndarray


class Inputs:
    """The training vectors, centred and turned so that their columns are uncorrelated."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._mean = vectors.mean(axis=0, dtype=np.float32)
        rows = vectors - self._mean
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        variances = variances.clip(0)
        gains = (variances + variances.mean() / 20) ** (-WHITENING / 2)
        gains /= np.sqrt((variances * gains**2).mean())
        self._turn, self._variances = axes * gains, variances * gains**2
        self._rows = rows @ self._turn

    def likeness(self, flags: np.ndarray) -> np.ndarray:
        """Ridge regression onto flags (images, words), each image scored as if it were left out."""
        centred = flags - flags.mean(axis=0, dtype=np.float32)
        inverse = 1 / (len(flags) * (self._variances + LIKENESS_RIDGE))
        own = (self._rows**2 @ inverse)[:, None]
        return (self._rows @ self._ridge(centred, LIKENESS_RIDGE) - own * centred) / (1 - own)

    def fit(self, targets: Targets) -> Heads:
        heads = Heads(self._ridge(targets.prior, 0.05), targets.prior.mean(axis=0))
        _descend(heads, self._rows, targets)
        weights = self._turn @ heads.weights
        return Heads(weights, heads.bias - self._mean @ weights)

    def _ridge(self, wanted: np.ndarray, penalty: float) -> np.ndarray:
        return self._rows.T @ wanted / len(wanted) / (self._variances + penalty)[:, None]


def _descend(heads: Heads, rows: np.ndarray, targets: Targets) -> None:
    random = np.random.default_rng(0)
    arrays = (heads.weights, heads.bias)
    means, squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))
    noise = NOISE * random.standard_normal((16 * BATCH, rows.shape[1]), np.float32)
    order = np.concatenate([random.permutation(len(rows)) for _ in range(EPOCHS)])
    steps = len(order) // BATCH
    for step, batch in enumerate(order[: steps * BATCH].reshape(steps, BATCH), start=1):
        noisy = rows[batch] + noise[random.integers(len(noise), size=BATCH)]
        logits = noisy @ heads.weights + heads.bias
        wanted = targets.logits[batch]
        wanted += TRUST * step / steps * targets.unlabelled[batch] * (logits - wanted)
        miss = (sigmoid(logits) - sigmoid(wanted)) * targets.weights[batch]
        slopes = (noisy.T @ miss, miss.sum(axis=0))
        rate = RATE * min(step / 30, 1) * (1 - step / steps)
        for array, slope, mean, square in zip(arrays, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += max(0.01, 1 / step) * (slope * slope - square)
            array -= rate * mean / (np.sqrt(square) + 0.01)
