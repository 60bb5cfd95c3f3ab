"""Vectors with known structure, so that training is tested without decoding anything."""

from pathlib import Path

import numpy as np

from photoclass_plugin.features.groups import compute
from photoclass_plugin.research.training.labels import Example
from photoclass_plugin.research.training.planning import train_model
from photoclass_plugin.research.training.recipes import Recipe, Settings

CLASSES = ("indoor", "outdoor", "close-up")
TOPICS = np.random.default_rng(0).normal(size=(8, 768))
SHARP = compute(np.indices((64, 64, 3), np.uint8)[0] % 8 * 32, ["detail"])["detail"]


def vectors(topics, seed=0, spread=1.0):
    """Vectors round each image's topic, and a first moment that gives the topic away."""
    random = np.random.default_rng(seed)
    topics = np.asarray(topics, int)
    semantic = TOPICS[topics] + random.normal(size=(len(topics), 768))
    moments = random.normal(size=(len(topics), 9)) * spread
    moments[:, 0] += 4 * topics
    return {
        "semantic": (semantic / np.linalg.norm(semantic, axis=1)[:, None]).astype(np.float16),
        "hsv_moments": moments.astype(np.float32),
        "skin": np.zeros((len(topics), 1), np.float32),
        "detail": np.tile(SHARP, (len(topics), 1)),
    }


def examples(labels, facet="scene", sources=None):
    sources = sources or [""] * len(labels)
    return [
        Example(Path(f"{row}.jpg"), {facet: tuple(label.split("|"))}, source)
        for row, (label, source) in enumerate(zip(labels, sources, strict=True))
    ]


def trained(count=40, spread=1.0, **settings):
    topics = np.arange(3 * count) % 3
    recipe = Recipe(Settings(**{"groups": ["hsv_moments"], "trees": 5} | settings), {})
    labelled = examples([CLASSES[topic] for topic in topics])
    digests = list(map(str, range(len(topics))))
    return train_model("test", labelled, digests, [vectors(topics, spread=spread)], recipe)
