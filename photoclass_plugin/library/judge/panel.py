"""The models that judge a photo together: the chosen one as learnt, and the user's own facets."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from photoclass_plugin.config import Config
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.library.judge.shelf import Shelf, digest
from photoclass_plugin.models.classifier import Classifier, Vectors
from photoclass_plugin.models.files import load_model
from photoclass_plugin.records import Facet, Guess, Thresholds

Guesses = dict[str, Guess | None]
"""By facet. None for no guess; no key where a model has yet to see the photo."""


class Panel:
    def __init__(self, source: str, config: Config, models_folder: Path) -> None:
        self.source, self.config = source, config
        self.shelf = Shelf(models_folder)
        self.original = load_model(source)
        learnt = self.shelf.newest(self.original.identity)
        self.model = load_model(learnt) if learnt else self.original
        self.facets = config.with_own_facets(self.model.facets)
        self.own_facets = self.facets[len(self.model.facets) :]

        self.classifiers: list[Classifier] = [self.model]
        for facet in self.own_facets:
            if file := self.shelf.newest(self.slot(facet)):
                from photoclass_plugin.models.own_facet import OwnFacet

                self.classifiers.append(OwnFacet.load(file))
        self.judges = {facet.name: judge for judge in self.classifiers for facet in judge.facets}
        self.thresholds: dict[str, Thresholds] = {}
        for judge in self.classifiers:
            self.thresholds |= judge.thresholds(config.max_error)
        self.floors = self.shelf.floors(self.original.identity)

        groups = dict.fromkeys(group for judge in self.classifiers for group in judge.groups)
        self.versions = {group: group_version(group) for group in groups}
        self.identity = digest(([judge.identity for judge in self.classifiers], self.versions))

    def slot(self, facet: Facet) -> object:
        """Where on the shelf a facet's learning goes."""
        if facet in self.own_facets:
            descriptions = self.config.facets[facet.name].descriptions
            network = group_version("words" if descriptions else "semantic")
            return facet.name, facet.classes, descriptions, network
        return self.original.identity

    def can_score(self, vectors: Vectors) -> bool:
        return all(group in vectors for group in self.model.groups)

    def guess(self, images: Sequence[Vectors]) -> list[Guesses]:
        found: list[Guesses] = [{} for _ in images]
        for judge in self.classifiers:
            groups = set(judge.groups)
            ready = [at for at, vectors in enumerate(images) if groups <= vectors.keys()]
            if ready:
                made = judge.guess(stack([images[at] for at in ready], judge.groups))
                names = [facet.name for facet in judge.facets]
                for at, guesses in zip(ready, made, strict=True):
                    found[at] |= {name: guesses.get(name) for name in names}
        return found

    def threshold(self, facet: str, class_name: str | None, tightened: bool = True) -> float:
        own = self.thresholds[facet].get(class_name, math.inf)
        return max(own, self.floors.get(facet, 0.0)) if tightened and class_name else own

    def accepts(self, facet: str, guess: Guess, tightened: bool = True) -> bool:
        threshold = self.threshold(facet, guess.class_name, tightened)
        return guess.refusal is None and guess.confidence >= threshold

    def least_error(self, facet: str, class_name: str) -> float | None:
        """The lowest `max_error` at which the model would accept a class, if any is allowed."""
        part = self.model.part(facet)
        least = part.calibration.least_errors[part.facet.classes.index(class_name)]
        return math.ceil(least * 100) / 100 if least <= 0.5 else None

    def never_accepted(self) -> dict[str, list[str]]:
        """By facet, the classes for which no threshold keeps to `max_error`."""
        silent = {
            facet.name: [
                c for c in facet.classes if math.isinf(self.threshold(facet.name, c, False))
            ]
            for facet in self.facets
            if facet.name in self.judges
        }
        return {name: classes for name, classes in silent.items() if classes}


def stack(images: Sequence[Vectors], groups: Sequence[str]) -> Mapping[str, np.ndarray]:
    return {group: np.array([vectors[group] for vectors in images]) for group in groups}
