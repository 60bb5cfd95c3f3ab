"""What must hold for any order of answers and undos, and for any folders."""

import os
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.reports import Receipt
from photoclass_plugin.review.answers import giving, withdrawing
from photoclass_plugin.web.browsing import _branches
from photoclass_plugin.web.session import Session
from tests.pictures import KIND, SCENE

FACETS = [KIND, SCENE]
ANSWERS = [(facet.name, name) for facet in FACETS for name in facet.classes]


def shown(photo):
    return {key: label.class_name for key, label in photo.resolve(FACETS).items()}


def answer_all(given_answers):
    photo, session, states = PhotoLabels(), Session(None), []
    for number, (key, name) in enumerate(given_answers):
        states.append(shown(photo))
        giving(key, name, FACETS, receipt := Receipt())(1, photo)
        session.remember(str(number), receipt)

    def undo(number):
        with session.withdrawing(str(number)) as receipt:
            withdrawing(receipt, FACETS, set())(1, photo)

    return photo, states, undo


@given(st.lists(st.sampled_from(ANSWERS), max_size=8))
def test_undoing_from_the_last_passes_through_every_earlier_state(given_answers):
    photo, states, undo = answer_all(given_answers)
    for number, state in reversed(list(enumerate(states))):
        undo(number)
        assert shown(photo) == state


@given(st.lists(st.sampled_from(SCENE.classes), min_size=2, max_size=6), st.data())
def test_undoing_earlier_answers_in_any_order_spares_the_last(scenes, data):
    photo, _, undo = answer_all([("scene", name) for name in scenes])
    for number in data.draw(st.permutations(range(len(scenes) - 1))):
        undo(number)
        assert shown(photo)["scene"] == scenes[-1]


@given(st.lists(st.lists(st.sampled_from(["a", "ab", "b c"]), max_size=3)))
def test_each_folder_filter_counts_its_tree_and_narrows_the_search(trees):
    folders = Counter(os.path.join(os.sep, "top", *names, "") for names in trees)
    for branch in _branches(folders):
        inside = [n for folder, n in folders.items() if folder.startswith(branch["path"] + os.sep)]
        assert 0 < branch["count"] == sum(inside) < len(trees)
