"""Learning from the owner's answers, and taking it back."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from photoclass_plugin.catalog import labels, training
from photoclass_plugin.classify.learning import Attempt, Learner
from photoclass_plugin.classify.predicting import take_back_predictions
from photoclass_plugin.encoders.networks import SIGLIP, Network
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.models.store import Learnt, files_in, without_files
from photoclass_plugin.records import Facet, State
from photoclass_plugin.reports import Learning, Round
from photoclass_plugin.workflows.facet_changes import finish_change
from photoclass_plugin.workflows.relabel import relabel
from photoclass_plugin.workflows.workspace import Workspace

FORGOTTEN = "What was learnt from answers that you took back is no longer used."


def learn(space: Workspace, asked: bool = False, only: str | None = None) -> Learning:
    """Unless `asked`, it leaves out what was rolled back, and answers that it has tried before.

    With `only`, no other facet learns anything new.
    """
    with space.scan_lock():
        finish_change(space)
        before, in_use, record = _queue_lengths(space), space.catalog_models(), space.store.record()
        outdated = _taught_by_withdrawn_answers(space, files_in(record.history))
        history = without_files(record.history, outdated)
        forgotten = _facets_of(space, outdated & {*in_use.learnt.values()})
        paused = [name for name in record.paused if not asked or only not in (None, name)]

        facets = [facet for facet in in_use.learnable if facet.name not in paused]
        facets = [each for each in facets if only in (None, each.name) or each.name in forgotten]
        again = [facet.name for facet in facets] if asked else forgotten
        learner = Learner(space.catalog, space.store, space.workers, asked, in_use)
        attempts = _fit(space, learner, _with(space, in_use, history[-1]), facets, again)
        for name in forgotten:
            if name not in attempts:
                attempts[name] = Attempt(Round(name, 0, False, FORGOTTEN), "", {})
            elif not attempts[name].round.adopted:
                attempts[name].round.note += f" {FORGOTTEN}"
        history += [each.learnt for each in attempts.values() if each.round.adopted][-1:]

        _switch(space, in_use, history, outdated, paused)
        return _apply(space, list(attempts.values()), before)


def fit_new_facets(space: Workspace, models: ActiveModels, network: Network) -> list[str]:
    """Under the scan lock, fits the user's facets that are new, or whose words have changed.

    Returns why any could not be.
    """
    record = space.store.record()
    due = [
        facet
        for facet in models.unfitted_facets()
        if models.network_for(facet) is network
        and facet.name not in record.paused
        and (network is SIGLIP or facet.name not in models.by_facet)
    ]
    learner = Learner(space.catalog, space.store, space.workers, False, models)
    attempts = list(_fit(space, learner, models, due, again=()).values())
    if learnt := [each.learnt for each in attempts if each.round.adopted]:
        _switch(space, models, [*record.history, learnt[-1]], (), record.paused)
    return [f"{each.facet}: {each.note}" for each in _log(space, attempts) if not each.adopted]


def roll_back(space: Workspace) -> Learning:
    """Returns to the models from before the last training run that changed any."""
    with space.scan_lock():
        finish_change(space)
        before, in_use, record = _queue_lengths(space), space.catalog_models(), space.store.record()
        if len(record.history) < 2:
            raise PhotoclassError("Nothing has been learnt yet, so there is nothing to roll back.")
        *history, last = record.history
        old, new = (_taught(space, each.values()) for each in (history[-1], last))
        dropped = {*last.values()} - {*history[-1].values()}
        facets = [name for name in old | new if old.get(name) != new.get(name)]
        facets = facets or _facets_of(space, dropped)
        _switch(space, in_use, history, dropped, sorted({*record.paused, *facets}))
        rounds = (Round(facet, 0, False, "Rolled back.") for facet in facets)
        return _apply(space, [Attempt(each, "", {}) for each in rounds], before)


def has_to_forget(space: Workspace) -> bool:
    """Whether a model in use has learnt from an answer that no longer stands."""
    return bool(_taught_by_withdrawn_answers(space, space.store.record().history[-1].values()))


def _taught_by_withdrawn_answers(space: Workspace, files: Iterable[str]) -> set[str]:
    taught = {file: space.store.taught(file) for file in files}
    with space.catalog.read() as db:
        facets = {facet for each in taught.values() for facet in each}
        standing = {facet: training.standing_keys(db, facet) for facet in facets}
    return {
        file
        for file, by_facet in taught.items()
        if not all(standing[facet].issuperset(keys) for facet, keys in by_facet.items())
    }


def _fit(
    space: Workspace,
    learner: Learner,
    models: ActiveModels,
    facets: Iterable[Facet],
    again: Collection[str],
) -> dict[str, Attempt]:
    attempts: dict[str, Attempt] = {}
    for facet in facets:
        space.progress("Learning", len(attempts), None)
        if attempt := learner.attempt(models, facet, facet.name in again):
            attempts[facet.name] = attempt
            models = _with(space, models, attempt.learnt)  # Several facets may share a file.
    return attempts


def _switch(
    space: Workspace,
    in_use: ActiveModels,
    history: list[Learnt],
    dropped: Collection[str],
    paused: list[str],
) -> None:
    """The `dropped` files' tags go first, so after a kill the old models simply give them again."""
    if dropped:
        learnt, shared = dict(history[-1]), in_use.key(in_use.facets[0])
        if learnt.get(shared) != in_use.learnt.get(shared):
            learnt.pop(shared, None)  # The original's tags stand where a learnt model is unsure.
        models = _with(space, in_use, learnt)
        models.dropped = {space.store.identity(file) for file in dropped}
        take_back_predictions(space.catalog, models, space.progress)
    with space.store.updating() as record:
        record.history, record.paused = history, paused


def _apply(space: Workspace, attempts: list[Attempt], queued: Counter[str]) -> Learning:
    """Relabels the library, and counts what that did for each round."""
    report = relabel(space, "train")
    queued.subtract(_queue_lengths(space))
    rounds = {attempt.round.facet: attempt.round for attempt in attempts}
    # A scene is written, or not, as the kind is decided.
    parents = {facet.name: facet.only_for[0] for facet in space.facets() if facet.only_for}
    for facet in {*queued, *report.added_by_facet, *report.removed_by_facet}:
        if each := rounds.get(facet) or rounds.get(parents.get(facet, "")):
            each.cleared += queued[facet]
            each.added += report.added_by_facet[facet]
            each.removed += report.removed_by_facet[facet]
    return Learning(_log(space, attempts), report)


def _with(space: Workspace, models: ActiveModels, learnt: Learnt) -> ActiveModels:
    draft = replace(space.store.record(), history=[learnt])
    return ActiveModels(models.source, models.config, space.store, draft)


def _taught(space: Workspace, files: Iterable[str]) -> dict[str, list[str]]:
    return {facet: keys for file in files for facet, keys in space.store.taught(file).items()}


def _facets_of(space: Workspace, files: Iterable[str]) -> list[str]:
    return sorted(_taught(space, files))


def _log(space: Workspace, attempts: list[Attempt]) -> list[Round]:
    for attempt in attempts:
        with space.catalog.write() as db:
            training.log_run(db, attempt.round, attempt.training_set)
    return [attempt.round for attempt in attempts]


def _queue_lengths(space: Workspace) -> Counter[str]:
    lengths: Counter[str] = Counter()
    with space.catalog.read() as db:
        for (facet, _, state), count in labels.counts(db).items():
            if state == State.REVIEW and ":" not in facet:
                lengths[facet] += count
    return lengths
