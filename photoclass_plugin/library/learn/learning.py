"""Rounds of learning from the owner's answers. A model's own guesses are never among them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, exists, insert, select, update

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.journal import now
from photoclass_plugin.catalog.labels import label_counts
from photoclass_plugin.catalog.schema import contents, labels, photos, rounds
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.encoders.store import prepare
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.library.judge import scoring
from photoclass_plugin.library.judge.panel import Panel, stack
from photoclass_plugin.library.judge.shelf import digest
from photoclass_plugin.library.learn import lessons
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.sync.writing import Sync
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.models.files import save_model
from photoclass_plugin.models.model import Model
from photoclass_plugin.records import Facet, Progress, State

LIBRARY_SAMPLE = 2000
MAX_ANSWERS = 5000  # The most recently catalogued ones, so that a round stays short.


@dataclass
class Round:
    facet: str
    answers: int
    adopted: bool
    note: str
    cleared: int = 0
    """How much shorter the facet's queue became. Negative if it grew."""
    finished: str = field(default_factory=now)


@dataclass
class Learning:
    rounds: list[Round] = field(default_factory=list)
    """One for each facet that had something new to learn from."""
    report: Report = field(default_factory=Report)


def learn(space: Workspace, progress: Progress, again: bool = False) -> Learning:
    """With `again`, even answers that an earlier round has tried are tried."""
    with space.turn_to_scan(progress):
        return _learn(space, progress, again)


def _learn(space: Workspace, progress: Progress, again: bool) -> Learning:
    done, before = Learning(), _queue_lengths(space)
    for facet in space.last_panel().facets:
        progress("Learning", len(done.rounds), None)
        if held := _hold_round(space, space.last_panel(), facet, again):
            done.rounds.append(held)
    done.report = apply_models(space, "train", progress)
    after = _queue_lengths(space)
    for held in (held for held in done.rounds if held.adopted):
        held.cleared = before.get(held.facet, 0) - after.get(held.facet, 0)
        with space.catalog.write() as db:
            that = (rounds.c.facet == held.facet) & (rounds.c.finished == held.finished)
            db.execute(update(rounds).where(that).values(cleared=held.cleared))
    return done


def start_new_facets(space: Workspace) -> list[str]:
    """Gives the user's facets their first model. Returns why any of them has none."""
    panel = space.panel()
    new = (facet for facet in panel.own_facets if facet.name not in panel.judges)
    held = (_hold_round(space, panel, facet, again=False) for facet in new)
    return [f"{round.facet}: {round.note}" for round in held if round and not round.adopted]


def roll_back(space: Workspace, progress: Progress) -> Learning:
    """Drops the newest model that was learnt. The answers stay."""
    with space.turn_to_scan(progress):
        return _roll_back(space, progress)


def _roll_back(space: Workspace, progress: Progress) -> Learning:
    panel = space.last_panel()
    newest = max(
        filter(None, (panel.shelf.newest(panel.slot(f)) for f in panel.facets)), default=None
    )
    if newest is None:
        raise PhotoclassError("Nothing has been learnt yet, so there is nothing to roll back.")
    undone = Round(panel.shelf.about(newest)["facet"], 0, False, "Rolled back.")
    panel.shelf.remove(newest)
    with space.catalog.write() as db:
        # Keeping the lesson stops the daemon from learning the same thing again.
        db.execute(insert(rounds), vars(undone) | {"lesson": _last_lesson(db, undone.facet) or ""})
    scoring.recall_other_models(space.catalog, space.last_panel())
    return Learning([undone], apply_models(space, "train", progress))


def apply_models(space: Workspace, command: str, progress: Progress) -> Report:
    report = Report()
    scoring.rescore(space.catalog, space.last_panel(), report, progress)
    with Sync(space, command, report) as sync:
        sync.write_pending(progress)
    return report


def _hold_round(space: Workspace, panel: Panel, facet: Facet, again: bool) -> Round | None:
    own = panel.config.facets[facet.name] if facet in panel.own_facets else None
    groups = ("words" if own.words else "semantic", "detail") if own else panel.original.groups
    with space.catalog.read() as db:
        answers = _answers(db, facet, with_none=own is not None)
        if not (answers or own):
            return None
        sample = _library_sample(db, facet, groups[0])
        # A facet of the user's is fitted against the library, and so again when that has doubled.
        size = len(sample).bit_length() if own else 0
        lesson = digest((panel.slot(facet), sorted(answers.values(), key=str), size))
        if not again and lesson == _last_lesson(db, facet.name):
            return None
        versions = {group: group_version(group) for group in groups}
        vectors = stored.load_vectors(db, [*answers, *sample], versions)

    usable = {at: found for at, found in vectors.items() if len(found) == len(versions)}
    answers = {at: answer for at, answer in answers.items() if at in usable}
    held = Round(facet.name, len(answers), False, "")
    if others := [usable[at] for at in sample if at in usable] or list(usable.values()):
        library = stack(others, groups)
        examples = stack([usable[at] for at in answers], groups)
        examples = examples if answers else {group: library[group][:0] for group in groups}
        given = [name for _, name in answers.values()]
        marks = [f"{sha256}:{name}" for sha256, name in answers.values()]
        outcome = _fit(space, panel, lessons.Lesson(facet, given, examples, library), marks)
        held.adopted, held.note = outcome.model is not None, outcome.note
        if model := outcome.model:
            save = partial(save_model, model) if isinstance(model, Model) else model.save
            panel.shelf.add(panel.slot(facet), save, {"facet": facet.name, "taught": marks})
    else:
        held.note = "No photo has the vectors it needs yet: scan with the default model."
    with space.catalog.write() as db:
        db.execute(insert(rounds), vars(held) | {"lesson": lesson})
    return held


def _fit(
    space: Workspace, panel: Panel, lesson: lessons.Lesson, marks: Sequence[str]
) -> lessons.Outcome:
    facet, config, workers = lesson.facet, panel.config, space.workers
    try:
        if facet not in panel.own_facets:
            return workers.submit(
                lessons.correct_model, lesson, panel.original, panel.model
            ).result()
        words: tuple[Path, list[str]] | None = None
        if descriptions := config.facets[facet.name].descriptions:
            words = prepare("words-text", config.words.network_folder), descriptions
        file = panel.shelf.newest(panel.slot(facet))
        taught = set(panel.shelf.about(file)["taught"]) if file else set()
        unseen = np.array([mark not in taught for mark in marks], bool)
        job = (lesson, words, panel.judges.get(facet.name), unseen, config.max_error)
        return workers.submit(lessons.teach_own_facet, *job).result()
    except PhotoclassError as error:
        return lessons.Outcome(None, str(error))
    finally:
        workers.release()  # They now hold scikit-learn.


def _answers(db: Connection, facet: Facet, with_none: bool) -> dict[int, tuple[str, str | None]]:
    """By content id, the start of its hash and the class. Copies count once."""
    c = labels.c
    query = select(contents.c.id, contents.c.sha256, c.answer).select_from(
        labels.join(photos).join(contents)
    )
    query = query.where(c.state == State.CONFIRMED, c.facet == facet.name, c.answered)
    return {
        content_id: (sha256[:8].hex(), answer)
        for content_id, sha256, answer in db.execute(
            query.order_by(c.photo_id.desc()).limit(MAX_ANSWERS)
        )
        if answer in facet.classes or (answer is None and with_none)
    }


def _library_sample(db: Connection, facet: Facet, group: str) -> list[int]:
    """Content ids, shuffled by a multiplicative hash so that the same library gives the same."""
    c = labels.c
    ruled_out = exists().where(
        c.photo_id == photos.c.id,
        c.facet == facet.name,
        c.answered | (c.state.is_(None) & (c.model != "")),
    )
    query = select(photos.c.content_id).where(rows.IS_PRESENT, ~photos.c.blank, ~ruled_out)
    if group == "words":
        query = query.where(stored.has_vector(group, group_version(group)))
    shuffled = query.order_by(photos.c.id * 2654435761 % 2**32).limit(LIBRARY_SAMPLE)
    return list(dict.fromkeys(db.scalars(shuffled)))


def _last_lesson(db: Connection, facet: str) -> str | None:
    query = select(rounds.c.lesson).where(rounds.c.facet == facet)
    return db.scalar(query.order_by(rounds.c.id.desc()).limit(1))


def _queue_lengths(space: Workspace) -> dict[str, int]:
    lengths: dict[str, int] = {}
    with space.catalog.read() as db:
        for (facet, _, state), count in label_counts(db).items():
            lengths[facet] = lengths.get(facet, 0) + (count if state == State.REVIEW else 0)
    return lengths
