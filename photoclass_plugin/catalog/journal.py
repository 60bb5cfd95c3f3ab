"""The journal of XMP changes. It serves `undo`, recovery, and what we last wrote to a file."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, insert, select, update

from photoclass_plugin.catalog.schema import journal, photos, runs

Entry = Row[Any]

_INSERT = insert(journal)


def now() -> str:
    return datetime.now().isoformat(" ", "seconds")


def start_run(db: Connection, command: str) -> int:
    """A run that was cut short and the one that finishes its work are one run to `undo`."""
    values = {"command": command, "started": now(), "finished": False}
    return open_run(db, command) or db.execute(insert(runs), values).lastrowid


def open_run(db: Connection, command: str) -> int | None:
    latest = db.execute(select(runs).order_by(runs.c.id.desc()).limit(1)).first()
    return latest.id if latest and latest.command == command and not latest.finished else None


def finish_run(db: Connection, run_id: int) -> None:
    db.execute(update(runs).where(runs.c.id == run_id).values(finished=True))


def last_run(db: Connection) -> Row[Any] | None:
    """The run that last wrote a tag, leaving aside those that only took some back."""
    wrote = journal.c.done & (journal.c.facets != [])
    query = select(runs).join(journal).where(wrote).order_by(journal.c.id.desc()).limit(1)
    return db.execute(query).first()


def changed_in(run_id: int) -> ColumnElement[bool]:
    """For a query on photos."""
    return exists().where(journal.c.photo_id == photos.c.id, journal.c.run_id + 0 == run_id)


def announce(db: Connection, entries: list[dict[str, Any]]) -> list[int]:
    """One at a time, since SQLite before 3.35 cannot return the ids of many."""
    return [db.execute(_INSERT, entry | {"done": False}).lastrowid for entry in entries]


def conclude(db: Connection, made: Collection[int], not_made: Collection[int]) -> None:
    if made:
        db.execute(update(journal).where(journal.c.id.in_(made)).values(done=True))
    if not_made:
        db.execute(delete(journal).where(journal.c.id.in_(not_made)))


def unfinished(db: Connection) -> list[Entry]:
    return list(db.execute(select(journal).where(~journal.c.done)))


def histories(db: Connection, photo_ids: Collection[int]) -> dict[int, list[Entry]]:
    """Each photo's finished changes, oldest first."""
    found = defaultdict(list)
    query = select(journal).where(journal.c.photo_id.in_(photo_ids), journal.c.done)
    for entry in db.execute(query.order_by(journal.c.id)):
        found[entry.photo_id].append(entry)
    return found


def last_written(history: Iterable[Entry]) -> dict[Path, str]:
    """What the last change to each file left to be remembered."""
    last = {entry.file: entry.memory for entry in history}
    return {Path(file): held for file, held in last.items() if held}


def follow_files(db: Connection, photo_id: int, moves: Mapping[Path, Path | None]) -> None:
    """Points the photo's entries at where each file now is. None gives a file up."""
    for old, new in moves.items():
        at_old = (journal.c.photo_id == photo_id) & (journal.c.file == str(old))
        db.execute(
            update(journal).where(at_old).values({"file": str(new)} if new else {"memory": ""})
        )


def facets_written(db: Connection, run_id: int, photo_ids: Collection[int]) -> dict[int, set[str]]:
    return {
        photo_id: {facet for entry in entries if entry.run_id == run_id for facet in entry.facets}
        for photo_id, entries in histories(db, photo_ids).items()
    }
