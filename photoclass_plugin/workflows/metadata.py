"""Keeps the catalog's dates and the user's keywords in step with the files."""

from contextlib import suppress
from pathlib import Path

from photoclass_plugin.catalog import contents, photos
from photoclass_plugin.catalog.database import Condition
from photoclass_plugin.errors import FileError
from photoclass_plugin.export.xmp.user_metadata import read_user_metadata
from photoclass_plugin.records import Progress
from photoclass_plugin.workflows.workspace import Workspace


def read_metadata(space: Workspace, among: Condition, progress: Progress | None = None) -> None:
    """Of the photos that are new, have a changed sidecar, or are from before an upgrade."""
    due, task = among & photos.METADATA_DUE, "Reading dates and keywords"
    for page in photos.pages(space.catalog, due, 500, progress, task):
        with space.catalog.read() as db:
            stored = contents.by_id(db, [photo.content_id for photo in page])
        rows = []
        for photo in page:
            with suppress(FileError, OSError):  # It stays due.
                path, content = Path(photos.path_of(photo)), stored[photo.content_id]
                found = read_user_metadata(path, content.taken)
                rows.append((photo, found.taken, found.taken_from, found.keywords))
        with space.catalog.write() as db:
            photos.save_metadata(db, rows)
