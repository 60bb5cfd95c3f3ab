"""Brings the journal up to date with what has happened to the files since it was written."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from sqlalchemy import select

from photoclass_plugin.catalog import journal
from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.catalog.schema import photos
from photoclass_plugin.errors import FileError
from photoclass_plugin.export.xmp.editor import Editor
from photoclass_plugin.records import Tag


def finish_interrupted(catalog: Catalog, editor: Editor) -> None:
    """Finds out whether the changes that a killed run announced were made, and tidies up."""
    with catalog.read() as db:
        entries = journal.unfinished(db)
    made, not_made = list[int](), list[int]()
    for entry in entries:
        try:
            os.stat(os.path.dirname(entry.file))  # While it is offline, there is no telling.
            editor.tidy(Path(entry.file))
            was_made = editor.was_made(Path(entry.file), entry.memory)
        except (FileError, OSError):
            continue
        (made if was_made else not_made).append(entry.id)
    if made or not_made:
        with catalog.write() as db:
            journal.conclude(db, made, not_made)


def follow_moves(catalog: Catalog, editor: Editor, photo_ids: Collection[int]) -> None:
    """Brings along the sidecars of photos that have moved."""
    with catalog.read() as db:
        query = select(photos).where(photos.c.id.in_(photo_ids), photos.c.moved_from.is_not(None))
        moved = list(db.execute(query))
        histories = journal.histories(db, [photo.id for photo in moved]) if moved else {}
    moves: dict[int, Mapping[Path, Path | None]] = {}
    for photo in moved:
        last_written = journal.last_written(histories[photo.id])
        old, new = Path(photo.moved_from), Path(rows.path_of(photo))
        try:
            moves[photo.id] = editor.follow(old, new, last_written)
        except (FileError, OSError):
            moves[photo.id] = {}  # The old sidecar stays, and the photo gets a new one.
        if os.path.lexists(old):  # What was left there now belongs to another photo.
            moves[photo.id] = {file: moves[photo.id].get(file) for file in last_written}
    if moves:
        with catalog.write() as db:
            for photo_id, files in moves.items():
                journal.follow_files(db, photo_id, files)
            rows.update_photos(db, moves, moved_from=None)


def summary(tags: Iterable[Tag]) -> dict[str, list[str | None]]:
    """As the journal holds them."""
    return {tag.facet: [tag.class_name, tag.state] for tag in tags}
