import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.models.classifier import take_rows
from photoclass_plugin.models.head import Head, features_of, head_features
from photoclass_plugin.models.model import UNKNOWN, UNRELIABLE
from photoclass_plugin.research.training.fitting import deal_images
from photoclass_plugin.research.training.graded import grow_graded
from photoclass_plugin.research.training.labels import Example
from photoclass_plugin.research.training.planning import never_accepted, plan_facets, train_model
from photoclass_plugin.research.training.recipes import Recipe, Settings
from tests.models.synthetic import CLASSES, examples, trained, vectors

SMALL = Recipe(Settings(groups=["hsv_moments"], trees=3), {})
NEW = np.arange(90) % 3


def guessed(result, topics=NEW, **options):
    return [image["scene"] for image in result.model.guess(vectors(topics, seed=1, **options))]


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "deviance", "pruning": "cross-validation", "pruning_folds": 2},
        {"trees": 1, "bootstrap": False, "pruning": "none", "surrogates": True, "min_leaf": 2},
        {"first_class": "close-up", "gate": 0.2, "priors": "data"},
        {"groups": ["semantic", "skin"], "graded_vote": True, "features_per_split": 0.5},
    ],
)
def test_every_sort_of_forest_learns(settings):
    names = [guess.class_name for guess in guessed(trained(**settings))]
    assert np.mean(np.array(names) == np.array(CLASSES)[NEW]) > 0.85


@pytest.mark.parametrize(
    "settings",
    [
        {"priors": {"indoor": 30, "outdoor": 1}},
        {"costs": {"indoor": {"outdoor": 30, "close-up": 30}}},
    ],
)
def test_priors_and_costs_favour_the_class_they_name(settings):
    def indoor(result):
        return sum(guess.class_name == "indoor" for guess in guessed(result, spread=4))

    assert indoor(trained(spread=4, **settings)) > indoor(trained(spread=4)) + 10


def test_the_local_rule_refuses_and_large_leaves_escape_it():
    def refusals(**settings):
        result = trained(spread=4, leaf_accuracy=0.9, **settings)
        return [guess.refusal for guess in guessed(result, spread=4)].count(UNRELIABLE)

    assert refusals(rejection="local") > refusals(rejection="leaf-size", large_leaf=3)
    assert refusals(rejection="global") == 0


def test_an_image_of_no_class_is_refused():
    result = trained(count=140, groups=["semantic"], trees=1, reject_unknown=True)
    assert [guess.refusal for guess in guessed(result, [0, 1, 7])] == [None, None, UNKNOWN]


def test_only_the_groups_that_trees_use_are_needed():
    model = trained(groups=["skin", "hsv_moments"]).model
    assert model.groups == ("detail", "hsv_moments")
    given = {group: vectors(NEW)[group] for group in model.groups}
    together = model.guess(given)
    assert together == [model.guess(take_rows(given, [row]))[0] for row in range(len(NEW))]


def test_a_blank_frame_gets_no_guess():
    given = vectors([0, 1])
    given["detail"][0] = 0
    assert [list(image) for image in trained().model.guess(given)] == [[], ["scene"]]


def test_labels_that_mean_nothing_are_never_accepted():
    labels = examples(list(np.random.default_rng(0).choice(CLASSES, 150)))
    recipe = Recipe(Settings(groups=["semantic"], trees=5, head_looseness=1000), {})
    result = train_model("x", labels, list(map(str, range(150))), [vectors([0] * 150)] * 2, recipe)
    assert set(result.model.thresholds(0.3)["scene"].values()) == {np.inf}


def test_thirty_images_a_class_come_with_advice_that_works():
    result = trained(count=30, spread=0.1)
    notes = list(never_accepted(result.model.parts[0], result.held_out["scene"], 0.02))
    assert len(notes) == 3
    assert "149 images" in notes[0] and "it has 30" in notes[0] and "max_error = 0.1 " in notes[0]
    assert max(result.model.thresholds(0.1)["scene"].values()) <= 1


def test_identical_files_count_once():
    topics = np.arange(30) % 2
    labels = examples([CLASSES[topic] for topic in topics] + ["indoor", "outdoor"])
    digests = [*map(str, range(30)), "0", "0"]
    result = train_model("x", labels, digests, [vectors([*topics, 0, 0])], SMALL)
    assert list(result.held_out["scene"].images) == list(range(30))
    assert result.held_out["scene"].allowed[0].all()
    assert "2 left out" in result.notes[0] and "31.jpg" in result.notes[1]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["cat"] * 20, "two classes or more"),
        (["cat"] * 20 + ["dog"] * 4, r"too few examples of dog \(4\)"),
        (["cat", "none"] * 20, "Rename it"),
    ],
)
def test_labels_that_cannot_teach_are_refused(labels, cause):
    with pytest.raises(PhotoclassError, match=cause):
        plan_facets(examples(labels, "pet"), SMALL)


def test_a_rare_class_is_left_out_and_parents_come_first():
    rows = [("indoor", "photo"), ("outdoor", "text")] * 5 + [("outdor", "photo")]
    labels = [Example("x", {"scene": (scene,), "kind": (kind,)}) for scene, kind in rows]
    (kind, scene), notes = plan_facets(labels, SMALL)
    assert (kind.name, scene.classes, scene.only_for) == ("kind", CLASSES[:2], ("kind", "photo"))
    assert "outdor (1)" in notes[0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"priors": {"indor": 1}}, "Did you mean indoor"), ({"only_for": "scene:indoor"}, "itself")],
)
def test_a_recipe_that_does_not_fit_the_labels_is_refused(settings, cause):
    with pytest.raises(PhotoclassError, match=cause):
        trained(**settings)


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["", *"abcd"])), max_size=60))
def test_no_fold_takes_a_whole_class_or_splits_a_source(extra):
    rows = [(each, "a") for each in range(3) for _ in range(5)] + extra
    truth, sources = map(np.array, zip(*rows, strict=True))
    folds, by_source = deal_images(truth, np.arange(len(truth)), list(sources), 0)
    assert all(np.bincount(truth[folds != fold], minlength=3).min() >= 2 for fold in set(folds))
    assert not by_source or all(len(set(folds[sources == name])) <= 1 for name in "abcd")


def test_sources_stay_whole_when_each_class_has_several():
    assert deal_images(np.arange(60) % 2, np.arange(60), ["a"] * 30 + ["b"] * 30, 0)[1]


def test_a_graded_vote_estimates_the_probability():
    random = np.random.default_rng(0)
    chances = np.array([[0.03], [0.2], [0.5], [0.8], [0.97]])
    X = chances.repeat(400, axis=0)
    y = (random.random(len(X)) < X[:, 0]).astype(int)
    estimator = ForestClassifier(60, costs=1 - np.eye(2), random_state=0)
    shares = grow_graded(estimator, X, y, np.arange(len(y))).vote(chances)[:, 1]
    assert shares == pytest.approx(chances[:, 0], abs=0.08)
    assert estimator.fit(X, y).predict_proba(chances)[3, 1] == 1


def test_the_head_is_logistic_regression():
    semantic = vectors(NEW)["semantic"].astype(np.float32)
    expected = LogisticRegression(C=4, tol=1e-7).fit(semantic, NEW).predict_proba(semantic)
    found = Head.fit(semantic, np.eye(3)[NEW], 4).probabilities(semantic)
    assert found == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("count", [2, 3, 8, 9])
def test_every_feature_of_a_head_has_a_name(count):
    assert features_of(np.eye(count)).shape[1] == len(head_features(list("abcdefghi")[:count]))
