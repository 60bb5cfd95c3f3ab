"""Measures classes by words and subjects of the user's own, and prints tables of docs/facets.md.

    python benchmarks/words.py CORPUS/labels.csv LISTS IMAGES

LISTS holds mirflickr.csv and coco.csv, and IMAGES/LIST/BLOB.jpg are their images, as for
scripts/rebuild_subjects.py. The first run encodes 1,400 images with both networks.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.inference import encode_texts
from photoclass_plugin.encoders.networks import SIGLIP, SIGLIP_TEXT
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.folders import Home
from photoclass_plugin.models.own_facet import CLASS_THRESHOLD, NONE_THRESHOLD, fit_own_facet
from photoclass_plugin.models.word_thresholds import least_cosines
from photoclass_plugin.records import Facet
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.labels import read_labels

SIZES = {"mirflickr": 600, "coco": 500}
PER_PLACE = 20
EXAMPLES = 10
LABELS = {
    "mirflickr": "people, portrait, animals, tree, clouds, night, sunset, flower, sea, car, food, "
    "bird, dog, river, lake, sky, water, structures, transport",
    "coco": "bus, pizza, skis, surfboard, laptop, skateboard, boat, kite, horse, bed, frisbee, "
    "train, umbrella, bicycle, tennis racket, baseball bat, toilet, cake, cat, elephant, giraffe, "
    "sheep, cow, teddy bear, suitcase, sandwich, donut, fire hydrant, snowboard, motorbike, "
    "aeroplane",
}
TYPED = {
    "animals": "animal",
    "structures": "building",
    "transport": "vehicle",
    "motorbike": "motorcycle",
    "aeroplane": "airplane",
}


def libraries(corpus, lists, images):
    """For each source: its vectors, and for each name which photos have it."""
    found = {}
    for source, size in SIZES.items():
        with (lists / f"{source}.csv").open() as file:
            rows = sorted(csv.DictReader(file), key=lambda row: row["blob"])[:size]
        labelled = {images / source / f"{row['blob']}.jpg": row["labels"] for row in rows}
        found[source] = library(labelled, LABELS[source].split(", "))
    by_place = {}
    for example in read_labels(corpus).examples:
        for place in example.classes.get("place", ()):
            by_place.setdefault(place, []).append(example.path)
    labelled = {path: place for place, paths in by_place.items() for path in paths[:PER_PLACE]}
    return found | {"places": library(labelled, by_place)}


def library(labelled, names):
    found = labelled_vectors(list(labelled), ["semantic", "words"], home=Home.locate())
    labels = [each.split("|") for each in np.array(list(labelled.values()))[found.kept]]
    truth = {TYPED.get(name, name): np.array([name in each for each in labels]) for name in names}
    return {group: rows.astype("f") for group, rows in found.variants["plain"].items()}, truth


def by_name(vectors, name, has):
    """With the fixed and the fitted threshold: found, right, and tagged if the class is absent."""
    cosines = vectors["words"] @ encode_texts(prepare(SIGLIP_TEXT), [name]).T
    (fitted,) = least_cosines([name], cosines, vectors["semantic"])
    (absent,) = least_cosines([name], cosines[~has], vectors["semantic"][~has])
    figures = []
    for least, without in ((SIGLIP.good_match,) * 2, (fitted, absent)):
        tagged = cosines[:, 0] >= least
        right = has[tagged].mean() if tagged.any() else np.nan
        figures += [tagged[has].mean(), right, (cosines[~has] >= without).mean()]
    return figures


def by_examples(semantic, has, seed):
    """Counts: the word's photos, right tags, all tags, and its photos tagged or suggested."""
    examples = np.random.default_rng(seed).permutation(np.flatnonzero(has))[:EXAMPLES]
    others, has = np.delete(semantic, examples, axis=0), np.delete(has, examples)
    given = semantic[examples], ["word"] * EXAMPLES, others
    model = fit_own_facet(Facet.of_subject("word"), "semantic", *given)
    shares = model.head.probabilities(others)[:, 0]
    tagged, shown = shares >= CLASS_THRESHOLD, shares > 1 - NONE_THRESHOLD
    return has.sum(), (tagged & has).sum(), tagged.sum(), (shown & has).sum()


def show(*cells):
    print("|", " | ".join(f"{c:.1%}" if isinstance(c, float) else str(c) for c in cells), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("corpus", "lists", "images"):
        parser.add_argument(name, type=Path)
    sources, every = libraries(**vars(parser.parse_args())), []
    show("Names", "", *["Found", "Right", "Tagged when absent"] * 2)
    for source, (vectors, truth) in sources.items():
        every += (figures := [by_name(vectors, name, has) for name, has in truth.items()])
        show(source, len(figures), *np.nanmean(figures, axis=0))
    show("All", len(every), *np.nanmean(every, axis=0))

    show("Ten examples", "Words", "Found", "Right", "Found or suggested")
    for source, (vectors, truth) in sources.items():
        words = [has for has in truth.values() if 2 * EXAMPLES <= has.sum() <= len(has) / 10]
        draws = (by_examples(vectors["semantic"], has, s) for has in words for s in range(3))
        photos, right, tagged, shown = np.sum(list(draws), axis=0)
        show(source, len(words), right / photos, right / tagged, shown / photos)


if __name__ == "__main__":
    main()
