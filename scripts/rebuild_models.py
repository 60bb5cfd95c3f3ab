"""Trains the shipped models, and prints the tables of docs/models.md.

    python scripts/rebuild_models.py CORPUS PHOTOS WORK [default] [pictorial]

CORPUS holds labels.csv, and PHOTOS the images of listed_images.csv as LIST/BLOB.jpg. Generated
images and pages of papers go in WORK. They need Debian's poppler-utils, and the packages that
generate_images.py lists.
"""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from generate_images import Row, generate, write_labels
from listed_images import listed
from subjects.vectors import as_scanned, encode

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.folders import Home
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.models.calibration import HeldOut
from photoclass_plugin.models.classifier import stack
from photoclass_plugin.models.files import SHIPPED, SHIPPED_FOLDER, save_model
from photoclass_plugin.models.model import FacetModel
from photoclass_plugin.research.train import train
from photoclass_plugin.research.training.labels import SHIPPED_CLASSES, read_labels
from photoclass_plugin.research.training.planning import train_model
from photoclass_plugin.research.training.recipes import Recipe, load_recipe

MAX_ERROR = 0.02
GENERATED_EACH = 40
REAL = ("everyday", "collection")


def rebuild(name: str, labels: Path) -> None:
    """As `train`, but with one variant of each image, so the network has a third of the work."""
    recipe, examples = load_recipe(name), read_labels(labels).examples
    paths = [example.path for example in examples]
    vectors, previews = _vectors(paths, recipe, labels.with_name("semantic"))
    digests = [hash_file(path).hex() for path in paths]
    done = train_model(name, examples, digests, [vectors], recipe)
    save_model(done.model, SHIPPED_FOLDER / f"{name}.npz")

    print(f"# {done.model.identity}", *done.notes, sep="\n")
    sets = np.array([row["set"] for row in _rows(labels)])
    sources = np.array([example.source for example in examples])
    real = np.isin(sets, REAL)
    sorts = np.where(real | (sets == "generated"), sources, sets)
    for part in done.model.parts:
        held_out = done.held_out[part.facet.name]
        print(f"\n## {part.facet.name}")
        _print_classes(part, held_out, real[held_out.images])
        shown = {"decodes": real & ~previews, "previews": real & previews}
        shown |= {sort: sorts == sort for sort in sorted(set(sorts))}
        _print_sorts(part, held_out, shown)


def needed_by_default(row: Row) -> bool:
    """Beside the listed images, collections of photos and more generated ones only add time."""
    if row["set"] in REAL:
        return row["set"] == "everyday" or row["kind"] != "photo"
    return int(Path(row["path"]).stem.rpartition("-")[2]) < GENERATED_EACH


def random_split(name: str, corpus: Path, work: Path) -> None:
    """The papers' way of measuring: the corpus alone, with no regard to sources."""
    with (labels := work / "random.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ((corpus.resolve() / r["path"], r["kind"]) for r in _rows(corpus / "labels.csv"))
        csv.writer(file).writerows([("path", "kind"), *rows])
    done = train(labels, work / "random.npz", recipe=name, home=Home.locate())
    print("\nOn a random split:", *(f"{f.class_name} {f.accuracy:.1%}" for f in done.figures))


def _vectors(
    paths: Sequence[Path], recipe: Recipe, cache: Path
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The images' vectors by group, and which of the images were made previews."""
    groups = recipe.groups(SHIPPED_CLASSES)
    quick = Extractor.prepare(group for group in groups if group != DINOV2.name)
    rows, previews = [], []
    for picture in map(as_scanned if recipe.previews else load, paths):
        rows.append(quick.vectors(picture))
        previews.append(picture.source == "preview")
    vectors = stack(rows, quick.groups)
    if DINOV2.name in groups:
        encoded = {}
        for folder in {path.parent for path in paths}:
            files = [path for path in paths if path.parent == folder]
            found = encode(DINOV2.name, files, cache / f"{folder.name}.npz")
            encoded |= dict(zip(files, found, strict=True))
        vectors[DINOV2.name] = np.array([encoded[path] for path in paths])
    return vectors, np.array(previews)


def _print_classes(part: FacetModel, held_out: HeldOut, real: np.ndarray) -> None:
    thresholds = part.calibration.thresholds(MAX_ERROR)
    truth = held_out.truth[real]
    guessed, confidence, wrong, accepted = (
        values[0, real]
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
        first, either = (
            np.mean(np.bincount(truth[kept], right[kept]) / np.bincount(truth[kept]))
            for right in (guessed == truth, ~wrong)
        )
        print(f"Mean of the classes, {rejected:.0%} rejected: {first:.1%}, either {either:.1%}")
    for max_error in (0.01, 0.05, 0.1):
        queued = ~held_out.accepted(part.calibration.thresholds(max_error))[0, real]
        print(f"In review at max_error {max_error}: {queued.mean():.1%}")


def _print_sorts(part: FacetModel, held_out: HeldOut, sorts: dict[str, np.ndarray]) -> None:
    """`sorts` tells, for each sort of image, which of all the examples are of it."""
    accepted = held_out.accepted(part.calibration.thresholds(MAX_ERROR))[0]
    wrong, first = held_out.wrong[0], held_out.guessed[0] == held_out.truth
    print("\n| Sort | Images | First label | Either | In review | Accepted wrongly |")
    for sort, examples in sorts.items():
        if (own := examples[held_out.images]).any():
            shares = (values[own].mean() for values in (first, ~wrong, ~accepted, wrong & accepted))
            print(f"| {sort} | {own.sum():,} |", " | ".join(f"{s:.1%}" for s in shares), "|")


def _rows(labels: Path) -> list[dict[str, str]]:
    with labels.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("corpus", "photos", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("models", nargs="*", default=SHIPPED)
    arguments = parser.parse_args()
    labels = generate(arguments.corpus, arguments.work)
    if "default" in arguments.models:
        rows = [
            *filter(needed_by_default, _rows(labels)),
            *listed(arguments.photos, arguments.work),
        ]
        rebuild("default", write_labels(rows, arguments.work / "default.csv"))
    if "pictorial" in arguments.models:
        rebuild("pictorial", labels)
        random_split("pictorial", arguments.corpus, arguments.work)
