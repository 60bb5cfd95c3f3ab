"""Puts files that have been read in the catalog."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from photoclass_plugin.catalog import contents, journal, outbox, photos
from photoclass_plugin.catalog.database import Catalog, Db
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.ingest.extracting import PhotoFile
from photoclass_plugin.ingest.identity import Arrival, identify
from photoclass_plugin.media.sidecar_names import sidecar_names, sidecar_stamp
from photoclass_plugin.paths import folder_of
from photoclass_plugin.records import without_ctime
from photoclass_plugin.reports import Report


def store_photo(
    db: Db, file: PhotoFile, versions: Mapping[str, int], **values: Any
) -> tuple[int, Arrival]:
    """Returns the photo's id, and how it came. `values` are further columns of its row."""
    if known := contents.with_hash(db, file.sha256):
        content_id, taken = known.id, known.taken
    else:
        assert file.extracted, "contents are dropped only between scans"
        picture = file.extracted.fingerprint
        content_id, taken = contents.add(db, file.sha256, file.size, picture), picture.taken
    arrival = identify(db, file, content_id, bytes_are_new=not known)
    if file.extracted:
        source, vectors = file.extracted.source, file.extracted.vectors
        contents.save_vectors(db, [(content_id, source, vectors)], versions)
    contents.save_vectors(db, [(content_id, "decode", file.evidence)], versions)
    values |= {"content_id": content_id, "taken": taken, "stamp": file.stamp, "error": None}
    values |= {"presence": Presence.PRESENT, "inode": file.inode, "taken_from": None}
    if (photo := arrival.photo) is None:
        return photos.add(db, file.path, **values), arrival
    if arrival.moved:
        outbox.add_moved(db, photo.id, photos.path_of(photo))
        _note_deleted_sidecars(db, photo, file)
    if photo.content_id not in (None, content_id):
        arrival.old_content_id = photo.content_id
    photos.update_one(db, photo.id, **values, **photos.split(file.path))
    return photo.id, arrival


def _note_deleted_sidecars(db: Db, photo: photos.Photo, file: PhotoFile) -> None:
    """A renamed folder leaves no sidecar behind, so one that is missing there was deleted.

    Renaming a folder, unlike moving a file, keeps the file's ctime.
    """
    folder = folder_of(file.path)
    same_ctime = photo.stamp == file.stamp != without_ctime(file.stamp)
    if same_ctime and not (os.path.isdir(photo.folder) or sidecar_stamp(folder, photo.name)):
        names = sidecar_names(photo.name)
        journal.follow_files(db, photo.id, {Path(photo.folder, n): Path(folder, n) for n in names})


def set_aside_failures(
    catalog: Catalog, files: list[PhotoFile], may_be_partial: Callable[[str], bool], report: Report
) -> list[PhotoFile]:
    """Returns the others. Earlier labels stay, out of sight until the file is whole again."""
    for file in files:
        if file.error and not (file.vanished or may_be_partial(file.path)):
            report.unreadable.add(file.path, file.error)
            values = {"presence": Presence.UNREADABLE, "stamp": file.stamp, "error": file.error}
            with catalog.write() as db:
                if photo := photos.at(db, file.path):
                    photos.update_one(db, photo.id, **values)
                else:
                    photos.add(db, file.path, **values)
    return [file for file in files if not file.error]
