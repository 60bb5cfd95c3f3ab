"""The pictorial-features paper's finding that one leaf and a few features decide most photos."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from photoclass_plugin.research.evaluation import published
from photoclass_plugin.research.evaluation.outcomes import Outcomes
from photoclass_plugin.research.evaluation.tables import Cell, Table

MOST = 0.85


def largest_leaves(trees: Mapping[str, Sequence[Outcomes]]) -> Table:
    """From each classifier's single trees, one for each split, put to their own training images."""
    rows: list[list[Cell]] = []
    for name, runs in trees.items():
        facet, features = runs[0].sample.facet, len(runs[0].features)
        for index, class_name in enumerate(facet.classes):
            held, asked, needed, naming = np.median([_figures(r, index) for r in runs], axis=0)
            counts: list[Cell] = [int(needed) if needed < math.inf else math.nan, int(naming)]
            rows.append([f"{name}: {class_name}", held, int(asked), asked / features, *counts])
    headings = ["In one leaf", "Features on its path", "Of all features", f"Leaves for {MOST:.0%}"]
    return Table(
        "How few leaves and features decide a class (P, Results)",
        ["Tree and class", *headings, "Its leaves"],
        rows,
        "Of the leaves that name a class: the share of its training images in the largest, and "
        f"how many it takes to hold {MOST:.0%}, or a dash if all do not. Medians over the splits.",
        published.for_kinds(facet, published.P_LEAVES),
    )


def paths(tree: Outcomes) -> Table:
    """The way to each class's largest leaf, in a tree of one step."""
    nodes, words = tree.forest.nodes, list(tree.features.values())
    rows: list[list[Cell]] = []
    for index, name in enumerate(tree.sample.facet.classes):
        if (held := _held(tree, index)).any():
            for node in _path(tree, leaf := int(held.argmax())):
                split, way = nodes.splits[node], "over" if leaf >= nodes.right[node] else "at most"
                rows.append([name, words[split["feature"]], f"{way} {split['threshold']:.3g}"])
    title = "The path to each class's largest leaf (P, Results)"
    note = "In the direct tree of the first split, from the root down."
    return Table(title, ["Class", "Feature", "Is"], rows, note, text_columns=2)


def _figures(tree: Outcomes, index: int) -> tuple[float, int, float, int]:
    """The largest leaf's share and features, the leaves that hold most, and all that name it."""
    held, nodes, images = _held(tree, index), tree.forest.nodes, tree.sample.counts[index]
    path = _path(tree, int(held.argmax())) if held.any() else ()
    enough = np.flatnonzero(np.sort(held)[::-1].cumsum() >= MOST * images)
    return (
        held.max() / images,
        len({nodes.splits["feature"][node] for node in path}),
        enough[0] + 1 if len(enough) else math.inf,
        int((nodes.is_leaf & (nodes.label == index)).sum()),
    )


def _held(tree: Outcomes, index: int) -> np.ndarray:
    """(nodes,): the class's images in each leaf that names it."""
    rightly = tree.exact & (tree.sample.truth == index)
    return np.bincount(tree.leaves[rightly, 0], minlength=len(tree.forest.nodes))


def _path(tree: Outcomes, leaf: int) -> Iterator[int]:
    """The splits that a leaf's images meet. For a leaf of step two, those of step one too."""
    rows, (roots,) = np.flatnonzero(tree.leaves[:, 0] == leaf), tree.forest.roots
    for root in roots[roots <= leaf]:
        yield from (node for node, _ in tree.forest.nodes.visit(tree.columns, rows, root))
