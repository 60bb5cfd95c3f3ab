from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin import PhotoclassError
from photoclass_plugin.records import Facet
from photoclass_plugin.search.parsing import parse
from photoclass_plugin.search.periods import read_period
from photoclass_plugin.search.phrases import read_phrases

FACETS = [Facet("scene", ("indoor", "outdoor")), Facet("pet", ("dog", "Rex"))]


@pytest.mark.parametrize(
    ("typed", "terms"),
    [
        ("cats or horses 2019", "cat,horse taken:2019"),
        ("cats or horses on a beach", "cat,horse beach"),
        ("dogs or cats or rex in the snow", "pet:dog,subject:cat,pet:rex snow"),
        ("beach in 2018 or 2019", "beach taken:2018,taken:2019"),
        ("beach 2018 or snow 2019", "beach taken:2018 , snow taken:2019"),
        ("cat on a sofa or horse on a beach", "cat sofa , horse beach"),
        ("beach without people or cats", "beach ^people,cat"),
        ("cat or no people", "cat , ^people"),
        ("cat or path:x", "cat , path:x"),
        ("beach from 2018 to 2020", "beach taken:2018..2020"),
        ("beach in June, 2019, snow", "beach taken:2019-06, snow"),
        ("beach but no people", "beach ^people"),
        ("beach -cat", "beach ^cat"),
        ("-cat", "^cat"),
        ("Cats & horses.", "cat horse"),
        ("#cat", "cat"),
        ("Rex's videos outside?", "Rex type:video scene:outdoor"),
    ],
)
def test_a_phrase_means_what_it_would_to_a_person(typed, terms):
    assert read_phrases(typed.split(), FACETS) == terms.split()
    assert ":" in typed or parse([typed], FACETS).groups == parse(terms.split(), FACETS).groups


def test_the_users_classes_keep_their_meaning():
    classes = ("hot", "dog", "before", "2019", "video", "or", "no", "outside", "-5", "St.")
    assert read_phrases(classes, [Facet("mine", classes), FACETS[0]]) == list(classes)


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("12th of June 2019", "2019-06-12"),
        ("Sept 3, 2019", "2019-09-03"),
        ("06/2019", "2019-06"),
        ("2018-2020", "2018..2020"),
        ("2018..", "2018.."),
        ("between june and august 2019", "2019-06..2019-08"),
        ("before 2020", "..2019"),
        ("before january 2020", "..2019-12"),
        ("after 2020-02-28", "2020-02-29.."),
        ("since last year", "2023.."),
        ("last month", "2023-12"),
        ("yesterday", "2023-12-31"),
        ("31 june 2019", None),
        ("2019 to beach", None),
    ],
)
def test_periods(text, period):
    assert read_period(text, date(2024, 1, 1)) == period


WORDS = "dog cats or no the june 2019 31 to before , beach, video -cat last year ^dog 2019.."


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8))
def test_typing_what_a_phrase_was_read_as_is_the_same_search(words):
    try:
        query = parse(words, FACETS)
    except PhotoclassError:
        return
    assert parse(query.read_as.split() or words, FACETS).groups == query.groups


@pytest.mark.parametrize(
    ("typed", "message"),
    [("dgo", r"mean dog\? "), ("birthday", "birthday-cake"), ("beach in june", "a year")],
)
def test_advice(typed, message):
    with pytest.raises(PhotoclassError, match=message):
        parse([typed], FACETS)
