"""Why one file gets its labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from photoclass_plugin.models.active import ActiveModels, Guesses
from photoclass_plugin.models.classifier import Vectors, stack
from photoclass_plugin.models.explanation import Influence, influences
from photoclass_plugin.models.reasons import reason
from photoclass_plugin.records import SUBJECT, Facet, Guess, Label, State
from photoclass_plugin.vocabulary import BLURRY, SCREENSHOT, ancestors


@dataclass(frozen=True)
class FacetExplanation:
    state: State | None
    """None if the facet does not apply, and then only the reason is given."""
    reason: str
    guess: Guess | None = None
    trees: int | None = None
    """How many voted. None for a facet of the user's own, whose shares are probabilities."""
    threshold: float = math.inf
    influences: Sequence[Influence] = ()

    def as_json(self) -> dict[str, object]:
        return {
            "class": self.guess and self.guess.class_name,
            "confidence": self.guess and self.guess.confidence,
            "state": self.state,
            "reason": self.reason,
            "threshold": None if math.isinf(self.threshold) else self.threshold,
            "trees": self.trees,
            "shares": dict(self.guess.shares) if self.guess else {},
            "features": [vars(influence) for influence in self.influences],
        }


@dataclass(frozen=True)
class SubjectExplanation:
    confidence: float
    state: State
    threshold: float | None
    """None if the word is never accepted on its own."""
    reason: str


@dataclass(frozen=True)
class Explanation:
    path: Path
    model: str
    max_error: float
    error: str | None = None
    source: str | None = None
    """"preview" if the file's embedded preview stood in for a "decode"."""
    blank: bool = False
    facets: Mapping[str, FacetExplanation] = field(default_factory=dict)
    """Empty for a blank frame or an unreadable file."""
    subjects: Mapping[str, SubjectExplanation] = field(default_factory=dict)

    def as_json(self) -> dict[str, object]:
        facets = {name: facet.as_json() for name, facet in self.facets.items()}
        subjects = {word: vars(each) for word, each in self.subjects.items()}
        return vars(self) | {"path": str(self.path), "facets": facets, "subjects": subjects}


def explain_facets(
    models: ActiveModels, vectors: Vectors, guesses: Guesses, labels: Mapping[str, Label]
) -> dict[str, FacetExplanation]:
    return {
        facet.name: _explain_facet(models, facet, guess, labels, stack([vectors], vectors))
        for facet in models.facets
        if (guess := guesses.get(facet.name))
    }


def explain_subjects(
    models: ActiveModels, labels: Mapping[str, Label], guesses: Guesses
) -> dict[str, SubjectExplanation]:
    subjects, guess, found = models.subjects, guesses.get(SUBJECT), {}
    for word in [word for word in labels if SUBJECT + word in models.by_facet]:
        label, needed = labels[word], models.threshold(SUBJECT + word, word)
        why = f"It is learnt from your examples, and accepted from {needed:.0%}."
        found[word] = SubjectExplanation(label.confidence, label.state, needed, why)
    if not (subjects and guess):
        return found
    for word in [word for word in labels if word in subjects.thresholds and word not in found]:
        label, needed, figures = (
            labels[word],
            subjects.thresholds[word],
            subjects.figures[word],
        )
        if label.state == State.ACCEPTED and guess.shares.get(word, 0) < needed:
            child = next(each for each in labels if word in ancestors(each))
            why = f"It follows from {child}."
        elif word == SCREENSHOT and guess.shares.get(word) == 1:
            why = "The file's name or metadata says so, and it has no camera settings."
        elif word == BLURRY and label.state == State.ACCEPTED:
            why = f"Decoded, even its sharpest parts are soft. The threshold is {needed:.1%}."
        elif math.isinf(needed):
            why = "It is only ever suggested, as too few of its tags were measured to be right."
        elif label.state == State.REVIEW:
            why = f"It is under the word's threshold, {needed:.1%}."
        else:
            why = (
                f"It reaches the word's threshold, {needed:.1%}. On sources left out of training,"
                f" {figures.precision or 0:.0%} of {figures.tags:,} such tags were right."
            )
        threshold = None if math.isinf(needed) else needed
        found[word] = SubjectExplanation(label.confidence, label.state, threshold, why)
    return found


def _explain_facet(
    models: ActiveModels, facet: Facet, guess: Guess, labels: Mapping[str, Label], rows: Vectors
) -> FacetExplanation:
    why, threshold = (
        reason(models, facet.name, guess),
        models.threshold(facet.name, guess.class_name),
    )
    if facet.only_for:
        name, needed = facet.only_for
        if facet.name not in labels:
            actual = labels[name].class_name
            return FacetExplanation(
                None, f"It is for {name}:{needed} only, and this is {name}:{actual}."
            )
        if (labels[name].state, labels[facet.name].state) == (State.REVIEW, State.ACCEPTED):
            why += f" No keyword is written while {name} is under review."
    state = labels[facet.name].state
    if facet in models.own_facets or not guess.class_name:
        return FacetExplanation(state, why, guess, None, threshold)
    part = models.model.part(facet.name)
    weighed = influences(part, rows, guess.class_name)
    return FacetExplanation(state, why, guess, part.forest.n_trees, threshold, weighed)
