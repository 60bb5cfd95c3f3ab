"""Makes Immich's tags agree with the catalog, a round at a time."""

import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from photoclass_plugin.catalog import labels, outbox, photos
from photoclass_plugin.catalog.assets import TARGET
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.export.edits import is_marker
from photoclass_plugin.export.exporter import Imagine, Run, Strays
from photoclass_plugin.export.immich.client import Client, ImmichError
from photoclass_plugin.export.immich.listing import follow_changes
from photoclass_plugin.export.immich.round import Round
from photoclass_plugin.export.immich.server import Server
from photoclass_plugin.export.immich.syncing import Sync
from photoclass_plugin.export.immich.writers import Writers
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.records import Progress, digest

PAUSE = 0.3
PATIENCE = 30.0
"""How long a command waits while nothing moves."""
ROUND_EVERY = 5.0
"""During a long scan, so that Immich works meanwhile."""
MOST_NOTED = 500
MOST_FAULTS = 20

SLOW = "Immich has not run its jobs for it yet: see Job Queues there"


@dataclass
class ImmichTarget:
    catalog: Catalog
    writers: Writers
    keywords: Keywords
    run: Run
    lock: AbstractContextManager[Any]
    progress: Progress
    connect: Callable[[], Client]
    write_xmp: Callable[[Collection[int]], None]
    waits: bool
    """False where something calls `advance` again and again, as the daemon does."""
    name: str = TARGET
    _noted: set[int] = field(default_factory=set)
    _round_at: float = field(default_factory=lambda: time.monotonic() + ROUND_EVERY)
    _failed: str = ""
    _has_listed: bool = False

    @cached_property
    def _server(self) -> Server:
        return Server(self.connect())

    def apply_settings(self) -> None:
        config = self.writers.config
        wording = (config.host, config.embed, config.xmp, config.review_keyword, config.keywords)
        settings = digest((config.immich.url, self.writers.mounts.pairs, wording))
        with self.catalog.write() as db:
            if outbox.apply_settings(db, TARGET, settings) not in ("", settings):
                outbox.add_all(db)  # Some may now need a sidecar of ours.

    def follow_moves(self, strays: Strays) -> None:
        """Immich moves the sidecars in its store, and takes any other moved file for a new one."""

    def export(
        self, photo_ids: Collection[int], imagine: Imagine | None, just_answered: bool
    ) -> None:
        """Leaves the work to `finish`: Immich takes a second for one photo or for fifty."""
        if self.run.preview:
            self._preview(photo_ids, imagine)
            return
        if len(self._noted) <= MOST_NOTED:
            self._noted.update(photo_ids)
        if time.monotonic() > self._round_at and self.run.command != "review":
            self.advance()
            self._round_at = time.monotonic() + ROUND_EVERY

    def finish(self, everything: bool) -> None:
        if self.run.preview or not (self.waits and (everything or self._noted)):
            return
        among = None if everything or len(self._noted) > MOST_NOTED else self._noted
        self._noted = set()
        total, give_up_at = 0, time.monotonic() + PATIENCE
        while (done := self.advance(among)) and done.seen:
            left = outbox.count_due(self.catalog, TARGET, among)
            total = max(total, left)
            self.progress("Tagging in Immich", total - left, total)
            if done.advanced:
                give_up_at = time.monotonic() + PATIENCE
            elif time.monotonic() < give_up_at:
                time.sleep(PAUSE)
            else:
                self._leave_pending(among, SLOW)
                return
        if self._failed:  # Photos may have come since.
            self._leave_pending(among, self._failed)

    def advance(self, among: Collection[int] | None = None) -> Round | None:
        """One round. None if the server has failed, in which case this run asks it no more."""
        if self._failed:
            return None
        with self.lock:
            with self.catalog.read() as db:
                before = outbox.state(db, TARGET)
            if not before:
                self.apply_settings()
            state = dict(before)
            try:
                done = self._round(state, among)
            except ImmichError as error:
                self._failed = str(error)
                state["faults"] = sorted({*state.get("faults", [])[:MOST_FAULTS], self._failed})
                if not self._leave_pending(among, self._failed):
                    self.run.report.notes.append(f"{error}.")
                return None
            finally:
                if state != before:
                    with self.catalog.write() as db:
                        outbox.set_state(db, TARGET, state)
        if done.for_xmp:
            self.write_xmp(done.for_xmp)
        self.run.report.unlisted += done.unlisted
        return done

    def _round(self, state: dict[str, Any], among: Collection[int] | None) -> Round:
        server = self._server
        if state.get("user") != server.user.id:
            state |= {"user": server.user.id, "listed_all": 0}
            with self.catalog.write() as db:
                outbox.set_state(db, TARGET, state)
        if self.run.command == "scan" and not self._has_listed:  # To see what has been locked.
            state["listed_all"] = 0
        follow_changes(self.catalog, server.client, self.writers, state)
        self._has_listed = True
        for fault in state.pop("faults", []):
            with self.catalog.write() as db:
                outbox.retry_failed_with(db, TARGET, fault)
        done = Round(self.catalog, server, self.writers, self.keywords, self.run, state)
        done.go(among)
        return done

    def _leave_pending(self, among: Collection[int] | None, cause: str) -> bool:
        any_left = False
        for page in outbox.newest_due(self.catalog, TARGET, among, MOST_NOTED):
            with self.catalog.write() as db:
                found = photos.by_id(db, [entry.photo_id for entry in page])
                errors: dict[int, str | None] = dict.fromkeys(found)
                for photo in found.values():
                    if self.writers.mounts.holding(path := photos.path_of(photo)):
                        errors[photo.id], any_left = cause, True
                        self.run.report.unwritten.add(path, cause)
                outbox.conclude(db, [(entry, errors[entry.photo_id]) for entry in page])
        return any_left

    def _preview(self, photo_ids: Collection[int], imagine: Imagine | None) -> None:
        """From what Immich was last seen to hold."""
        with self.catalog.read() as db:
            places = self.writers.places(db, photos.by_id(db, photo_ids).values())
            known = labels.load(db, photo_ids)
        for place in places:
            asset, photo_id = place.asset, place.photo.id
            if place.by_sidecar or photo_id in self._noted or not asset:
                continue
            self._noted.add(photo_id)
            if imagine:
                imagine(photo_id, known[photo_id])
            (sync := Sync(place, asset, self.keywords)).aim(known[photo_id])
            self.run.report.tagged += sync.wanted != set(asset.tags)
            gone = (value for value in set(asset.tags) - sync.wanted if not is_marker(value))
            self.run.report.removed.update(value.replace("/", "|") for value in gone)
