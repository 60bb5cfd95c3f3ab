"""A model: for each facet a forest, the feature groups it reads, and its measured error."""

import hashlib
import math
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.features import groups as features
from photoclass_plugin.features.blank import is_blank
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.importance import Importance
from photoclass_plugin.forest.novelty import Novelty
from photoclass_plugin.forest.rejection import LocalRule
from photoclass_plugin.models.calibration import Calibration
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.head import Head, head_features
from photoclass_plugin.records import Facet, Guess, Thresholds

UNRELIABLE = "most trees reached an unreliable leaf"
UNKNOWN = "unlike every class that the model was trained on"


@dataclass(frozen=True, eq=False)
class FacetModel:
    facet: Facet
    inputs: tuple[str, ...]
    """The forest's columns by group, in order. The head's features stand for the network's."""
    forest: Forest
    calibration: Calibration
    head: Head | None = None
    local_rule: LocalRule | None = None
    novelty: Novelty | None = None
    importance: Importance | None = None
    """On the training set. It changes no guess, so it is no part of the model's identity."""

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for group in self.inputs for name in self._names(group))

    def plain_words(self, feature_name: str) -> str:
        semantic = head_features(self.facet.classes)
        return semantic.get(feature_name) or features.plain_words(feature_name)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        """The inputs that have to be computed: a group that no tree asks about does not."""
        owners = np.array([group for group in self.inputs for _ in self._names(group)])
        used = set(owners[self.forest.used_features()])
        if self.novelty:
            used.update(novelty_groups(self.inputs))
        return tuple(group for group in self.inputs if group in used)

    def columns(self, vectors: Vectors) -> np.ndarray:
        """The rows that the forest reads."""
        count = len(next(iter(vectors.values())))
        parts = []
        for group in self.inputs:
            if group not in self.groups:
                parts.append(np.zeros((count, len(self._names(group))), np.float32))
            elif group == DINOV2.name and self.head:
                parts.append(self.head.features(vectors[group]))
            else:
                parts.append(vectors[group])
        return np.hstack(parts, dtype=np.float32)

    def vote(self, vectors: Vectors) -> np.ndarray:
        """(images, classes): each class's share of the vote."""
        return self.forest.vote(self.columns(vectors))

    def guess(self, vectors: Vectors) -> list[Guess]:
        columns, classes = self.columns(vectors), self.facet.classes
        shares = self.forest.vote(columns)
        refusals = np.full(len(shares), None)
        if self.local_rule:
            refusals[self.local_rule.rejects(self.forest, columns)] = UNRELIABLE
        if self.novelty:
            refusals[self.novelty.rejects(novelty_rows(self.inputs, vectors))] = UNKNOWN
        winners = shares.argmax(axis=1).tolist()
        return [
            Guess(classes[winner], row[winner], dict(zip(classes, row, strict=True)), refusal)
            for winner, row, refusal in zip(winners, shares.tolist(), refusals, strict=True)
        ]

    def thresholds(self, max_error: float) -> Thresholds:
        return dict(zip(self.facet.classes, self.calibration.thresholds(max_error), strict=True))

    def least_error(self, class_name: str) -> float | None:
        """The lowest `max_error` at which a class is ever accepted, if the config allows it."""
        least = self.calibration.least_errors[self.facet.classes.index(class_name)]
        return math.ceil(least * 100) / 100 if least <= 0.5 else None

    def _names(self, group: str) -> tuple[str, ...]:
        if group == DINOV2.name:
            return tuple(head_features(self.facet.classes))
        return features.feature_names(group)


@dataclass(frozen=True, eq=False)
class Model:
    """A Classifier made of the papers' forests."""

    name: str
    parts: tuple[FacetModel, ...]
    """Parents before children."""
    previews: bool

    @property
    def provisional(self) -> bool:
        return False

    @property
    def facets(self) -> tuple[Facet, ...]:
        return tuple(part.facet for part in self.parts)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(["detail", *(g for part in self.parts for g in part.groups)]))

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256()
        for part in self.parts:
            rule = part.local_rule and [float(value) for value in astuple(part.local_rule)]
            digest.update(repr((part.facet, part.inputs, rule)).encode())
            for array in part_arrays(part).values():
                digest.update(array.tobytes())
        return f"{self.name}-{digest.hexdigest()[:6]}"

    def part(self, facet: str) -> FacetModel:
        return {part.facet.name: part for part in self.parts}[facet]

    def with_part(self, new: FacetModel) -> "Model":
        parts = (new if part.facet.name == new.facet.name else part for part in self.parts)
        return replace(self, parts=tuple(parts))

    def guess(self, vectors: Vectors) -> list[dict[str, Guess]]:
        if not len(vectors["detail"]):
            return []
        names = [facet.name for facet in self.facets]
        by_image = zip(*(part.guess(vectors) for part in self.parts), strict=True)
        return [
            {} if blank else dict(zip(names, guesses, strict=True))
            for blank, guesses in zip(is_blank(vectors["detail"]), by_image, strict=True)
        ]

    def thresholds(self, max_error: float) -> dict[str, Thresholds]:
        return {part.facet.name: part.thresholds(max_error) for part in self.parts}


def part_arrays(part: FacetModel) -> dict[str, np.ndarray]:
    """Everything that was learned, as a model file holds it."""
    arrays = {f"forest.{name}": array for name, array in part.forest.to_arrays().items()}
    arrays["bounds"] = part.calibration.bounds
    if part.head:
        arrays["head"] = part.head.weights
    if part.novelty:
        arrays |= {f"novelty.{name}": array for name, array in part.novelty.to_arrays().items()}
    return arrays


def novelty_groups(inputs: tuple[str, ...]) -> tuple[str, ...]:
    """Where there is a vector, it alone says best what an image is like."""
    return (DINOV2.name,) if DINOV2.name in inputs else inputs


def novelty_rows(inputs: tuple[str, ...], vectors: Vectors) -> np.ndarray:
    return np.hstack([vectors[group] for group in novelty_groups(inputs)], dtype=np.float32)
