"""Compares the folders with the catalog, and notes what has to be read."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from photoclass_plugin.catalog import contents, inbox, labels, outbox, pairs, photos
from photoclass_plugin.catalog.database import Catalog, Condition, Db, batched
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.ingest.roots import check_roots, empty_folder_at
from photoclass_plugin.ingest.skipping import Skipper
from photoclass_plugin.ingest.walking import Listing, walk
from photoclass_plugin.media.dates import dating_takeout_names
from photoclass_plugin.paths import Scope, folder_of
from photoclass_plugin.records import Progress, inode_of, stamp_of, without_ctime
from photoclass_plugin.reports import Report

Settled = Callable[[str, str], bool]
"""Given a changed file's path and stamp, whether it has stopped changing."""

FLUSH_AT = 5000
MAX_LEFT = 100_000


@dataclass
class Discovery:
    catalog: Catalog
    skipper: Skipper
    report: Report
    progress: Progress
    settled: Settled
    retry_unreadable: bool
    strays: dict[str, dict[str, str]] = field(default_factory=dict)
    """The stamps of sidecars that have no unchanged photo, by name without `.xmp` and folder."""

    def run(self, scope: Scope) -> None:
        """Leaves new and changed files in the inbox, and flags photos whose sidecars changed."""
        self._new: list[str] = []
        self._presences: dict[Presence, list[int]] = defaultdict(list)
        self._edited: list[int] = []
        self._with_json: list[int] = []
        self._turned: dict[int, int] = {}
        self._stamps: dict[int, str] = {}
        self._back_without_sidecar: list[int] = []
        self._clips_gone: list[int] = []
        self._left: set[tuple[str, int | None]] = set()
        with self.catalog.write() as db:
            inbox.clear(db)
            self._roots = check_roots(db)
        out_of_reach = [root for root, online in self._roots.items() if not online]

        visited: set[str] = set()
        with self.catalog.read() as db:
            for listing in self._listings(scope, visited):
                if listing.error:
                    self.report.unreadable.add(listing.folder, listing.error)
                    out_of_reach.append(listing.folder)
                self._compare(db, listing, reachable=not listing.error)
                self.report.found += len(listing.images)
                self.progress("Looking for photos", self.report.found, None)
            for top, deep in scope.items():
                for folder in photos.folders_under(db, top) if deep else [top]:
                    if folder not in visited:
                        reachable = not folder.startswith(tuple(out_of_reach))
                        self._compare(db, Listing(folder), reachable)
                        visited.add(folder)
            if any(scope.get(root) for root in self._roots):
                outside = photos.outside(db, self._roots)
                gone = (photo.id for photo in outside if not os.path.lexists(photos.path_of(photo)))
                self._presences[Presence.GONE] += gone
        self._flush()
        if self._left:
            inbox.sort(self.catalog, self._likeness)

    def count_pairs_once(self, within: Condition) -> None:
        """Files were counted. Which are halves of a Live Photo is known once they are read."""
        with self.catalog.read() as db:
            paired = photos.count(db, pairs.IS_PAIRED, within)
            gone = sum(
                photos.count(db, photos.with_id(some), pairs.LEFT_WITH_STILL)
                for some in batched(self._clips_gone)
            )
        self.report.found = max(0, self.report.found - paired)
        self.report.gone = max(0, self.report.gone - gone)

    def _likeness(self, path: str) -> int:
        """To a file that has just left. A moved photo must be identified before any copy of it."""
        with suppress(OSError):
            stamp = without_ctime(stamp_of(status := os.stat(path)))
            return len(self._left & {(stamp, None), (stamp, inode_of(status))})
        return 0

    def _listings(self, scope: Scope, visited: set[str]) -> Iterator[Listing]:
        """A root inside another is walked even if the outer walk would skip it, but only once."""
        trees = tuple(top for top, deep in scope.items() if deep)
        places = dict(scope) | {root: True for root in self._roots if root.startswith(trees)}
        for top, deep in sorted(places.items()):
            if top not in visited and self._belongs(top):
                for listing in walk(top, deep, self.skipper, self.report.skipped):
                    if self._roots.get(listing.folder, True):
                        visited.add(listing.folder)
                        yield listing

    def _belongs(self, folder: str) -> bool:
        """Whether a walk from an online root would reach the folder."""
        while folder not in self._roots:
            path = folder.rstrip(os.sep)
            parent = folder_of(path)
            if not path or parent == folder or self.skipper.folder(path):
                return False
            folder = parent
        return self._roots[folder]

    def _compare(self, db: Db, listing: Listing, reachable: bool) -> None:
        folder, unknown = listing.folder, dict(listing.images)
        known = photos.in_folder(db, folder)
        emptied = reachable and known and not unknown and empty_folder_at(folder)
        for name, photo_id, presence, stamp, sidecar_stamp in known:
            if was_paired := presence == Presence.PAIRED:
                presence = Presence.PRESENT
            if name not in unknown:
                away = not reachable or emptied or name in listing.out_of_reach
                if presence not in (Presence.GONE, Presence.OFFLINE if away else None):
                    self._presences[Presence.OFFLINE if away else Presence.GONE].append(photo_id)
                    if was_paired and not away:
                        self._clips_gone.append(photo_id)
                    if emptied:  # Told only this once, as the user may have emptied it.
                        self.report.offline.append(Path(emptied))
                continue
            if unknown[name] != stamp:
                if without_ctime(unknown[name]) != stamp:
                    continue
                # From catalog 0001. To hash a whole library could take hours.
                self._stamps[photo_id] = unknown[name]
            if presence != Presence.PRESENT:
                if presence == Presence.UNREADABLE:
                    if not self.retry_unreadable:
                        del unknown[name]
                    continue
                self._presences[Presence.PRESENT].append(photo_id)
            del unknown[name]
            if (now := listing.sidecars.of(name)) != sidecar_stamp:
                if presence == Presence.GONE and not now:
                    self._back_without_sidecar.append(photo_id)
                if presence != Presence.PRESENT or self.settled(folder + name, "xmp " + now):
                    self._edited.append(photo_id)
                    if without_ctime(now) != without_ctime(sidecar_stamp):
                        self._note_turn(db, photo_id, folder + name)
        if listing.json_files:  # Takeout may put a photo and its JSON in different archives.
            for name, photo_id in photos.poorly_dated(db, folder):
                if not listing.json_files.isdisjoint(dating_takeout_names(name)):
                    self._with_json.append(photo_id)
        if listing.sidecars:
            unchanged = listing.images.keys() - unknown.keys()
            stems = {name.rpartition(".")[0] for name in unchanged}
            for name in listing.sidecars.keys() - unchanged - stems:
                self.strays.setdefault(name, {})[folder] = listing.sidecars[name]
        for name in sorted(unknown):
            if self.settled(folder + name, unknown[name]):
                self._new.append(folder + name)
        for name, cause in listing.out_of_reach.items():
            if cause:
                self.report.unreadable.add(folder + name, cause)
        if len(self._new) + len(self._edited) + sum(map(len, self._presences.values())) > FLUSH_AT:
            self._flush()

    def _note_turn(self, db: Db, photo_id: int, path: str) -> None:
        """A photo is classified again when a program has saved another rotation in its sidecar."""
        from photoclass_plugin.media.orientation import in_sidecar

        with suppress(OSError):
            if turn := in_sidecar(Path(path)):
                before = photos.by_id(db, [photo_id])[photo_id].sidecar_orientation
                if turn != (before or 1):
                    self._turned[photo_id] = turn
                    self._new.append(path)

    def _flush(self) -> None:
        with self.catalog.write() as db:
            inbox.add(db, self._new)
            for presence, ids in self._presences.items():
                photos.set_presence(db, ids, presence)
                for some in batched(ids) if presence != Presence.PRESENT else ():
                    for left in (
                        photos.by_id(db, some).values() if len(self._left) < MAX_LEFT else ()
                    ):
                        self._left |= {(without_ctime(left.stamp), n) for n in (None, left.inode)}
            photos.update_each(db, "stamp", self._stamps)
            for photo_id, turn in self._turned.items():
                photos.update_one(db, photo_id, sidecar_orientation=turn, stamp="")
                contents.drop_vectors(db, photo_id)
            outbox.add(db, self._edited)
            photos.mark_metadata_due(db, self._with_json)
            labels.revise(db, self._back_without_sidecar, lambda _, photo: photo.force())
        self.report.gone += len(self._presences[Presence.GONE])
        self._stamps.clear()
        self._turned.clear()
        self._with_json.clear()
        for noted in (self._new, self._presences, self._edited, self._back_without_sidecar):
            noted.clear()
