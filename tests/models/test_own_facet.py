from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photoclass_plugin.encoders.networks import DINOV2, NETWORKS
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.features.groups import compute
from photoclass_plugin.models.own_facet import OwnFacet, fit_own_facet
from photoclass_plugin.records import Facet
from tests.encoders.places import QUEUED, place_vectors, tags
from tests.encoders.samples import landscape

PETS = Facet("pet", ("cat", "dog"))
SUBJECTS = np.linalg.qr(np.random.default_rng(0).normal(size=(768, 40)))[0].T
CAT, DOG, OTHERS = SUBJECTS[0], SUBJECTS[1], SUBJECTS[2:]


def photos(subjects, count, seed):
    """Vectors in which two photos of one subject have a cosine of about 0.5, as in DINOv2."""
    random = np.random.default_rng(seed)
    rows = random.choice(np.atleast_2d(subjects), count) + random.normal(0, 0.036, (count, 768))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float16)


def pets(library, nones=()):
    examples = np.vstack([photos(CAT, 10, 1), photos(DOG, 10, 2), *nones])
    answers = ["cat"] * 10 + ["dog"] * 10 + [None] * len(nones)
    return fit_own_facet(PETS, "semantic", examples, answers, library)


@pytest.fixture(scope="module")
def model():
    return pets(photos(SUBJECTS, 300, 3))


@pytest.mark.parametrize(
    "library",
    [photos(SUBJECTS, 600, 3), photos(SUBJECTS, 20, 3), photos(SUBJECTS[:2], 300, 3), np.empty(0)],
    ids=["mixed", "tiny", "nothing but pets", "empty"],
)
def test_classes_are_found_and_the_rest_is_left_alone(library):
    model = pets(library)
    assert np.mean(tags(model, photos(CAT, 100, 4)) == "cat") > 0.8
    assert np.mean(tags(model, photos(DOG, 100, 5)) == "dog") > 0.8
    assert set(tags(model, photos(OTHERS, 300, 6))) == {"none"}


def test_one_class_is_enough():
    facet, library = Facet("boat", ("ours",)), photos(SUBJECTS, 300, 3)
    model = fit_own_facet(facet, "semantic", photos(CAT, 10, 1), ["ours"] * 10, library)
    assert np.mean(tags(model, photos(CAT, 100, 4)) == "ours") > 0.8
    assert set(tags(model, photos(OTHERS, 100, 6))) == {"none"}


def test_a_photo_of_both_is_queued_or_tagged_but_never_dismissed(model):
    found = tags(model, photos(CAT + DOG, 100, 4))
    assert np.mean(found == QUEUED) > 0.3 and "none" not in found


def test_none_answers_take_back_a_look_alike():
    lynx, library = CAT + 0.6 * OTHERS[0], photos(OTHERS[1:], 300, 3)
    assert np.mean(tags(pets(library), photos(lynx, 100, 7)) == "cat") > 0.5
    corrected = pets(library, nones=photos(lynx, 6, 8))
    assert np.mean(tags(corrected, photos(lynx, 100, 7)) == "cat") < 0.05
    assert np.mean(tags(corrected, photos(CAT, 100, 4)) == "cat") > 0.7


def test_too_few_examples_say_what_to_do():
    facet = Facet("pet", ("cat", "guinea pig"))
    with pytest.raises(PhotoclassError, match=r"'guinea pig' has 1.*label 'pet:guinea pig' FILE"):
        fit_own_facet(facet, "semantic", photos(CAT, 4, 1), ["cat"] * 3 + ["guinea pig"], OTHERS)
    with pytest.raises(PhotoclassError, match="'cat' has 0, 'dog' has 0"):
        fit_own_facet(PETS, "semantic", np.empty(0), [], OTHERS)
    with pytest.raises(PhotoclassError, match="has no class 'cow'"):
        fit_own_facet(PETS, "semantic", photos(CAT, 1, 1), ["cow"], OTHERS)


def test_a_blank_frame_gets_no_guess(model):
    frames = [np.full((90, 120, 3), 12, np.uint8), landscape()]
    detail = np.array([compute(frame, ["detail"])["detail"] for frame in frames])
    blank, picture = model.guess({"semantic": photos(CAT, 2, 4), "detail": detail})
    assert blank == {} and picture["pet"].class_name == "cat"


@settings(max_examples=15)
@given(st.lists(st.sampled_from([0, 1, 2]), max_size=8), st.integers(0, 30), st.booleans())
def test_any_answers_give_sound_guesses_that_ignore_their_neighbours(more, size, by_words):
    answers = [("cat", "dog", None)[index] for index in [0, 1] * 3 + more]
    examples = photos(CAT, 1, 1).repeat(len(answers), axis=0)  # Copies that contradict each other.
    texts = SUBJECTS[:2] if by_words else None
    model = fit_own_facet(PETS, "words", examples, answers, photos(SUBJECTS, size, 3), texts)
    detail = compute(landscape(), ["detail"])["detail"][None]
    rows = photos(SUBJECTS[:4], 5, 4)
    together = model.guess({"words": rows, "detail": detail.repeat(5, axis=0)})
    assert together == [model.guess({"words": row[None], "detail": detail})[0] for row in rows]
    for guess in (guesses["pet"] for guesses in together):
        shares = {**guess.shares, None: 1 - sum(guess.shares.values())}
        assert guess.confidence == pytest.approx(shares[guess.class_name], abs=1e-5)
        assert guess.confidence >= max(shares.values()) - 1e-5 and min(shares.values()) > -1e-5


def test_identity_follows_what_was_taught_and_survives_a_file(model, tmp_path):
    assert pets(photos(SUBJECTS, 300, 3)).identity == model.identity
    assert pets(photos(SUBJECTS, 300, 4)).identity != model.identity
    saved = OwnFacet(Facet("animal", ("été", "猫"), ("kind", "photo")), "semantic", model.head)
    saved.save(tmp_path / "facet.npz")
    loaded = OwnFacet.load(tmp_path / "facet.npz")
    assert (loaded.identity, loaded.facets) == (saved.identity, saved.facets)
    assert [file.name for file in tmp_path.iterdir()] == ["facet.npz"]


def test_a_stale_or_damaged_file_is_refused(model, tmp_path, monkeypatch):
    model.save(file := tmp_path / "facet.npz")
    monkeypatch.setitem(NETWORKS, "semantic", replace(DINOV2, version=99))
    with pytest.raises(PhotoclassError, match="another version of the network"):
        OwnFacet.load(file)
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(PhotoclassError, match="photoclass train"):
        OwnFacet.load(file)


def test_ten_real_photos_a_class_teach_a_facet(shared):
    found = place_vectors(shared, "semantic", ["kitchen", "waterfall", "library", "highway"], 30)
    facet = Facet("place", ("kitchen", "waterfall"))
    examples = np.vstack([found[name][:10] for name in facet.classes])
    library = np.vstack([rows[10:] for rows in found.values()])
    model = fit_own_facet(facet, "semantic", examples, np.repeat(facet.classes, 10), library)
    for name in facet.classes:
        assert np.mean(tags(model, found[name][10:]) == name) >= 0.7
    assert np.mean(tags(model, np.vstack([found["library"], found["highway"]])) == "none") >= 0.9
