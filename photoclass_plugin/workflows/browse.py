"""Looking round the library, and getting at its files."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from photoclass_plugin.catalog import browsing, photos
from photoclass_plugin.catalog.database import batched
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.catalog.search import results
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.media.files import regular_file_status
from photoclass_plugin.records import Result, Terms, stamp_of, without_ctime
from photoclass_plugin.reports import Breakdown
from photoclass_plugin.search import listing
from photoclass_plugin.search.classes import parse_subject
from photoclass_plugin.workflows.find import parse_terms, selection
from photoclass_plugin.workflows.workspace import Workspace


def covers(space: Workspace) -> dict[tuple[str, str], int]:
    with space.catalog.read() as db:
        return browsing.covers(db)


def suggestions(space: Workspace, word: str, limit: int, shown: Collection[int]) -> list[Result]:
    key = parse_subject(word, space.facets()).facet
    with space.catalog.read() as db:
        return results(db, browsing.suggested(db, key, limit, shown))


def breakdown(space: Workspace, terms: Terms) -> Breakdown:
    chosen = listing.selection(space.catalog, replace(parse_terms(space, terms), ranking=None))
    with space.catalog.read() as db:
        return browsing.breakdown(db, chosen)


def matching_ids(space: Workspace, terms: Terms) -> list[int]:
    chosen = selection(space, terms)
    with space.catalog.read() as db:
        return browsing.ids(db, chosen)


def paths_of(space: Workspace, photo_ids: Iterable[int]) -> dict[int, str]:
    with space.catalog.read() as db:
        found = (photos.unhidden(db, batch).values() for batch in batched(photo_ids))
        return {photo.id: photos.path_of(photo) for batch in found for photo in batch}


def original(space: Workspace, photo_id: int) -> Path:
    """Whatever has taken a photo's path since the scan, such as a link, is not that photo."""
    with space.catalog.read() as db:
        photo = photos.unhidden(db, [photo_id]).get(photo_id)
    if not photo or photo.presence != Presence.PRESENT:
        raise FileError("not among the photos that the last scan could read")
    try:
        status = regular_file_status(path := photos.path_of(photo))
    except OSError as error:
        raise FileError(cause_of(error)) from None
    if without_ctime(stamp_of(status)) != without_ctime(photo.stamp):
        raise FileError("it has changed since the last scan")
    if not os.access(path, os.R_OK):
        raise FileError("Permission denied")
    return Path(path)
