"""Measuring a model on labelled images, and rerunning the papers' experiments on them."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.errors import PhotoclassError, cause_of
from photoclass_plugin.folders import Home
from photoclass_plugin.models.classifier import take_rows
from photoclass_plugin.models.files import load_model
from photoclass_plugin.models.model import Model
from photoclass_plugin.records import Progress, no_progress
from photoclass_plugin.research.evaluation import assessment
from photoclass_plugin.research.evaluation.assessment import Evaluation, FacetEvaluation
from photoclass_plugin.research.evaluation.experiments import GROUPS, Experiments, run_studies
from photoclass_plugin.research.evaluation.outcomes import Sample
from photoclass_plugin.research.evaluation.subjects import measure_subjects, split_subjects
from photoclass_plugin.research.labelled_vectors import LabelledVectors, labelled_vectors
from photoclass_plugin.research.training.labels import Example, read_labels
from photoclass_plugin.research.training.planning import plan_facets
from photoclass_plugin.research.training.recipes import load_recipe
from photoclass_plugin.research.training.repeats import without_repeats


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
    facets, study, failed = {}, None, dict[Path, str]()
    if for_facets.facets:
        listed, left_out = assessment.examples_for(model, for_facets)
        paths = [example.path for example in listed]
        asked = {facet for example in listed for facet in example.classes}
        groups = ["detail", *(g for facet in sorted(asked) for g in model.part(facet).groups)]
        found = labelled_vectors(paths, groups, home, network_folder, progress)
        examples, copies = _distinct(listed, found)
        for part in model.parts:
            if (sample := Sample.of(part.facet, examples, found.variants["plain"])).paths:
                facets[part.facet.name] = FacetEvaluation.measure(part, sample, max_error)
        failed.update(found.failed)
        notes += left_out + copies
    if with_subjects:
        paths, groups = [each.path for each in with_subjects], ["detail", DINOV2.name]
        found = labelled_vectors(paths, groups, home, network_folder, progress)
        examples, copies = _distinct(with_subjects, found)
        kept = np.flatnonzero([bool(each.classes) for each in examples])
        vectors = take_rows(found.variants["plain"], kept)
        study = measure_subjects([examples[at] for at in kept], vectors)
        failed.update(found.failed)
        notes += [note for note in copies if note not in notes]
    result = Evaluation(model.identity, max_error, facets, list(failed.items()), notes, study)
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
    found = labelled_vectors([example.path for example in listed], GROUPS, home, None, progress)
    examples, copies = _distinct(listed, found)
    facets, notes = plan_facets(examples, recipe)
    studies = run_studies(facets, examples, found.variants["plain"], progress)
    result = Experiments(studies, found.failed, copies + notes)
    if report:
        _write_report(result, labels, report)
    return result


def _distinct(listed: Sequence[Example], found: LabelledVectors) -> tuple[list[Example], list[str]]:
    """One example for each row of `found`, and notes on the copies among them."""
    if not found.kept:
        path, cause = found.failed[0]
        raise PhotoclassError(
            f"No image could be read, such as {path}: {cause}. "
            "Paths in a labels file start from its own folder."
        )
    return without_repeats([listed[row] for row in found.kept], found.digests, found.fingerprints)


def _check_report(file: Path | None) -> None:
    """Before the long work, and so that a slip of the hand cannot replace the labels or a photo."""
    if file is None:
        return
    if file.is_dir() or (file.exists() and file.suffix.lower() not in (".html", ".htm")):
        raise PhotoclassError(f"{file} exists and is no report. Name a file such as report.html.")
    if not ((folder := file.parent).is_dir() and os.access(folder, os.W_OK)):
        raise PhotoclassError(f"Can't write the report {file}: {folder} is no writable folder.")


def _write_report(result: Evaluation | Experiments, labels: Path, file: Path) -> None:
    from photoclass_plugin.research.evaluation.report import render_report

    page = render_report(result, labels)
    try:
        file.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise PhotoclassError(f"Can't write the report {file}: {cause_of(error)}") from None
