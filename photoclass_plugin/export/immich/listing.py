"""Keeps the catalog's list of Immich's assets up to date."""

import time
from datetime import UTC, datetime
from typing import Any

from photoclass_plugin.catalog import assets, outbox, photos
from photoclass_plugin.catalog.assets import TARGET, Asset, Standing
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.export.immich.client import Client, RemoteAsset
from photoclass_plugin.export.immich.mounts import Mounts, composed

LAG = 2.0
"""How long after its time a change may become visible."""
LIST_ALL_EVERY = 24 * 3600.0
"""Immich pages by offset, so a change during a long listing can hide an asset from it."""


def follow_changes(catalog: Catalog, client: Client, mounts: Mounts, state: dict[str, Any]) -> None:
    """Puts the photos of the changed assets in the outbox. Compares no two computers' clocks."""
    began = time.time()
    everything = not 0 <= began - state.get("listed_all", 0) < LIST_ALL_EVERY
    since, newest, noticed = 0 if everything else state["since"], 0.0, 0.0
    for page in client.changed_since(_iso(since) if since else None):
        with catalog.write() as db:
            known, changed = assets.by_id(db, [each.id for each in page]), []
            for remote in page:
                asset = known.setdefault(remote.id, Asset(remote.id))
                if update(asset, remote):
                    changed.append(asset)
                newest, noticed = max(newest, asset.updated), max(noticed, asset.noticed)
            assets.save(db, changed)
            paths = (path for asset in changed for path in mounts.from_immich(asset.path))
            found = (photos.at(db, path) for path in paths)
            outbox.add(db, [p.id for p in found if p and p.content_id], TARGET)
    is_quiet = noticed < began - LAG
    state["since"] = max(since, newest + (0.001 if is_quiet else began - time.time() - LAG))
    if everything:
        state["listed_all"] = began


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
