"""Measures own facets and search by words on the corpus's `place` photos.

    python benchmarks/own_facets.py CORPUS/labels.csv

Prints the tables of docs/facets.md. The first run encodes every image with both networks.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.inference import encode_texts
from photoclass_plugin.encoders.networks import SIGLIP, SIGLIP_TEXT
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.folders import Home
from photoclass_plugin.models.classifier import take_rows
from photoclass_plugin.models.own_facet import fit_own_facet
from photoclass_plugin.records import Facet
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.labels import read_labels

LIBRARY_SAMPLE = 2000
QUEUED = "?"

# The rule for words was chosen on these, none of which is a place name. The sources keep their
# files in class order, and the ranges of file numbers are model-labelled.
OTHER_NAMES = {
    "houses": "bathroom 0-35, bedroom 36-79, house 80-125",
    "scene15": "bedroom 0-8, coast 9-19, forest 20-29, living room 65-72, office 87-102, "
    "shop 114-120, street 121-130",
    "clothing": "dress 0-8, hat 9-15, jacket 28-37, trousers 38-47, shoes 53-65, shorts 66-77, "
    "skirt 78-88, t-shirt 89-99",
    "tf-flowers": "daisy 0-28, dandelion 30-64, rose 66-110, sunflower 112-150, tulip 152-192",
    "imagenet-samples": "fish 0-6, bird 7-24, turtle 33-37, lizard 38-48, snake 52-68, "
    "spider 72-77, bird 80-100, bird 126-145, dog 150-263, cat 276-280, insect 294-319",
    "food": "food 0-99",
    "sroie": "receipt 0-49",
    "xkcd": "comic 0-49",
    "charts": "chart 0-49",
}


@dataclass(frozen=True)
class Corpus:
    vectors: dict[str, np.ndarray]
    truth: np.ndarray
    """Each image's class, or ""."""
    texts: dict[str, np.ndarray]
    """Each class name's vector."""

    @classmethod
    def of(cls, vectors, truth):
        names = sorted(set(truth) - {""})
        texts = encode_texts(prepare(SIGLIP_TEXT), names)
        return cls(vectors, np.array(truth), dict(zip(names, texts, strict=True)))


def draw(corpus, seed, group, library="corpus", classes=5, examples=0, from_queue=0):
    """Shares of the classes' photos tagged right, and of the others tagged and queued."""
    random, truth = np.random.default_rng(seed), corpus.truth
    names = random.choice(list(corpus.texts), classes, replace=False).tolist()
    facet, own = Facet("place", tuple(names)), np.isin(truth, names)
    texts = np.array([corpus.texts[name] for name in names]) if group == "words" else None
    pool = {"corpus": np.full(len(truth), True), "own": own}.get(library, truth != "")
    pool = random.permutation(np.flatnonzero(pool))

    def outcomes(answered):
        sample = pool[~np.isin(pool, answered)][: 20 if library == "twenty" else LIBRARY_SAMPLE]
        answers = [name if name in names else None for name in truth[answered]]
        encoded = corpus.vectors[group]
        model = fit_own_facet(facet, group, encoded[answered], answers, encoded[sample], texts)
        needed = model.thresholds(0.02)["place"]
        rows = np.setdiff1d(np.flatnonzero(truth), answered)
        guesses = [found.get("place") for found in model.guess(take_rows(corpus.vectors, rows))]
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


def table(title, corpus, group, draws, cases):
    print(f"\n| {title} | Right tag | Other places tagged | Other places queued |")
    print("|---|---|---|---|")
    for name, case in cases.items():
        shares = np.mean([draw(corpus, seed, group, **case) for seed in range(draws)], axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


def cosines(corpus):
    """For the named images: their classes, and their cosine with each class name."""
    named = corpus.truth != ""
    texts = np.array(list(corpus.texts.values()))
    return corpus.truth[named], corpus.vectors["words"][named] @ texts.T


def search(corpus):
    truth, matches = cosines(corpus)
    hits = truth[np.argsort(-matches, axis=0)[:20]] == list(corpus.texts)
    print(f"Search: precision in the top 20 is {hits.mean():.1%}, over {len(corpus.texts)} names.")


def rule(corpus, sources):
    """Each class weighs the same. A wrong rate is for five names, as in the other tables."""
    truth, matches = cosines(corpus)
    names, sources = list(corpus.texts), sources[corpus.truth != ""]
    own = truth[:, None] == names
    related = np.column_stack([np.isin(sources, sources[truth == name]) for name in names]) & ~own
    weights = np.outer(1 / (own @ own.sum(axis=0)), np.ones(len(names)))
    print("\n| Least cosine | Own photos pass | Related classes pass | All other classes pass |")
    print("|---|---|---|---|")
    for least in (0.055, 0.06, 0.065, SIGLIP.good_match, 0.075, 0.08):
        rates = [np.average(matches >= least, weights=weights * w) for w in (own, related, ~own)]
        print(f"| {least:.3f} | {rates[0]:.0%} | {5 * rates[1]:.1%} | {5 * rates[2]:.1%} |")
    for words, among in (("with", own), ("without", ~own)):
        warned = sum(best < SIGLIP.good_match for best in (matches * among).max(axis=0))
        print(f"'Nothing matches well' for {warned} of {len(names)} names, {words} their photos.")


def as_previews(corpus, examples):
    """The corpus with each named photo as a camera's embedded preview would show it."""
    rows = np.flatnonzero(corpus.truth)
    paths = [examples[row].path for row in rows]
    found = labelled_vectors(paths, ["words"], home=Home.locate(), variants=["preview"])
    encoded = corpus.vectors["words"].copy()
    encoded[rows] = found.variants["preview"]["words"]
    return replace(corpus, vectors=corpus.vectors | {"words": encoded})


def other_name(example):
    for part in filter(None, OTHER_NAMES.get(example.source, "").split(", ")):
        name, _, numbers = part.rpartition(" ")
        first, last = map(int, numbers.split("-"))
        if first <= int(example.path.stem) <= last:
            return name
    return ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labels", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    examples = read_labels(arguments.labels).examples
    paths = [example.path for example in examples]
    found = labelled_vectors(paths, ["detail", "semantic", "words"], home=Home.locate())
    examples, vectors = [examples[row] for row in found.kept], found.variants["plain"]
    places = Corpus.of(vectors, [example.classes.get("place", [""])[0] for example in examples])

    search(places)
    rule(
        Corpus.of(vectors, [other_name(example) for example in examples]),
        np.array([example.source for example in examples]),
    )
    by_words = {
        "names alone, in any library": {},
        "30 answers from the queue": {"from_queue": 30},
        "10 examples a class": {"examples": 10},
        "10 examples, library of the 700 places": {"examples": 10, "library": "places"},
        "10 examples, library of 20": {"examples": 10, "library": "twenty"},
    }
    table("By words", places, "words", arguments.draws, by_words)
    previews = as_previews(places, examples)
    table("By words, from previews", previews, "words", arguments.draws, {"names alone": {}})
    search(previews)
    by_examples = {
        "10 examples a class": {},
        "3 examples a class": {"examples": 3},
        "20 examples a class": {"examples": 20},
        "10 examples, then 30 answers from the queue": {"from_queue": 30},
        "one class only": {"classes": 1},
        "library of the 700 places": {"library": "places"},
        "library of 20": {"library": "twenty"},
        "library of nothing but the five classes": {"library": "own"},
    }
    cases = {name: {"examples": 10} | case for name, case in by_examples.items()}
    table("By examples", places, "semantic", arguments.draws, cases)


if __name__ == "__main__":
    main()
