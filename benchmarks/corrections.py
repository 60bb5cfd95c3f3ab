"""Measures how the default model learns from corrections, and what it forgets.

    python benchmarks/corrections.py CORPUS/labels.csv

An owner wants the corpus's `food` photos, which the model calls close-up, tagged indoor. The
library is the whole corpus. Prints the learning curve of docs/models.md.
"""

import argparse
from pathlib import Path

import numpy as np

from photoclass_plugin.folders import Home
from photoclass_plugin.models.adaptation import adapt
from photoclass_plugin.models.classifier import take_rows
from photoclass_plugin.models.files import load_model
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.labels import read_labels

MAX_ERROR = 0.02
LIBRARY_SAMPLE = 2000
FULL_OF_FOOD = ("food", "mixed-snapshots")


def scenes(model, vectors):
    """Each photo's guessed scene, and whether it is accepted."""
    part = model.part("scene")
    guesses, thresholds = part.guess(vectors), part.thresholds(MAX_ERROR)
    accepted = [guess.confidence >= thresholds[guess.class_name] for guess in guesses]
    return np.array([guess.class_name for guess in guesses]), np.array(accepted)


def draw(shipped, vectors, photos, corrections, seed):
    """Shares: other food accepted as indoor; non-food photos right, queued, and wrongly tagged."""
    random = np.random.default_rng(seed)
    sources = np.array([photo.source for photo in photos])
    answered, unseen = np.split(
        random.permutation(np.flatnonzero(sources == "food")), [corrections]
    )
    library = random.permutation(np.delete(np.arange(len(photos)), answered))[:LIBRARY_SAMPLE]
    answers = take_rows(vectors, answered)
    tried = adapt(
        shipped, "scene", answers, ["indoor"] * corrections, take_rows(vectors, library), seed
    )
    guessed, accepted = scenes(tried.model, vectors)
    right = np.array([g in p.classes["scene"] for g, p in zip(guessed, photos, strict=True)])
    rest = ~np.isin(sources, FULL_OF_FOOD)
    followed = (accepted & (guessed == "indoor"))[unseen]
    return (
        followed.mean(),
        right[rest].mean(),
        1 - accepted[rest].mean(),
        1 - right[rest & accepted].mean(),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    shipped = load_model("default")
    photos = [e for e in read_labels(arguments.labels).examples if "scene" in e.classes]
    found = labelled_vectors([photo.path for photo in photos], shipped.groups, home=Home.locate())
    photos, vectors = [photos[row] for row in found.kept], found.variants["plain"]
    print("| Corrections | Other food tagged `indoor` | Non-food right | In review | Wrong tags |")
    print("|---|---|---|---|---|")
    for corrections in (0, 5, 10, 20, 35, 50, 75):
        draws = [draw(shipped, vectors, photos, corrections, s) for s in range(arguments.draws)]
        print(f"| {corrections} |", " | ".join(f"{x:.1%}" for x in np.mean(draws, axis=0)), "|")


if __name__ == "__main__":
    main()
