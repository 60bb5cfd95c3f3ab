"""Fitting one facet to the owner's answers. A model's own guesses are never among them."""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

from photoclass_plugin.catalog import contents, training
from photoclass_plugin.catalog.database import EVERYTHING, Catalog
from photoclass_plugin.catalog.training import Example
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.encoders.networks import DINOV2, SIGLIP, SIGLIP_TEXT
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.models.classifier import stack
from photoclass_plugin.models.files import save_model
from photoclass_plugin.models.learning import TrainingSet, adapt_part, fit_own
from photoclass_plugin.models.own_facet import FEWEST_EXAMPLES, USUAL_EXAMPLES, ask_for_examples
from photoclass_plugin.models.store import Learnt, ModelStore
from photoclass_plugin.records import Facet, digest
from photoclass_plugin.reports import Round
from photoclass_plugin.workers import Workers

LIBRARY_SAMPLE = 2000
MAX_ANSWERS = 5000  # The most recently catalogued ones, so that a run stays short.
STILL_PICKING = 30.0
"""For so many seconds after an example, more may follow."""
NOTHING_NEW = "It has already learnt all that your answers teach."


@dataclass
class Attempt:
    round: Round
    training_set: str
    """A digest of what it was given."""
    learnt: Learnt
    """What is to be in use after it."""


@dataclass
class Learner:
    catalog: Catalog
    store: ModelStore
    workers: Workers
    asked: bool
    """Whether the user asked to learn. If not, a new class waits until it has all its examples."""
    in_use: ActiveModels
    """As the run began."""

    def attempt(self, models: ActiveModels, facet: Facet, again: bool) -> Attempt | None:
        """None if there is nothing to learn from or, without `again`, nothing new."""
        network = models.network_for(facet) if facet in models.own_facets else None
        with self.catalog.read() as db:
            answers = training.answered(db, facet.name, MAX_ANSWERS)
            among = ~contents.lacks_vector(SIGLIP.stored_as) if network is SIGLIP else EVERYTHING
            sample = training.unanswered_sample(db, facet.name, among, LIBRARY_SAMPLE)
            last = training.last_training_set(db, facet.name)
        left = {each.class_name for each in answers.values()} - {*facet.classes, None}
        if network and left and facet.name in models.by_facet:
            # Its photos would be taken for the other classes, or for none.
            note = f"It learns again once {facet.name}:{min(map(str, left))} is renamed or removed."
            waiting = Attempt(Round(facet.name, len(answers), False, note), "", models.learnt)
            return waiting if again else None
        ready, lacking = facet, ""
        if network is DINOV2:
            ready, lacking = self._ready_classes(facet, answers.values())
        usable = (*ready.classes, None) if network else ready.classes
        answers = {at: each for at, each in answers.items() if each.class_name in usable}
        if not facet.classes or not (answers or network or self._is_adapted(facet)):
            return None
        # A facet of the user's is fitted against the library, so again when that has doubled.
        size = len(sample).bit_length()
        definition = ready if network is DINOV2 else models.definition(facet)
        setting = size if network else models.config.max_error
        given = digest((definition, [each.key for each in answers.values()], setting))
        if given == last and not again:
            return None
        try:
            if not ready.classes:
                raise PhotoclassError(lacking)
            groups = models.original.groups
            if network:  # The subjects help to set a threshold for words.
                groups = tuple({network.name, "detail", *({DINOV2.name} & {*groups})})
            data = self._load(ready, answers, sample, groups)
            learnt, note = (self._fit_own if network else self._adapt)(models, data)
        except PhotoclassError as error:
            return Attempt(Round(facet.name, len(answers), False, str(error)), given, models.learnt)
        finally:
            self.workers.release()  # They now hold SciPy.
        done = Round(facet.name, len(answers), learnt != models.learnt, f"{note} {lacking}".strip())
        return Attempt(done, given, learnt)

    def _ready_classes(self, facet: Facet, answers: Collection[Example]) -> tuple[Facet, str]:
        """The facet with the classes that have enough examples, and what the others need."""
        classifier = self.in_use.by_facet.get(facet.name)
        known = classifier.facets[0].classes if classifier else ()
        counts = Counter(each.class_name for each in answers)
        is_picking = any(0 <= time.time() - each.time < STILL_PICKING for each in answers)

        def is_ready(name: str) -> bool:
            if self.asked or name in known:
                return counts[name] >= FEWEST_EXAMPLES
            return counts[name] >= USUAL_EXAMPLES and not is_picking

        ready = tuple(filter(is_ready, facet.classes))
        if ready == facet.classes:
            return facet, ""
        short = {name: counts[name] for name in facet.classes if name not in ready}
        return replace(facet, classes=ready if known else ()), ask_for_examples(facet.name, short)

    def _is_adapted(self, facet: Facet) -> bool:
        models = self.in_use
        return models.original.with_part(models.model.part(facet.name)).identity != (
            models.original.identity
        )

    def _load(
        self,
        facet: Facet,
        answers: Mapping[int, Example],
        sample: Collection[int],
        groups: Collection[str],
    ) -> TrainingSet:
        versions = {group: group_version(group) for group in groups}
        with self.catalog.read() as db:
            loaded = contents.load_vectors(db, [*answers, *sample], versions)
        vectors = {at: found for at, found in loaded.items() if len(found) == len(versions)}
        if not vectors:
            raise PhotoclassError(
                "No photo has the vectors it needs yet: scan with the default model."
            )
        answers = {at: answer for at, answer in answers.items() if at in vectors}
        others = [vectors[at] for at in sample if at in vectors] or [*vectors.values()]
        rows = stack([*(vectors[at] for at in answers), *others], groups)
        return TrainingSet(
            facet,
            [each.class_name for each in answers.values()],
            {group: values[: len(answers)] for group, values in rows.items()},
            {group: values[len(answers) :] for group, values in rows.items()},
            [each.key for each in answers.values()],
        )

    def _adapt(self, models: ActiveModels, data: TrainingSet) -> tuple[Learnt, str]:
        """Always from the original, so that nothing outlives the answers that taught it."""
        job = (data, models.original, models.config.max_error)
        part, note = self.workers.submit(adapt_part, *job).result()
        model = models.model.with_part(part or models.original.part(data.facet.name))
        key, learnt = models.key(data.facet), dict(models.learnt)
        if model.identity == models.model.identity:
            return learnt, NOTHING_NEW if part else note
        taught = self.store.taught(learnt.pop(key)) if key in learnt else {}
        taught[data.facet.name] = data.keys if part else []
        if model.identity != models.original.identity:
            write = partial(save_model, model)
            learnt[key] = self.store.save(models.original.identity, write, model.identity, taught)
        return learnt, note

    def _fit_own(self, models: ActiveModels, data: TrainingSet) -> tuple[Learnt, str]:
        name, config, words = data.facet.name, models.config, None
        if (own := config.own_facet(name)) and own.descriptions:
            words = prepare(SIGLIP_TEXT, config.words.network_folder), own.descriptions
        model = self.workers.submit(fit_own, data, words).result()
        if name in models.by_facet and models.by_facet[name].identity == model.identity:
            return models.learnt, NOTHING_NEW
        facet = next(each for each in models.own_facets if each.name == name)
        file = self.store.save(
            models.definition(facet), model.save, model.identity, {name: data.keys}
        )
        note = f"Fitted to this library and {len(data.keys)} answers."
        return models.learnt | {models.key(facet): file}, note
