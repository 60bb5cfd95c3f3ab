import csv
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.media.decode import load
from photoclass_plugin.models.subjects import (
    MODEL_FILE,
    SubjectModel,
    shipped_subjects,
    with_parents,
    with_rivals,
)
from photoclass_plugin.vocabulary import trained_words, vocabulary

CLUTTER = {"screenshot", "meme", "document", "receipt", "handwriting", "whiteboard", "qr-code"}
CORE = {
    *("people", "portrait", "animal", "dog", "cat", "bird", "horse", "cow", "sheep", "flower"),
    *("tree", "food", "car", "bus", "train", "boat", "bicycle", "motorcycle", "airplane"),
    *("sunset", "night", "sea", "clouds"),
}


def unit_vectors(seed, count):
    vectors = np.random.default_rng(seed).normal(size=(count, 768))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)


def accepted_words(files):
    extractor, model = Extractor.prepare(["semantic"]), shipped_subjects()
    vectors = np.array([extractor.vectors(load(file))["semantic"] for file in files])
    accepted = with_parents(model.confidences(vectors) >= model.accept)
    return [{model.words[column] for column in np.flatnonzero(row)} for row in accepted]


def test_each_spelling_means_one_word():
    spellings = [s for word in vocabulary().values() for s in (word.name, *word.synonyms)]
    assert len(spellings) == len(set(spellings))
    assert all(re.fullmatch(r"[a-z]+(-[a-z]+)*", spelling) for spelling in spellings)
    classes = {"photo", "graphic", "text", "indoor", "outdoor", "close-up", "none"}
    assert not classes & set(spellings)


def test_parents_come_first():
    names = list(vocabulary())
    for word in vocabulary().values():
        assert word.parent is None or names.index(word.parent) < names.index(word.name)


def test_a_word_brings_all_its_parents():
    names = np.array(list(trained_words()))
    flags = with_parents((names == "butterfly")[None])
    assert list(names[flags[0]]) == ["animal", "insect", "butterfly"]


def test_the_vocabulary_loads_without_numpy():
    code = (
        "import sys; from photoclass_plugin.vocabulary import vocabulary; vocabulary(); "
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_model_is_small_and_knows_the_vocabulary():
    assert shipped_subjects().words == tuple(trained_words())
    assert MODEL_FILE.stat().st_size < 3_000_000


def test_only_words_that_earned_it_are_written():
    model = shipped_subjects()
    written = np.isfinite(model.accept)
    assert written.sum() >= 150
    assert (model.suggest < model.accept).all()
    assert (with_parents(written[None]) == written).all()
    for word in np.array(model.words)[written]:
        assert model.figures[word].precision >= 0.85
        assert model.figures[word].tags >= 40


def test_the_words_that_people_search_for_most_are_written():
    """The docs name the one that is only suggested."""
    model = shipped_subjects()
    written = set(np.array(model.words)[np.isfinite(model.accept)])
    assert (CORE | CLUTTER) - written == {"sheep"}


@given(st.lists(st.floats(-20, 20), min_size=4, max_size=4, unique=True))
def test_rivals_lower_each_other_and_keep_their_order(values):
    before = np.array([values])
    after = with_rivals(before.copy(), [[0, 1, 2]])
    assert (after <= before).all()
    assert after[0, 3] == before[0, 3]
    assert after[0, before[0, :3].argmax()] == pytest.approx(after[0, :3].max())


def test_a_sure_word_outweighs_a_doubtful_look_alike():
    after = with_rivals(np.array([[6.0, 1.0]]), [[0, 1]])
    assert after[0, 0] > 5
    assert after[0, 1] < 0


def test_the_docs_give_each_written_words_figures():
    model = shipped_subjects()
    docs = (Path(__file__).parents[2] / "docs/subjects.md").read_text(encoding="utf-8")
    for word in np.array(model.words)[np.isfinite(model.accept)]:
        assert re.search(rf"^\| `{word}` \|.* {model.figures[word].precision:.0%} ", docs, re.M)


@given(seed=st.integers(0, 1000), count=st.integers(0, 20))
def test_a_row_does_not_depend_on_its_batch(seed, count):
    model, vectors = shipped_subjects(), unit_vectors(seed, count)
    together = model.confidences(vectors)
    assert together.dtype == np.float32
    assert together.shape == (count, len(model.words))
    assert ((together >= 0) & (together <= 1)).all()
    for vector, row in zip(vectors, together, strict=True):
        assert model.confidences(vector[None])[0] == pytest.approx(row, abs=1e-4)


def test_a_saved_model_loads_the_same_and_its_id_follows_its_content(tmp_path):
    shipped_subjects().save(tmp_path / "same.npz")
    copy = SubjectModel.load(tmp_path / "same.npz")
    assert copy.id == shipped_subjects().id
    copy.accept[0] += 0.01
    copy.save(tmp_path / "other.npz")
    assert SubjectModel.load(tmp_path / "other.npz").id != copy.id


def test_real_photos_get_their_subject(shared):
    with (shared / "corpus/labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for column, value, word in [
        ("source", "tf-flowers", "flower"),
        ("place", "kitchen", "kitchen"),
    ]:
        files = [shared / "corpus" / row["path"] for row in rows if row[column] == value][:12]
        assert sum(word in words for words in accepted_words(files)) >= 7


def test_pages_and_plots_get_no_subject_of_a_photo(shared):
    folders = ("sroie", "old-books", "sklearn-plots", "debian-screenshots")
    files = [file for name in folders for file in sorted(shared.glob(f"corpus/{name}/*"))[:5]]
    assert set().union(*accepted_words(files)) <= CLUTTER
