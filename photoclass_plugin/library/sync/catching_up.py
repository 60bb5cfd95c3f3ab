"""Brings the journal up to date with what has happened to the files since it was written."""

import os
from collections.abc import Iterable
from pathlib import Path

from photoclass_plugin.catalog import journal
from photoclass_plugin.catalog.database import Catalog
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


def summary(tags: Iterable[Tag]) -> dict[str, list[str | None]]:
    """As the journal holds them."""
    return {tag.facet: [tag.class_name, tag.state] for tag in tags}
