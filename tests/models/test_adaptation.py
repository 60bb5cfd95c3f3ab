import numpy as np
import pytest

from photoclass_plugin.models.adaptation import adapt
from photoclass_plugin.models.classifier import take_rows
from tests.models.synthetic import CLASSES, trained, vectors

OLD = np.arange(150) % 3
LIBRARY = vectors(OLD, seed=2)


@pytest.fixture(scope="module")
def model():
    return trained(groups=["semantic"], graded_vote=True, trees=20).model


def names(model, topics):
    return [image["scene"].class_name for image in model.guess(vectors(topics, seed=3))]


def teach(model, topic, name, count=12, **options):
    return adapt(model, "scene", vectors([topic] * count, 4), [name] * count, LIBRARY, **options)


def unexpected(model, topic):
    return min(CLASSES, key=names(model, [topic] * 20).count)


def test_answers_of_one_class_teach_their_topic_and_nothing_is_forgotten(model):
    wanted = unexpected(model, 5)
    tried = teach(model, 5, wanted)
    assert tried.better and tried.after > tried.before
    assert names(tried.model, [5] * 20) == [wanted] * 20
    assert names(tried.model, OLD) == [CLASSES[topic] for topic in OLD]
    assert tried.model.identity != model.identity
    assert tried.model.thresholds(0.1) == model.thresholds(0.1)


def test_the_same_answers_teach_nothing_twice_and_new_ones_do(model):
    first, second = unexpected(model, 5), unexpected(model, 6)
    current = teach(model, 5, first).model
    again = teach(model, 5, first, current=current)
    assert not again.better and again.model is current
    answers, classes = vectors([5] * 12 + [6] * 12, 4), [first] * 12 + [second] * 12
    more = adapt(model, "scene", answers, classes, LIBRARY, current=current)
    assert more.better and names(more.model, [5, 6]) == [first, second]


def test_frames_of_one_burst_do_not_vouch_for_each_other(model):
    burst = take_rows(vectors([5]), [0] * 30)
    tried = adapt(model, "scene", burst, [unexpected(model, 5)] * 30, LIBRARY)
    assert not tried.better and "4 more" in tried.note


def test_answers_at_random_are_not_used(model):
    classes = [CLASSES[topic] for topic in OLD[:60]]
    classes[::5] = np.random.default_rng(0).choice(CLASSES, 12)
    tried = adapt(model, "scene", vectors(OLD[:60], 4), classes, LIBRARY)
    assert not tried.better and tried.model is model


def test_no_answers_and_no_library_are_no_error(model):
    assert not teach(model, 5, "no such class").better
    wanted = unexpected(model, 5)
    assert adapt(model, "scene", vectors([5] * 9), [wanted] * 9, vectors(OLD[:0])).better


def test_a_model_without_a_head_says_what_to_do():
    tried = teach(trained().model, 5, "indoor")
    assert not tried.better and "photoclass train FOLDER" in tried.note
