"""Trains the shipped models, and prints the tables of docs/models.md.

    python scripts/rebuild_models.py CORPUS WORK [default] [pictorial]

CORPUS holds labels.csv. The generated images go in WORK; generate_images.py lists what they need.
"""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np
from generate_images import generate

from photoclass_plugin.folders import Home
from photoclass_plugin.models.calibration import HeldOut
from photoclass_plugin.models.files import SHIPPED, SHIPPED_FOLDER
from photoclass_plugin.models.model import FacetModel
from photoclass_plugin.research.train import Training, train

MAX_ERROR = 0.02
REAL = ("everyday", "collection")


def rebuild(name: str, labels: Path) -> None:
    done = train(labels, SHIPPED_FOLDER / f"{name}.npz", recipe=name, home=Home.locate())
    if done.failed:
        sys.exit(f"{len(done.failed)} images could not be read, such as {done.failed[0]}")
    print(f"# {done.model.identity}", *done.notes, sep="\n")
    sets = np.array([row["set"] for row in _rows(labels)])
    for part in done.model.parts:
        held_out = done.held_out[part.facet.name]
        real = np.isin(sets[held_out.images], REAL)
        for variant in range(1 + done.model.previews):
            print(f"\n## {part.facet.name}, from a {('decode', 'preview')[variant]}")
            _print_classes(part, held_out, variant, real)
    _print_generated(done, sets)


def random_split(name: str, corpus: Path, work: Path) -> None:
    """The papers' way of measuring: the corpus alone, with no regard to sources."""
    with (labels := work / "random.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ((corpus.resolve() / r["path"], r["kind"]) for r in _rows(corpus / "labels.csv"))
        csv.writer(file).writerows([("path", "kind"), *rows])
    done = train(labels, work / "random.npz", recipe=name, home=Home.locate())
    print("\nOn a random split:", *(f"{f.class_name} {f.accuracy:.1%}" for f in done.figures))


def _print_classes(part: FacetModel, held_out: HeldOut, variant: int, real: np.ndarray) -> None:
    thresholds = part.calibration.thresholds(MAX_ERROR)
    truth = held_out.truth[real]
    guessed, confidence, wrong, accepted = (
        values[variant, real]
        for values in (
            held_out.guessed,
            held_out.confidence,
            held_out.wrong,
            held_out.accepted(thresholds),
        )
    )
    print("| Class | Images | First label | Either | Threshold | In review | Wrong tags | Least |")
    for index, name in enumerate(part.facet.classes):
        own, tagged = truth == index, accepted & (guessed == index)
        shares = [np.mean(guessed[own] == index), np.mean(~wrong[own])]
        print(
            f"| `{name}` | {own.sum():,} | {shares[0]:.1%} | {shares[1]:.1%} "
            f"| {thresholds[index]:.2f} | {np.mean(~accepted[own]):.1%} "
            f"| {wrong[tagged].sum()} of {tagged.sum():,} "
            f"| {part.calibration.least_errors[index]:.1%} |"
        )
    print(
        f"In review {np.mean(~accepted):.1%}, wrong tags {wrong[accepted].sum()} of", accepted.sum()
    )
    order = np.argsort(confidence, kind="stable")
    for rejected in (0, 0.1, 0.3):
        kept = order[int(rejected * len(order)) :]
        by_class = np.bincount(truth[kept], (guessed == truth)[kept]) / np.bincount(truth[kept])
        print(f"Mean accuracy of the classes with {rejected:.0%} rejected: {by_class.mean():.1%}")
    for max_error in (0.01, 0.05, 0.1):
        queued = ~held_out.accepted(part.calibration.thresholds(max_error))[variant, real]
        print(f"In review at max_error {max_error}: {queued.mean():.1%}")


def _print_generated(done: Training, sets: np.ndarray) -> None:
    held_out = done.held_out["kind"]
    accepted = held_out.accepted(done.model.part("kind").calibration.thresholds(MAX_ERROR))[0]
    wrong, first = held_out.wrong[0], held_out.guessed[0] == held_out.truth
    sources = np.array([example.source for example in done.examples])
    sorts = np.where(sets == "generated", sources, sets)[held_out.images]
    print("\n| Sort | First label | Either | In review | Accepted wrongly |")
    for sort in sorted(set(sorts) - set(REAL)):
        shares = (
            values[sorts == sort].mean() for values in (first, ~wrong, ~accepted, wrong & accepted)
        )
        print(f"| {sort} |", " | ".join(f"{share:.0%}" for share in shares), "|")


def _rows(labels: Path) -> list[dict[str, str]]:
    with labels.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("models", nargs="*", default=SHIPPED)
    arguments = parser.parse_args()
    labels = generate(arguments.corpus, arguments.work)
    for name in arguments.models:
        rebuild(name, labels)
    if "pictorial" in arguments.models:
        random_split("pictorial", arguments.corpus, arguments.work)
