"""What each feature does in a forest: over many images, and for one. NumPy only."""

from dataclasses import dataclass

import numpy as np

from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.nodes import PASS_ON, Nodes
from photoclass_plugin.forest.splits import NO_FEATURE, answer, goes_left
from photoclass_plugin.forest.surrogates import mimics


@dataclass(frozen=True)
class Importance:
    """Decreases in Gini impurity per tree, as (features, classes).

    The Gini index is the sum of the classes' Bernoulli variances, so each class's column is a
    feature's role in parting that class from the others, and a row's sum is its whole worth.
    """

    by_class: np.ndarray
    """Through each node's best surrogate on the feature: the pictorial-features paper's eq. 11."""
    used_by_class: np.ndarray
    """The part of `by_class` from nodes that really split on the feature."""
    masking: np.ndarray
    """(features, features): what the row's feature earns as a surrogate for the column's."""

    @property
    def total(self) -> np.ndarray:
        return self.by_class.sum(axis=1)

    @property
    def masked(self) -> np.ndarray:
        """The part of `total` that the trees do not show, because other features won the split."""
        return self.masking.sum(axis=1)

    @property
    def masked_by(self) -> np.ndarray:
        """The feature that hides most of each one's worth, or -1."""
        return np.where(self.masked > 0, self.masking.argmax(axis=1), NO_FEATURE)


def importance(
    forest: Forest, X: np.ndarray, y: np.ndarray, categorical: np.ndarray | None = None
) -> Importance:
    """Measured on rows with class numbers y, such as the training set, under its priors."""
    X, nodes = np.ascontiguousarray(X, np.float32), forest.nodes
    categorical = np.zeros(X.shape[1], bool) if categorical is None else np.asarray(categorical)
    priors = nodes.probability[forest.roots[0, 0]]
    weights = priors[y] / np.bincount(y)[y] / forest.n_trees
    mass = np.eye(forest.n_classes)[y] * weights[:, None]
    by_class, used = np.zeros((2, forest.n_features, forest.n_classes))
    masking = np.zeros((forest.n_features, forest.n_features))
    for steps in forest.roots:
        arriving = np.arange(len(X))
        for root in steps:
            for node, rows in nodes.visit(X, arriving, root):
                split, here = nodes.splits[node], X[rows]
                feature = split["feature"]
                questions = mimics(split, here, weights[rows], categorical)
                questions[feature] = split
                gain = _variance_decrease(questions, here, mass[rows])
                by_class += gain
                used[feature] += gain[feature]
                masking[:, feature] += gain.sum(axis=1)
            leaves = nodes.descend(X, arriving, np.full(len(arriving), root))
            arriving = arriving[nodes.label[leaves] == PASS_ON]
    np.fill_diagonal(masking, 0)
    return Importance(by_class, used, masking)


def contributions(forest: Forest, row: np.ndarray) -> np.ndarray:
    """(features, classes): how far each feature moved one row's class probabilities.

    Each step down a tree changes p(j|t). The change is credited to the feature that decided the
    step, which is a surrogate if the value was missing, and is averaged over the trees.
    """
    X, nodes = np.asarray(row, np.float32)[None], forest.nodes
    moved, only_row = np.zeros((forest.n_features, forest.n_classes)), np.zeros(1, int)
    for steps in forest.roots:
        for node in steps:
            while not nodes.is_leaf[node]:
                left = goes_left(nodes.splits[[node]], nodes.surrogates[[node]], X, only_row)
                child = node + 1 if left[0] else nodes.right[node]
                change = nodes.probability[child] - nodes.probability[node]
                moved[_deciding_feature(nodes, node, X[0])] += change
                node = child
            if nodes.label[node] != PASS_ON:
                break
    return moved / forest.n_trees


def _deciding_feature(nodes: Nodes, node: int, row: np.ndarray) -> np.ndarray:
    """One feature, or none if the row just went the usual way."""
    questions = np.concatenate([nodes.splits[[node]], nodes.surrogates[node]])
    _, known = answer(questions, row[questions["feature"]])
    return questions["feature"][known][:1]


def _variance_decrease(questions: np.ndarray, X: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """(features, classes), for one question on each column, over the rows that it can place."""
    left, known = answer(questions, X)
    sides = np.stack([(left & known).T @ mass, (~left & known).T @ mass])
    return np.maximum(_variances(sides.sum(axis=0)) - _variances(sides).sum(axis=0), 0)


def _variances(mass: np.ndarray) -> np.ndarray:
    total = mass.sum(axis=-1, keepdims=True)
    return mass * (1 - mass / np.where(total > 0, total, 1))
