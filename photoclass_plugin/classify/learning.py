"""Fitting one facet to the owner's answers. A model's own guesses are never among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from photoclass_plugin.catalog import contents, training
from photoclass_plugin.catalog.database import EVERYTHING, Catalog
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.encoders.networks import SIGLIP, SIGLIP_TEXT
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.models.classifier import stack
from photoclass_plugin.models.files import save_model
from photoclass_plugin.models.learning import Outcome, TrainingSet, adapt_model, fit_and_compare
from photoclass_plugin.models.model import Model
from photoclass_plugin.models.store import ModelStore
from photoclass_plugin.records import Facet, digest
from photoclass_plugin.reports import Round
from photoclass_plugin.workers import Workers

LIBRARY_SAMPLE = 2000
MAX_ANSWERS = 5000  # The most recently catalogued ones, so that a run stays short.


@dataclass
class Attempt:
    round: Round
    training_set: str
    """A digest of what it was given."""
    file: str | None = None
    """The new model in the store, if it is better than the one in use."""


@dataclass
class Learner:
    catalog: Catalog
    store: ModelStore
    workers: Workers

    def attempt(self, models: ActiveModels, facet: Facet, again: bool) -> Attempt | None:
        """None if there is nothing to learn from or, without `again`, nothing new."""
        network = models.network_for(facet) if facet in models.own_facets else None
        groups = (network.name, "detail") if network else models.original.groups
        with self.catalog.read() as db:
            answers = training.answered(db, facet.name, MAX_ANSWERS)
            usable = (*facet.classes, None) if network else facet.classes
            answers = {at: answer for at, answer in answers.items() if answer[1] in usable}
            if not (answers or network):
                return None
            among = ~contents.lacks_vector(SIGLIP.stored_as) if network is SIGLIP else EVERYTHING
            sample = training.unanswered_sample(db, facet.name, among, LIBRARY_SAMPLE)
            # A facet of the user's is fitted against the library, so again when that has doubled.
            size = len(sample).bit_length() if network else 0
            given = digest((models.definition(facet), sorted(answers.values(), key=str), size))
            if not again and given == training.last_training_set(db, facet.name):
                return None
            versions = {group: group_version(group) for group in groups}
            loaded = contents.load_vectors(db, [*answers, *sample], versions)

        vectors = {at: found for at, found in loaded.items() if len(found) == len(versions)}
        answers = {at: answer for at, answer in answers.items() if at in vectors}
        if not vectors:
            note = "No photo has the vectors it needs yet: scan with the default model."
            return Attempt(Round(facet.name, 0, False, note), given)
        library = stack(
            [vectors[at] for at in sample if at in vectors] or [*vectors.values()], groups
        )
        examples = stack([vectors[at] for at in answers], groups)
        examples = examples if answers else {group: library[group][:0] for group in groups}
        data = TrainingSet(facet, [name for _, name in answers.values()], examples, library)
        taught = [f"{sha256}:{name}" for sha256, name in answers.values()]
        outcome = self._fit(models, data, taught)
        attempt = Attempt(Round(facet.name, len(answers), bool(outcome.model), outcome.note), given)
        if model := outcome.model:
            write = partial(save_model, model) if isinstance(model, Model) else model.save
            about = {"facet": facet.name, "taught": taught}
            attempt.file = self.store.save(models.definition(facet), write, about)
        return attempt

    def _fit(self, models: ActiveModels, data: TrainingSet, taught: Sequence[str]) -> Outcome:
        facet, config = data.facet, models.config
        try:
            if facet not in models.own_facets:
                return self.workers.submit(
                    adapt_model, data, models.original, models.model
                ).result()
            words = None
            if descriptions := config.facets[facet.name].descriptions:
                words = prepare(SIGLIP_TEXT, config.words.network_folder), descriptions
            current = None if facet in models.unfitted_facets() else models.by_facet[facet.name]
            seen = set(
                self.store.about(models.learnt[models.key(facet)])["taught"] if current else ()
            )
            unseen = np.array([each not in seen for each in taught], bool)
            job = (data, words, current, unseen, config.max_error)
            return self.workers.submit(fit_and_compare, *job).result()
        except PhotoclassError as error:
            return Outcome(None, str(error))
        finally:
            self.workers.release()  # They now hold scikit-learn.
