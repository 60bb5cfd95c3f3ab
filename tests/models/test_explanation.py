import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from photoclass_plugin.features.groups import feature_names
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.models.calibration import LEVELS, Calibration
from photoclass_plugin.models.explanation import MOST_LISTED, influences
from photoclass_plugin.models.head import Head
from photoclass_plugin.models.model import FacetModel
from photoclass_plugin.records import Facet

ONE_TREE = {"n_trees": 1, "bootstrap": False, "pruning": "none"}


def grow(group, X, y, head=None, **settings):
    forest = ForestClassifier(**(ONE_TREE | settings), random_state=0).fit(np.array(X), y).forest_
    calibration = Calibration(np.ones((2, len(LEVELS))))
    return FacetModel(Facet("pet", ("cat", "dog")), (group,), forest, calibration, head)


def weigh(part, row, winner):
    return influences(part, {part.inputs[0]: np.array([row], np.float32)}, winner)


def camera(**known):
    return [known.get(name, np.nan) for name in feature_names("camera")]


def test_a_single_split_takes_the_chance_from_a_half_to_one():
    part = grow("skin", [[0.1]] * 5 + [[0.3]] * 5, [0] * 5 + [1] * 5)
    (only,) = weigh(part, [0.25], "dog")
    assert (only.feature, only.value, only.weight, only.towards) == ("skin_share", 0.25, 0.5, "dog")
    assert only.words == "share of skin-coloured pixels: high (25%; the trees divide at about 20%)"
    assert "low (0%;" in weigh(part, [0], "cat")[0].words


def test_a_feature_that_spoke_against_the_winner_is_listed_with_its_class():
    # The first split leaves 2 dogs among 8 cats, and the second finds them.
    X = [[0, 0, 0]] * 8 + [[0, 1, 0]] * 2 + [[1, 0, 0]] * 6
    found = weigh(grow("edge_cover", X, [0] * 8 + [1] * 8), [0, 1, 0], "dog")
    assert [(each.feature, each.weight, each.towards) for each in found] == [
        ("edge_cover_medium", approx(0.8), "dog"),
        ("edge_cover_low", approx(-0.3), "cat"),
    ]


def test_a_surrogate_gets_the_credit_for_a_missing_value():
    rows = [camera(iso=100, flash_fired=0)] * 9 + [camera(iso=100, flash_fired=1)]
    rows += [camera(iso=800, flash_fired=1)] * 10
    part = grow("camera", rows, [0] * 10 + [1] * 10, surrogates=True)
    assert weigh(part, camera(iso=1600), "dog")[0].words.startswith("ISO speed: high (1600;")
    assert [each.words for each in weigh(part, camera(flash_fired=1), "dog")] == ["the flash fired"]
    assert weigh(part, camera(), "cat") == []


def test_a_file_format_is_named():
    rows = [camera(file_format=code) for code in (0, 4, 1, 1) * 5]
    part = grow("camera", rows, [0, 0, 1, 1] * 5, categorical=np.arange(9) == 8)
    assert [each.words for each in weigh(part, rows[1], "cat")] == ["file format: heif"]


@pytest.mark.parametrize(
    ("column", "odds", "words"),
    [
        (1, 1 / 3, "the network rates the content 75% dog"),
        (2, 3, "the content looks more like cat than dog (3 to 1)"),
        (2, 1 / 20, "the content looks more like dog than cat (20 to 1)"),
        (2, 1e-300, "the content looks more like dog than cat (over 1000 to 1)"),
    ],
)
def test_the_head_s_features_in_words(column, odds, words):
    head = Head(np.array([[1, 0], [0, 0]], np.float32))  # The vector is the log-odds of "cat".
    X = head.features(np.array([[1], [-1]] * 5)) * (np.arange(3) == column)
    part = grow("semantic", X, [0, 1] * 5, head)
    (only,) = weigh(part, [np.log(odds)], "cat" if odds > 1 else "dog")
    assert (only.words, only.weight) == (words, 0.5)


@pytest.fixture(scope="module")
def tangled():
    random = np.random.default_rng(0)
    X = random.random((200, 9))
    return grow("hsv_moments", X, (X.sum(axis=1) > 4.5).astype(int), n_trees=10, bootstrap=True)


@given(row=st.lists(st.floats(0, 1, width=32), min_size=9, max_size=9))
def test_the_heaviest_come_first_and_what_helps_one_class_harms_the_other(tangled, row):
    cat, dog = weigh(tangled, row, "cat"), weigh(tangled, row, "dog")
    sizes = [abs(each.weight) for each in cat]
    assert 0 < len(sizes) <= MOST_LISTED
    assert sizes == sorted(sizes, reverse=True)
    assert [each.weight for each in cat] == approx([-each.weight for each in dog], abs=1e-6)
    assert [each.towards for each in cat] == [each.towards for each in dog]
