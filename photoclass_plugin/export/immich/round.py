"""One pass over the outbox, which never waits. What it learns is kept in the catalog."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from photoclass_plugin.catalog import assets, journal, labels, outbox, photos
from photoclass_plugin.catalog.assets import TARGET, Standing, Writer
from photoclass_plugin.catalog.database import Catalog, batched
from photoclass_plugin.export.edits import as_tags, is_marker
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.export.immich import listing
from photoclass_plugin.export.immich.client import ImmichError
from photoclass_plugin.export.immich.server import Server, is_scanning
from photoclass_plugin.export.immich.syncing import OVERDUE, Sync
from photoclass_plugin.export.immich.writers import Place, Writers
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.xmp.files.moving import TARGET as XMP
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.media.sidecar_names import sidecar_stamp

WINDOW = 200
"""The most assets under way, so that Immich's queues stay short for the user's own edits."""
UNREAD_FOR = 20.0

NOT_IMPORTED = "Immich does not list it: scan its library there, or `exclude` it here"
UNREAD = "Immich has not read it yet: see Job Queues there"
READ_ONLY = "Immich cannot write in its folder, and "
NEEDS_SIDECAR = "Immich is to read its tags from our sidecar"
REVERTED = "Immich keeps reverting its tags. `photoclass immich` has them tried again"
SIDECAR_UNREAD = "Immich does not show our sidecar: run its sidecar jobs, Discover and Sync"


@dataclass
class Round:
    catalog: Catalog
    server: Server
    writers: Writers
    keywords: Keywords
    run: Run
    state: dict[str, Any]
    seen: int = 0
    """The photos that were in the outbox."""
    advanced: bool = False
    unlisted: int = 0
    for_xmp: set[int] = field(default_factory=set)
    """The photos that the XMP target must now look at."""
    _outcomes: list[tuple[outbox.Entry, Place, str | None]] = field(default_factory=list)
    _unimported: list[tuple[outbox.Entry, Place]] = field(default_factory=list)

    def go(self, among: Collection[int] | None) -> None:
        due = self._choose(among)
        looked = [sync for entry, sync in due if self._look(entry, sync)]
        self._take_edits(looked)
        changing = [sync for sync in looked if self._plan(sync)]
        self._announce([sync for _, sync in due], changing)
        try:
            self.server.send(changing)
            self._ask_for_import()
        finally:
            self._conclude(changing)
        self.advanced = bool(looked or self._outcomes)

    def _choose(self, among: Collection[int] | None) -> list[tuple[outbox.Entry, Sync]]:
        """The newest photos first. Settles those that need no call."""
        with self.catalog.read() as db:
            room = WINDOW - assets.count_queued(db, time.time() - OVERDUE)
        due, under_way = list[tuple[outbox.Entry, Sync]](), 0
        for page in outbox.newest_due(self.catalog, TARGET, among, WINDOW):
            ids = [entry.photo_id for entry in page]
            with self.catalog.read() as db:
                xmp_entries, known = outbox.entries(db, XMP, ids), labels.load(db, ids)
                found = self.writers.places(db, photos.by_id(db, ids).values())
            if wrong := [
                place.photo.id for place in found if place.photo.hidden != place.is_private
            ]:
                with self.catalog.write() as db:
                    self.writers.hide_private(db, photos.by_id(db, wrong).values())
            places = {place.photo.id: place for place in found}
            for entry in page:
                if under_way >= WINDOW:
                    return due
                self.seen += 1
                place = places[entry.photo_id]
                if not place.asset:
                    self._without_asset(entry, place)
                elif not self._waits_for_sidecar(entry, place, xmp_entries.get(entry.photo_id)):
                    sync = Sync(place, place.asset, self.keywords)
                    sync.aim(known[entry.photo_id])
                    if not self._settles(entry, sync):
                        under_way += 1
                        if not sync.is_busy and (sync.asset.sent or len(due) < room):
                            due.append((entry, sync))
            if len(self._outcomes) >= 10 * WINDOW:
                break
        return due

    def _without_asset(self, entry: outbox.Entry, place: Place) -> None:
        """If an asset turns up later, the listing puts the photo back in the outbox."""
        if not place.mounted or place.is_partners or place.in_store:
            self.unlisted += place.in_store or place.is_partners
            self._outcomes.append((entry, place, None))
            return
        is_new = entry.moved_from or entry.photo_id > self.state.get("scanned_for", 0)
        if is_new and self.server.scans_libraries:
            self._unimported.append((entry, place))
        elif not is_scanning(self.state):
            self._outcomes.append((entry, place, None if place.by_sidecar else NOT_IMPORTED))

    def _waits_for_sidecar(
        self, entry: outbox.Entry, place: Place, xmp_entry: outbox.Entry | None
    ) -> bool:
        """Ours must be written, and any edit in it taken in, before Immich is made to match it."""
        photo = place.photo
        if not place.by_sidecar:
            return False
        if xmp_entry and xmp_entry.error:
            is_read_only = place.asset and place.asset.writer == Writer.READ_ONLY
            error = READ_ONLY + "our sidecar failed" if is_read_only else NEEDS_SIDECAR
            self._outcomes.append((entry, place, error))
        elif xmp_entry or sidecar_stamp(photo.folder, photo.name) != photo.sidecar_stamp:
            self.for_xmp.add(photo.id)
        else:
            return False
        return True

    def _settles(self, entry: outbox.Entry, sync: Sync) -> bool:
        """Whether there is nothing left to do or to wait for, for good or ill."""
        asset, place, error = sync.asset, sync.place, None
        if sync.is_done or (asset.standing != Standing.LIVE and not (asset.tags or asset.sent)):
            pass
        elif sync.needs_our_sidecar:
            error = READ_ONLY + "the config has `xmp = false`"
        elif sync.has_failed:
            error = SIDECAR_UNREAD if place.by_sidecar else REVERTED
        elif not asset.ready and time.time() - asset.noticed > UNREAD_FOR:
            error = UNREAD
        else:
            return False
        self._outcomes.append((entry, place, error))
        return True

    def _look(self, entry: outbox.Entry, sync: Sync) -> bool:
        asset = sync.asset
        try:
            remote = self.server.client.asset(asset.id)
        except ImmichError as error:
            if error.status != 500:  # The listing has just worked, so that is about this asset.
                raise
            self._outcomes.append((entry, sync.place, str(error)))
            return False
        if not remote:
            asset.standing = Standing.GONE
            return False
        if listing.update(asset, remote):
            return False
        with self.catalog.read() as db:
            reverts = bool(asset.sent) and assets.any_read_only(db, asset.library)
        return sync.read_back({tag.value: tag.id for tag in remote.tags}, reverts)

    def _take_edits(self, looked: list[Sync]) -> None:
        def take(photo_id: int, photo: PhotoLabels) -> None:
            by_photo[photo_id].take_edits(photo, earlier[photo_id], self.run.report)

        if by_photo := {sync.place.photo.id: sync for sync in looked}:
            with self.catalog.write() as db:
                earlier = assets.tags_of(db, by_photo)
                labels.revise(db, by_photo, take)
                assets.save(db, [sync.asset for sync in looked])
                outbox.add(db, [at for at in by_photo if by_photo[at].needs_our_sidecar], XMP)
                self.for_xmp.update(outbox.entries(db, XMP, by_photo))

    def _plan(self, sync: Sync) -> bool:
        asset, place, report = sync.asset, sync.place, self.run.report
        if sync.landed and not place.by_sidecar:
            made = {v for v, on in sync.landed.changes.items() if on == (v in sync.shown)}
            gone = made - sync.shown.keys()
            report.removed.update(v.replace("/", "|") for v in gone if not is_marker(v))
            for value, tag in as_tags(made, self.keywords).items():
                (report.removed_by_facet if value in gone else report.added_by_facet)[tag.key] += 1
        if sync.needs_our_sidecar:
            return False
        asset.sent = sync.next_change(place.by_sidecar and self.server.allows("job.create"))
        report.tagged += bool(sync.landed and sync.is_done)
        return bool(asset.sent)

    def _announce(self, due: list[Sync], changing: list[Sync]) -> None:
        if due:
            with self.catalog.write() as db:
                assets.save(db, [sync.asset for sync in due])
                own = (sync for sync in changing if not sync.place.by_sidecar)
                entries = [{"run_id": self.run.start(db), **_entry(sync)} for sync in own]
                journal.conclude(db, journal.announce(db, entries), ())

    def _ask_for_import(self) -> None:
        """Once for each new or moved photo, as Immich may have reason to leave a file out."""
        if not self._unimported:
            return
        pairs = {self.writers.mounts.holding(place.path) for _, place in self._unimported}
        with self.catalog.read() as db:
            user = self.state["user"]
            libraries = {at for p in pairs if p for at in assets.libraries(db, user, p[0])}
        if self.server.scan(sorted(libraries), self.state):
            with self.catalog.write() as db:
                newest = photos.newest(db)
                self.state["scanned_for"] = newest.id if newest else 0
                for entry, _ in self._unimported:
                    outbox.set_moved_from(db, TARGET, entry.photo_id, None)

    def _conclude(self, changing: list[Sync]) -> None:
        if changing or self._outcomes:
            with self.catalog.write() as db:
                assets.save(db, [sync.asset for sync in changing])
                outbox.conclude(db, [(entry, error) for entry, _, error in self._outcomes])
                for some in batched(entry.photo_id for entry, _, _ in self._outcomes):
                    labels.end_forcing(db, some)
        for _, place, error in self._outcomes:
            if error and error != NEEDS_SIDECAR:  # The XMP target has said why there is none.
                self.run.report.unwritten.add(place.path, error)


def _entry(sync: Sync) -> dict[str, Any]:
    changes = sync.asset.sent.changes if sync.asset.sent else {}
    added = [value for value, on in changes.items() if on]
    return {
        "photo_id": sync.place.photo.id,
        "target": TARGET,
        "file": sync.asset.id,
        "created": False,
        "added": {"tags": added},
        "removed": {"tags": [value for value, on in changes.items() if not on]},
        "changed_keys": sorted({tag.key for tag in as_tags(added, sync.keywords).values()}),
        "last_written": "",
    }
