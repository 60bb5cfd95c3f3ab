from pathlib import Path

import numpy as np
import pytest

from photoclass_plugin.encoders.inference import encode_image, encode_texts
from photoclass_plugin.encoders.networks import SIGLIP, SIGLIP_TEXT
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.models.own_facet import fit_own_facet
from photoclass_plugin.records import Facet
from tests.encoders.places import QUEUED, place_vectors, tags
from tests.encoders.samples import landscape

PLACES = ["kitchen", "waterfall", "windmill", "library", "highway", "laundromat", "mountain"]
FACET = Facet("place", ("kitchen", "waterfall", "windmill"))
NOTHING = np.empty((0, 768), np.float16)


@pytest.fixture(scope="module")
def graph():
    return prepare(SIGLIP_TEXT)


@pytest.fixture(scope="module")
def places(shared):
    return place_vectors(shared, "words", PLACES, 20)


def others(places):
    return np.vstack([places[name] for name in PLACES if name not in FACET.classes])


@pytest.mark.parametrize("text", ["", "  ", "?!", "_"])
def test_a_text_without_a_word_is_refused(text):
    with pytest.raises(PhotoclassError, match="holds no word"):
        encode_texts(Path("never opened"), [text])[0]


@pytest.mark.words
def test_a_true_description_matches_well_and_a_false_one_does_not(graph):
    picture = encode_image(SIGLIP, prepare(SIGLIP), landscape())
    assert picture @ encode_texts(graph, ["a drawing of a red house"])[0] >= SIGLIP.good_match
    assert picture @ encode_texts(graph, ["dog on a beach"])[0] < SIGLIP.good_match


@pytest.mark.words
def test_joined_words_in_a_class_name_are_read_apart(graph):
    spaced, *joined = encode_texts(graph, ["ice skating", "ice_skating", "Ice-Skating"])
    assert (joined == spaced).all()


@pytest.mark.words
def test_each_name_ranks_its_own_photos_first(graph, places):
    photos, truth = np.vstack(list(places.values())), np.repeat(PLACES, 20)
    hits = [
        truth[np.argsort(-photos @ encode_texts(graph, [name])[0])[:10]] == name for name in PLACES
    ]
    assert np.mean(hits) >= 0.95


@pytest.mark.words
def test_names_alone_make_a_facet(graph, places):
    texts = encode_texts(graph, FACET.classes)
    model = fit_own_facet(FACET, "words", NOTHING, [], others(places), texts)
    assert np.mean([tags(model, places[name]) == name for name in FACET.classes]) >= 0.6
    rest = tags(model, others(places))
    assert np.isin(rest, FACET.classes).mean() < 0.02 and np.mean(rest == QUEUED) < 0.1
    assert fit_own_facet(FACET, "words", NOTHING, [], NOTHING, texts).identity == model.identity


@pytest.mark.words
@pytest.mark.parametrize("library_size", [0, 68])
def test_answers_correct_a_description_that_is_too_wide_or_too_narrow(graph, places, library_size):
    texts = encode_texts(graph, ["kitchen", "waterfall or mountain", "flour making"])
    library = np.vstack([places["kitchen"][:8], others(places)[:60]])[:library_size]
    examples = np.vstack([places[name][:8] for name in ("waterfall", "windmill", "mountain")])
    answers = ["waterfall"] * 8 + ["windmill"] * 8 + [None] * 8
    before = fit_own_facet(FACET, "words", NOTHING, [], library, texts)
    after = fit_own_facet(FACET, "words", examples, answers, library, texts)

    def right(model, place, tag):
        return np.mean(tags(model, places[place][8:]) == tag)

    assert right(after, "mountain", "none") > right(before, "mountain", "none")
    assert right(after, "windmill", "windmill") > right(before, "windmill", "windmill")
    assert right(after, "kitchen", "kitchen") >= right(before, "kitchen", "kitchen") - 0.1
    assert right(after, "highway", "none") == 1
