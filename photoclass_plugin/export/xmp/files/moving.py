"""Keeps photos and their sidecars together through any mix of moves between two scans."""

import itertools
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from photoclass_plugin.catalog import journal, outbox, photos
from photoclass_plugin.catalog.database import Catalog, Db
from photoclass_plugin.catalog.photos import Photo
from photoclass_plugin.errors import FileError
from photoclass_plugin.export.exporter import Strays
from photoclass_plugin.export.xmp.files import atomic, sidecars
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import RECORD, Record, checksum_holds
from photoclass_plugin.export.xmp.seeding.seeds import FOR_EXTENSION
from photoclass_plugin.media.sidecar_names import long_names, owns_short_name, sidecar_names
from photoclass_plugin.records import without_ctime

TARGET = "xmp"


def carry_sidecars(catalog: Catalog, photo_ids: Collection[int]) -> None:
    """Brings their sidecars to those of these photos that have moved."""
    for page in outbox.moved(catalog, TARGET, photo_ids):
        _carry(catalog, page)


def untangle(catalog: Catalog, strays: Strays) -> None:
    """Finds sidecars whose folder was renamed, and moves those whose name another photo took."""
    missing = photos.pages(catalog, photos.MISSING, 500)
    for page in itertools.chain(outbox.moved(catalog, TARGET), missing) if strays else ():
        named = [p for p in page if any(n[:-4] in strays for n in sidecar_names(_old_name(p)))]
        if named:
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
                        in_the_way[photo.id] = photo, _left_behind(old, new, last_written)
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
            files = follow(old, new, last_written)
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
    """Whether a run parked its sidecar, and was killed before it noted that. Notes it now."""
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


def _find_strays(db: Db, some: list[Photo], strays: Strays) -> None:
    """Points the journal at where each missing sidecar has gone, along with its folder."""
    last_written = journal.last_written(db, TARGET, [photo.id for photo in some])
    for photo in some:
        for file, written in last_written[photo.id].items():
            if file.name not in sidecar_names(_old_name(photo)) or _holds(file, written):
                continue
            stamps = strays.get(file.name[:-4], {})
            # Records of version 1 name no picture, so two photos' may be alike.
            as_left = [
                f for f in stamps if without_ctime(stamps[f]) in without_ctime(photo.sidecar_stamp)
            ]
            for folder in as_left or (stamps if Record.from_json(written).picture else ()):
                found = Path(folder, file.name)
                old_place = folder + _old_name(photo)
                if _holds(found, written) and not _has_copy_at(db, old_place, photo):
                    journal.follow_files(db, photo.id, {file: found})
                    break


def _find_renamed(catalog: Catalog, strays: Strays) -> None:
    """A photo may have been renamed along with its sidecar, and then again without it."""
    lost: dict[str, tuple[Photo, Path, str]] = {}
    for page in outbox.moved(catalog, TARGET):
        for photo, last_written in _with_last_written(catalog, page):
            for file, text in last_written.items():
                beside = Path(photos.path_of(photo) + file.suffix)
                if not (_holds(file, text) or _holds(beside, text)):
                    lost[Record.from_json(text).picture] = photo, file, text
    lost.pop("", None)
    for path in (folder + name for name in strays for folder in strays[name]) if lost else ():
        with suppress(FileError, OSError, KeyError), catalog.write() as db:
            packet = Sidecar.load(found := Path(path + ".xmp")).packet
            photo, file, text = lost[Record.of(packet).picture]
            if _is_about(packet, text) and not _has_copy_at(db, path, photo):
                journal.follow_files(db, photo.id, {file: found})
                outbox.set_moved_from(db, TARGET, photo.id, path)


def _holds(file: Path, written: str) -> bool:
    with suppress(FileError, OSError):
        return _is_about(Sidecar.load(file).packet, written)
    return False


def _is_about(packet: Packet, written: str) -> bool:
    """Whether it has our last record, or another catalog's later one of the same picture."""
    record, last = Record.of(packet), Record.from_json(written)
    return RECORD in packet and (record == last or "" != record.picture == last.picture)


def _has_copy_at(db: Db, path: str, photo: Photo) -> bool:
    """Then the sidecar beside `path` belongs to that copy."""
    beside = photos.at(db, path)
    return bool(beside and beside.id != photo.id and beside.content_id == photo.content_id)


def follow(old_photo: Path, new_photo: Path, last_written: Mapping[Path, str]) -> dict[Path, Path]:
    """Old to new, for each file that we wrote and that is now at the new place."""
    moved = {old_photo: new_photo} if old_photo in last_written else {}
    names = dict(zip(*map(sidecar_names, (old_photo.name, new_photo.name)), strict=True))
    for name in names.values():
        atomic.tidy(new_photo.with_name(name))  # No journal entry covers a killed `follow`.
    for old, written in last_written.items():
        if old.name in names:  # Its folder may have been renamed since.
            twin = new_photo.with_name(names[old.name])
            if new := _follow(old, twin, old.with_name(old_photo.name), new_photo, written):
                moved[old] = new
    return moved


def _left_behind(old_photo: Path, new_photo: Path, last_written: Mapping[Path, str]) -> set[Path]:
    """The sidecars that `follow` would carry if nothing were in the way."""
    there = sidecars.find(new_photo)[0]
    return {
        file
        for file, written in last_written.items()
        if file.name in sidecar_names(old_photo.name)
        and file.is_file()
        and not any(_is_about(each.packet, written) for each in there)
        and _can_carry(Sidecar.load(file), written)
    }


def _can_carry(sidecar: Sidecar, written: str) -> bool:
    """Only one that we created, and that is still about this photo."""
    record = Record.from_json(sidecar.packet.text(RECORD) or written)
    ours = RECORD not in sidecar.packet or _is_about(sidecar.packet, written)
    return bool(record.seed) and ours and not sidecar.file.is_symlink()


def _gives_way(there: Sidecar, left: Sidecar, written: str) -> bool:
    """One that only we wrote yields if it is a deleted photo's, or if `left` has been edited."""
    if not checksum_holds(there.packet, there.data) or there.file.is_symlink():
        return False
    as_good = _is_about(there.packet, written) and checksum_holds(left.packet, left.data)
    return not (as_good or atomic.protection(there.file)) and _can_carry(left, written)


def _follow(old: Path, twin: Path, old_photo: Path, new_photo: Path, written: str) -> Path | None:
    own, shared = sidecars.find(new_photo)
    there = next((each for each in own if each.file == twin), own[0] if own else None)
    if not atomic.exists(old) or (there and old.exists() and old.samefile(there.file)):
        return there.file if there else None
    left = Sidecar.load(old)
    if there and len(own) == 1 and _gives_way(there, left, written):
        atomic.delete(there.file, lambda: atomic.read_sidecar(there.file) == there.data)
    elif there:
        if there.data == left.data and Record.from_json(written).seed and not old_photo.exists():
            old.unlink()  # A run was killed half way through carrying it.
        return there.file if _is_about(there.packet, written) else None
    if not _can_carry(left, written):
        return None
    if sidecars.is_short(twin, new_photo) and (
        shared or not owns_short_name(new_photo, left.packet.text(FOR_EXTENSION))
    ):
        twin = new_photo.with_name(long_names(new_photo.name)[0])
    atomic.create(twin, left.data, like=old)
    with suppress(OSError):  # As `mv` does. `cp -u` and backups go by it.
        os.utime(twin, ns=(time.time_ns(), old.stat().st_mtime_ns))
    atomic.flush_folder(twin.parent)
    if atomic.read_sidecar(old) == left.data:
        old.unlink()
    return twin
