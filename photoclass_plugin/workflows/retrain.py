"""Learning from the owner's answers, and taking it back."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from photoclass_plugin.catalog import labels, training
from photoclass_plugin.classify.learning import Attempt, Learner
from photoclass_plugin.classify.predicting import reject_other_models
from photoclass_plugin.encoders.networks import Network
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.records import Facet, State
from photoclass_plugin.reports import Learning, Round
from photoclass_plugin.workflows.relabel import relabel
from photoclass_plugin.workflows.workspace import Workspace


def learn(space: Workspace, again: bool = False) -> Learning:
    """With `again`, even answers that an earlier run has tried are tried."""
    with space.scan_lock():
        before, models = _queue_lengths(space), space.catalog_models()
        attempts = _fit_and_switch(space, models, models.facets, again)
        report = relabel(space, "train")
        after = _queue_lengths(space)
        for each in (attempt.round for attempt in attempts if attempt.file):
            each.cleared = before[each.facet] - after[each.facet]
        return Learning(_log(space, attempts), report)


def fit_new_facets(space: Workspace, models: ActiveModels, network: Network) -> list[str]:
    """Under the scan lock, fits the user's new and changed facets. Returns why any could not be."""
    due = [facet for facet in models.unfitted_facets() if models.network_for(facet) is network]
    rounds = _log(space, _fit_and_switch(space, models, due, again=False))
    return [f"{each.facet}: {each.note}" for each in rounds if not each.adopted]


def roll_back(space: Workspace) -> Learning:
    """Returns to the models from before the last training run that changed any."""
    with space.scan_lock():
        with space.store.updating() as record:
            if len(record.history) < 2:
                raise PhotoclassError(
                    "Nothing has been learnt yet, so there is nothing to roll back."
                )
            dropped = set(record.history.pop().values()) - set(record.learnt.values())
            facets = [space.store.about(file)["facet"] for file in sorted(dropped)]
        with space.catalog.read() as db:
            # Logging the same training set stops the daemon from learning it again.
            attempts = [
                Attempt(
                    Round(facet, 0, False, "Rolled back."), training.last_training_set(db, facet)
                )
                for facet in facets
            ]
        reject_other_models(space.catalog, space.catalog_models(), facets)
        return Learning(_log(space, attempts), relabel(space, "train"))


def _fit_and_switch(
    space: Workspace, models: ActiveModels, facets: Iterable[Facet], again: bool
) -> list[Attempt]:
    learner, attempts = Learner(space.catalog, space.store, space.workers), list[Attempt]()
    for facet in facets:
        space.progress("Learning", len(attempts), None)
        if attempt := learner.attempt(models, facet, again):
            attempts.append(attempt)
            if attempt.file:  # The next facet builds on this one's model.
                learnt = models.learnt | {models.key(facet): attempt.file}
                draft = replace(space.store.record(), history=[learnt])
                models = ActiveModels(models.source, models.config, space.store, draft)
    if any(attempt.file for attempt in attempts):
        with space.store.updating() as record:
            record.history.append(models.learnt)
    return attempts


def _log(space: Workspace, attempts: list[Attempt]) -> list[Round]:
    for attempt in attempts:
        with space.catalog.write() as db:
            training.log_run(db, attempt.round, attempt.training_set)
    return [attempt.round for attempt in attempts]


def _queue_lengths(space: Workspace) -> Counter[str]:
    lengths: Counter[str] = Counter()
    with space.catalog.read() as db:
        for (facet, _, state), count in labels.counts(db).items():
            lengths[facet] += count * (state == State.REVIEW)
    return lengths
