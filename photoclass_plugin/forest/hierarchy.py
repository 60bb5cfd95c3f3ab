"""The pictorial-features paper's two steps: one class against the rest, then the rest.

`ForestClassifier(first_class="text", gate=0.2)` grows such a forest. It is an ordinary Forest, in
which a pair of trees casts each vote, so voting, rejection and saving need nothing special.
"""

from dataclasses import replace

import numpy as np

from photoclass_plugin.forest.cart import Cart
from photoclass_plugin.forest.nodes import PASS_ON, Nodes


def fit_steps(
    cart: Cart, counts: np.ndarray, first_class: int, gate: float, random: np.random.Generator
) -> tuple[Nodes, Nodes]:
    """The two trees of one voter.

    The soft gate: a leaf of step one that names `first_class` still passes its images on to step
    two if its estimated chance of being wrong is above `gate`. At 1 the gate is hard.
    """
    rest = np.arange(len(cart.priors)) != first_class
    within_rest = np.where(rest, cart.priors, 0) / cart.priors[rest].sum()
    sides = np.stack([~rest, within_rest])  # Each side's mix of classes.
    side_costs = sides @ cart.costs @ sides.T * (1 - np.eye(2))
    one = replace(
        cart,
        y=rest[cart.y].astype(np.intp),
        priors=np.array([cart.priors[first_class], cart.priors[rest].sum()]),
        costs=side_costs,
    ).fit(counts, random)
    decides = (one.label == 0) & (one.probability[:, 1] <= gate)
    label = np.where(decides, first_class, PASS_ON).astype(np.int32)

    two = replace(
        cart,
        y=(np.cumsum(rest) - 1).clip(0)[cart.y],
        priors=within_rest[rest],
        costs=cart.costs[np.ix_(rest, rest)],
    ).fit(counts * rest[cart.y], random)
    mass = np.insert(two.mass, first_class, 0, axis=1)
    two = replace(two, mass=mass, label=np.flatnonzero(rest)[two.label].astype(np.int32))
    return replace(one, mass=one.mass @ sides, label=label), two
