import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photoclass_plugin.encoders import inference
from photoclass_plugin.encoders.build import convert, fetch
from photoclass_plugin.encoders.inference import encode_image, encode_texts, tokenize
from photoclass_plugin.encoders.networks import (
    DINOV2,
    GRAPH_FILE,
    NETWORKS,
    SIGLIP_TEXT,
    TEXT_TOKENS,
)
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.errors import PhotoclassError
from tests.encoders.samples import REFERENCE_FILE, SENTENCE, STRIDE, landscape

REFERENCE = json.loads(REFERENCE_FILE.read_text())


def agreement(name, vector):
    """The correlation with what transformers gave, over the numbers on file."""
    return np.corrcoef(vector[::STRIDE], REFERENCE[name])[0, 1]


def test_in_float32_the_graph_gives_the_numbers_of_transformers(tmp_path):
    convert("semantic", fetch(DINOV2.source), tmp_path, int8=False)
    vector = encode_image(DINOV2, tmp_path / GRAPH_FILE, landscape())
    assert vector[::STRIDE] == pytest.approx(REFERENCE["semantic"], abs=3e-4)


@pytest.mark.parametrize("name", ["semantic", pytest.param("words", marks=pytest.mark.words)])
def test_in_int8_a_picture_stays_close_to_transformers(name):
    assert (
        agreement(name, encode_image(NETWORKS[name], prepare(NETWORKS[name]), landscape())) > 0.98
    )


def test_the_kernel_for_older_processors_gives_the_same_vector(monkeypatch):
    graph = prepare(DINOV2)
    usual = encode_image(DINOV2, graph, landscape())
    monkeypatch.setattr(
        inference, "_session", lambda graph, built: inference._open(graph, safe_kernel=True)
    )
    assert encode_image(DINOV2, graph, landscape()) == pytest.approx(usual, abs=1e-3)


@settings(max_examples=20)
@given(st.integers(1, 320), st.integers(1, 320), st.integers(0, 255), st.integers(0, 255))
def test_any_picture_gives_a_unit_vector_whatever_came_before(height, width, one, other):
    graph = prepare(DINOV2)
    pixels = np.random.default_rng(0).choice(np.uint8([one, other]), (height, width, 3))[:, ::-1]
    vector = encode_image(DINOV2, graph, pixels)
    assert (vector.shape, vector.dtype) == ((768,), np.float16)
    assert np.linalg.norm(vector.astype(float)) == pytest.approx(1, abs=1e-3)
    encode_image(DINOV2, graph, landscape())
    assert np.array_equal(encode_image(DINOV2, graph, pixels), vector)


def test_a_damaged_cache_says_what_to_delete(tmp_path):
    folder = shutil.copytree(prepare(DINOV2).parent, tmp_path / "copy")
    (folder / "graph.weights").write_bytes(b"cut short")
    with pytest.raises(PhotoclassError, match="copy does not load: delete that folder"):
        encode_image(DINOV2, folder / GRAPH_FILE, landscape())


@pytest.mark.words
def test_a_sentence_stays_close_to_transformers_whatever_comes_with_it():
    graph = prepare(SIGLIP_TEXT)
    vectors = encode_texts(graph, ["a tractor", SENTENCE, "a red HOUSE under  the sun"])
    assert agreement("words-text", vectors[1]) > 0.98
    assert np.array_equal(vectors[1], vectors[2])
    assert encode_texts(graph, []).shape == (0, 768)


@pytest.mark.words
@given(st.text(st.characters(), max_size=300))
def test_any_text_gives_64_tokens_that_end_in_padding(text):
    tokens = tokenize(prepare(SIGLIP_TEXT), text)
    assert tokens.shape == (TEXT_TOKENS,) and tokens[-1] == 1
