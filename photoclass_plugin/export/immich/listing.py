"""Keeps the catalog's list of Immich's assets up to date."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from photoclass_plugin.catalog import assets, outbox, photos
from photoclass_plugin.catalog.assets import TARGET, Asset, Standing
from photoclass_plugin.catalog.database import Catalog, Db, batched
from photoclass_plugin.export.immich.client import Client, RemoteAsset
from photoclass_plugin.export.immich.mounts import composed
from photoclass_plugin.export.immich.writers import Writers

LAG = 2.0
"""How long after its time a change may become visible."""
LIST_ALL_EVERY = 60.0
"""Only a whole listing shows that an asset has been locked. It also finds one that the last has
missed: Immich pages by offset, so a change during a long listing can hide an asset from it."""
ASSETS_PER_WAIT = 2000
"""A larger library waits longer in proportion, so that the load on Immich stays the same."""


def follow_changes(
    catalog: Catalog, client: Client, writers: Writers, state: dict[str, Any]
) -> None:
    """Puts the photos of the changed assets in the outbox. Compares no two computers' clocks."""
    began = time.time()
    wait = LIST_ALL_EVERY * max(1, state.get("assets", 0) / ASSETS_PER_WAIT)
    everything, listed = not 0 <= began - state.get("listed_all", 0) < wait, set[str]()
    since, newest, noticed = 0 if everything else state["since"], 0.0, 0.0
    for page in client.changed_since(_iso(since) if since else None):
        listed.update(each.id for each in page)
        with catalog.write() as db:
            known, changed = assets.by_id(db, [each.id for each in page]), []
            for remote in page:
                asset = known.setdefault(remote.id, Asset(remote.id))
                if update(asset, remote):
                    changed.append(asset)
                newest, noticed = max(newest, asset.updated), max(noticed, asset.noticed)
            outbox.add(db, [p.id for p in _save(db, writers, changed) if p.content_id], TARGET)
    is_quiet = noticed < began - LAG
    state["since"] = max(since, newest + (0.001 if is_quiet else began - time.time() - LAG))
    if everything:
        _note_vanished(catalog, writers, state["user"], listed)
        state |= {"listed_all": began, "assets": len(listed)}


def _note_vanished(catalog: Catalog, writers: Writers, user: str, listed: set[str]) -> None:
    with catalog.read() as db:
        vanished = assets.upload_ids(db, user) - listed
    for ids in batched(vanished):
        with catalog.write() as db:
            gone = [
                replace(each, standing=Standing.GONE) for each in assets.by_id(db, ids).values()
            ]
            _save(db, writers, gone)


def _save(db: Db, writers: Writers, changed: list[Asset]) -> list[photos.Photo]:
    """Returns their photos, which are now hidden or shown to match."""
    assets.save(db, changed)
    paths = (path for asset in changed for path in writers.mounts.from_immich(asset.path))
    if found := [photo for path in paths if (photo := photos.at(db, path))]:
        writers.hide_private(db, found)
    return found


def update(asset: Asset, remote: RemoteAsset) -> bool:
    """Returns whether anything is new."""
    standing = Standing.TRASHED if remote.is_trashed else Standing.LIVE
    if remote.visibility == "hidden":
        standing = Standing.HIDDEN
    path, updated = composed(remote.original_path), remote.updated_at.timestamp()
    # Until Immich has read the file's own keywords, a tag of ours would take their place.
    ready = bool(remote.thumbhash or remote.width)
    news = (path, updated, standing, ready)
    if news == (asset.path, asset.updated, asset.standing, asset.ready):
        return False
    asset.path, asset.updated, asset.standing, asset.ready = news
    asset.owner, asset.library, asset.noticed = remote.owner_id, remote.library_id, time.time()
    return True


def _iso(seconds: float) -> str:
    time = datetime.fromtimestamp(round(seconds, 3), UTC)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
