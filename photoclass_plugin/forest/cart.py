"""One CART tree from start to finish: drawn, grown, labelled, pruned and given surrogates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from photoclass_plugin.forest.growing import Grower
from photoclass_plugin.forest.impurity import Criterion
from photoclass_plugin.forest.nodes import Nodes
from photoclass_plugin.forest.pruning import TIE, Subtrees, smallest_best
from photoclass_plugin.forest.sampling import deal_folds
from photoclass_plugin.forest.splits import blank_splits
from photoclass_plugin.forest.surrogates import KEPT, best_surrogates

Pruning = Literal["test-set", "cross-validation", "none"]

TEST_SET_PARTS = 3
"""A third is held out, as the decision-forests paper holds out 1,500 of 4,500."""


@dataclass(frozen=True)
class Cart:
    """A training set and the way to learn from it.

    Methods take `counts`: how many times each row is in the sample at hand.
    """

    X: np.ndarray
    """C-ordered float32, with NaN for gaps."""
    y: np.ndarray
    groups: np.ndarray
    """Each row's image, numbered from 0."""
    priors: np.ndarray
    costs: np.ndarray
    """costs[true, predicted], at most 1."""
    categorical: np.ndarray
    criterion: Criterion
    features_tried: int
    min_leaf: int
    pruning: Pruning
    folds: int
    surrogates_everywhere: bool

    def fit(self, counts: np.ndarray, random: np.random.Generator) -> Nodes:
        if self.pruning == "test-set":
            folds = deal_folds(self.y, self.groups, counts > 0, TEST_SET_PARTS, random)
            held_out = np.where(folds == TEST_SET_PARTS - 1, counts, 0)
            counts = counts - held_out
            tree = self._prune_on_test_set(self.grow(counts, random), counts, held_out)
        elif self.pruning == "cross-validation":
            subtrees = Subtrees.of(self.grow(counts, random), self.costs)
            folds = deal_folds(self.y, self.groups, counts > 0, self.folds, random)
            tree = subtrees[smallest_best(self.cross_validate(subtrees, counts, folds, random))]
        else:
            tree = self.grow(counts, random)
        if self.surrogates_everywhere:
            self._add_surrogates(tree, counts, ~self._may_be_unknown)
        return tree

    def grow(self, counts: np.ndarray, random: np.random.Generator) -> Nodes:
        """The whole tree, with surrogates for the features that have gaps."""
        rows, weights = np.flatnonzero(counts), self._split_weights(counts)
        splits, skip = Grower(
            self.X[rows],
            self.y[rows],
            weights[rows],
            self.categorical,
            self.criterion,
            self.features_tried,
            self.min_leaf,
            random,
        ).grow()
        places = KEPT if self.surrogates_everywhere or self._may_be_unknown.any() else 0
        unset = np.empty(0)
        tree = Nodes(splits, blank_splits((len(skip), places)), skip, unset, unset, unset)
        if self._may_be_unknown.any():
            self._add_surrogates(tree, counts, self._may_be_unknown)
        mass = self._class_counts(tree, counts) * self._class_weights(counts)
        images = (counts > 0) / np.bincount(self.groups)[self.groups]
        size = self._class_counts(tree, images).sum(axis=1).astype(np.float32)
        # Equal priors make ties common. Each tree breaks them its own way, or on a small sample
        # all the trees that are pruned to their root would vote for the first class.
        bias = random.random(len(self.priors)) * TIE / 1000
        label = (mass @ self.costs + bias).argmin(axis=1).astype(np.int32)
        return replace(tree, mass=mass, size=size, label=label)

    def cross_validate(
        self, subtrees: Subtrees, counts: np.ndarray, folds: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """Each subtree's cost, estimated by trees grown without a fold and pruned as hard."""
        total = np.zeros(len(subtrees.alphas))
        for fold in np.unique(folds[counts > 0]):
            held_out = np.where(folds == fold, counts, 0)
            if (rest := counts - held_out).any():
                others = Subtrees.of(self.grow(rest, random), self.costs)
                mass = self._class_counts(others.tree, held_out) * self._class_weights(counts)
                total += others.costs_on(mass, self.costs)[others.index_at(subtrees.typical_alphas)]
        return total

    def _prune_on_test_set(self, tree: Nodes, counts: np.ndarray, held_out: np.ndarray) -> Nodes:
        # A class too rare to be held out is judged on its training rows, or it would be cut away.
        testing = np.where(np.isin(self.y, self.y[held_out > 0]), held_out, counts)
        subtrees = Subtrees.of(tree, self.costs)
        mass = self._class_counts(tree, testing) * self._class_weights(testing)
        return subtrees[smallest_best(subtrees.costs_on(mass, self.costs))]

    def _add_surrogates(self, tree: Nodes, counts: np.ndarray, features: np.ndarray) -> None:
        weights = self._split_weights(counts)
        for node, rows in tree.visit(self.X, np.flatnonzero(counts)):
            if features[(split := tree.splits[node])["feature"]]:
                found = best_surrogates(split, self.X[rows], weights[rows], self.categorical)
                tree.surrogates[node] = found

    def _class_counts(self, tree: Nodes, counts: np.ndarray) -> np.ndarray:
        """(nodes, classes): how much of the sample passes through each node."""
        rows, classes = np.flatnonzero(counts), len(self.priors)
        cells = tree.descend(self.X, rows, np.zeros_like(rows)) * classes + self.y[rows]
        in_leaves = np.bincount(cells, counts[rows], len(tree) * classes)
        return tree.subtree_sums(in_leaves.reshape(-1, classes))

    def _class_weights(self, counts: np.ndarray) -> np.ndarray:
        """What one case of each class weighs, so that the sample's classes match the priors."""
        return self.priors / np.maximum(np.bincount(self.y, counts, len(self.priors)), 1)

    def _split_weights(self, counts: np.ndarray) -> np.ndarray:
        """Costs steer the splits through altered priors: a class dear to miss weighs more."""
        stakes = self.costs.sum(axis=1) if len(self.priors) > 1 else 1
        return counts * (self._class_weights(counts) * stakes)[self.y]

    @cached_property
    def _may_be_unknown(self) -> np.ndarray:
        return np.isnan(self.X).any(axis=0) | self.categorical
