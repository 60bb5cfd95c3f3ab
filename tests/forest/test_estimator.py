import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.nodes import PASS_ON
from photoclass_plugin.forest.sampling import deal_folds, draw_replicate
from tests.forest.samples import one_tree, overlapping

X, y = overlapping(400)
NEW_X, NEW_Y = overlapping(1500, seed=1)


def test_scikit_learns_checks_pass():
    results = check_estimator(ForestClassifier(n_trees=5), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize(("ours", "theirs"), [("gini", "gini"), ("deviance", "entropy")])
def test_an_unpruned_tree_is_scikit_learns(ours, theirs):
    tree = one_tree(X, y, criterion=ours, priors="data", min_leaf=50)
    expected = DecisionTreeClassifier(criterion=theirs, min_samples_leaf=50).fit(X, y)
    leaves = tree.forest_.leaves(NEW_X)[:, 0]
    np.testing.assert_array_equal(leaves, expected.apply(NEW_X))
    shares = tree.forest_.nodes.probability[leaves]
    np.testing.assert_allclose(shares, expected.predict_proba(NEW_X), atol=1e-6)


@pytest.mark.parametrize("pruning", ["test-set", "cross-validation"])
def test_pruning_gives_a_smaller_and_better_tree(pruning):
    whole, pruned = one_tree(X, y), one_tree(X, y, pruning=pruning)
    assert len(pruned.forest_.nodes) < len(whole.forest_.nodes) / 2
    assert pruned.score(NEW_X, NEW_Y) > whole.score(NEW_X, NEW_Y)


def test_the_seed_alone_decides_the_forest():
    def grown(seed, workers):
        forest = ForestClassifier(8, max_features=0.5, random_state=seed, n_jobs=workers).fit(X, y)
        return [array.tobytes() for array in forest.forest_.to_arrays().values()]

    assert grown(1, 1) == grown(1, 3) != grown(2, 1)


@pytest.mark.parametrize(
    "favour", [{"priors": [1, 1, 8]}, {"costs": [[0, 1, 1], [1, 0, 1], [8, 8, 0]]}]
)
def test_priors_and_costs_favour_a_class(favour):
    plain, biased = (one_tree(X, y, min_leaf=20, **settings) for settings in ({}, favour))
    assert (biased.predict(NEW_X) == 2).mean() > (plain.predict(NEW_X) == 2).mean() + 0.05


@pytest.mark.parametrize("pruning", ["test-set", "cross-validation"])
def test_copies_of_an_image_cannot_vouch_for_each_other(pruning):
    noise = np.random.default_rng(0).normal(size=(150, 3)).repeat(4, axis=0)
    labels, images = (np.arange(150) % 2).repeat(4), np.arange(150).repeat(4)
    forest = ForestClassifier(5, pruning=pruning, folds=3, random_state=0)
    leaked = len(forest.fit(noise, labels).forest_.nodes)
    assert len(forest.fit(noise, labels, groups=images).forest_.nodes) < leaked / 3


@given(st.lists(st.integers(0, 20), min_size=1, max_size=60), st.integers(0, 100))
def test_samples_keep_copies_together_and_classes_in_proportion(images, seed):
    names, first, groups = np.unique(images, return_index=True, return_inverse=True)
    labels, random = (names % 3)[groups], np.random.default_rng(seed)
    counts = draw_replicate(labels, groups, random)
    folds = deal_folds(labels, groups, counts > 0, 3, random)
    assert (counts == counts[first][groups]).all() and (folds == folds[first][groups]).all()
    assert (np.bincount(labels[first], counts[first]) == np.bincount(labels[first])).all()


def test_a_class_of_two_images_is_not_pruned_away():
    rows, labels = np.r_[np.arange(30.0), 100, 101][:, None], ["common"] * 30 + ["rare"] * 2
    assert ForestClassifier(5, random_state=0).fit(rows, labels).predict([[100.5]]) == "rare"


@pytest.mark.parametrize("scale", [1e-12, 1e30])
def test_a_features_scale_does_not_matter(scale):
    assert one_tree(X * scale, y).score(X * scale, y) == 1


def test_surrogates_stand_in_for_a_value_missing_only_later():
    gapped = np.where(np.arange(5) == 0, np.nan, NEW_X)
    without, with_them = (
        ForestClassifier(5, surrogates=choice, random_state=0).fit(X, y) for choice in (False, True)
    )
    np.testing.assert_array_equal(with_them.predict_proba(NEW_X), without.predict_proba(NEW_X))
    assert with_them.score(gapped, NEW_Y) > with_them.score(NEW_X, NEW_Y) - 0.03
    assert with_them.score(gapped, NEW_Y) > without.score(gapped, NEW_Y) + 0.03


def test_values_that_go_missing_together_leave_a_complete_surrogate():
    rows = np.c_[X[:, [0] * 7], X[:, 2]]
    rows[:20, :7] = np.nan
    root = one_tree(rows, rows[:, 0] > 1, min_leaf=20).forest_.nodes
    assert root.splits[0]["feature"] < 7 and root.surrogates[0, -1]["feature"] == 7


def test_a_category_splits_on_a_subset_and_an_unseen_code_counts_as_missing():
    codes = np.arange(120) % 6
    labels = np.isin(codes, [1, 4])
    clue = np.where(np.arange(120) < 10, ~labels, labels)
    tree = one_tree(np.c_[codes, clue], labels, categorical=[True, False])
    assert len(tree.forest_.nodes) == 3
    rows = [[4, 0], [3, 1], [9, 1], [9, 0], [np.nan, 1], [-1, 1], [1e30, 0]]
    assert tree.predict(rows).tolist() == [True, False, True, False, True, True, False]


@given(
    arrays(np.float32, (14, 3), elements=st.sampled_from([0, 1, 2, 7, np.nan]), fill=st.nothing()),
    arrays(int, 14, elements=st.integers(0, 3), fill=st.nothing()),
    st.sampled_from(["test-set", "cross-validation", "none"]),
    st.booleans(),
)
def test_any_small_table_gives_a_sound_forest(rows, labels, pruning, two_steps):
    first = labels[0] if two_steps and len(set(labels)) > 2 else None
    forest = ForestClassifier(
        2, pruning=pruning, folds=2, categorical=[True, False, False], max_features=0.5
    )
    forest.set_params(first_class=first, random_state=0).fit(rows, labels)
    assert Forest.from_arrays(forest.forest_.to_arrays()).vote(rows).sum(axis=1) == pytest.approx(1)


def test_two_steps_do_as_well_as_one():
    direct, stepped = (
        ForestClassifier(9, first_class=first, random_state=0).fit(X, y) for first in (None, 1)
    )
    assert stepped.forest_.roots.shape == (9, 2)
    assert stepped.score(NEW_X, NEW_Y) == pytest.approx(direct.score(NEW_X, NEW_Y), abs=0.03)


def test_the_soft_gate_passes_on_only_unreliable_leaves():
    # Two leaves name "text": the one at 0 is pure, and the one at 1 is a third "photo".
    rows = np.repeat([0, 1, 1, 2, 3], [20, 20, 10, 30, 40])[:, None]
    labels = np.repeat(["text", "text", "photo", "photo", "graphic"], [20, 20, 10, 30, 40])
    hard, soft = (one_tree(rows, labels, first_class="text", gate=gate) for gate in (1, 0.2))
    assert hard.predict([[0], [1], [2], [3]]).tolist() == ["text", "text", "photo", "graphic"]
    assert soft.predict([[0], [1], [2], [3]]).tolist() == ["text", "photo", "photo", "graphic"]
    assert PASS_ON not in soft.forest_.nodes.label[soft.forest_.leaves(rows)]


@pytest.mark.parametrize(
    "setting",
    [
        {"n_trees": 0},
        {"criterion": "entropy"},
        {"pruning": "yes"},
        {"priors": "even"},
        {"priors": [1, 0, 1]},
        {"costs": [[0, 1], [1, 0]]},
        {"costs": np.ones((3, 3))},
        {"max_features": 3},
        {"categorical": [0]},
        {"first_class": "text"},
        {"gate": 2},
        {"folds": 1},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ForestClassifier(**setting).fit(X, y)


def test_a_category_must_hold_codes():
    with pytest.raises(ValueError, match="from 0 to 15"):
        ForestClassifier(categorical=np.arange(5) == 0).fit(X, y)


def test_trees_that_learn_nothing_favour_no_class():
    forest = ForestClassifier(60, random_state=0).fit(np.zeros((12, 1)), np.arange(12) % 3)
    assert forest.predict_proba([[0]]).max() < 0.5
