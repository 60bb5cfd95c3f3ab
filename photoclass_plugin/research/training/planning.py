"""From labelled images' vectors to a model, with notes on whatever its maker should know."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from photoclass_plugin.config import RESERVED_FACETS
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.media.fingerprint import Fingerprint
from photoclass_plugin.models.bounds import images_needed
from photoclass_plugin.models.calibration import HeldOut
from photoclass_plugin.models.classifier import Vectors, take_rows
from photoclass_plugin.models.model import FacetModel, Model
from photoclass_plugin.records import NONE, Facet, Progress, no_progress
from photoclass_plugin.research.training import labels
from photoclass_plugin.research.training.fitting import (
    FOLDS,
    LEAST_IMAGES,
    FacetData,
    fit_facet,
    make_estimator,
)
from photoclass_plugin.research.training.labels import SHIPPED_CLASSES, Example
from photoclass_plugin.research.training.recipes import Recipe
from photoclass_plugin.research.training.repeats import without_repeats

MOST_CLASSES = 200


@dataclass(frozen=True)
class Trained:
    model: Model
    held_out: Mapping[str, HeldOut]
    notes: list[str]


def plan_facets(examples: Sequence[Example], recipe: Recipe) -> tuple[list[Facet], list[str]]:
    """The facets that these labels can teach, parents first, and notes on what is left out."""
    found: dict[str, Counter[str]] = {}
    for example in examples:
        for name, classes in example.classes.items():
            if name not in recipe.ignore:
                found.setdefault(name, Counter())[classes[0]] += 1
    teachable, notes = {}, []
    for name, counts in found.items():
        enough = {each for each, count in counts.items() if count >= LEAST_IMAGES}
        if few := [f"{each} ({counts[each]})" for each in counts if each not in enough]:
            notes.append(
                f"{name}: too few examples of {', '.join(few[:10])}{' and more' * (len(few) > 10)}."
                f" A class needs at least {LEAST_IMAGES} different images, or it is left out."
                " Copies of a picture, and the frames of a burst, count as one."
            )
        if name in RESERVED_FACETS and name not in SHIPPED_CLASSES:
            notes.append(f"{name}: searches use that word already. Rename it to make it a facet.")
        elif NONE in enough:
            notes.append(f'{name}: {NONE!r} already means "no class". Rename it, such as to other.')
        elif len(enough) == 1:
            notes.append(f"{name}: a facet needs two classes or more, and only has {min(enough)}.")
        elif len(enough) > MOST_CLASSES:
            notes.append(f"{name}: a facet may have {MOST_CLASSES} classes, not {len(enough)}.")
        elif enough:
            teachable[name] = labels.ordered_classes(name, enough)
    if not teachable:
        raise PhotoclassError(" ".join(["Nothing to train.", *notes]))
    facets = [Facet(n, classes, _parent(n, teachable, recipe)) for n, classes in teachable.items()]
    facets = _parents_first(facets)
    for facet in facets:
        make_estimator(recipe.settings(facet.name), facet)  # It raises now if the recipe is bad.
    return facets, notes


def train_model(
    name: str,
    examples: Sequence[Example],
    digests: Sequence[str],
    variants: Sequence[Vectors],
    recipe: Recipe,
    progress: Progress = no_progress,
    fingerprints: Sequence[Fingerprint] = (),
) -> Trained:
    """`digests`, `fingerprints` and each of the `variants` have one row for each example.

    Without fingerprints, only identical files are known to be copies.
    """
    distinct, notes = without_repeats(examples, digests, fingerprints)
    facets, left_out = plan_facets(distinct, recipe)
    notes += left_out
    step = counting_forests(progress, len(facets) * (FOLDS + 1))
    parts, held_out = [], {}
    for facet in facets:
        rows, truth, allowed = labels.numbered(facet, distinct)
        sources = [distinct[row].source for row in rows]
        vectors = [take_rows(variant, rows) for variant in variants]
        groups = labels.group_numbers(distinct, rows)
        data = FacetData(facet, rows, truth, allowed, groups, sources, vectors)
        part, held_out[facet.name] = fit_facet(data, recipe.settings(facet.name), step)
        parts.append(part)
        if any(sources) and not held_out[facet.name].by_source:
            notes.append(
                f"{facet.name}: nearly all of some class is from one source, so images were held "
                "out at random. Expect more errors on images from other sources."
            )
    return Trained(Model(name, tuple(parts), recipe.previews), held_out, notes)


def counting_forests(progress: Progress, total: int) -> Callable[[], None]:
    """Shows that none is grown yet. Returns what to call after each."""
    progress("Growing forests", 0, total)
    grown = itertools.count(1)
    return lambda: progress("Growing forests", next(grown), total)


def never_accepted(part: FacetModel, held_out: HeldOut, max_error: float) -> Iterator[str]:
    """For each class that gets no tag at this `max_error`: why, and what would help."""
    needed = images_needed(max_error)
    for index, name in enumerate(part.facet.classes):
        least, count = part.calibration.least_errors[index], (held_out.truth == index).sum()
        if least <= max_error:
            continue
        why = "its guesses on images held out could not be shown to be that good"
        remedy = "Add more images"
        if count < needed:
            why = f"it takes at least {needed} images of a class to show that, and it has {count}"
        elif part.forest.n_trees == 1:
            why, remedy = "one tree has no vote to tell sure from unsure", "Grow more trees"
        if least < 0.5:
            remedy += f", or set max_error = {math.ceil(least * 100) / 100:g} in the config"
        yield (
            f"{part.facet.name}:{name} will always go to review at max_error {max_error:g}: "
            f"{why}. {remedy}."
        )


def _parent(
    name: str, facets: Mapping[str, tuple[str, ...]], recipe: Recipe
) -> tuple[str, str] | None:
    term = recipe.settings(name).only_for
    if term is None:
        return ("kind", "photo") if name == "scene" and "photo" in facets.get("kind", ()) else None
    parent, _, class_name = term.partition(":")
    if term and class_name not in facets.get(parent, ()):
        raise PhotoclassError(
            f"The recipe's only_for = {term!r} is no class of the labels. Write FACET:CLASS."
        )
    return (parent, class_name) if term else None


def _parents_first(facets: list[Facet]) -> list[Facet]:
    placed: dict[str, Facet] = {}
    for _ in facets:
        placed |= {f.name: f for f in facets if not f.only_for or f.only_for[0] in placed}
    if len(placed) < len(facets):
        raise PhotoclassError("The recipe's only_for makes a facet depend on itself.")
    return list(placed.values())
