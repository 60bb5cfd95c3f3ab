"""Keeps photos and their sidecars together through any mix of moves between two scans."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, select, true

from photoclass_plugin.catalog import journal
from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.database import Catalog, pages
from photoclass_plugin.catalog.schema import Presence, photos
from photoclass_plugin.errors import FileError
from photoclass_plugin.export.xmp import moves
from photoclass_plugin.export.xmp.record import Record, holds
from photoclass_plugin.export.xmp.sidecars import Sidecar
from photoclass_plugin.media.sidecar_names import sidecar_names
from photoclass_plugin.records import without_ctime

Strays = Mapping[str, Mapping[str, str]]
"""The stamps of sidecars that have no unchanged photo, by name without `.xmp` and folder."""

_MOVED = select(photos).where(photos.c.pending == true(), photos.c.moved_from.is_not(None))
_MISSING = select(photos).where(photos.c.presence.in_([Presence.GONE, Presence.OFFLINE]))


def follow_moves(catalog: Catalog, photo_ids: Collection[int]) -> None:
    """Brings along the sidecars of those that have moved."""
    with catalog.read() as db:
        moved = list(db.execute(_MOVED.where(photos.c.id.in_(photo_ids))))
    _carry(catalog, moved)


def untangle(catalog: Catalog, strays: Strays) -> None:
    """Finds sidecars whose folder was renamed, and moves those whose name another photo took."""
    for query in (_MOVED, _MISSING) if strays else ():
        for page in pages(catalog, query):
            if named := [p for p in page if any(n[:-4] in strays for n in _old_sidecar_names(p))]:
                with catalog.write() as db:
                    _find_strays(db, named, strays)

    in_the_way: dict[int, tuple[rows.Photo, set[Path]]] = {}
    for page in pages(catalog, _MOVED):
        for photo, last_written in _with_last_written(catalog, page):
            old, new = Path(photo.moved_from), Path(rows.path_of(photo))
            if any(os.path.lexists(file.with_name(old.name)) for file in last_written):
                with suppress(FileError, OSError):
                    if not _was_parked(catalog, photo):
                        in_the_way[photo.id] = photo, moves.left_behind(old, new, last_written)
    holders = {file: at for at, (_, files) in in_the_way.items() for file in files}

    def holder_of_new_name(photo: rows.Photo) -> int | None:
        wanted = (Path(photo.folder, name) for name in sidecar_names(photo.name))
        return next((holders[f] for f in wanted if holders.get(f, photo.id) != photo.id), None)

    while in_the_way:
        chain = [in_the_way.popitem()[1][0]]
        while (holder := holder_of_new_name(chain[-1])) in in_the_way:
            chain.append(in_the_way.pop(holder)[0])
        if holder == chain[0].id:  # They have swapped names.
            _carry(catalog, [chain.pop(0)], park=True)
        for photo in reversed(chain):
            _carry(catalog, [photo])


def _carry(catalog: Catalog, moved: list[rows.Photo], park: bool = False) -> None:
    """With `park`, only as far as a hidden name, which frees the old one."""
    carried: dict[int, tuple[Mapping[Path, Path | None], str | None]] = {}
    for photo, last_written in _with_last_written(catalog, moved):
        old = Path(photo.moved_from)
        new = _parking_place(photo) if park else Path(rows.path_of(photo))
        files: Mapping[Path, Path | None] = {}  # If it fails, the photo gets a new sidecar.
        with suppress(FileError, OSError):
            files = moves.follow(old, new, last_written)
        if os.path.lexists(old):  # What was left there now belongs to another photo.
            files = {file: files.get(file) for file in last_written}
        carried[photo.id] = files, str(new) if park else None
    if carried:
        with catalog.write() as db:
            for photo_id, (files, moved_from) in carried.items():
                journal.follow_files(db, photo_id, files)
                rows.update_photo(db, photo_id, moved_from=moved_from)


def _parking_place(photo: rows.Photo) -> Path:
    return Path(photo.folder, f".photoclass-{photo.id}{Path(photo.name).suffix}")


def _was_parked(catalog: Catalog, photo: rows.Photo) -> bool:
    """By a run that was killed before it noted that. It is noted now."""
    place = _parking_place(photo)
    if parked := any(os.path.lexists(place.with_name(n)) for n in sidecar_names(place.name)):
        _carry(catalog, [photo], park=True)
    return parked


def _with_last_written(
    catalog: Catalog, some: list[rows.Photo]
) -> list[tuple[rows.Photo, dict[Path, str]]]:
    if not some:
        return []
    with catalog.read() as db:
        histories = journal.histories(db, [photo.id for photo in some])
    return [(photo, journal.last_written(histories[photo.id])) for photo in some]


def _old_sidecar_names(photo: rows.Photo) -> tuple[str, ...]:
    return sidecar_names(os.path.basename(photo.moved_from or photo.name))


def _find_strays(db: Connection, some: list[rows.Photo], strays: Strays) -> None:
    """Points the journal at where each missing sidecar has gone, along with its folder."""
    histories = journal.histories(db, [photo.id for photo in some])
    for photo in some:
        for file, remembered in journal.last_written(histories[photo.id]).items():
            if file.name not in _old_sidecar_names(photo) or _holds(file, remembered):
                continue
            stamps = strays.get(file.name[:-4], {})
            # Records of version 1 name no picture, so two photos' may be alike.
            as_left = [
                f for f in stamps if without_ctime(stamps[f]) in without_ctime(photo.xmp_stamp)
            ]
            for folder in as_left or (stamps if Record.from_json(remembered).picture else ()):
                found = Path(folder, file.name)
                if _holds(found, remembered) and not _is_a_copys(db, folder, photo):
                    journal.follow_files(db, photo.id, {file: found})
                    break


def _holds(file: Path, remembered: str) -> bool:
    with suppress(FileError, OSError):
        return holds(Sidecar.load(file).packet, remembered)
    return False


def _is_a_copys(db: Connection, folder: str, photo: rows.Photo) -> bool:
    beside = rows.photo_at(db, folder + os.path.basename(photo.moved_from or photo.name))
    return bool(beside and beside.id != photo.id and beside.content_id == photo.content_id)
