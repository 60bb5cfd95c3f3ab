"""Connecting to Immich, and checking the connection."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from photoclass_plugin.catalog import assets, outbox, photos, roots
from photoclass_plugin.catalog.assets import TARGET, Asset
from photoclass_plugin.catalog.database import EVERYTHING, PAGE
from photoclass_plugin.config import check_address, editing, explaining_faults
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.export.immich.client import Client, User
from photoclass_plugin.export.immich.key import check_key, read_key
from photoclass_plugin.export.immich.listing import follow_changes
from photoclass_plugin.export.immich.matching import match_folders
from photoclass_plugin.export.immich.mounts import Mounts
from photoclass_plugin.export.immich.server import Server
from photoclass_plugin.export.immich.writers import STORE_MARK, Writers
from photoclass_plugin.folders import write_secret
from photoclass_plugin.ingest.roots import as_root, choose_roots
from photoclass_plugin.ingest.skipping import Skipper
from photoclass_plugin.ingest.walking import walk
from photoclass_plugin.paths import Paths, as_folder
from photoclass_plugin.reports import Connection
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.workspace import Workspace

NEEDED = ("asset.read", "tag.create", "tag.asset", "user.read")
USUAL_STORE = "/data"
SAMPLES_PER_FOLDER = 3


def connect(space: Workspace, address: str | None, key: str | None, folders: Paths) -> Connection:
    """Saves nothing until the server has accepted the key."""
    url, key = _credentials(space, address, key)
    named = list(map(as_root, folders))
    for folder in named:
        if not os.path.isdir(folder):
            raise PhotoclassError(f"{Path(folder)}: no such folder.")
    with Client(url, key) as client, space.lock("immich"):
        server = Server(client)
        if lacking := [name for name in NEEDED if not server.allows(name)]:
            raise PhotoclassError(
                f"The key lacks {', '.join(lacking)}. Edit it in Immich: Account Settings >"
                f" API Keys. photoclass needs {', '.join(NEEDED)}."
            )
        found = Connection(url, server.user.name)
        space.progress("Listing Immich's assets", 0, None)
        follow_changes(
            space.catalog, client, Writers(space.config), state := {"user": server.user.id}
        )
        paths = _find_paths(space, server, named, found)
        write_secret(space.home.immich_key, key)
        _save(space, url, paths)
        with exporting(space, Run("immich")) as exporter:
            exporter.apply_settings()
        with space.catalog.write() as db:
            outbox.set_state(db, TARGET, state)
            assets.forget_failures(db)
            outbox.retry_failed(db, EVERYTHING)
            outbox.add_all(db, TARGET)
        _hide_private(space)
        _count(space, server, Mounts(paths), found)
        _show_tags(server, found)
    return found


def _credentials(space: Workspace, address: str | None, key: str | None) -> tuple[str, str]:
    saved = space.config.immich.url
    with explaining_faults(None):
        url = check_address(address) if address else saved
    if not url:
        raise PhotoclassError("Name the server: photoclass immich http://localhost:2283 FOLDER")
    if key is None and not saved:
        raise PhotoclassError("Immich needs its key. Make one there: Account Settings > API Keys")
    if key is None and url != saved:
        raise PhotoclassError("A new address needs its key: the saved one is sent nowhere else.")
    return url, read_key(space.home.immich_key) if key is None else check_key(key)


def _find_paths(
    space: Workspace, server: Server, named: list[str], found: Connection
) -> dict[str, Path]:
    """Remembers the folders too. Of Immich's store, only this user's part."""
    with space.catalog.write() as db:
        tops = sorted({*named, *(before := roots.known(db))})
        stores = [top for top in named if os.path.exists(Path(top, "upload", STORE_MARK))]
        parts = {part: top for top in stores for part in _own_parts(top, server.user)}
        for part in parts:
            roots.remember(db, part, os.path.isdir(part))
        if others := [top for top in named if top not in stores]:
            choose_roots(db, others)
    walks = {top: top for top in tops if top not in stores} | parts

    def size_of(asset: Asset) -> int | None:
        remote = server.client.asset(asset.id)
        return remote.exif_info.file_size_in_byte if remote and remote.exif_info else None

    def mine() -> Iterator[Asset]:
        return assets.live(space.catalog, server.user.id)

    known = space.config.immich.paths
    paths = match_folders(_samples(space, walks), mine(), size_of, known, tuple(named))
    for top in stores:
        if not Mounts(paths).holding(top) and USUAL_STORE not in paths:
            paths[USUAL_STORE] = Path(top)
            found.notes.append(
                f"No upload shows where Immich sees {Path(top)}: {USUAL_STORE} is assumed."
            )
    matched = [ours for _, ours in Mounts(paths).pairs]
    found.notes += [
        f"Immich lists no file of yours in {Path(top)}, so its photos only get sidecars. Once it is"
        " in a library there and has been scanned, run `photoclass immich` again."
        for top in others
        if not any(ours.startswith(top) or top.startswith(ours) for ours in matched)
    ]
    found.notes += [
        f"{Path(top)} was scanned before, with every user's uploads. `photoclass forget` on it"
        " leaves only yours."
        for top in stores
        if top in before
    ]
    return paths


def _own_parts(store: str, user: User) -> list[str]:
    """Uploads arrive in the first, and a storage template moves them to the second."""
    parts = (Path(store, "upload", user.id), Path(store, "library", user.storage_label or user.id))
    return list(map(as_folder, parts))


def _samples(space: Workspace, walks: dict[str, str]) -> Iterator[tuple[str, str]]:
    skipper, count = Skipper(space.config.exclude), 0
    for start, top in walks.items():
        for listing in walk(start, True, skipper, Counter()):
            space.progress("Looking for photos", count := count + len(listing.images), None)
            for name in sorted(listing.images)[:SAMPLES_PER_FOLDER]:
                yield top, listing.folder + name


def _save(space: Workspace, url: str, paths: dict[str, Path]) -> None:
    if (url, paths) != (space.config.immich.url, space.config.immich.paths):
        with editing(space.home.config_file) as document:
            name = next((key for key in document if key.lower() == "immich"), "immich")
            document[name] = {"url": url, "paths": {k: str(v) for k, v in paths.items()}}


def _hide_private(space: Workspace) -> None:
    """The store may have been scanned before, or with another user's key."""
    writers = Writers(space.config)
    for page in photos.pages(space.catalog, EVERYTHING, PAGE):
        with space.catalog.write() as db:
            writers.hide_private(db, page)


def _count(space: Workspace, server: Server, mounts: Mounts, found: Connection) -> None:
    found.paths = {theirs: (Path(ours), 0) for theirs, ours in mounts.pairs}
    missing, example, external = 0, "", False
    for asset in assets.live(space.catalog, server.user.id):
        here = mounts.file_of(asset.path)
        if here and (pair := mounts.holding(here)):
            ours, count = found.paths[pair[0]]
            found.paths[pair[0]], external = (ours, count + 1), external or bool(asset.library)
        else:
            missing, example = missing + 1, asset.path
    if missing:
        matched = any(count for _, count in found.paths.values())
        (found.notes if matched else found.problems).append(
            f"No file was found here for {missing:,} of Immich's assets, such as {example}. Name"
            " their folder to `photoclass immich`, or give it under [immich.paths] in the config."
        )
    elif not found.paths:
        found.problems.append("Immich has no assets yet. Add some, and run this again.")
    if external and not server.scans_libraries:
        found.notes.append(
            "A new file in an external library is tagged once Immich has imported it. With"
            " library.update on an administrator's key, photoclass asks for that at once."
        )


def _show_tags(server: Server, found: Connection) -> None:
    """Immich hides all tags by default."""
    shown = server.client.shows_tags() if server.allows("userPreference.read") else None
    if not shown and server.allows("userPreference.update"):
        server.client.show_tags()
        found.notes.append("Turned on Tags in your Immich account.")
    elif not shown:
        (found.notes if shown is None else found.problems).append(
            "Immich hides tags until you turn on Account Settings > Features > Tags. With"
            " userPreference.update on the key, this command does that."
        )
