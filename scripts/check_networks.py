"""Compares our ONNX graphs with the transformers implementation of the same weights.

    pip install ".[words]" torch transformers
    python scripts/check_networks.py PHOTO...

Exits with 1 if a float32 graph or the tokenizer disagrees. `--reference` also rewrites the
numbers that tests/encoders/ holds the networks to.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, SiglipTokenizer

from photoclass_plugin.encoders.build import convert, fetch
from photoclass_plugin.encoders.inference import encode_image, encode_texts, squeeze, tokenize
from photoclass_plugin.encoders.networks import (
    GRAPH_FILE,
    NETWORKS,
    TEXT_TOKENS,
)
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.media.decode import load

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.encoders.samples import REFERENCE_FILE, SENTENCE, STRIDE, landscape

TEXTS = [SENTENCE, "kitchen", "  Crème   brûlée!", "two cats, asleep", "東京", "far " * 100]
COLOURS = {"semantic": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), "words": (0.5, 0.5)}


def theirs(name, inputs):
    source = NETWORKS[name].source
    model = AutoModel.from_pretrained(source.repository, revision=source.revision)
    if name == "words-text":
        tokenizer = SiglipTokenizer.from_pretrained(source.repository, revision=source.revision)
        padding = {"padding": "max_length", "max_length": TEXT_TOKENS, "truncation": True}
        tokens = tokenizer(inputs, return_tensors="pt", **padding).input_ids
        if tokens.tolist() != [tokenize(prepare(NETWORKS[name]), text).tolist() for text in inputs]:
            sys.exit("The tokens differ.")
        return model.text_model(tokens).pooler_output
    mean, deviation = COLOURS[name]
    pixels = (
        np.array([squeeze(NETWORKS[name], picture) for picture in inputs]) / 255 - mean
    ) / deviation
    batch = torch.tensor(pixels, dtype=torch.float32).permute(0, 3, 1, 2)
    if name == "words":
        return model.vision_model(batch, interpolate_pos_encoding=True).pooler_output
    tokens = model(batch).last_hidden_state
    return torch.hstack([tokens[:, 0], tokens[:, 1:].mean(1)])


def ours(name, graph, inputs):
    if name == "words-text":
        return encode_texts(graph, inputs)
    return np.array(
        [encode_image(NETWORKS[name], graph, picture) for picture in inputs], np.float32
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--reference", action="store_true")
    arguments = parser.parse_args()
    pictures = [landscape(), *(load(path).pixels for path in arguments.photos)]
    reference, agree = {}, True
    for name, network in NETWORKS.items():
        source = network.source
        inputs = TEXTS if name == "words-text" else pictures
        with torch.no_grad():
            expected = torch.nn.functional.normalize(theirs(name, inputs)).numpy()
        reference[name] = [round(float(value), 4) for value in expected[0, ::STRIDE]]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            convert(name, fetch(source), Path(folder), int8=False)
            exact = (ours(name, Path(folder, GRAPH_FILE), inputs) * expected).sum(axis=1)
        rounded = (ours(name, prepare(NETWORKS[name]), inputs) * expected).sum(axis=1)
        agree &= exact.min() > 0.999
        print(
            f"{name:10}  float32: least cosine {exact.min():.4f}   "
            f"int8: mean {rounded.mean():.4f}, least {rounded.min():.4f}"
        )
    if arguments.reference:
        REFERENCE_FILE.write_text(json.dumps(reference) + "\n")
    sys.exit(not agree)


if __name__ == "__main__":
    main()
