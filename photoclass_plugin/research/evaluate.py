"""Measuring a model on labelled images, and rerunning the papers' experiments on them."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.errors import FileError, PhotoclassError, cause_of
from photoclass_plugin.folders import Home
from photoclass_plugin.models.classifier import Vectors, take_rows
from photoclass_plugin.models.files import load_model
from photoclass_plugin.models.model import Model
from photoclass_plugin.records import Progress, no_progress
from photoclass_plugin.research.evaluation.assessment import (
    Evaluation,
    evaluate_facets,
    examples_for,
)
from photoclass_plugin.research.evaluation.experiments import Experiments, run_studies
from photoclass_plugin.research.evaluation.group_worth import GROUPS
from photoclass_plugin.research.evaluation.subjects import measure_subjects, split_subjects
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.labels import Example, read_labels
from photoclass_plugin.research.training.planning import plan_facets, without_copies
from photoclass_plugin.research.training.recipes import load_recipe
from photoclass_plugin.workers import Workers


def evaluate(
    labels: Path,
    *,
    model: str | Path | Model = "default",
    home: Home,
    max_error: float = 0.02,
    network_folder: Path | None = None,
    progress: Progress = no_progress,
    report: Path | None = None,
) -> Evaluation:
    """How a model does on class folders or a CSV. `report` is an HTML file to write."""
    _check_report(report)
    model = model if isinstance(model, Model) else load_model(model)
    for_facets, with_subjects, notes = split_subjects(model, read_labels(labels))
    result = Evaluation(model.identity, max_error, {}, [], notes)
    if for_facets.facets:
        listed, left_out = examples_for(model, for_facets)
        asked = {facet for example in listed for facet in example.classes}
        groups = ["detail", *(g for facet in sorted(asked) for g in model.part(facet).inputs)]
        images = _read(listed, groups, home, network_folder, progress)
        facets = evaluate_facets(model, images.examples, images.vectors, max_error)
        result = replace(result, facets=facets, failed=images.failed)
        notes += left_out + images.notes
    if with_subjects:
        images = _read(with_subjects, ["detail", DINOV2.name], home, network_folder, progress)
        kept = [at for at, each in enumerate(images.examples) if each.classes]
        study = measure_subjects(
            [images.examples[at] for at in kept], take_rows(images.vectors, np.array(kept))
        )
        result = replace(
            result, subjects=study, failed=list(dict(result.failed + images.failed).items())
        )
    if report:
        _write_report(result, labels, report)
    return result


def run_experiments(
    labels: Path, *, home: Home, progress: Progress = no_progress, report: Path | None = None
) -> Experiments:
    """Both papers' experiments on class folders or a CSV. They need no network."""
    _check_report(report)
    listed, recipe = read_labels(labels).examples, load_recipe("forests-paper")
    plan_facets(listed, recipe)  # Too few labels are refused before the long work.
    images = _read(listed, GROUPS, home, None, progress)
    facets, notes = plan_facets(images.examples, recipe)
    studies = run_studies(facets, images.examples, images.vectors, progress)
    result = Experiments(studies, images.failed, images.notes + notes)
    if report:
        _write_report(result, labels, report)
    return result


@dataclass(frozen=True)
class _Images:
    examples: list[Example]
    vectors: Vectors
    failed: list[tuple[Path, str]]
    notes: list[str]


def _read(
    listed: Sequence[Example],
    groups: Iterable[str],
    home: Home,
    network_folder: Path | None,
    progress: Progress,
) -> _Images:
    paths = [example.path for example in listed]
    found = labelled_vectors(
        paths, groups, home=home, network_folder=network_folder, progress=progress
    )
    if not found.kept:
        path, cause = found.failed[0]
        raise PhotoclassError(
            f"No image could be read, such as {path}: {cause}. "
            "Paths in a labels file start from its own folder."
        )
    examples, notes = without_copies([listed[row] for row in found.kept], found.digests)
    return _Images(examples, found.variants["plain"], found.failed, notes)


def _check_report(file: Path | None) -> None:
    """Before the long work, and so that a slip of the hand cannot replace the labels or a photo."""
    if file is None:
        return
    if file.is_dir() or (file.exists() and file.suffix.lower() not in (".html", ".htm")):
        raise PhotoclassError(f"{file} exists and is no report. Name a file such as report.html.")
    if not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise PhotoclassError(
            f"Can't write the report {file}: {file.parent} is no writable folder."
        )


def _write_report(result: Evaluation | Experiments, labels: Path, file: Path) -> None:
    from photoclass_plugin.research.evaluation.report import render_report
    from photoclass_plugin.research.evaluation.thumbnails import thumbnail

    def thumbnails(paths: Iterable[Path]) -> dict[Path, str]:
        found = {}
        with Workers() as workers:
            for path, future in workers.stream(thumbnail, paths):
                with suppress(FileError, OSError):  # It has changed since; its caption will do.
                    found[path] = future.result()
        return found

    page = render_report(result, labels, thumbnails)
    try:
        file.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise PhotoclassError(f"Can't write the report {file}: {cause_of(error)}") from None
