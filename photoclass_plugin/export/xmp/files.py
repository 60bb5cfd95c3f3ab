"""Creates, replaces and deletes files so that a crash at any moment leaves the old or the new."""

import ctypes
import errno
import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.packet import MAX_BYTES

CHANGED = "another program changed the file meanwhile; it will be tried again"
_STALE_SECONDS = 600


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


def create(file: Path, data: bytes, like: Path) -> None:
    """Never overwrites. The file gets the read and write bits and the owner of `like`."""
    with _temporary(file) as (temporary, stream):
        stream.write(data)
        status = like.stat()
        _give_access(stream, status, status.st_mode & 0o666)
        _finish(stream)
        try:
            _publish(temporary, file)
        except FileExistsError:
            raise XmpError(CHANGED) from None
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            raise XmpError("the photo's name is too long to add .xmp to: shorten it") from None


def replace(file: Path, content: BinaryIO, unchanged: Callable[[], bool], exact: bool) -> None:
    """Keeps the mode, owner and extended attributes, and fails if `exact` and it cannot.

    A symbolic link stays, and its target is replaced.
    """
    target = file.resolve()
    with _temporary(target) as (temporary, stream):
        shutil.copyfileobj(content, stream)
        status = target.stat()
        try:
            _copy_attributes(target, temporary)
        except OSError:
            if exact:
                raise
        _give_access(stream, status, stat.S_IMODE(status.st_mode))
        _finish(stream)
        # A file that we may write anyway is shared, and its owner keeps access through the group.
        shared = not exact and os.access(target, os.W_OK)
        if not shared and _access(temporary.stat()) != _access(status):
            raise XmpError("its owner and permissions could not be kept: run as its owner")
        if not unchanged():
            raise XmpError(CHANGED)
        os.replace(temporary, target)


def tidy(file: Path) -> None:
    """Removes what a killed `create` or `replace` left."""
    temporary = _temporary_name(file.resolve())
    if exists(temporary):
        if exists(file) and file.lstat().st_size == 0:
            file.unlink()  # The placeholder of _publish.
        temporary.unlink()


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


def _temporary_name(file: Path) -> Path:
    """Hidden, short however long the file's name, and the same in the run that cleans up."""
    return file.with_name(f".photoclass-{name_digest(file.name)}.tmp")


@contextmanager
def _temporary(file: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """It is a lock as well: links, or a second library, can bring two writers to one file."""
    temporary = _temporary_name(file)
    with suppress(FileNotFoundError):
        if time.time() - temporary.lstat().st_mtime > _STALE_SECONDS:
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


def _access(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_uid, status.st_gid, status.st_mode


def _give_access(stream: BinaryIO, owner: os.stat_result, mode: int) -> None:
    """As far as this user and this file system allow."""
    if sys.platform != "win32":
        for user, group in ((-1, owner.st_gid), (owner.st_uid, -1)):
            with suppress(OSError):
                os.fchown(stream.fileno(), user, group)
        if os.fstat(stream.fileno()).st_gid != owner.st_gid:
            mode &= ~0o070 | mode << 3 & 0o070  # Another group gets no more than everyone does.
        with suppress(OSError):
            os.fchmod(stream.fileno(), mode)


def _copy_attributes(source: Path, target: Path) -> None:
    """Extended attributes hold access lists, and the tags of Finder and other file managers."""
    if sys.platform == "linux":
        try:
            names = os.listxattr(source)
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            return
        for name in names:
            os.setxattr(target, name, os.getxattr(source, name))
    elif sys.platform == "darwin":
        acl_and_xattr = 0b101
        system = ctypes.CDLL(None, use_errno=True)
        if system.copyfile(bytes(source), bytes(target), None, acl_and_xattr) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
