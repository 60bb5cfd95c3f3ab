from dataclasses import replace

import numpy as np
import pytest

from photoclass_plugin.models.adaptation import REVIEW, adapt, tags
from photoclass_plugin.models.calibration import LEVELS, Calibration
from photoclass_plugin.models.classifier import take_rows
from tests.models.synthetic import CLASSES, trained, vectors

OLD = np.arange(150) % 3
LIBRARY = vectors(OLD, seed=2)


@pytest.fixture(scope="module")
def model():
    return trained(groups=["semantic"], graded_vote=True, trees=20).model


def names(model, topics):
    return [image["scene"].class_name for image in model.guess(vectors(topics, seed=3))]


def teach(model, topic, name, count=12):
    return adapt(model, "scene", vectors([topic] * count, 4), [name] * count, LIBRARY, 0.1)


def unexpected(model, topic):
    return min(CLASSES, key=names(model, [topic] * 20).count)


def test_answers_of_one_class_teach_their_topic_and_nothing_is_forgotten(model):
    wanted = unexpected(model, 5)
    tried = teach(model, 5, wanted)
    assert tried.better
    assert names(tried.model, [5] * 20) == [wanted] * 20
    assert names(tried.model, OLD) == [CLASSES[topic] for topic in OLD]
    assert tried.model.identity != model.identity
    assert tried.model.thresholds(0.1) == model.thresholds(0.1)


def test_the_same_answers_teach_the_same(model):
    wanted = unexpected(model, 5)
    assert teach(model, 5, wanted).model.identity == teach(model, 5, wanted).model.identity


def test_answers_from_the_queue_replace_no_tags_in_the_library(model):
    part, mixed = model.part("scene"), vectors(OLD, seed=5)
    mixed["semantic"] = (mixed["semantic"] + np.roll(mixed["semantic"], 1, axis=0)) / 2**0.5
    unsure = take_rows(mixed, tags(part, mixed, 0.1) == REVIEW)
    count = len(unsure["semantic"])
    tried = adapt(model, "scene", unsure, ["indoor"] * count, LIBRARY, 0.1)
    before = tags(part, LIBRARY, 0.1)
    after = tags(tried.model.part("scene"), LIBRARY, 0.1, standing=before)
    assert count >= 5 and (after == before)[before != REVIEW].all()


def test_a_few_answers_decide_a_long_unsure_series(model):
    strict = Calibration(np.tile(LEVELS < 0.9, (3, 1)) * 1.0)
    model = model.with_part(part := replace(model.part("scene"), calibration=strict))
    mixed = vectors(np.zeros(300, int), seed=5)
    mixed["semantic"] = (mixed["semantic"] + vectors(np.ones(300, int), 6)["semantic"]) / 2**0.5
    unsure = take_rows(mixed, tags(part, mixed, 0.1) == REVIEW)
    answered, rest = take_rows(unsure, slice(12)), take_rows(unsure, slice(12, None))
    library = {group: np.concatenate([LIBRARY[group], rest[group]]) for group in LIBRARY}
    tried = adapt(model, "scene", answered, [CLASSES[0]] * 12, library, 0.1)
    before, after = (
        each.part("scene").head.probabilities(rest["semantic"])[:, 0]
        for each in (model, tried.model)
    )
    assert len(after) > 200 and before.mean() < 0.6 and after.mean() > 0.9


def test_frames_of_one_burst_do_not_vouch_for_each_other(model):
    burst = take_rows(vectors([5]), [0] * 30)
    tried = adapt(model, "scene", burst, [unexpected(model, 5)] * 30, LIBRARY, 0.1)
    assert not tried.better and "4 more" in tried.note


def test_answers_at_random_are_not_used(model):
    classes = [CLASSES[topic] for topic in OLD[:60]]
    classes[::5] = np.random.default_rng(0).choice(CLASSES, 12)
    tried = adapt(model, "scene", vectors(OLD[:60], 4), classes, LIBRARY, 0.1)
    assert not tried.better and tried.model is model


def test_no_answers_and_no_library_are_no_error(model):
    assert not teach(model, 5, "indoor", count=0).better
    wanted = unexpected(model, 5)
    assert adapt(model, "scene", vectors([5] * 9), [wanted] * 9, vectors(OLD[:0]), 0.1).better


def test_a_model_without_a_head_says_what_to_do():
    tried = teach(trained().model, 5, "indoor")
    assert not tried.better and "photoclass train FOLDER" in tried.note
