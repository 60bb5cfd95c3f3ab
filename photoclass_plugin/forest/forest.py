"""A grown forest: plain arrays, and a vote that needs NumPy only."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from photoclass_plugin.forest.nodes import PASS_ON, Nodes
from photoclass_plugin.forest.splits import NO_FEATURE, SPLIT

BALLOTS_AT_ONCE = 1 << 15
"""Rows times trees in one pass: few enough to stay in the processor's cache."""

LAYOUT = {
    "splits": (SPLIT, 1),
    "surrogates": (SPLIT, 2),
    "skip": (np.int32, 1),
    "mass": (np.float32, 2),
    "size": (np.float32, 1),
    "label": (np.int32, 1),
    "roots": (np.int32, 2),
    "n_features": (np.int32, 0),
}


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees that vote. Classes are numbered from 0, in the order of the estimator's `classes_`."""

    nodes: Nodes
    roots: np.ndarray
    """(trees, steps). There is one step, or two in a hierarchy, where a pair casts one vote."""
    n_features: int

    @classmethod
    def of(cls, voters: Sequence[Sequence[Nodes]], n_features: int) -> "Forest":
        """From each voter's trees, one for each step."""
        trees = [tree for steps in voters for tree in steps]
        starts = np.cumsum([0, *map(len, trees[:-1])], dtype=np.int32)
        nodes = Nodes.join(trees)
        nodes = replace(nodes, mass=nodes.mass.astype(np.float32))
        return cls(nodes, starts.reshape(len(voters), -1), n_features)

    @property
    def n_trees(self) -> int:
        return len(self.roots)

    @property
    def n_classes(self) -> int:
        return self.nodes.mass.shape[1]

    def first(self, n_trees: int) -> "Forest":
        """The smaller forest of the first trees. It shares this one's nodes."""
        return replace(self, roots=self.roots[:n_trees])

    def vote(self, X: np.ndarray) -> np.ndarray:
        """(rows, classes): each class's share of the vote. X may hold NaN."""
        votes = [tally(self.nodes.label.take(at), self.n_classes) for at in self.leaf_batches(X)]
        return np.concatenate(votes) / self.n_trees

    def leaves(self, X: np.ndarray) -> np.ndarray:
        """(rows, trees): the leaf that decides each tree's vote, as an index into `nodes`."""
        return np.concatenate(list(self.leaf_batches(X)))

    def leaf_batches(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """`leaves`, for a bounded number of rows at a time."""
        X = np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"the forest reads rows of {self.n_features} features, not {X.shape}")
        step = max(1, BALLOTS_AT_ONCE // self.n_trees)
        for start in range(0, max(len(X), 1), step):
            batch = np.ascontiguousarray(X[start : start + step], np.float32)
            rows = np.arange(len(batch)).repeat(self.n_trees)
            first, *later = np.tile(self.roots.T.astype(np.intp), len(batch))
            at = self.nodes.descend(batch, rows, first)
            for roots in later:
                passed = self.nodes.label.take(at) == PASS_ON
                at[passed] = self.nodes.descend(batch, rows[passed], roots[passed])
            yield at.reshape(len(batch), self.n_trees)

    def used_features(self) -> np.ndarray:
        """The sorted columns that any split or surrogate reads. The rest may hold anything."""
        read = np.union1d(self.nodes.splits["feature"], self.nodes.surrogates["feature"])
        return read[read != NO_FEATURE]

    def split_nodes(self) -> np.ndarray:
        """The nodes of this forest's own trees that are no leaves."""
        is_root = np.isin(np.arange(len(self.nodes)), self.roots)
        return np.flatnonzero((is_root | self.nodes.below(is_root)) & ~self.nodes.is_leaf)

    def split_counts(self) -> np.ndarray:
        """(features,): how many nodes split on each. Surrogates do not count."""
        features = self.nodes.splits["feature"][self.split_nodes()]
        return np.bincount(features, minlength=self.n_features)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {field.name: getattr(self.nodes, field.name) for field in fields(Nodes)}
        return arrays | {"roots": self.roots, "n_features": np.array(self.n_features, np.int32)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Forest":
        """The inverse of `to_arrays`. ValueError unless they make a forest that can vote."""
        for name, (dtype, ndim) in LAYOUT.items():
            if name not in arrays or (arrays[name].dtype, arrays[name].ndim) != (dtype, ndim):
                raise ValueError(f"the forest's array {name!r} is missing or of the wrong type")
        nodes = Nodes(*(arrays[field.name] for field in fields(Nodes)))
        forest = cls(nodes, arrays["roots"], int(arrays["n_features"]))
        if not forest._is_sound():
            raise ValueError("the forest's arrays do not fit together")
        return forest

    def _is_sound(self) -> bool:
        nodes, count = self.nodes, len(self.nodes)
        if any(len(getattr(nodes, field.name)) != count for field in fields(Nodes)):
            return False
        features = np.column_stack([nodes.splits["feature"], nodes.surrogates["feature"]])
        ranges = [
            (self.roots, 0, count),
            (nodes.skip, 0, count),  # Children come after parents, so every descent ends.
            (nodes.right, 0, count),
            (features, NO_FEATURE, self.n_features),
            (nodes.label, PASS_ON, self.n_classes),
            (nodes.mass, 0, np.inf),
            (nodes.size, 0, np.inf),
        ]
        return bool(
            all(a.size and low <= a.min() and a.max() < high for a, low, high in ranges)
            and self.n_features > 0
            and nodes.mass.any(axis=1).all()
            and np.array_equal(features[:, 0] == NO_FEATURE, nodes.is_leaf)
            and not nodes.subtree_sums(nodes.label == PASS_ON)[self.roots[:, -1]].any()
        )


def tally(choices: np.ndarray, n_choices: int, weights: np.ndarray | None = None) -> np.ndarray:
    """(rows, n_choices): the votes in each row of `choices`, counted or weighed."""
    cells = choices + n_choices * np.arange(len(choices))[:, None]
    flat = None if weights is None else weights.ravel()
    return np.bincount(cells.ravel(), flat, len(choices) * n_choices).reshape(-1, n_choices)
