"""Puts files that have been read in the catalog."""

from collections.abc import Callable, Mapping
from typing import Any

from photoclass_plugin.catalog import contents, outbox, photos
from photoclass_plugin.catalog.database import Catalog, Db
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.ingest.extracting import PhotoFile
from photoclass_plugin.ingest.identity import Arrival, identify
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
    values |= {"content_id": content_id, "taken": taken, "stamp": file.stamp, "error": None}
    values["presence"] = Presence.PRESENT
    if (photo := arrival.photo) is None:
        return photos.add(db, file.path, **values), arrival
    if arrival.moved:
        outbox.add_moved(db, photo.id, photos.path_of(photo))
    if photo.content_id not in (None, content_id):
        arrival.old_content_id = photo.content_id
    photos.update_one(db, photo.id, **values, **photos.split(file.path))
    return photo.id, arrival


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
