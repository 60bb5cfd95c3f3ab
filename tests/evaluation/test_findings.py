"""The report's smaller findings, on data whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest

from photoclass_plugin.features.view import View
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.forest.importance import Importance, importance, importance_of_splits
from photoclass_plugin.research.evaluation import feature_use, galleries, leaves, views
from photoclass_plugin.research.evaluation.outcomes import Outcomes
from tests.evaluation.test_outcomes import sample_of
from tests.forest.samples import overlapping

WORDS = {name: name for name in ("x", "y", "flat", "level")}
WHOLE_TREE = {"bootstrap": False, "pruning": "none", "random_state": 0}


def corners(**settings):
    """Class a has x = 0. Class b lies on both sides of class c in y, four fifths of it below."""
    points = [(0, 0, 0)] * 4 + [(0, 1, 0)] * 4 + [(0, 2, 0)] * 2 + [(1, 0, 1)] * 8
    points += [(1, 2, 1)] * 2 + [(1, 1, 2)] * 10
    X, y = np.zeros((30, 4), np.float32), np.array(points)[:, 2]
    X[:, :2] = np.array(points)[:, :2]
    forest = ForestClassifier(**{"n_trees": 1} | WHOLE_TREE | settings).fit(X, y).forest_
    return Outcomes(sample_of(y), forest, X, WORDS)


def test_the_largest_leaves_and_their_paths():
    assert leaves.largest_leaves({"Direct": [corners()]}).rows == [
        ["Direct: a", 1, 1, 0.25, 1, 1],
        ["Direct: b", 0.8, 2, 0.5, 2, 2],
        ["Direct: c", 1, 2, 0.5, 1, 1],
    ]
    assert leaves.paths(corners()).rows[:3] == [
        ["a", "x", "at most 0.5"],
        ["b", "x", "over 0.5"],
        ["b", "y", "at most 0.5"],
    ]


def test_a_path_in_step_two_includes_step_one():
    rows = leaves.largest_leaves({"Two": [corners(first_class=0)]}).rows
    assert [row[2] for row in rows] == [1, 2, 2]


def test_only_the_splits_of_the_forests_own_trees_count_as_use():
    outcomes = corners(n_trees=5, surrogates=True)
    table = feature_use.most_used(replace(outcomes, forest=outcomes.forest.first(2)))
    assert table.rows == [["y", 4, 2], ["x", 2, 2]] and "2 of the 4 features" in table.note


def test_the_nodes_alone_give_the_importance_of_their_own_splits():
    X, y = overlapping(200)
    forest = ForestClassifier(3, max_features=0.5, **WHOLE_TREE).fit(X, y).forest_.first(2)
    measured = importance(forest, X, y)
    assert importance_of_splits(forest).by_class == pytest.approx(measured.used_by_class, abs=1e-5)
    with pytest.raises(ValueError, match="do not fit"):
        Importance.from_arrays(measured.to_arrays() | {"masked_by": np.full(5, 5)}, forest)


def test_the_gallery_counts_mistakes_as_the_confusion_matrix_does():
    forest = ForestClassifier(3, random_state=0).fit(*overlapping(200)).forest_
    X, y = overlapping(400, seed=1)
    sample = sample_of(y)
    sample.allowed[::4] = True
    outcomes = Outcomes(sample, forest, X, {})
    gallery, matrix = galleries.misclassified(outcomes, "", "it"), outcomes.confusion()
    assert f"24 of {matrix.sum() - matrix.trace()}," in gallery.note
    assert f"{(~outcomes.acceptable).sum()} got neither" in gallery.note
    cells = {(tile.labels, tile.heading[0]) for tile in gallery.tiles}
    wrong = outcomes.confusion(~outcomes.acceptable)
    assert cells == {("abc"[true], "abc"[given]) for true, given in np.argwhere(wrong)}


@pytest.mark.parametrize("shape", [(1, 1), (128, 1), (85, 128)])
def test_the_views_show_what_the_features_see(shape):
    rgb = np.full((*shape, 3), (40, 60, 200), np.uint8)
    rgb[0, 0] = (200, 140, 120)
    assert np.argwhere(views.skin(View(rgb)).any(axis=2)).tolist() == [[0, 0]]
    assert views.zones(View(np.full_like(rgb, (0, 0, 200))))[0, 0].tolist() == [0, 0, 255]
    assert views.wavelets(View(rgb)).shape == tuple(side + side % 2 for side in shape)
