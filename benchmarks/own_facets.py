"""Measures the user's own facets and subjects, and prints the tables of docs/facets.md.

    python benchmarks/own_facets.py CORPUS/labels.csv LISTS PULLED

LISTS holds mirflickr.csv and coco.csv, and PULLED/LIST/BLOB.jpg are their images, as for
scripts/rebuild_subjects.py. The first run encodes 1,400 images with both networks.
"""

import argparse
import csv
from functools import cache
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.inference import encode_texts
from photoclass_plugin.encoders.networks import SIGLIP, SIGLIP_TEXT
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.folders import Home
from photoclass_plugin.models.classifier import take_rows
from photoclass_plugin.models.own_facet import NONE_THRESHOLD, SUBJECT_THRESHOLD, fit_own_facet
from photoclass_plugin.models.word_thresholds import least_cosines
from photoclass_plugin.records import Facet
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.labels import read_labels

SIZES = {"mirflickr": 600, "coco": 500}
PER_PLACE = 20
EXAMPLES = 10
DRAWS = 10
QUEUED = "?"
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
    found = labelled_vectors(list(labelled), ["detail", "semantic", "words"], home=Home.locate())
    labels = [each.split("|") for each in np.array(list(labelled.values()))[found.kept]]
    truth = {TYPED.get(name, name): np.array([name in each for each in labels]) for name in names}
    return {group: rows.astype("f") for group, rows in found.variants["plain"].items()}, truth


def draw(sources, seed, group, library="all", classes=5, examples=0, from_queue=0):
    """Shares of the classes' photos tagged right, and of the other places tagged and queued."""
    random, (vectors, places) = np.random.default_rng(seed), sources["places"]
    truth = np.array(list(places))[np.argmax(list(places.values()), axis=0)]
    names = random.choice(list(places), classes, replace=False).tolist()
    facet, own = Facet("place", tuple(names)), np.isin(truth, names)
    every = {g: np.vstack([vectors[g], *(sources[s][0][g] for s in SIZES)]) for g in vectors}
    pools = {"own": np.flatnonzero(own), "places": np.arange(len(truth))}
    pool = random.permutation(pools.get(library, len(every[group])))

    def outcomes(answered):
        sample = take_rows(every, pool[~np.isin(pool, answered)][: 20 if library == 20 else None])
        answers = [name if name in names else None for name in truth[answered]]
        given = facet, group, vectors[group][answered], answers, sample[group]
        if group == "words":
            texts = np.array([text_vector(name) for name in names])
            given += texts, least_cosines(names, sample[group] @ texts.T, sample["semantic"])
        model = fit_own_facet(*given)
        needed = model.thresholds(0.02)["place"]
        rows = np.setdiff1d(np.arange(len(truth)), answered)
        guesses = [found.get("place") for found in model.guess(take_rows(vectors, rows))]
        return rows, np.array([outcome(guess, needed) for guess in guesses])

    chosen = [random.permutation(np.flatnonzero(truth == name))[:examples] for name in names]
    answered = np.concatenate(chosen)
    rows, tags = outcomes(answered)
    if from_queue:
        answered = np.r_[answered, random.permutation(rows[tags == QUEUED])[:from_queue]]
        rows, tags = outcomes(answered)
    others = tags[~own[rows]]
    right = (tags == truth[rows])[own[rows]]
    return right.mean(), np.isin(others, names).mean(), (others == QUEUED).mean()


def outcome(guess, needed):
    if guess is None:
        return ""
    sure = not guess.refusal and guess.confidence >= needed[guess.class_name]
    return (guess.class_name or "") if sure else QUEUED


@cache
def text_vector(name):
    return encode_texts(prepare(SIGLIP_TEXT), [name])[0]


def by_name(vectors, name, has):
    """With the fixed and the fitted threshold: found, right, and tagged if the class is absent."""
    cosines = vectors["words"] @ text_vector(name)[:, None]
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
    tagged, shown = shares >= SUBJECT_THRESHOLD, shares > 1 - NONE_THRESHOLD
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

    ten = {"examples": EXAMPLES}
    cases = {
        ("semantic", "10 examples a class"): ten,
        ("semantic", "3 examples a class"): {"examples": 3},
        ("semantic", "10 examples, then up to 30 answers from the queue"): ten | {"from_queue": 30},
        ("semantic", "10 examples, one class only"): ten | {"classes": 1},
        ("semantic", "10 examples, library of 20"): ten | {"library": 20},
        ("semantic", "10 examples, library of only the five classes"): ten | {"library": "own"},
        ("words", "Names alone"): {},
        ("words", "Names, then up to 30 answers from the queue"): {"from_queue": 30},
        ("words", "Names and 10 examples a class"): ten,
    }
    show("Facet", "Right tag", "Other places tagged", "Other places queued")
    for (group, name), case in cases.items():
        show(name, *np.mean([draw(sources, seed, group, **case) for seed in range(DRAWS)], axis=0))

    vectors, places = sources["places"]
    best = {name: np.argsort(-vectors["words"] @ text_vector(name))[:10] for name in places}
    hits = np.mean([places[name][rows] for name, rows in best.items()])
    print(f"Search: {hits:.1%} of the best ten are right, over {len(places)} names.")


if __name__ == "__main__":
    main()
