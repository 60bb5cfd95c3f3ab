"""One asset's way to the tags that it should have.

Immich saves each change to the sidecar and then reads the sidecar back, both in background jobs. A
second change before those have run is lost, and so is any change where it cannot write. So an
asset has one change under way at most, which counts only once it has been read back.
"""

import time
from dataclasses import dataclass, field

from photoclass_plugin.catalog.assets import Asset, Sent, Writer
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.export.edits import as_tags, is_marker, read_edits, wanted_tags
from photoclass_plugin.export.immich import sidecars
from photoclass_plugin.export.immich.writers import Place
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.readback import take_reading
from photoclass_plugin.labels import ExportState, PhotoLabels
from photoclass_plugin.media.sidecar_names import sidecar_stamp
from photoclass_plugin.records import digest
from photoclass_plugin.reports import Report

SETTLE = 1.0
"""Immich moves an asset's `updatedAt` a moment before it sets the tags."""
OVERDUE = 300.0
MAX_TRIES = 4


@dataclass
class Sync:
    place: Place
    asset: Asset
    keywords: Keywords
    wanted: set[str] = field(default_factory=set)
    shown: dict[str, str] = field(default_factory=dict)
    """The ids of the tags that the asset has now, by value."""
    saved: set[str] | None = None
    """The tags in its sidecar."""
    landed: Sent | None = None
    """The change that has just been read back."""

    def aim(self, photo: PhotoLabels) -> None:
        asset, place = self.asset, self.place
        if place.by_sidecar:
            self.wanted = place.written
        elif place.photo.presence == Presence.PAIRED:  # A Live Photo's tags go with its still.
            self.wanted = set()
        else:
            self.wanted = wanted_tags(
                photo, self.keywords, {*asset.tags, *place.written}, asset.tags
            )
        if (goal := digest((sorted(self.wanted), place.by_sidecar))) != asset.goal:
            asset.goal, asset.tries = goal, 0

    @property
    def is_done(self) -> bool:
        """As far as is known without asking. Edits to our own sidecar come in through that."""
        asset = self.asset
        is_read = asset.read == asset.updated or self.place.by_sidecar
        return is_read and self._is_known and not asset.sent and self.wanted == set(asset.tags)

    @property
    def needs_our_sidecar(self) -> bool:
        return self.asset.writer == Writer.READ_ONLY and not self.place.by_sidecar

    @property
    def has_failed(self) -> bool:
        asset = self.asset
        return asset.tries >= MAX_TRIES and not asset.sent and asset.read == asset.updated

    @property
    def is_busy(self) -> bool:
        """Whether Immich's jobs may be at work on it."""
        asset, sent = self.asset, self.asset.sent
        queued = sent and sent.received and asset.read == asset.updated and not self._is_overdue
        return bool(queued or not asset.ready or 0 <= time.time() - asset.noticed < SETTLE)

    @property
    def _is_known(self) -> bool:
        return self.asset.photo_id == self.place.photo.id

    @property
    def _is_overdue(self) -> bool:
        return not (self.asset.sent and 0 <= time.time() - self.asset.sent.time < OVERDUE)

    def read_back(self, shown: dict[str, str], library_reverts: bool) -> bool:
        """Returns False if the change under way has yet to land."""
        asset, sent = self.asset, self.asset.sent
        self.shown, self.saved = shown, sidecars.saved_tags(self.place.path)
        moved = asset.read != asset.updated
        if not sent:
            asset.read = asset.updated
            return True
        held = all((value in shown) == on for value, on in sent.changes.items())
        unwritten = sent.stamp == self._stamp() and not self.place.by_sidecar
        if held and moved and unwritten and 0 <= time.time() - asset.noticed < 10 * SETTLE:
            return False  # A slow server may be about to revert it, and would not tell us.
        asset.read = asset.updated
        saved = self.saved is None or all((v in self.saved) == on for v, on in sent.changes.items())
        if held and not (moved and saved) and not self._is_overdue:
            asset.sent = sent._replace(received=True)
            return False
        self.landed, asset.sent = sent, None
        if held:
            asset.tries = 0
        elif moved or sent.received:
            asset.tries += 1
            # In a race Immich does write. Once could still be a sidecar that we cannot see.
            if unwritten and (asset.tries > 1 or library_reverts) and not self.place.in_store:
                asset.writer = Writer.READ_ONLY
        return True

    def take_edits(self, photo: PhotoLabels, earlier: set[str], report: Report) -> None:
        """`earlier` are the tags that we gave this photo in other assets, as before a move."""
        asset, shown, keywords = self.asset, set(self.shown), self.keywords
        sent, ours = set(self.landed.changes if self.landed else ()), set(asset.tags)
        classes = as_tags(shown, keywords).keys()
        if self.place.by_sidecar:
            ours |= (classes | {keywords.root}) - (self.saved or set())
        else:
            if not self._is_known:
                ours = (ours | earlier | self.place.written) & shown
            # Without the marker, it is a sidecar that was replaced: no one has judged our tags.
            removed = set() if ours.isdisjoint(shown) else ours - shown - sent
            added = shown - ours - sent - (set() if self._is_known else self.wanted)
            reading, answers = read_edits(
                photo, keywords, shown, removed, added, self.saved or (), asset.updated
            )
            take_reading(photo, reading, keywords, True, report)
            if ours or ExportState.UNDONE not in photo.exports.values():
                ours |= answers
            if keywords.root in shown and not self._is_known:  # The work of a lost catalog.
                ours |= {*classes, keywords.root}
            self.aim(photo)
        sent_on = {v for v in sent if v in classes or v == keywords.root}
        asset.tags = sorted((ours | sent_on | self.wanted) & shown)
        asset.photo_id = self.place.photo.id
        if asset.writer != Writer.READ_ONLY:
            asset.writer = Writer.PHOTOCLASS if self.place.by_sidecar else Writer.IMMICH

    def next_change(self, may_refresh: bool) -> Sent | None:
        """Any number of tags go on in one call, but each comes off in a call of its own."""
        asset, shown = self.asset, self.shown.keys()
        missing, surplus = self.wanted - shown, set(asset.tags) - self.wanted
        if not (missing or surplus) or asset.tries >= MAX_TRIES:
            return None
        refresh = self.place.by_sidecar and may_refresh and asset.tries % 2 == 0
        if not (refresh or asset.tries):
            # Immich would save over the tags that it has not read yet.
            unread = (self.saved or set()) - shown
            missing |= unread - as_tags(unread, self.keywords).keys() - {self.keywords.root}
        changes = dict.fromkeys(sorted(missing), True)
        if refresh:
            changes |= dict.fromkeys(surplus, False)
        elif not missing:
            changes = {min(surplus, key=lambda value: (is_marker(value), value)): False}
        return Sent(changes, refresh, time.time(), self._stamp())

    def _stamp(self) -> str:
        return sidecar_stamp(self.place.photo.folder, self.place.photo.name)
