"""Listing the images in folders, with enough about each to tell whether it has changed."""

import os
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from photoclass_plugin.errors import cause_of
from photoclass_plugin.ingest.skipping import HAS_ATTRIBUTES, PLACEHOLDER, Skipper, by_attributes
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.media.sidecar_names import SUFFIXES, SidecarStamps
from photoclass_plugin.records import stamp_of


@dataclass
class Listing:
    """One folder's own files."""

    folder: str
    images: dict[str, str] = field(default_factory=dict)
    """Stamps by name."""
    sidecars: SidecarStamps = field(default_factory=SidecarStamps)
    json_files: set[str] = field(default_factory=set)
    out_of_reach: dict[str, str | None] = field(default_factory=dict)
    """Images that cannot be looked at now, with the cause if that is a fault."""
    subfolders: list[str] = field(default_factory=list)
    error: str | None = None


def walk(top: str, deep: bool, skipper: Skipper, skipped: Counter[str]) -> Iterator[Listing]:
    """Links to folders are not followed, so there are no loops and no way out of the library."""
    waiting = [top]
    while waiting:
        listing = Listing(waiting.pop())
        try:
            with os.scandir(listing.folder) as entries:
                for entry in entries:
                    if reason := _sort_entry(entry, listing, skipper):
                        skipped[reason] += 1
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            listing = Listing(listing.folder, error=cause_of(error))
        if deep:
            waiting += sorted(listing.subfolders, reverse=True)
        yield listing


def _sort_entry(entry: os.DirEntry[str], listing: Listing, skipper: Skipper) -> str | None:
    """Puts the entry in its place in the listing, or gives the reason for skipping it."""
    name = entry.name
    try:
        if entry.is_dir():
            if not (reason := skipper.folder(entry.path)):
                listing.subfolders.append(entry.path + os.sep)
            return reason
        if name.endswith(SUFFIXES):
            listing.sidecars.add(name, entry.stat())
            return None
        if reason := skipper.by_name(entry.path, name):
            return reason
        if not is_image(name):
            if name.endswith(".json"):
                listing.json_files.add(name)
            return "other files"
        status = entry.stat()
    except OSError as error:
        if is_image(name) and os.path.lexists(entry.path):
            listing.out_of_reach[name] = cause_of(error)
        return None
    if not stat.S_ISREG(status.st_mode):
        return "other files"
    if HAS_ATTRIBUTES and (reason := by_attributes(status)):
        if reason == PLACEHOLDER:
            listing.out_of_reach[name] = None
        return reason
    listing.images[name] = stamp_of(status)
    return None
