"""Real vectors of the corpus's places, and what an own facet makes of vectors."""

import csv

import numpy as np

from photoclass_plugin.encoders.inference import encode_image
from photoclass_plugin.encoders.networks import NETWORKS
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.features.groups import compute
from photoclass_plugin.media.decode import load
from tests.encoders.samples import landscape

QUEUED = "?"


def place_vectors(shared, group, places, count):
    """By place, the vectors of its first photos in the corpus."""
    with open(shared / "corpus" / "labels.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    graph, found = prepare(NETWORKS[group]), {}
    for place in places:
        paths = [shared / "corpus" / row["path"] for row in rows if row["place"] == place][:count]
        found[place] = np.array(
            [encode_image(NETWORKS[group], graph, load(path).pixels) for path in paths]
        )
    return found


def tags(model, vectors):
    """What becomes of each photo under an own facet: a class, "none", or QUEUED."""
    detail = np.tile(compute(landscape(), ["detail"])["detail"], (len(vectors), 1))
    needed = model.thresholds(0.02)[model.name]
    guesses = [row[model.name] for row in model.guess({model.group: vectors, "detail": detail})]
    sure = [not guess.refusal and guess.confidence >= needed[guess.class_name] for guess in guesses]
    return np.where(sure, [guess.class_name or "none" for guess in guesses], QUEUED)
