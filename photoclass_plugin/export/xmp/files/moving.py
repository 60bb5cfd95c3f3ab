"""Keeps photos and their sidecars together through any mix of moves between two scans."""

import itertools
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from photoclass_plugin.catalog import journal, outbox, photos
from photoclass_plugin.catalog.database import Catalog, Db
from photoclass_plugin.catalog.photos import Photo
from photoclass_plugin.errors import FileError
from photoclass_plugin.export.exporter import Strays
from photoclass_plugin.export.xmp import moves
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.record import RECORD, Record, holds
from photoclass_plugin.media.sidecar_names import sidecar_names
from photoclass_plugin.records import without_ctime

TARGET = "xmp"


def carry_sidecars(catalog: Catalog, photo_ids: Collection[int]) -> None:
    """Of those that have moved."""
    for page in outbox.moved(catalog, TARGET, photo_ids):
        _carry(catalog, page)


def untangle(catalog: Catalog, strays: Strays) -> None:
    """Finds sidecars whose folder was renamed, and moves those whose name another photo took."""
    missing = photos.pages(catalog, photos.MISSING, 500)
    for page in itertools.chain(outbox.moved(catalog, TARGET), missing) if strays else ():
        if named := [p for p in page if any(n[:-4] in strays for n in _old_sidecar_names(p))]:
            with catalog.write() as db:
                _find_strays(db, named, strays)
    if strays:
        _find_renamed(catalog, strays)

    in_the_way: dict[int, tuple[Photo, set[Path]]] = {}
    for page in outbox.moved(catalog, TARGET):
        for photo, last_written in _with_last_written(catalog, page):
            old, new = Path(photo.moved_from), Path(photos.path_of(photo))
            if any(os.path.lexists(file.with_name(old.name)) for file in last_written):
                with suppress(FileError, OSError):
                    if not _was_parked(catalog, photo):
                        in_the_way[photo.id] = photo, moves.left_behind(old, new, last_written)
    holders = {file: at for at, (_, files) in in_the_way.items() for file in files}

    def holder_of_new_name(photo: Photo) -> int | None:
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


def _carry(catalog: Catalog, moved: list[Photo], park: bool = False) -> None:
    """With `park`, only as far as a hidden name, which frees the old one."""
    carried: dict[int, tuple[Mapping[Path, Path | None], str | None]] = {}
    for photo, last_written in _with_last_written(catalog, moved):
        old = Path(photo.moved_from)
        new = _parking_place(photo) if park else Path(photos.path_of(photo))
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
                outbox.set_moved_from(db, TARGET, photo_id, moved_from)


def _parking_place(photo: Photo) -> Path:
    return Path(photo.folder, f".photoclass-{photo.id}{Path(photo.name).suffix}")


def _was_parked(catalog: Catalog, photo: Photo) -> bool:
    """By a run that was killed before it noted that. It is noted now."""
    place = _parking_place(photo)
    if parked := any(os.path.lexists(place.with_name(n)) for n in sidecar_names(place.name)):
        _carry(catalog, [photo], park=True)
    return parked


def _with_last_written(catalog: Catalog, some: list[Photo]) -> list[tuple[Photo, dict[Path, str]]]:
    with catalog.read() as db:
        written = journal.last_written(db, TARGET, [photo.id for photo in some])
    return [(photo, written[photo.id]) for photo in some]


def _old_name(photo: Photo) -> str:
    return os.path.basename(getattr(photo, "moved_from", photo.name))


def _old_sidecar_names(photo: Photo) -> tuple[str, ...]:
    return sidecar_names(_old_name(photo))


def _find_strays(db: Db, some: list[Photo], strays: Strays) -> None:
    """Points the journal at where each missing sidecar has gone, along with its folder."""
    written = journal.last_written(db, TARGET, [photo.id for photo in some])
    for photo in some:
        for file, remembered in written[photo.id].items():
            if file.name not in _old_sidecar_names(photo) or _holds(file, remembered):
                continue
            stamps = strays.get(file.name[:-4], {})
            # Records of version 1 name no picture, so two photos' may be alike.
            as_left = [
                f for f in stamps if without_ctime(stamps[f]) in without_ctime(photo.sidecar_stamp)
            ]
            for folder in as_left or (stamps if Record.from_json(remembered).picture else ()):
                found = Path(folder, file.name)
                if _holds(found, remembered) and not _is_a_copys(
                    db, folder + _old_name(photo), photo
                ):
                    journal.follow_files(db, photo.id, {file: found})
                    break


def _find_renamed(catalog: Catalog, strays: Strays) -> None:
    """A photo may have been renamed along with its sidecar, and then again without it."""
    lost: dict[str, tuple[Photo, Path, str]] = {}
    for page in outbox.moved(catalog, TARGET):
        for photo, last_written in _with_last_written(catalog, page):
            for file, text in last_written.items():
                if not (
                    _holds(file, text) or _holds(Path(photos.path_of(photo) + file.suffix), text)
                ):
                    lost[Record.from_json(text).picture] = photo, file, text
    lost.pop("", None)
    for path in (folder + name for name in strays for folder in strays[name]) if lost else ():
        with suppress(FileError, OSError, KeyError), catalog.write() as db:
            packet = Sidecar.load(found := Path(path + ".xmp")).packet
            photo, file, text = lost[Record.from_json(packet.text(RECORD)).picture]
            if holds(packet, text) and not _is_a_copys(db, path, photo):
                journal.follow_files(db, photo.id, {file: found})
                outbox.set_moved_from(db, TARGET, photo.id, path)


def _holds(file: Path, remembered: str) -> bool:
    with suppress(FileError, OSError):
        return holds(Sidecar.load(file).packet, remembered)
    return False


def _is_a_copys(db: Db, path: str, photo: Photo) -> bool:
    beside = photos.at(db, path)
    return bool(beside and beside.id != photo.id and beside.content_id == photo.content_id)
