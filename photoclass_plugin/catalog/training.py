"""What learning reads from the catalog, and its log of training runs."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import exists, insert, select

from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.photos import IS_PRESENT
from photoclass_plugin.catalog.schema import (
    answers,
    contents,
    facets,
    labels,
    photos,
    predictions,
    training_runs,
)
from photoclass_plugin.records import State
from photoclass_plugin.reports import Round


def answered(db: Db, facet: str, limit: int) -> dict[int, tuple[str, str | None]]:
    """By content id, the start of its hash and the class. Copies count once, the newest first."""
    c, known = labels.c, Classes(db)
    given = (answers.c.photo_id == c.photo_id) & (answers.c.class_id == c.class_id)
    query = select(contents.c.id, contents.c.sha256, c.class_id)
    query = query.select_from(labels.join(answers, given).join(photos, photos.c.id == c.photo_id))
    query = query.join(contents).where(
        c.class_id.in_(known.of_facets([facet])), c.state == State.CONFIRMED
    )
    return {
        content_id: (sha256[:8].hex(), known.names[class_id][1])
        for content_id, sha256, class_id in db.execute(
            query.order_by(c.photo_id.desc()).limit(limit)
        )
    }


def unanswered_sample(db: Db, facet: str, among: Condition, limit: int) -> list[int]:
    """Content ids, shuffled by a multiplicative hash so that the same library gives the same."""
    ids = Classes(db).of_facets([facet])

    def has(table: Any, *conditions: Condition) -> Condition:
        own = (table.c.photo_id == photos.c.id, table.c.class_id.in_(ids))
        return exists().where(*own, *conditions)

    applies = has(labels) | ~has(predictions)
    unanswered = ~has(answers, answers.c.choice != "cleared")
    query = select(photos.c.content_id).where(
        IS_PRESENT, ~photos.c.blank, applies, unanswered, among
    )
    shuffled = query.order_by(photos.c.id * 2654435761 % 2**32).limit(limit)
    return list(dict.fromkeys(db.scalars(shuffled)))


def log_run(db: Db, run: Round, training_set: str) -> None:
    values = asdict(run) | {"training_set": training_set}
    values["facet_id"] = Classes(db).facet_id(values.pop("facet"))
    db.execute(insert(training_runs), values)


def last_training_set(db: Db, facet: str) -> str:
    query = select(training_runs.c.training_set).join(facets).where(facets.c.name == facet)
    return db.scalar(query.order_by(training_runs.c.id.desc()).limit(1)) or ""


def latest_runs(db: Db, limit: int) -> list[dict[str, Any]]:
    c = training_runs.c
    query = select(
        facets.c.name.label("facet"), c.finished, c.answers, c.adopted, c.cleared, c.note
    )
    rows = db.execute(query.join(facets).order_by(c.id.desc()).limit(limit))
    return [row._asdict() for row in rows]
