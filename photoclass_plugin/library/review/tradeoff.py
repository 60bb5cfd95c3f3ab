"""How long the queue would be at other values of `max_error`."""

from sqlalchemy import ColumnElement, case, func, select

from photoclass_plugin.catalog.photos import IS_PRESENT
from photoclass_plugin.catalog.schema import labels, photos
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import State

USUAL_ERRORS = (0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1)


def queue_lengths(space: Workspace) -> dict[str, dict[float, int]]:
    """By facet and `max_error`, the labels that would wait, from the votes in the catalog.

    The user's own facets are left out: their thresholds do not follow `max_error`.
    """
    panel, c = space.last_panel(), labels.c
    errors = sorted({*USUAL_ERRORS, panel.config.max_error})
    thresholds = [panel.model.thresholds(error) for error in errors]
    lengths = {facet.name: dict.fromkeys(errors, 0) for facet in panel.model.facets}
    with space.catalog.read() as db:

        def add(facet: str, guess: str, state: State) -> None:
            waits: list[ColumnElement[bool]]
            needed = [by_facet[facet][guess] for by_facet in thresholds]
            if (
                state == State.REVIEW
            ):  # No threshold lets in what spot checks or a refusal keep out.
                floor = panel.floors.get(facet, 0.0)
                kept_out = c.refusal.is_not(None) | c.doubted
                waits = [kept_out | (c.confidence < max(least, floor)) for least in needed]
                within = []
            else:
                waits = [c.confidence < least for least in needed]
                within = [c.confidence < max(needed)]
            query = select(*(func.count(case((wait, 1))) for wait in waits))
            query = query.select_from(labels.join(photos)).where(IS_PRESENT, *within)
            counts = db.execute(
                query.where(c.state == state, c.facet == facet, c.class_name == guess)
            ).one()
            for error, count in zip(errors, counts, strict=True):
                lengths[facet][error] += count

        for facet in panel.model.facets:
            for guess in facet.classes:
                add(facet.name, guess, State.ACCEPTED)
                add(facet.name, guess, State.REVIEW)
    return lengths
