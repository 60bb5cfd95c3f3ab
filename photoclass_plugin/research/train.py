"""Training a model from labelled images."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import Home
from photoclass_plugin.models.calibration import HeldOut
from photoclass_plugin.models.files import save_model
from photoclass_plugin.models.model import FacetModel, Model
from photoclass_plugin.records import Progress, no_progress
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.labels import Example, read_labels
from photoclass_plugin.research.training.planning import never_accepted, plan_facets, train_model
from photoclass_plugin.research.training.recipes import load_recipe


@dataclass(frozen=True)
class ClassFigures:
    """How one class did on images held out of training."""

    facet: str
    class_name: str
    images: int
    accuracy: float
    """The share of its images that got their first label, with nothing rejected."""
    threshold: float
    """The least confidence at which it is accepted; infinity for never."""
    accepted: float
    """The share of its images that got a tag, and so skipped review."""
    wrong_tags: float
    """The share of the images tagged with it that have it as neither label."""


@dataclass(frozen=True)
class Training:
    model: Model
    file: Path
    failed: list[tuple[Path, str]]
    """The files that could not be read, each with the cause."""
    notes: list[str]
    figures: list[ClassFigures]
    held_out: Mapping[str, HeldOut]
    """By facet, the guesses behind the figures."""
    examples: list[Example]
    """Those that could be read. `held_out` counts positions in this list."""


def train(
    labels: Path,
    output: Path,
    *,
    recipe: str | Path = "default",
    home: Home,
    network_folder: Path | None = None,
    progress: Progress = no_progress,
    max_error: float = 0.02,
) -> Training:
    """Writes a model, named after `output`. Only the figures and notes depend on `max_error`."""
    chosen = load_recipe(recipe)
    listed = read_labels(labels).examples
    facets, _ = plan_facets(listed, chosen)
    _check_output(output)
    paths, groups = [each.path for each in listed], chosen.groups(each.name for each in facets)
    found = labelled_vectors(paths, groups, home, network_folder, progress, chosen.variants)
    examples = [listed[position] for position in found.kept]
    variants = list(found.variants.values())
    try:
        trained = train_model(
            output.stem, examples, found.digests, variants, chosen, progress, found.fingerprints
        )
    except PhotoclassError as error:
        if not found.failed:
            raise
        path, cause = found.failed[0]
        raise PhotoclassError(
            f"{error} {len(found.failed)} of {len(listed)} images could not be read, such as "
            f"{path}: {cause}. Paths in a labels file start from its own folder."
        ) from None
    save_model(trained.model, output)
    notes, figures = list(trained.notes), list[ClassFigures]()
    for part in trained.model.parts:
        held_out = trained.held_out[part.facet.name]
        notes += never_accepted(part, held_out, max_error)
        figures += _figures(part, held_out, max_error)
    return Training(trained.model, output, found.failed, notes, figures, trained.held_out, examples)


def _check_output(output: Path) -> None:
    """Before the long work, and so that a slip of the hand cannot replace the labels or a photo."""
    if output.is_dir() or (output.exists() and output.suffix.lower() != ".npz"):
        raise PhotoclassError(f"{output} exists and is no model file. Name a file such as my.npz.")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise PhotoclassError(f"Can't write the model {output}: {folder} is no writable folder.")


def _figures(part: FacetModel, held_out: HeldOut, max_error: float) -> Iterator[ClassFigures]:
    thresholds = part.calibration.thresholds(max_error)
    guessed, wrong = held_out.guessed[0], held_out.wrong[0]
    accepted = held_out.accepted(thresholds)[0]
    for index, name in enumerate(part.facet.classes):
        own, tagged = held_out.truth == index, accepted & (guessed == index)
        yield ClassFigures(
            part.facet.name,
            name,
            images=int(own.sum()),
            accuracy=float(np.mean(guessed[own] == index)),
            threshold=thresholds[index],
            accepted=float(accepted[own].mean()),
            wrong_tags=float(wrong[tagged].sum() / max(tagged.sum(), 1)),
        )
