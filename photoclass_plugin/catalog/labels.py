"""Reading and changing what is known of photos' classes. Every change goes through `revise`."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Table, case, delete, false, or_, select, update

from photoclass_plugin.catalog import outbox, schema
from photoclass_plugin.catalog.database import Db, batched
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.schema import answers, exports, labels, predictions
from photoclass_plugin.labels import Answer, ExportState, PhotoLabels, Prediction
from photoclass_plugin.records import State

Counts = dict[tuple[str, str | None, State], int]
"""Photos by key, class and state."""

_Rows = dict[int, tuple[Any, ...]]
"""One photo's rows of one table, by class id."""


def load(
    db: Db, photo_ids: Collection[int], known: Classes | None = None
) -> dict[int, PhotoLabels]:
    names = (known or Classes(db)).names
    found = {photo_id: PhotoLabels() for photo_id in photo_ids}
    for photo_id, class_id, confidence, accepted, model, shares, refusal in _select(
        db, predictions, found
    ):
        key, name = names[class_id]
        found[photo_id].predictions[key] = Prediction(
            name, confidence, bool(accepted), model, json.loads(shares) if shares else {}, refusal
        )
    for photo_id, class_id, choice, time in _select(db, answers, found):
        key, name = names[class_id]
        answer = Answer(name if choice == "yes" else None, time, choice == "cleared")
        found[photo_id].answers[key] = answer
    for photo_id, class_id, state, conflict in _select(db, exports, found):
        if state:
            found[photo_id].exports[names[class_id][0]] = ExportState(state)
        if conflict:
            found[photo_id].conflicts.add(names[class_id][0])
    return found


def revise(db: Db, photo_ids: Iterable[int], change: Callable[[int, PhotoLabels], None]) -> None:
    """Lets `change` edit each photo, stores what differs, and puts the outdated in the outbox.

    The rows are read inside the caller's transaction, so an answer given meanwhile is never lost.
    """
    known = Classes(db)
    for batch in batched(photo_ids):
        stored: dict[int, _Rows] = defaultdict(dict)
        for photo_id, class_id, state, confidence in _select(db, labels, batch):
            stored[photo_id][class_id] = state, confidence
        changes, outdated = _Changes(known), []
        for photo_id, before in load(db, batch, known).items():
            change(photo_id, after := before.copy())
            if changes.add(photo_id, before, stored[photo_id], after):
                outdated.append(photo_id)
        changes.save(db)
        outbox.add(db, outdated)


def counts(db: Db, known: Classes | None = None) -> Counts:
    """Of the photos that are shown."""
    rows = db.exec_driver_sql(f"SELECT * FROM {schema.label_counts.name} WHERE photos").all()
    names = (known or Classes(db)).names
    return {(*names[class_id], State(state)): photos for class_id, state, photos in rows}


def on_wrong_side(
    db: Db, models: Mapping[str, str], needed: Callable[[str, str | None, bool], float]
) -> list[int]:
    """The photos with a prediction that is accepted under its threshold, or rejected above it.

    `models` are identities by facet. `needed` takes a facet, a class and whether it is accepted.
    """
    c, known = predictions.c, Classes(db)
    wrong = [
        (c.class_id == class_id)
        & (c.model == models[facet])
        & case(
            (c.accepted, c.confidence < needed(facet, name, True)),
            else_=c.confidence >= needed(facet, name, False),
        )
        for class_id, (facet, name) in known.names.items()
        if facet in models
    ]
    query = select(c.photo_id).where(c.refusal.is_(None), or_(false(), *wrong))
    return list(db.scalars(query.distinct()))


def predicted_by_others(db: Db, models: Mapping[str, str]) -> list[int]:
    """The photos with a prediction by a model other than these, which are by facet."""
    c, known = predictions.c, Classes(db)
    others = (c.class_id.in_(known.of_facets([f])) & (c.model != models[f]) for f in models)
    return list(db.scalars(select(c.photo_id).where(or_(*others)).distinct()))


def end_forcing(db: Db, photo_ids: Collection[int]) -> None:
    """Once a photo's targets are up to date, edits made there count again."""
    waiting = select(schema.outbox.c.photo_id).where(schema.outbox.c.photo_id.in_(photo_ids))
    done = exports.c.photo_id.in_(photo_ids) & exports.c.photo_id.not_in(waiting)
    forced = done & (exports.c.state.concat("") == ExportState.FORCED)
    db.execute(delete(exports).where(forced, ~exports.c.conflict))
    db.execute(update(exports).where(forced).values(state=None))


def _select(db: Db, table: Table, photo_ids: Iterable[int]) -> Sequence[Any]:
    """These tables are read and written in plain SQL, which is three times as fast."""
    ids = ",".join(map(str, photo_ids))
    return db.exec_driver_sql(f"SELECT * FROM {table.name} WHERE photo_id IN ({ids})").all()


class _Changes:
    """The rows to write and to delete for a batch of photos."""

    def __init__(self, known: Classes) -> None:
        self._known = known
        self._written: dict[Table, list[tuple[Any, ...]]] = defaultdict(list)
        self._deleted: dict[Table, list[tuple[int, int]]] = defaultdict(list)

    def add(self, photo_id: int, before: PhotoLabels, stored: _Rows, after: PhotoLabels) -> bool:
        """Returns whether the targets need to hear of it."""
        if before.predictions != after.predictions:
            rows = self._prediction_rows(after.predictions, before.predictions)
            old = {self._known.ensure(k, p.class_name) for k, p in before.predictions.items()}
            new = {self._known.ensure(k, p.class_name) for k, p in after.predictions.items()}
            self._compare(predictions, photo_id, dict.fromkeys(old - new, ()), dict(rows))
        if decided := before.answers != after.answers:
            self._compare(answers, photo_id, *map(self._answer_rows, (before, after)))
        if (before.exports, before.conflicts) != (after.exports, after.conflicts):
            self._compare(exports, photo_id, *map(self._export_rows, (before, after)))
            unheld = {
                k: s
                for k, s in after.exports.items()
                if s != ExportState.HELD or k in before.exports
            }
            decided |= (before.exports, before.conflicts) != (unheld, after.conflicts)
        resolved = {
            self._known.ensure(key, label.class_name): (label.state.value, label.confidence)
            for key, label in after.resolve(self._known.model_facets).items()
            if label.class_name or ":" not in key
        }
        if stored == resolved:
            return decided
        self._compare(labels, photo_id, stored, resolved)
        return decided or any(
            after.export_state(key) != ExportState.HELD
            for key, *_ in self._as_exported(stored) ^ self._as_exported(resolved)
        )

    def save(self, db: Db) -> None:
        for table, keys in self._deleted.items():
            db.exec_driver_sql(
                f"DELETE FROM {table.name} WHERE photo_id = ? AND class_id = ?", keys
            )
        for table, rows in self._written.items():
            columns = [column.name for column in table.c]
            updates = ", ".join(f"{name} = excluded.{name}" for name in columns[2:])
            db.exec_driver_sql(
                f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(columns))})"
                f" ON CONFLICT (photo_id, class_id) DO UPDATE SET {updates}",
                rows,
            )

    def _compare(self, table: Table, photo_id: int, old: _Rows, new: _Rows) -> None:
        for class_id in old.keys() - new.keys():
            self._deleted[table].append((photo_id, class_id))
        for class_id, values in new.items():
            if values != old.get(class_id):
                self._written[table].append((photo_id, class_id, *values))

    def _prediction_rows(
        self, these: Mapping[str, Prediction], but_for: Mapping[str, Prediction]
    ) -> Iterator[tuple[int, tuple[Any, ...]]]:
        for key, each in these.items():
            if each != but_for.get(key):
                shares = json.dumps(each.shares) if each.shares else None
                values = (each.confidence, each.accepted, each.model, shares, each.refusal)
                yield self._known.ensure(key, each.class_name), values

    def _answer_rows(self, photo: PhotoLabels) -> _Rows:
        rows: _Rows = {}
        for key, (name, time, cleared) in photo.answers.items():
            choice = "cleared" if cleared else "no" if ":" in key and not name else "yes"
            rows[self._known.ensure(key, name)] = choice, time
        return rows

    def _export_rows(self, photo: PhotoLabels) -> _Rows:
        return {
            self._known.ensure(key): (photo.exports.get(key), key in photo.conflicts)
            for key in {*photo.exports, *photo.conflicts}
        }

    def _as_exported(self, rows: _Rows) -> set[tuple[Any, ...]]:
        """A new confidence, a new guess under review or a suggestion is not worth a write."""
        labels = ((*self._known.names[at], state) for at, (state, _) in rows.items())
        return {
            (key, state != State.REVIEW and name, state)
            for key, name, state in labels
            if state != State.REVIEW or ":" not in key
        }
