"""Forests whose vote tells a nearly certain image from a merely likely one.

Pruned trees on strong features draw much the same border, so they are unanimous on images that
are 80% sure and 99.9% sure alike, and no threshold can part those. Here each tree has its own
misclassification costs. If missing class j costs 1 / E_j, with the E_j exponentially distributed,
a tree that minimises its expected cost names class j with just the probability of class j. The
share of the vote then estimates that probability.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import qmc
from sklearn.utils.parallel import Parallel, delayed

from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.nodes import Nodes


def grow_graded(
    estimator: ForestClassifier, X: np.ndarray, y: np.ndarray, images: np.ndarray
) -> Forest:
    """As `estimator.fit(X, y, images).forest_`, with its `costs` varied from tree to tree."""
    random = np.random.default_rng(estimator.random_state)
    costs = np.asarray(estimator.costs)
    # Evenly spread draws favour no class, as a hundred independent ones would by chance.
    draws = qmc.Halton(len(costs), rng=random).random(estimator.n_trees)
    stakes = -1 / np.log(draws.clip(1e-6, 1 - 1e-6))
    seeds = random.integers(2**31 - 1, size=estimator.n_trees)
    voters = [
        replace(estimator, n_trees=1, n_jobs=1, costs=costs * stake[:, None], random_state=seed)
        for stake, seed in zip(stakes, seeds, strict=True)
    ]
    Parallel(estimator.n_jobs, prefer="threads")(delayed(v.fit)(X, y, images) for v in voters)
    forests = [voter.forest_ for voter in voters]
    starts = np.cumsum([0, *(len(forest.nodes) for forest in forests[:-1])], dtype=np.int32)
    roots = np.concatenate([forest.roots for forest in forests]) + starts[:, None]
    return Forest(Nodes.join([forest.nodes for forest in forests]), roots, X.shape[1])
