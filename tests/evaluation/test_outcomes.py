from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, recall_score

from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.records import Facet
from photoclass_plugin.research.evaluation.galleries import skin_regions
from photoclass_plugin.research.evaluation.outcomes import GLOBAL, LOCAL, SIZED, Outcomes, Sample
from photoclass_plugin.research.evaluation.trials import Trial
from photoclass_plugin.research.training.fitting import deal_images
from tests.forest.samples import overlapping

FACET = Facet("letter", ("a", "b", "c"))


def sample_of(y, groups=None):
    paths = [Path(str(row)) for row in range(len(y))]
    return Sample(
        FACET,
        paths,
        y,
        np.eye(3, dtype=bool)[y],
        np.arange(len(y)) if groups is None else groups,
        {},
    )


@pytest.fixture(scope="module")
def outcomes():
    forest = ForestClassifier(15, random_state=0).fit(*overlapping(300)).forest_
    X, y = overlapping(400, seed=1)
    return Outcomes(sample_of(y), forest, X, dict.fromkeys("abcde", ""))


def test_the_measures_are_scikit_learns(outcomes):
    truth, guessed = outcomes.sample.truth, outcomes.guessed
    np.testing.assert_array_equal(outcomes.confusion(), confusion_matrix(truth, guessed))
    assert outcomes.accuracy() == pytest.approx(recall_score(truth, guessed, average=None))


def test_accuracy_by_size_is_that_of_the_smaller_forests(outcomes):
    for size in (1, 4, 15):
        smaller = replace(outcomes, forest=outcomes.forest.first(size), fair_ties=True)
        assert outcomes.accuracy_by_size[size - 1] == pytest.approx(smaller.accuracy())
        assert (smaller.shares[np.arange(400), smaller.guessed] == smaller.sureness()).all()


def test_ties_favour_no_class():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2, 900, 5)), np.arange(900) % 3
    forest = ForestClassifier(4, pruning="none", random_state=0).fit(X[0], y).forest_
    by_chance = Outcomes(sample_of(y), forest, X[1], {})
    assert by_chance.accuracy()[0] > 0.42
    assert by_chance.accuracy_by_size == pytest.approx(np.full((4, 3), 1 / 3), abs=0.09)


@given(rate=st.floats(0.001, 0.9), rule=st.sampled_from([GLOBAL, LOCAL, SIZED]))
def test_a_rule_rejects_exactly_the_rate_and_the_least_sure_first(outcomes, rate, rule):
    rejection, sureness = outcomes.rejecting(rate, rule), outcomes.sureness(rule)
    if rejection is None:
        assert (sureness < 1).mean() < rate
    else:
        assert rejection.kept.mean() == pytest.approx(1 - rate)
        assert sureness[rejection.kept < 1].max() <= sureness[rejection.kept > 0].min()


def test_the_sweep_runs_from_rejecting_nothing_to_keeping_only_unanimous_votes(outcomes):
    rejected, accuracy = outcomes.sweep(np.array([0, 1.0]), GLOBAL)
    assert not rejected[0].any() and accuracy[0] == pytest.approx(outcomes.accuracy())
    assert rejected[1] == pytest.approx(outcomes.by_class(outcomes.shares.max(axis=1) < 1))


@given(st.lists(st.integers(5, 60), min_size=3, max_size=3), st.integers(0, 9))
def test_a_balanced_trial_tests_every_class_on_unseen_images(counts, seed):
    trial = Trial.balanced(sample_of(np.repeat(range(3), counts)), seed, step=lambda: None)
    assert len(set(trial.training.counts)) == 1 and trial.test.counts.min() > 0
    assert len({*trial.training.paths, *trial.test.paths}) == sum(counts)
    assert not {*trial.training.paths} & {*trial.test.paths}


@given(st.lists(st.sets(st.integers(0, 19), min_size=5), min_size=3, max_size=3), st.integers(0, 9))
def test_no_split_parts_a_group_or_loses_a_class(members, seed):
    y, groups = np.array([(each, group) for each in range(3) for group in members[each]]).T
    trial = Trial.balanced(sample_of(y, groups), seed, step=lambda: None)
    assert not {*trial.training.groups} & {*trial.test.groups}
    assert trial.training.counts.all() and trial.test.counts.all()
    folds, _ = deal_images(y, groups, [f"camera {row % 7}" for row in range(len(y))], seed)
    assert all(len({*folds[groups == group]}) == 1 for group in groups)
    assert all(np.bincount(y[folds != fold], minlength=3).all() for fold in folds)


def test_the_skin_gallery_shows_only_images_with_skin():
    vectors = {"skin": np.c_[[0, 0.4, 0.1]], "skin@centre": np.c_[[0, 0.5, 0.3]]}
    gallery = skin_regions(replace(sample_of(np.arange(3)), vectors=vectors))
    assert [tile.heading for tile in gallery.tiles[1::2]] == ["10% skin", "40% skin"]
