"""Opening the catalog, and its transactions."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, ColumnElement, Connection, create_engine, event, true
from sqlalchemy.exc import DatabaseError

from photoclass_plugin.catalog.schema import REVISION
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import private_folder
from photoclass_plugin.records import Progress, no_progress
from photoclass_plugin.wildcards import matches

Item = TypeVar("Item")

Db = Connection
Condition = ColumnElement[bool]
"""Picks photos. The steps pass these on and combine them with & and ~, but never look inside."""
EVERYTHING: Condition = true()

PAGE = 500
COPY_PAGES = 20_000
BUSY_SECONDS = 120
PASSING_FAULTS = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN),
)


class Catalog:
    def __init__(self, file: Path, progress: Progress = no_progress) -> None:
        if sqlite3.sqlite_version_info < (3, 25):
            raise PhotoclassError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and photoclass needs 3.25."
            )
        self.file = file
        private_folder(file.parent)
        if not file.exists():
            file.touch(mode=0o600)  # SQLite gives its side files the same mode.
        self._engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        with self.read() as db:
            current = stored_revision(db) == REVISION
        if not current:
            from photoclass_plugin.catalog.migrate import upgrade

            upgrade(self, progress)

    @contextmanager
    def read(self) -> Iterator[Db]:
        """A connection outside any transaction."""
        with _explaining_faults(self.file), self._engine.connect() as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Db]:
        """Takes the write lock first, so that what is read inside still holds at the commit."""
        with self.read() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def close(self) -> None:
        self._engine.dispose()


@contextmanager
def _explaining_faults(file: Path) -> Iterator[None]:
    try:
        yield
    except (DatabaseError, sqlite3.DatabaseError, json.JSONDecodeError) as error:
        cause = getattr(error, "orig", error)
        message = f"The catalog {file}: {cause}."
        if getattr(cause, "sqlite_errorcode", 0) & 0xFF not in PASSING_FAULTS:
            message += (
                " If it is damaged, move it away and scan your folders: that rebuilds it from XMP,"
                " your labels included."
            )
        raise PhotoclassError(message) from error


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA temp_store = MEMORY")  # Or each trigger writes to a file.
    connection.create_function("matches", 2, matches, deterministic=True)


def stored_revision(db: Db) -> str | None:
    if not db.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").first():
        return None
    return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def copy_catalog(source: Path, target: Path, progress: Progress = no_progress) -> None:
    """A consistent copy, even while another process writes."""
    target.unlink(missing_ok=True)
    target.touch(mode=0o600)
    with (
        _explaining_faults(source),
        closing(sqlite3.connect(source)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        copy.execute("PRAGMA journal_mode = OFF")
        original.backup(
            copy,
            pages=-1 if progress is no_progress else COPY_PAGES,
            progress=lambda _, left, total: progress("Backing up the catalog", total - left, total),
        )


def batched(items: Iterable[Item], size: int = PAGE) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def pages(catalog: Catalog, query: Any, size: int = PAGE) -> Iterator[list[Any]]:
    """The query's rows, a page at a time by its first column, holding nothing open in between."""
    key, last = query.selected_columns[0], -(2**63)
    while True:
        with catalog.read() as db:
            rows = list(db.execute(query.where(key > last).order_by(key).limit(size)))
        if not rows:
            return
        yield rows
        last = rows[-1][0]
