"""Step one of a scan: compare the folders with the catalog, and note what has to be read."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, delete, insert

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.schema import Presence, inbox
from photoclass_plugin.catalog.vectors import drop_vectors
from photoclass_plugin.library.judge.verdicts import insist, revise
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.scan.roots import check_roots, empty_folder_at
from photoclass_plugin.library.scan.skipping import Skipper
from photoclass_plugin.library.scan.walking import Listing, walk
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import Progress, without_ctime

Scope = Mapping[str, bool]
"""Folders to look at, each with whether to go into its subfolders."""

Settled = Callable[[str, str], bool]
"""Given a changed file's path and stamp, whether it has stopped changing."""

FLUSH_AT = 5000


@dataclass
class Survey:
    space: Workspace
    report: Report
    progress: Progress
    settled: Settled
    retry_unreadable: bool
    strays: dict[str, dict[str, str]] = field(default_factory=dict)
    """The stamps of sidecars that have no unchanged photo, by name without `.xmp` and folder."""

    def run(self, scope: Scope) -> None:
        """Leaves new and changed files in the inbox, and flags photos whose sidecars changed."""
        self._skipper = Skipper(self.space.config.exclude)
        self._new: list[str] = []
        self._presences: dict[Presence, list[int]] = defaultdict(list)
        self._edited: list[int] = []
        self._turned: dict[int, int] = {}
        self._stamps: dict[int, str] = {}
        self._back_without_sidecar: list[int] = []
        with self.space.catalog.write() as db:
            db.execute(delete(inbox))
            self._roots = check_roots(db)
        out_of_reach = [root for root, online in self._roots.items() if not online]

        visited: set[str] = set()
        with self.space.catalog.read() as db:
            for listing in self._listings(scope, visited):
                if listing.error:
                    self.report.unreadable.add(listing.folder, listing.error)
                    out_of_reach.append(listing.folder)
                self._compare(db, listing, reachable=not listing.error)
                self.report.found += len(listing.images)
                self.progress("Looking for photos", self.report.found, None)
            for top, deep in scope.items():
                for folder in rows.folders_under(db, top) if deep else [top]:
                    if folder not in visited:
                        reachable = not folder.startswith(tuple(out_of_reach))
                        self._compare(db, Listing(folder), reachable)
                        visited.add(folder)
            if any(scope.get(root) for root in self._roots):
                outside = rows.photos_outside(db, self._roots)
                gone = (photo.id for photo in outside if not os.path.lexists(rows.path_of(photo)))
                self._presences[Presence.GONE] += gone
        self._flush()

    def _listings(self, scope: Scope, visited: set[str]) -> Iterator[Listing]:
        """A root inside another is walked even if the outer walk would skip it, but only once."""
        trees = tuple(top for top, deep in scope.items() if deep)
        places = dict(scope) | {root: True for root in self._roots if root.startswith(trees)}
        for top, deep in sorted(places.items()):
            if top not in visited and self._belongs(top):
                for listing in walk(top, deep, self._skipper, self.report.skipped):
                    if self._roots.get(listing.folder, True):
                        visited.add(listing.folder)
                        yield listing

    def _belongs(self, folder: str) -> bool:
        """Whether a walk from an online root would reach the folder."""
        while folder not in self._roots:
            path = folder.rstrip(os.sep)
            parent = rows.as_folder(os.path.dirname(path))
            if not path or parent == folder or self._skipper.folder(path):
                return False
            folder = parent
        return self._roots[folder]

    def _compare(self, db: Connection, listing: Listing, reachable: bool) -> None:
        folder, unknown = listing.folder, dict(listing.images)
        known = rows.photos_in(db, folder)
        emptied = reachable and known and not unknown and empty_folder_at(folder)
        for name, photo_id, presence, stamp, xmp_stamp in known:
            if name not in unknown:
                away = not reachable or emptied or name in listing.out_of_reach
                if presence not in (Presence.GONE, Presence.OFFLINE if away else None):
                    self._presences[Presence.OFFLINE if away else Presence.GONE].append(photo_id)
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
            if (xmp_now := listing.xmp_stamp(name)) != xmp_stamp:
                if presence == Presence.GONE and not xmp_now:
                    self._back_without_sidecar.append(photo_id)
                if presence != Presence.PRESENT or self.settled(folder + name, "xmp " + xmp_now):
                    self._edited.append(photo_id)
                    if without_ctime(xmp_now) != without_ctime(xmp_stamp):
                        self._note_turn(db, photo_id, folder + name)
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

    def _note_turn(self, db: Connection, photo_id: int, path: str) -> None:
        """A photo is classified again when a program has saved another rotation in its sidecar."""
        from photoclass_plugin.media.orientation import in_sidecar

        with suppress(OSError):
            if turn := in_sidecar(Path(path)):
                before = rows.photos_by_id(db, [photo_id])[photo_id].sidecar_orientation
                if turn != (before or 1):
                    self._turned[photo_id] = turn
                    self._new.append(path)

    def _flush(self) -> None:
        with self.space.catalog.write() as db:
            if self._new:
                paths = [{"path": path} for path in self._new]
                db.execute(insert(inbox).prefix_with("OR IGNORE"), paths)
            for presence, ids in self._presences.items():
                rows.set_presence(db, ids, presence)
            rows.set_stamps(db, self._stamps)
            for photo_id, turn in self._turned.items():
                rows.update_photo(db, photo_id, sidecar_orientation=turn, stamp="")
                drop_vectors(db, photo_id)
            rows.mark_pending(db, self._edited)
            if returned := self._back_without_sidecar:
                revise(db, returned, lambda _, verdicts: insist(verdicts))
        self.report.gone += len(self._presences[Presence.GONE])
        self._stamps.clear()
        self._turned.clear()
        for noted in (self._new, self._presences, self._edited, self._back_without_sidecar):
            noted.clear()
