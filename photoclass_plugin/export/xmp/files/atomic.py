"""Creates, replaces and deletes files so that a crash at any moment leaves the old or the new."""

import ctypes
import errno
import hashlib
import os
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.files import permissions
from photoclass_plugin.export.xmp.packets.packet import MAX_BYTES
from photoclass_plugin.media.files import hash_file

CHANGED = "another program changed the file meanwhile; it will be tried again"
_ACCESS = attrgetter("st_uid", "st_gid", "st_mode")
_STALE_SECONDS = 600
_ARRIVING_SECONDS = 24 * 3600
_BEFORE_XMP = range(347_155_200, 946_684_800, 2)  # 1981 to 1999, in steps that FAT can hold.
_AT_CURRENT_FOLDER, _EXCHANGE = -100, 2  # For renameat2.


def exists(file: str | Path) -> bool:
    """Unlike os.path.lexists, takes no failing disk or share for a missing file."""
    try:
        os.lstat(file)
    except OSError as error:
        if isinstance(error, FileNotFoundError) or error.errno == errno.ENAMETOOLONG:
            return False
        raise
    return True


def read_sidecar(file: Path) -> bytes:
    if not file.is_file():
        raise XmpError("it is a broken link, or not a regular file")
    if file.stat().st_size > MAX_BYTES:
        raise XmpError(f"it is larger than {MAX_BYTES >> 20} MB")
    return file.read_bytes()


def protection(file: Path, new_mode: int | None = None) -> str:
    """Why this file is not to be replaced or deleted, even by root. Empty if it may be."""
    status, temporary = file.stat(), _temporary_name(file.resolve())
    if status.st_nlink - (exists(temporary) and temporary.samefile(file)) > 1:
        return "it has several hard links, and a change would split them"
    writable = status.st_mode & stat.S_IWUSR and os.access(file, os.W_OK)
    return "" if writable or (new_mode or 0) & stat.S_IWUSR else "it is write-protected"


def create(file: Path, data: bytes, like: Path, mode: int | None = None) -> None:
    """Never overwrites. The file gets the owner of `like`, and by default its mode."""
    with _temporary(file) as (temporary, stream):
        stream.write(data)
        status = like.stat()
        permissions.give(stream, status, mode or status.st_mode & 0o666)
        _finish(stream)
        try:
            _publish(temporary, file)
        except FileExistsError:
            raise XmpError(CHANGED) from None
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            raise XmpError("the photo's name is too long to add .xmp to: shorten it") from None


def backdate(file: Path, data: bytes, photo: Path) -> None:
    """Makes our sidecar of a new photo look old, so that `cp -u` still copies the user's over it.

    The time follows from `data`, since backups take files of one size and mtime to be the same.
    Beside a photo that has long been there it keeps its time, by which hosts notice it.
    """
    with suppress(OSError):
        if time.time() - photo.stat().st_ctime < _ARRIVING_SECONDS:
            os.utime(file, (time.time(), _BEFORE_XMP[zlib.crc32(data) % len(_BEFORE_XMP)]))


def replace(file: Path, content: BinaryIO, unchanged: Callable[[], bool], exact: bool) -> None:
    """Keeps the mode, owner and extended attributes, and fails if `exact` and it cannot.

    A symbolic link stays, and its target is replaced.
    """
    target = file.resolve()
    with _temporary(target) as (temporary, stream):
        shutil.copyfileobj(content, stream)
        status = target.stat()
        try:
            permissions.copy_attributes(target, temporary)
        except OSError:
            if exact:
                raise
        permissions.give(stream, status, stat.S_IMODE(status.st_mode))
        _finish(stream)
        # A file that we may write anyway is shared, and its owner keeps access through the group.
        shared = not exact and os.access(target, os.W_OK)
        if not shared and _ACCESS(temporary.stat()) != _ACCESS(status):
            raise XmpError("its owner and permissions could not be kept: run as its owner")
        _note_contents(target, unchanged)
        _exchange(temporary, target)
    if not _drop_or_restore(target):
        raise XmpError(CHANGED)


def delete(file: Path, unchanged: Callable[[], bool]) -> None:
    with _temporary(file) as (temporary, stream):
        stream.close()
        _note_contents(file, unchanged)
        os.replace(file, temporary)
    if not _drop_or_restore(file):
        raise XmpError(CHANGED)


def tidy(file: Path) -> None:
    """Finishes what a killed `create`, `replace` or `delete` left."""
    file = file.resolve()
    temporary, note, spare = (_temporary_name(file, role) for role in ("", "-note", "-old"))
    if exists(spare):
        if exists(temporary):
            spare.unlink()
        else:
            spare.rename(temporary)
    if exists(temporary) and exists(note):
        _drop_or_restore(file)
    elif exists(temporary):
        if exists(file) and file.lstat().st_size == 0:
            file.unlink()  # The placeholder of _publish.
        temporary.unlink()
    elif exists(note):
        note.unlink()


def flush_folder(folder: Path) -> None:
    """Makes the folder's new names outlast a power cut, where the platform has a way."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def name_digest(name: str | Path) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


def _temporary_name(file: Path, role: str = "") -> Path:
    """Hidden, short however long the file's name, and the same in the run that cleans up."""
    return file.with_name(f".photoclass-{name_digest(file.name)}{role}.tmp")


@contextmanager
def _temporary(file: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """It is a lock as well: links, or a second library, can bring two writers to one file."""
    temporary, note = _temporary_name(file), _temporary_name(file, "-note")
    with suppress(FileNotFoundError):
        if time.time() - (note if exists(note) else temporary).lstat().st_mtime > _STALE_SECONDS:
            tidy(file)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(temporary, flags, 0o600)
    except FileExistsError:
        raise XmpError("another run is writing the file; it will be tried again") from None
    try:
        with open(descriptor, "wb") as stream:
            yield temporary, stream
    except BaseException:
        if exists(note):
            tidy(file)
        temporary.unlink(missing_ok=True)
        raise


def _finish(stream: BinaryIO) -> None:
    stream.flush()
    os.fsync(stream.fileno())
    stream.close()  # Windows cannot rename an open file.


def _publish(temporary: Path, file: Path) -> None:
    if sys.platform == "win32":
        os.rename(temporary, file)  # It never overwrites there.
        return
    try:
        os.link(temporary, file)
    except FileExistsError:
        raise
    except OSError:
        # FAT and many shares have no hard links: claim the name first, then fill it.
        file.touch(0o600, exist_ok=False)
        try:
            os.replace(temporary, file)
        except OSError:
            file.unlink()
            raise
    else:
        temporary.unlink()


def _note_contents(file: Path, unchanged: Callable[[], bool]) -> None:
    """Notes the old and the new content, so that any run can tell them from a third."""
    digests = f"{_digest(file)} {_digest(_temporary_name(file))}"
    if not unchanged():
        raise XmpError(CHANGED)
    _temporary_name(file, "-note").write_text(digests)


def _drop_or_restore(file: Path) -> bool:
    """Drops the file that we moved aside. If it was saved to at the last moment, it goes back."""
    temporary, note = _temporary_name(file), _temporary_name(file, "-note")
    known = note.read_text().split()  # Empty if the run was killed before it moved anything.
    ours = not known or not exists(temporary) or _digest(temporary) in known
    if not ours and not exists(file):
        temporary.rename(file)
    elif not ours:
        if _digest(file) == known[1]:
            _exchange(temporary, file)
        if exists(temporary) and _digest(temporary) not in known:  # Saved twice: keep both.
            temporary.rename(file.with_name(f"{file.name}.conflict-{_digest(temporary)[:8]}"))
    temporary.unlink(missing_ok=True)
    note.unlink()
    return ours


def _digest(file: Path) -> str:
    return hash_file(file).hex()


def _exchange(temporary: Path, file: Path) -> None:
    """Puts each in the other's place, so that whatever was at `file` can be looked at after."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    here = _AT_CURRENT_FOLDER
    if rename and rename(here, bytes(temporary), here, bytes(file), _EXCHANGE) == 0:
        return
    # Network shares and other systems have no exchange, but most can keep a link.
    spare = _temporary_name(file, "-old")
    try:
        os.link(file, spare)
    except FileNotFoundError:
        raise XmpError(CHANGED) from None
    except OSError:
        os.replace(temporary, file)
    else:
        os.replace(temporary, file)
        os.replace(spare, temporary)
