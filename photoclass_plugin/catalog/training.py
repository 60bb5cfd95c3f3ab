"""What learning reads from the catalog, and its log of training runs."""

from collections.abc import Collection, Iterator
from dataclasses import asdict
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import exists, func, insert, select

from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.photos import IS_PRESENT
from photoclass_plugin.catalog.schema import (
    answers,
    contents,
    labels,
    photos,
    predictions,
    training_runs,
)
from photoclass_plugin.records import SUBJECT, State
from photoclass_plugin.reports import Round


class Example(NamedTuple):
    key: str
    """The picture and its class. Embedding keywords changes a file's hash, and not this."""
    class_name: str | None
    time: float


def answered(db: Db, facet: str, limit: int) -> dict[int, Example]:
    """By content id, in an order that does not depend on when they were given."""
    found = {
        row.id: Example(_key(sha256(row.fingerprint).digest(), name), name, row.time)
        for row, name in _answers(db, facet, limit)
    }
    return dict(sorted(found.items(), key=lambda item: (item[1].key, item[0])))


def standing_keys(db: Db, facet: str) -> set[str]:
    """Those of all the answers. Models from catalog 0001 name a picture by its file's hash."""
    return {
        _key(picture, name)
        for row, name in _answers(db, facet, None)
        for picture in (sha256(row.fingerprint).digest(), row.sha256)
    }


def _key(picture: bytes, class_name: str | None) -> str:
    return f"{picture[:8].hex()}:{class_name}"


def _answers(db: Db, facet: str, limit: int | None) -> Iterator[tuple[Any, str | None]]:
    c, known = answers.c, Classes(db)
    applies = exists().where(
        labels.c.photo_id == c.photo_id,
        labels.c.class_id == c.class_id,
        labels.c.state == State.CONFIRMED,
    )
    # A subject's answer counts without its label, which a doubtful removal may have unlisted.
    stands = c.choice != "cleared" if facet.startswith(SUBJECT) else applies
    query = select(*contents.c["id", "sha256", "fingerprint"], *c["class_id", "choice", "time"])
    query = query.select_from(answers.join(photos).join(contents)).where(
        c.class_id.in_(known.of_facets([facet])), stands
    )
    for row in db.execute(query.order_by(c.photo_id.desc()).limit(limit)):
        yield row, None if row.choice == "no" else known.names[row.class_id][1]


def answers_stamp(db: Db) -> tuple[int, float]:
    """Differs once any answer is given, changed or cleared."""
    count, times = db.execute(select(func.count(), func.total(answers.c.time))).one()
    return count, times


def example_counts(db: Db) -> dict[tuple[str, str | None], int]:
    """By key and class, the pictures that the owner has given it, at hand or not."""
    query = select(answers.c.class_id, func.count(photos.c.content_id.distinct()))
    query = query.select_from(answers.join(photos)).where(answers.c.choice == "yes")
    names = Classes(db).names
    return {names[at]: count for at, count in db.execute(query.group_by(answers.c.class_id))}


def unanswered_sample(db: Db, facet: str, among: Condition, limit: int) -> list[int]:
    """Content ids, shuffled by a multiplicative hash so that the same library gives the same."""
    is_answered = exists().where(
        answers.c.photo_id == photos.c.id,
        answers.c.class_id.in_(Classes(db).of_facets([facet])),
        answers.c.choice != "cleared",
    )
    query = select(photos.c.content_id).where(IS_PRESENT, ~photos.c.blank, ~is_answered, among)
    shuffled = query.order_by(photos.c.id * 2654435761 % 2**32).limit(limit)
    return list(dict.fromkeys(db.scalars(shuffled)))


def predicted_by(models: Collection[str]) -> Condition:
    return photos.c.id.in_(select(predictions.c.photo_id).where(predictions.c.model.in_(models)))


def log_run(db: Db, run: Round, training_set: str) -> None:
    values = asdict(run) | {"training_set": training_set}
    values["class_id"] = Classes(db).ensure(values.pop("facet"))
    db.execute(insert(training_runs), values)


def last_training_set(db: Db, facet: str) -> str:
    c = training_runs.c
    query = select(c.training_set).where(c.class_id == Classes(db).find(facet))
    return db.scalar(query.order_by(c.id.desc()).limit(1)) or ""


def latest_runs(db: Db, limit: int) -> list[dict[str, Any]]:
    c = training_runs.c
    shown = c["finished", "answers", "adopted", "cleared", "added", "removed", "note"]
    rows = db.execute(select(c.class_id.label("facet"), *shown).order_by(c.id.desc()).limit(limit))
    names = Classes(db).names
    return [row._asdict() | {"facet": names[row.facet][0]} for row in rows]
