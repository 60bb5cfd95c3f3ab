from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.encoders.networks import SIGLIP
from photoclass_plugin.models import word_thresholds
from photoclass_plugin.models.word_thresholds import LOWEST, least_cosines

NO_MATCH = np.random.default_rng(0).normal(0, 0.015, 400)


def least(cosines, text="our boat", semantic=None):
    return least_cosines([text], np.asarray(cosines)[:, None], semantic)[0]


@pytest.fixture
def subjects(monkeypatch):
    """Reads each photo's chance of `dog` and `cat` from its vector. `cat` is never accepted."""
    model = SimpleNamespace(words=("dog", "cat"), accept=[0.8, np.inf], confidences=np.asarray)
    monkeypatch.setattr(word_thresholds, "shipped_subjects", lambda: model)


def test_each_text_gets_a_threshold_between_its_matches_and_the_rest():
    low, high = (np.r_[NO_MATCH + base, np.full(30, base + 0.08)] for base in (-0.025, 0.01))
    found = least_cosines(["laptop", "park"], np.c_[low, high], None)
    assert found[0] < 0.055 < found[1]
    for cosines, threshold in zip((low, high), found, strict=True):
        assert np.flatnonzero(cosines >= threshold).tolist() == list(range(400, 430))


def test_a_library_without_the_class_gets_no_tags():
    assert (least(NO_MATCH - 0.02) > NO_MATCH - 0.02).all()


@given(st.lists(st.floats(-0.15, 0.15), max_size=60))
def test_any_library_gives_a_threshold_within_bounds(cosines):
    assert LOWEST <= least(cosines) <= SIGLIP.good_match


def test_a_shipped_subject_shows_where_a_broad_word_ends(subjects):
    cosines = np.linspace(-0.08, 0.03, 111)
    chances = np.tile(np.where(cosines > -0.0205, 0.9, 0.1)[:, None], 2)
    assert least(cosines, "Dogs", chances) == pytest.approx(-0.02)
    for text in ("puppy", "cat", "a wet dog"):
        assert least(cosines, text, chances) == least(cosines)
    assert least(cosines, "dog", chances * 0) == least(cosines)
