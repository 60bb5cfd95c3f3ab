"""One run's dealings with the server: who we are there, and sending the changes."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from photoclass_plugin.catalog.assets import Asset
from photoclass_plugin.export.immich.client import Client, User
from photoclass_plugin.export.immich.syncing import OVERDUE, Sync

SCAN_EVERY = 20.0
NO_JOB_WAIT = 10.0


@dataclass
class Server:
    client: Client

    @cached_property
    def user(self) -> User:
        return self.client.user()

    @cached_property
    def _permissions(self) -> list[str]:
        return self.client.permissions()

    def allows(self, permission: str) -> bool:
        return "all" in self._permissions or permission in self._permissions

    @property
    def scans_libraries(self) -> bool:
        return self.allows("library.update") and self.user.is_admin

    def scan(self, libraries: Iterable[str], state: dict[str, Any]) -> bool:
        """Has Immich look for new files, unless it has only just been asked to."""
        if due := not is_scanning(state):
            state["scanned"] = time.time()
            for library in libraries:
                self.client.scan_library(library)
        return due

    def send(self, syncs: Sequence[Sync]) -> None:
        """Makes each asset's change, with one call for all that have the same."""
        refreshing: list[Asset] = []
        tagging = defaultdict[tuple[str, ...], list[Asset]](list)
        untagging = defaultdict[str, list[Asset]](list)
        for sync in syncs:
            sent = sync.asset.sent
            assert sent
            if sent.refresh:
                refreshing.append(sync.asset)
            elif all(sent.changes.values()):
                tagging[tuple(sent.changes)].append(sync.asset)
            else:
                untagging[sync.shown[next(iter(sent.changes))]].append(sync.asset)
        # Asked anew each time, as the user may delete a tag.
        ids = self.client.create_tags(set().union(*tagging)) if tagging else {}
        for values, some in tagging.items():
            tag_ids = [ids[value] for value in values if value in ids]
            _note_receipt(some, self.client.tag(tag_ids, [asset.id for asset in some]))
        for tag_id, some in untagging.items():
            _note_receipt(some, self.client.untag(tag_id, [asset.id for asset in some]))
        if refreshing:
            self.client.refresh(asset_ids := [asset.id for asset in refreshing])
            _note_receipt(refreshing, set(asset_ids))


def is_scanning(state: dict[str, Any]) -> bool:
    return 0 <= time.time() - state.get("scanned", 0) < SCAN_EVERY


def _note_receipt(some: Iterable[Asset], changed: set[str]) -> None:
    """Where a late job or the user got in first, Immich starts no job, and none is waited for."""
    soon_overdue = time.time() - OVERDUE + NO_JOB_WAIT
    for asset in some:
        if sent := asset.sent:
            since = sent.time if asset.id in changed else soon_overdue
            asset.sent = sent._replace(received=True, time=since)
