"""Fitting a facet to the owner's answers. This runs in a worker, so the daemon stays small."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from photoclass_plugin.encoders.inference import encode_texts
from photoclass_plugin.encoders.networks import DINOV2, SIGLIP
from photoclass_plugin.models.adaptation import adapt
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.model import FacetModel, Model
from photoclass_plugin.models.own_facet import OwnFacet, fit_own_facet
from photoclass_plugin.models.word_thresholds import least_cosines
from photoclass_plugin.records import Facet


@dataclass(frozen=True)
class TrainingSet:
    facet: Facet
    answers: Sequence[str | None]
    examples: Vectors
    library: Vectors
    """A random sample of the photos without an answer."""
    keys: list[str]
    """Each answer as "picture:class", to tell later whether it still stands."""


def adapt_part(data: TrainingSet, model: Model, max_error: float) -> tuple[FacetModel | None, str]:
    name, classes = data.facet.name, [str(answer) for answer in data.answers]
    tried = adapt(model, name, data.examples, classes, data.library, max_error)
    return tried.model.part(name) if tried.better else None, tried.note


def fit_own(data: TrainingSet, words: tuple[Path, Sequence[str]] | None) -> OwnFacet:
    """`words` are the text network's folder and a description of each class."""
    group = (SIGLIP if words else DINOV2).name
    examples, library = data.examples[group], data.library[group]
    if not words:
        return fit_own_facet(data.facet, group, examples, data.answers, library)
    texts = encode_texts(*words)
    least = least_cosines(words[1], library @ texts.T, data.library.get(DINOV2.name))
    return fit_own_facet(data.facet, group, examples, data.answers, library, texts, least)
