"""What each feature does in a forest: over many images, and for one. NumPy only."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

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
    masked_by: np.ndarray
    """(features,): the feature that hides most of each one's worth, or -1."""

    @property
    def total(self) -> np.ndarray:
        return self.by_class.sum(axis=1)

    @property
    def masked(self) -> np.ndarray:
        """The part of `total` that the trees do not show, because other features won the split."""
        return (self.by_class - self.used_by_class).sum(axis=1)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], forest: Forest) -> "Importance":
        """The inverse of `to_arrays`. ValueError unless they fit the forest."""
        by_class, used, masked_by = (arrays[field.name] for field in fields(cls))
        if not (
            by_class.shape == used.shape == (forest.n_features, forest.n_classes)
            and np.isfinite([by_class, used]).all()
            and masked_by.shape == (forest.n_features,)
            and np.isin(masked_by, range(NO_FEATURE, forest.n_features)).all()
        ):
            raise ValueError("the importance arrays do not fit the forest")
        return cls(by_class, used, masked_by.astype(np.int32))


def importance(
    forest: Forest, X: np.ndarray, y: np.ndarray, categorical: np.ndarray | None = None
) -> Importance:
    """Equation 11 wants the training set as X, with class numbers y. Its priors weigh them."""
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
    masked_by = np.where(masking.any(axis=1), masking.argmax(axis=1), NO_FEATURE)
    return Importance(by_class.astype(np.float32), used.astype(np.float32), masked_by)


def importance_of_splits(forest: Forest) -> Importance:
    """Without surrogates, and so without the training set: the nodes hold its classes' masses."""
    nodes, at = forest.nodes, forest.split_nodes()
    variances = _variances(nodes.mass)
    gain = variances[at] - variances[at + 1] - variances[nodes.right[at]]
    used = np.zeros((forest.n_features, forest.n_classes))
    np.add.at(used, nodes.splits["feature"][at], gain.clip(0) / forest.n_trees)
    return Importance(used, used, np.full(forest.n_features, NO_FEATURE))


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
