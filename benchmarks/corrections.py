"""Measures how the default model learns from answers, and prints the tables of docs/models.md.

    PYTHONPATH=scripts python benchmarks/corrections.py WORK CORPUS

WORK is that of scripts/rebuild_models.py, whose run has cached the network's vectors. The shipped
head has seen every source, so each library gets one refitted without its own.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rebuild_models import _vectors

from photoclass_plugin.folders import Home
from photoclass_plugin.models.adaptation import REVIEW, adapt, tags
from photoclass_plugin.models.classifier import take_rows
from photoclass_plugin.models.files import load_model
from photoclass_plugin.models.head import PATCH_PENALTY, Head
from photoclass_plugin.models.subjects import shipped_subjects
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.fitting import SECOND_LABEL_WEIGHT
from photoclass_plugin.research.training.labels import read_labels
from photoclass_plugin.research.training.recipes import load_recipe

MAX_ERROR = 0.02
LIBRARY_SAMPLE = 2000
LEAST_PHOTOS = 2500
QUEUE_ANSWERS = 50
MAY_BE_FOOD = 0.1
SHIPPED = load_model("default")
CLASSES = SHIPPED.part("scene").facet.classes


@dataclass(frozen=True)
class Photos:
    vectors: dict[str, np.ndarray]
    first: np.ndarray
    allowed: np.ndarray
    """(photos, classes): either label."""
    sources: np.ndarray

    @classmethod
    def of(cls, vectors, labels, sources):
        first = np.array([CLASSES.index(each[0]) for each in labels])
        allowed = np.array([[name in each for name in CLASSES] for each in labels])
        return cls(vectors, first, allowed, np.array(sources))

    def only(self, rows):
        parts = (self.first, self.allowed, self.sources)
        return Photos(take_rows(self.vectors, rows), *(each[rows] for each in parts))

    def wrong(self, tagged):
        return (tagged != REVIEW) & ~self.allowed[np.arange(len(tagged)), tagged]


def with_head_from(photos):
    first = np.eye(len(CLASSES), dtype=bool)[photos.first]
    targets, counts = np.where(first, 1, photos.allowed * SECOND_LABEL_WEIGHT), first.sum(axis=0)
    targets *= (counts.mean() / counts[photos.first] / targets.sum(axis=1))[:, None]
    C = load_recipe("default").settings("scene").head_looseness
    head = Head.fit(photos.vectors["semantic"], targets, C, patch_penalty=PATCH_PENALTY)
    return SHIPPED.with_part(replace(SHIPPED.part("scene"), head=head))


def teach(model, library, answered, answers, random):
    """The tags of the library before and after."""
    sample = random.permutation(np.delete(np.arange(len(library.first)), answered))
    given, others = (take_rows(library.vectors, r) for r in (answered, sample[:LIBRARY_SAMPLE]))
    learnt = adapt(model, "scene", given, [CLASSES[at] for at in answers], others, MAX_ERROR).model
    before = tags(model.part("scene"), library.vectors, MAX_ERROR)
    return before, tags(learnt.part("scene"), library.vectors, MAX_ERROR, standing=before)


def answer_queue(photos, seed):
    random, left_out = np.random.default_rng(seed), np.zeros(len(photos.first), bool)
    for source in random.permutation(np.unique(photos.sources)):
        left_out |= (photos.sources == source) & (left_out.sum() < LEAST_PHOTOS)
    model, library = with_head_from(photos.only(~left_out)), photos.only(left_out)
    queue = np.flatnonzero(tags(model.part("scene"), library.vectors, MAX_ERROR) == REVIEW)
    answered = random.permutation(queue)[:QUEUE_ANSWERS]
    before, after = teach(model, library, answered, library.first[answered], random)
    rest = ~np.isin(np.arange(len(before)), answered)
    right = (before != REVIEW) & ~library.wrong(before)
    counts = [len(before), right.sum(), (right & (after != before)).sum()]
    for tagged in (before, after):
        waits = tagged[rest] == REVIEW
        counts += [waits.sum(), library.wrong(tagged)[rest].sum() / (~waits).sum()]
    return counts


def queue_table(photos):
    print("| Photos | Rest of the queue | Right keywords lost | Wrong tags |\n|---|---|---|---|")
    found = np.array([answer_queue(photos, seed) for seed in range(10)])
    for size, _, lost, queued, wrong, queued_after, wrong_after in found:
        print(
            f"| {size:,.0f} | {queued:.0f} to {queued_after:.0f} | {lost:.0f}"
            f" | {wrong:.2%} to {wrong_after:.2%} |"
        )
    _, right, lost, queued, wrong, queued_after, wrong_after = found.T
    print(
        f"Shorter by {np.mean(1 - queued_after / queued):.0%}; lost {lost.sum():.0f} of"
        f" {right.sum():,.0f}; wrong tags {wrong.mean():.2%} to {wrong_after.mean():.2%}."
    )


def correct_food(photos, corrections, seed):
    """Shares: other food tagged indoor; non-food photos whose tag changed, and tagged wrongly."""
    random, indoor = np.random.default_rng(seed), CLASSES.index("indoor")
    food = random.permutation(np.flatnonzero(photos.sources == "food"))
    answered, unseen = np.split(food, [corrections])
    before, after = teach(SHIPPED, photos, answered, [indoor] * corrections, random)
    subjects = shipped_subjects()  # Every source has some food.
    chance = subjects.confidences(photos.vectors["semantic"])[:, subjects.words.index("food")]
    rest = (chance < MAY_BE_FOOD) & (photos.sources != "food")
    changed, wrong = (after != before)[rest & (before != REVIEW)], photos.wrong(after)
    return (after[unseen] == indoor).mean(), changed.mean(), wrong[rest & (after != REVIEW)].mean()


def food_table(photos):
    print("| Corrections | Other food tagged `indoor` | Non-food tags changed | Wrong tags |")
    print("|---|---|---|---|")
    for corrections in (0, 10, 35, 75):
        draws = [correct_food(photos, corrections, seed) for seed in range(3)]
        print(f"| {corrections} |", " | ".join(f"{x:.1%}" for x in np.mean(draws, axis=0)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpus", type=Path)
    work, corpus = vars(parser.parse_args()).values()
    everyday = [e for e in read_labels(work / "default.csv").examples if "scene" in e.classes]
    food = [e for e in read_labels(corpus / "labels.csv").examples if e.source == "food"]
    scanned, _ = _vectors([e.path for e in everyday], load_recipe("default"), work / "semantic")
    found = labelled_vectors([e.path for e in food], scanned, home=Home.locate())
    vectors = {g: np.vstack([found.variants["plain"][g], scanned[g]]) for g in scanned}
    labels = [["close-up"]] * len(food) + [each.classes["scene"] for each in everyday]
    photos = Photos.of(vectors, labels, [each.source for each in food + everyday])
    queue_table(photos.only(photos.sources != "food"))
    food_table(photos)


if __name__ == "__main__":
    main()
