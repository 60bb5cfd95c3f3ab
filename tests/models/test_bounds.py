import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from photoclass_plugin.models.bounds import error_interval, images_needed, loosest_threshold
from photoclass_plugin.models.calibration import Calibration, HeldOut


@given(st.integers(0, 40), st.integers(1, 500))
def test_the_interval_is_clopper_pearsons(wrong, right):
    expected = binomtest(wrong, wrong + right).proportion_ci()
    assert error_interval(wrong, wrong + right) == pytest.approx(tuple(expected), abs=1e-7)


def test_no_evidence_allows_any_error():
    assert error_interval(0, 0) == (0, 1)
    assert error_interval(3, 3)[1] == 1
    assert loosest_threshold([], [], 0.02) == math.inf


def test_two_percent_takes_149_right_guesses():
    assert images_needed(0.02) == 149
    assert loosest_threshold([0.9] * 148, [False] * 148, 0.02) == math.inf
    assert loosest_threshold([0.9] * 149, [False] * 149, 0.02) == 0.9


@given(st.lists(st.tuples(st.sampled_from([0.5, 0.7, 0.9, 1.0]), st.booleans()), max_size=30))
def test_the_threshold_is_the_loosest_that_holds(guesses):
    def holds(level):
        wrong = [is_wrong for confidence, is_wrong in guesses if confidence >= level]
        return binomtest(sum(wrong), len(wrong), alternative="less").proportion_ci().high <= 0.6

    expected = min((level for level, _ in guesses if holds(level)), default=math.inf)
    confidences, wrong = np.array(guesses).reshape(-1, 2).T
    assert loosest_threshold(confidences, wrong, 0.6) == expected


def held_out(*runs, variants=1):
    """From (count, true class, guessed class, confidence), for two classes."""
    truth, guessed, confidence = np.repeat([r[1:] for r in runs], [r[0] for r in runs], axis=0).T
    truth = truth.astype(int)
    second = np.where(guessed == 1, confidence, 1 - confidence)
    shares = np.tile(np.c_[1 - second, second], (variants, 1, 1))
    allowed = np.eye(2, dtype=bool)[truth]
    return HeldOut(truth, truth, allowed, shares, np.zeros(shares.shape[:2], bool), False)


def test_a_common_class_does_not_vouch_for_a_rare_one():
    guesses = held_out((5000, 0, 0, 1), (300, 1, 1, 1), (30, 0, 1, 0.8))
    assert Calibration.measure(guesses).thresholds(0.02) == [0.51, 0.81]


def test_a_keyword_must_hold_in_a_library_where_its_class_is_rare():
    guesses = held_out((2000, 0, 0, 1), (2000, 1, 1, 1), (10, 0, 1, 1))
    assert Calibration.measure(guesses).thresholds(0.02)[1] == 0.51
    assert Calibration.measure(guesses, [0.9, 0.1]).thresholds(0.02)[1] == math.inf


def test_versions_of_an_image_are_no_further_evidence():
    guesses = held_out((100, 0, 0, 1), (100, 1, 1, 1), variants=3)
    assert Calibration.measure(guesses).thresholds(0.02) == [math.inf, math.inf]
