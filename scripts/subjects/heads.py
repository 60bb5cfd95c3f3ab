"""Fits a logistic head for each word to probabilities, all at once, by Adam."""

from dataclasses import dataclass

import numpy as np

from photoclass_plugin.models.subjects import Heads, sigmoid

BATCH = 512
EPOCHS = 6
RATE = 0.004
WHITENING = 0.3
"""From 0, which leaves the vectors as they are, to 1, which evens out all directions."""
NOISE = 1.5
"""Added to the inputs. So much makes the heads hold up better on other sources."""
TRUST = 0.9
"""How far a head's own opinion replaces the teacher's by the last step."""


@dataclass(frozen=True)
class Targets:
    """Tables (images, words)."""

    prior: np.ndarray
    """The teacher's log-odds, from which the heads start."""
    logits: np.ndarray
    """What to learn: the labels, and elsewhere the prior as weak evidence moves it."""
    weights: np.ndarray
    unlabelled: np.ndarray


def fit(vectors: np.ndarray, targets: Targets) -> Heads:
    mean = vectors.mean(axis=0, dtype=np.float32)
    rows = vectors - mean
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    variances = variances.clip(0)
    gains = (variances + variances.mean() / 20) ** (-WHITENING / 2)
    gains /= np.sqrt((variances * gains**2).mean())
    rows = rows @ (axes * gains)
    # Ridge regression onto the prior, which is this simple on uncorrelated columns.
    start = (rows.T @ targets.prior / len(rows)) / (variances * gains**2 + 0.05)[:, None]
    heads = Heads(start, targets.prior.mean(axis=0))
    _descend(heads, rows, targets)
    weights = axes * gains @ heads.weights
    return Heads(weights, heads.bias - mean @ weights)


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
