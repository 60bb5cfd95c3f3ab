"""Measuring the error rate on this library, from accepted photos drawn at random.

Only these may move a threshold: answers from the queue are the hard cases.
"""

import math

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select

from photoclass_plugin.catalog.labels import load_verdicts
from photoclass_plugin.catalog.photos import IS_PRESENT, photos_by_id
from photoclass_plugin.catalog.schema import labels, photos, spot_checks
from photoclass_plugin.catalog.search import results
from photoclass_plugin.library.judge.panel import Panel
from photoclass_plugin.library.judge.scoring import apply_thresholds
from photoclass_plugin.library.learn.learning import apply_models
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.review.queue import Asked, Question, parent_decided
from photoclass_plugin.library.sync.keywords import TOO_COMMON
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.models.bounds import error_interval, loosest_threshold, sum_from
from photoclass_plugin.records import Progress, State

# The interval is looked at after every check, so fewer mistakes are too often a false alarm.
FEWEST_WRONG = 3
REASON = "The model was sure of this one. It was drawn at random, to measure how often it errs."


def draw(space: Workspace, count: int) -> list[Question]:
    """Keywords that a model gave and nobody has checked. Never narrowed by a search."""
    c = labels.c
    checked = exists().where(spot_checks.c.photo_id == c.photo_id, spot_checks.c.facet == c.facet)
    is_keyword = c.class_name.is_not(None) & (
        (c.facet != TOO_COMMON[0]) | (c.class_name != TOO_COMMON[1])
    )
    facets = space.facets()
    known = c.facet.in_([facet.name for facet in facets])
    # Shuffling the index alone, and looking closer at the first few, is much the quicker.
    shuffled = select(c.photo_id, c.facet).where(c.state == State.ACCEPTED, known, is_keyword)
    usable = select(c.photo_id, c.facet).join(photos)
    usable = usable.where(IS_PRESENT, ~checked, parent_decided(facets))
    chosen: list[Asked] = []
    with space.catalog.read() as db:
        for drawn in db.execute(shuffled.order_by(func.random())).partitions(20 * count):
            ids = [row.photo_id for row in drawn]
            there = set(db.execute(usable.where(c.photo_id.in_(ids))))
            chosen += [(row.photo_id, row.facet) for row in drawn if row in there]
            if len(chosen) >= count:
                break
        found = photos_by_id(db, [photo_id for photo_id, _ in chosen[:count]])
        return [Question(facet, results(db, [found[at]]), REASON) for at, facet in chosen[:count]]


def record(space: Workspace, checked: Asked, answer: str | None) -> None:
    """`answer` is the owner's class or "none", and None for "either is fine".

    Call this before the answer is given, while the label is still the model's.
    """
    (photo_id, facet), panel = checked, space.last_panel()
    with space.catalog.write() as db:
        row = load_verdicts(db, [photo_id])[photo_id].get(facet)
        if row is None or row.state != State.ACCEPTED:
            return
        values = {
            "photo_id": photo_id,
            "facet": facet,
            "model": panel.original.identity,
            "confidence": row.vote,
            "wrong": answer not in (None, row.class_name),
        }
        db.execute(insert(spot_checks).prefix_with("OR REPLACE"), values)
    tighten(space, panel)


def withdraw(space: Workspace, checked: Asked) -> None:
    _forget(space, spot_checks.c.photo_id == checked[0], spot_checks.c.facet == checked[1])


def start_afresh(space: Workspace, facet: str, progress: Progress) -> Report:
    """Forgets a facet's checks and any tightening, as befits a model that has learnt since."""
    _forget(space, spot_checks.c.facet == facet)
    return _apply(space, [], progress)


def below_floor(space: Workspace) -> dict[str, int]:
    """By tightened facet, the accepted labels that would not be accepted now."""
    c, counts = labels.c, {}
    with space.catalog.read() as db:
        for facet, floor in space.last_panel().floors.items():
            weak = (c.state == State.ACCEPTED, c.facet == facet, c.confidence < floor)
            query = select(func.count()).select_from(labels.join(photos))
            counts[facet] = db.scalar(query.where(*weak, c.class_name.is_not(None), IS_PRESENT))
    return {facet: count for facet, count in counts.items() if count}


def take_back(space: Workspace, facet: str, progress: Progress) -> Report:
    """With the owner's yes: returns a tightened facet's weaker keywords to the queue."""
    return _apply(space, [facet], progress)


def _forget(space: Workspace, *which: ColumnElement[bool]) -> None:
    with space.catalog.write() as db:
        db.execute(delete(spot_checks).where(*which))
    tighten(space, space.last_panel())


def _apply(space: Workspace, tightened: list[str], progress: Progress) -> Report:
    with space.turn_to_scan(progress):
        apply_thresholds(space.catalog, space.last_panel(), tightened)
        return apply_models(space, "review", progress)


def tighten(space: Workspace, panel: Panel) -> None:
    """Raises the threshold for new tags in each facet whose error is clearly above `max_error`."""
    floors, max_error = {}, panel.config.max_error
    with space.catalog.read() as db:
        for facet in panel.judges:
            confidences, wrong = _outcomes(db, panel, facet)
            mistakes = int(wrong.sum())
            if mistakes >= FEWEST_WRONG and error_interval(mistakes, len(wrong))[0] > max_error:
                floors[facet] = _floor(confidences, wrong, max_error)
    panel.shelf.set_floors(panel.original.identity, floors)


def _outcomes(db: Connection, panel: Panel, facet: str) -> tuple[np.ndarray, np.ndarray]:
    c = spot_checks.c
    query = select(c.confidence, c.wrong).where(
        c.facet == facet, c.model == panel.original.identity
    )
    table = np.array(db.execute(query).all(), float).reshape(-1, 2)
    return table[:, 0], table[:, 1].astype(bool)


def _floor(confidences: np.ndarray, wrong: np.ndarray, max_error: float) -> float:
    """A bound takes about 150 checks. Until then, the observed rate has to do."""
    if math.isfinite(bounded := loosest_threshold(confidences, wrong, max_error)):
        return bounded
    levels = np.unique(confidences)
    rates = sum_from(levels, confidences, wrong * 1.0) / sum_from(
        levels, confidences, np.ones(len(wrong))
    )
    return float(min(levels[rates <= max_error], default=math.inf))
