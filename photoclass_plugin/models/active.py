"""The models that label a photo together: the chosen one as learnt, and the user's own facets."""

import math
from collections.abc import Sequence
from dataclasses import replace

from photoclass_plugin.config import Config
from photoclass_plugin.encoders import evidence
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.encoders.networks import DINOV2, SIGLIP, Network
from photoclass_plugin.models.checksum import shipped_checksum
from photoclass_plugin.models.classifier import Classifier, Vectors, stack
from photoclass_plugin.models.files import load_model
from photoclass_plugin.models.screenshots import FileFacts
from photoclass_plugin.models.store import ActiveRecord, ModelStore, was_fitted_to
from photoclass_plugin.models.subject_classifier import SubjectClassifier
from photoclass_plugin.records import OWN_MODEL, SUBJECT, Facet, Guess, Thresholds, digest

Guesses = dict[str, Guess | None]
"""By facet. None for no guess; no key where a model has yet to see the photo.

The guess for SUBJECT has no class, and its shares are the confidences of the words."""

WIDEST = 2.5
"""Past this ratio of its sides, a picture squeezed to a square gets too many wrong scenes."""
PANORAMA = "the network sees a panorama too distorted to tell its scene"


class ActiveModels:
    def __init__(
        self, source: str, config: Config, store: ModelStore, record: ActiveRecord
    ) -> None:
        self.source, self.config, self.learnt = source, config, record.learnt
        self.original = load_model(source)
        adapted = self.learnt.get(digest(self.original.identity))
        self.model = load_model(store.folder / adapted) if adapted else self.original
        self.learnable = config.with_own_facets(self.model.facets)
        """The facets, and the user's own subjects."""
        self.facets = [facet for facet in self.learnable if not facet.is_subject]
        self.own_facets = self.learnable[len(self.model.facets) :]

        self.classifiers: list[Classifier] = [self.model]
        for facet in self.own_facets:
            if file := self.learnt.get(self.key(facet)):
                from photoclass_plugin.models.own_facet import OwnFacet

                self.classifiers.append(OwnFacet.load(store.folder / file))
        self.by_facet = {facet.name: each for each in self.classifiers for facet in each.facets}
        self.thresholds: dict[str, Thresholds] = {}
        for classifier in self.classifiers:
            self.thresholds |= classifier.thresholds(config.max_error)
        self.dropped: set[str] = set()
        """The identities of models whose tags no longer stand."""
        self.minimum_thresholds = record.minimum_thresholds.get(self.original.identity, {})

        groups = dict.fromkeys(group for each in self.classifiers for group in each.groups)
        self.versions = {group: group_version(group) for group in groups}
        self.stored_versions = self.versions | evidence.VERSIONS
        # They cost next to nothing where the network runs anyway, and a download elsewhere.
        has_subjects = config.subjects and DINOV2.name in self.model.groups
        self.subjects = SubjectClassifier(config.subjects) if has_subjects else None
        parts = ([each.identity for each in self.classifiers], self.versions, config.subjects)
        self.identity = f"{shipped_checksum()}-{digest(parts)}"

    def is_upgrade_from(self, identity: str) -> bool:
        return not identity.startswith(shipped_checksum())

    def key(self, facet: Facet) -> str:
        """Under which the record names what was learnt for a facet."""
        return (
            OWN_MODEL + facet.name if facet in self.own_facets else digest(self.original.identity)
        )

    def definition(self, facet: Facet) -> object:
        """What a learnt file depends on besides the answers."""
        if facet not in self.own_facets:
            return self.original.identity
        return definition_of(self.config, facet.name)

    def unfitted_facets(self) -> list[Facet]:
        """The user's facets that have no model, or one from before their definition changed."""
        return [
            facet
            for facet in self.own_facets
            if not was_fitted_to(self.learnt.get(self.key(facet), ""), self.definition(facet))
        ]

    def network_for(self, own_facet: Facet) -> Network:
        own = self.config.own_facet(own_facet.name)
        return SIGLIP if own and own.words else DINOV2

    def can_classify(self, vectors: Vectors) -> bool:
        return all(group in vectors for group in self.model.groups)

    def guess(self, images: Sequence[Vectors], files: Sequence[FileFacts]) -> list[Guesses]:
        found: list[Guesses] = [{} for _ in images]
        for classifier in self.classifiers:
            groups = set(classifier.groups)
            ready = [at for at, vectors in enumerate(images) if groups <= vectors.keys()]
            if ready:
                made = classifier.guess(stack([images[at] for at in ready], classifier.groups))
                names = [facet.name for facet in classifier.facets]
                for at, guesses in zip(ready, made, strict=True):
                    found[at] |= {name: guesses.get(name) for name in names}
        self._refuse_panoramas(files, found)
        self._add_subjects(images, files, found)
        return found

    def lacking(self, images: Sequence[Vectors], files: Sequence[FileFacts]) -> list[list[str]]:
        """For each image, the evidence that is worth reading its file for."""
        found: list[list[str]] = [[] for _ in images]
        if self.subjects:
            ready = [at for at, vectors in enumerate(images) if DINOV2.name in vectors]
            wanted = self.subjects.lacking(
                [images[at] for at in ready], [files[at] for at in ready]
            )
            for at, groups in zip(ready, wanted, strict=True):
                found[at] = groups
        return found

    def _refuse_panoramas(self, files: Sequence[FileFacts], found: list[Guesses]) -> None:
        if not any(part.head and part.facet.name == "scene" for part in self.model.parts):
            return
        for (_, *shape), guesses in zip(files, found, strict=True):
            if max(shape) > WIDEST * min(shape) and (scene := guesses.get("scene")):
                guesses["scene"] = replace(scene, refusal=PANORAMA)

    def _add_subjects(
        self, images: Sequence[Vectors], files: Sequence[FileFacts], found: list[Guesses]
    ) -> None:
        shown = [at for at, guesses in enumerate(found) if any(guesses.values())]  # Not the blank.
        for guesses in found if self.subjects or not self.config.subjects else ():
            guesses[SUBJECT] = None
        if self.subjects and shown:
            made = self.subjects.guess([images[at] for at in shown], [files[at] for at in shown])
            for at, confidences in zip(shown, made, strict=True):
                found[at][SUBJECT] = Guess(None, 0, confidences)

    def threshold(self, facet: str, class_name: str | None, tightened: bool = True) -> float:
        own = self.thresholds[facet].get(class_name, math.inf)
        minimum = self.minimum_thresholds.get(facet, 0.0)
        return max(own, minimum) if tightened and class_name else own

    def is_left_over(self, facet: str, class_name: str | None) -> bool:
        """Whether a plain edit of the config has taken this class from a facet of the user's."""
        own = self.config.facets.get(facet)
        return bool(own and class_name and class_name not in own.class_names)

    def never_accepted(self) -> dict[str, list[str]]:
        """By facet, the classes for which no threshold keeps to `max_error`."""
        silent = {
            facet: [name for name, needed in by_class.items() if name and math.isinf(needed)]
            for facet, by_class in self.thresholds.items()
        }
        return {facet: classes for facet, classes in silent.items() if classes}


def definition_of(config: Config, own_facet: str) -> object:
    own = config.own_facet(own_facet)
    assert own
    return own_facet, own.class_names, own.descriptions, (SIGLIP if own.words else DINOV2).version
