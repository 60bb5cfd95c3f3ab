"""Fitting a facet to the owner's answers. This runs in a worker, so the daemon stays small."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from photoclass_plugin.encoders.inference import encode_texts
from photoclass_plugin.encoders.networks import DINOV2, SIGLIP
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.model import Model
from photoclass_plugin.records import Facet

if TYPE_CHECKING:
    from photoclass_plugin.models.own_facet import OwnFacet

FOLDS = 4


@dataclass(frozen=True)
class TrainingSet:
    facet: Facet
    answers: Sequence[str | None]
    examples: Vectors
    library: Vectors
    """A random sample of the photos without an answer."""


@dataclass(frozen=True)
class Outcome:
    model: "Model | OwnFacet | None"
    """None unless it should be used."""
    note: str


def adapt_model(data: TrainingSet, original: Model, current: Model) -> Outcome:
    from photoclass_plugin.models.adaptation import adapt

    classes = [str(answer) for answer in data.answers]
    tried = adapt(original, data.facet.name, data.examples, classes, data.library, current=current)
    return Outcome(tried.model if tried.better else None, tried.note)


def fit_and_compare(
    data: TrainingSet,
    words: tuple[Path, Sequence[str]] | None,
    current: "OwnFacet | None",
    unseen: np.ndarray,
    max_error: float,
) -> Outcome:
    """`unseen` marks the answers that the current model was not taught. Both are tried on those."""
    from photoclass_plugin.models.own_facet import fit_own_facet

    group = (SIGLIP if words else DINOV2).name
    descriptions = encode_texts(*words) if words else None
    answers, name = np.array(data.answers, object), data.facet.name

    def fit(rows: np.ndarray) -> "OwnFacet":
        examples, library = data.examples[group][rows], data.library[group]
        return fit_own_facet(
            data.facet, group, examples, list(answers[rows]), library, descriptions
        )

    def score(model: "OwnFacet", rows: np.ndarray) -> float:
        """A right tag counts for one, a wrong one for nothing, and a refusal for half."""
        guesses = model.guess({g: vectors[rows] for g, vectors in data.examples.items()})
        needed, total = model.thresholds(max_error)[name], 0.0
        for by_facet, answer in zip(guesses, answers[rows], strict=True):
            if guess := by_facet.get(name):
                sure = not guess.refusal and guess.confidence >= needed[guess.class_name]
                total += guess.class_name == answer if sure else 0.5
        return total

    everything, held_out = np.arange(len(answers)), np.flatnonzero(unseen)
    if current is None or not len(held_out):
        model = fit(everything)
        if current and current.identity == model.identity:
            return Outcome(None, "It has already learnt all that your answers teach.")
        return Outcome(model, f"Fitted to this library and {len(answers)} answers.")
    folds = [held_out[start::FOLDS] for start in range(min(FOLDS, len(held_out)))]
    before = score(current, held_out) / len(held_out)
    after = sum(score(fit(np.setdiff1d(everything, fold)), fold) for fold in folds) / len(held_out)
    note = f"On {len(held_out)} answers held out, it scored {after:.0%} against {before:.0%}."
    return Outcome(fit(everything) if after > before else None, note)
