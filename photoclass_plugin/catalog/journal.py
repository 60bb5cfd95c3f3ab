"""The journal of changes to the targets. It serves undo and recovery, and says what we wrote."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from sqlalchemy import Row, delete, exists, insert, select, update

from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.catalog.schema import journal, photos, runs
from photoclass_plugin.records import now

Entry = Row[Any]

_INSERT = insert(journal)


def start_run(db: Db, command: str) -> int:
    """A run that was cut short and the one that finishes its work are one run to `undo`."""
    values = {"command": command, "started": now(), "finished": False}
    return open_run(db, command) or db.execute(insert(runs), values).lastrowid


def open_run(db: Db, command: str) -> int | None:
    latest = db.execute(select(runs).order_by(runs.c.id.desc()).limit(1)).first()
    return latest.id if latest and latest.command == command and not latest.finished else None


def finish_run(db: Db, run_id: int) -> None:
    db.execute(update(runs).where(runs.c.id == run_id).values(finished=True))


def last_run(db: Db) -> Row[Any] | None:
    """The run that last wrote a tag, leaving aside those that only took some back."""
    wrote = journal.c.done & (journal.c.changed_keys != [])
    query = select(runs).join(journal).where(wrote).order_by(journal.c.id.desc()).limit(1)
    return db.execute(query).first()


def changed_in(run_id: int) -> Condition:
    """For a query on photos."""
    return exists().where(journal.c.photo_id == photos.c.id, journal.c.run_id + 0 == run_id)


def announce(db: Db, entries: list[dict[str, Any]]) -> list[int]:
    """One at a time, since SQLite before 3.35 cannot return the ids of many."""
    return [db.execute(_INSERT, entry | {"done": False}).lastrowid for entry in entries]


def conclude(db: Db, made: Collection[int], not_made: Collection[int]) -> None:
    if made:
        db.execute(update(journal).where(journal.c.id.in_(made)).values(done=True))
    if not_made:
        db.execute(delete(journal).where(journal.c.id.in_(not_made)))


def unfinished(db: Db, target: str) -> list[Entry]:
    return list(db.execute(select(journal).where(~journal.c.done, journal.c.target == target)))


def last_written(db: Db, target: str, photo_ids: Collection[int]) -> dict[int, dict[Path, str]]:
    """By photo and file, what the last finished change left to be remembered."""
    c, found = journal.c, defaultdict[int, dict[str, str]](dict)
    query = select(c.photo_id, c.file, c.last_written).where(c.done, c.target == target)
    for photo_id, file, text in db.execute(query.where(c.photo_id.in_(photo_ids)).order_by(c.id)):
        found[photo_id][file] = text
    return {at: {Path(file): text for file, text in found[at].items() if text} for at in photo_ids}


def follow_files(db: Db, photo_id: int, moves: Mapping[Path, Path | None]) -> None:
    """Points the photo's entries at where each file now is. None gives a file up."""
    for old, new in moves.items():
        at_old = (journal.c.photo_id == photo_id) & (journal.c.file == str(old))
        db.execute(
            update(journal)
            .where(at_old)
            .values({"file": str(new)} if new else {"last_written": ""})
        )


def keys_written(db: Db, run_id: int, photo_ids: Collection[int]) -> dict[int, set[str]]:
    c, found = journal.c, defaultdict(set)
    query = select(c.photo_id, c.changed_keys).where(c.done, c.run_id + 0 == run_id)
    for photo_id, keys in db.execute(query.where(c.photo_id.in_(photo_ids))):
        found[photo_id].update(keys)
    return found
