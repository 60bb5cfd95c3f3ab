"""Choosing a folder to scan. Nothing here writes."""

import os
from collections import Counter
from pathlib import Path

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.ingest.skipping import Skipper
from photoclass_plugin.ingest.walking import Listing, walk
from photoclass_plugin.paths import as_folder
from photoclass_plugin.workflows.workspace import Workspace


def subfolders(space: Workspace, folder: Path) -> list[Path]:
    listing = _top(space, folder)
    return sorted(map(Path, listing.subfolders), key=lambda path: path.name.casefold())


def count_files(space: Workspace, folder: Path) -> int:
    _top(space, folder)
    count = 0
    for listing in walk(as_folder(folder), True, Skipper(space.config.exclude), Counter()):
        space.progress("Counting", count := count + len(listing.images), None)
    return count


def _top(space: Workspace, folder: Path) -> Listing:
    if not os.path.isdir(folder):
        raise PhotoclassError(f"There is no folder {folder}.")
    listings = walk(as_folder(folder), False, Skipper(space.config.exclude), Counter())
    if (listing := next(listings, Listing(""))).error:
        raise PhotoclassError(f"{folder}: {listing.error}.")
    return listing
