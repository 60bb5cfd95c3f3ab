"""The facets and their classes, with what is counted and measured of each."""

import math
import shlex
from typing import TYPE_CHECKING

from photoclass_plugin.catalog import labels, training
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.records import SUBJECT, Facet, State
from photoclass_plugin.reports import ClassSummary, FacetSummary
from photoclass_plugin.vocabulary import fold, vocabulary
from photoclass_plugin.workflows.workspace import Workspace

if TYPE_CHECKING:
    from photoclass_plugin.models.active import ActiveModels


def summaries(space: Workspace, only: str | None) -> list[FacetSummary]:
    models = space.catalog_models()
    with space.catalog.read() as db:
        counts, examples = labels.counts(db), training.example_counts(db)
    left, found, words = left_overs(space), [], []
    for facet in space.facets():
        own = models.config.own_facet(facet.name)
        origin = "model" if own is None else "words" if own.words else "examples"
        is_left = facet.name in left
        classes = [
            ClassSummary(
                name,
                *_by_state(counts, facet.name, name),
                *_rule(models, facet, name),
                left_over=is_left or f"{facet.name}:{name}" in left,
                own=is_left or own is not None,
                examples=examples.get((facet.name, name), 0),
            )
            for name in facet.classes
        ]
        if facet.is_subject:
            words += classes
            continue
        in_use = facet.name in models.by_facet
        found.append(
            FacetSummary(facet.name, None if is_left else origin, in_use, is_left, classes)
        )
    words += [each for each in _subjects(counts) if each.name not in models.config.own_subjects]
    found.append(FacetSummary("subject", "model", bool(models.subjects), False, words))
    if only is None:
        return found
    if not (named := [each for each in found if fold(each.name) == fold(only)]):
        raise PhotoclassError(unknown("facet", only, (each.name for each in found)))
    return [each for each in named if each.name == only] or named


def left_overs(space: Workspace) -> list[str]:
    """The facets and FACET:CLASS that photos have, and that the config no longer does."""
    defined = {f.name: f.classes for f in space.config.with_own_facets(space.model_facets())}
    of_model, found = {facet.name for facet in space.model_facets()}, []
    for facet in space.facets():
        if facet.name not in defined:
            found.append(facet.name)
        elif facet.name not in of_model:
            found += [f"{facet.name}:{c}" for c in facet.classes if c not in defined[facet.name]]
    return found


def left_over_notes(space: Workspace) -> list[str]:
    return [
        f"{name} is left over: it is not in the config, and photos still have it. Put it back, give"
        f" it its new name with `photoclass facets rename {shlex.quote(name)} NEW`, or take its"
        f" keywords out with `photoclass facets remove {shlex.quote(name)}`."
        for name in left_overs(space)
    ]


def _subjects(counts: labels.Counts) -> list[ClassSummary]:
    from photoclass_plugin.models.subject_classifier import SubjectClassifier

    model, found = SubjectClassifier(True), []
    for name, accept in model.thresholds.items():
        figures = model.figures[name]
        found.append(
            ClassSummary(
                name,
                *_by_state(counts, SUBJECT + name, name),
                threshold=None if math.isinf(accept) else accept,
                precision=figures.precision,
                recall=figures.recall,
                parent=vocabulary()[name].parent,
            )
        )
    return found


def _by_state(counts: labels.Counts, key: str, name: str) -> tuple[int, int, int]:
    accepted, review, confirmed = (counts.get((key, name, state), 0) for state in State)
    return accepted, review, confirmed


def _rule(models: "ActiveModels", facet: Facet, name: str) -> tuple[float | None, float | None]:
    """The class's threshold, and the bound on its wrong tags there."""
    if name not in models.thresholds.get(facet.name, {}):
        return None, None
    if math.isinf(threshold := models.threshold(facet.name, name)):
        return None, None
    if models.by_facet[facet.name].provisional:
        return threshold, None
    part = models.model.part(facet.name)
    return threshold, part.calibration.bound_at(part.facet.classes.index(name), threshold)
