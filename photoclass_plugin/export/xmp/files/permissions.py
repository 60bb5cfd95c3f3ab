"""Who may read and write a sidecar: its owner, mode and extended attributes."""

import ctypes
import errno
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def mode_for(photo: Path, sources: Iterable[Path]) -> int:
    """A sidecar's owner can save to it, and it shows nobody more than its sources do."""
    mode = photo.stat().st_mode & 0o666 | 0o600
    for source in sources:
        mode = only_for_readers(mode, source.stat().st_mode)
    return mode


def followed_mode(sidecar: Path, photo: Path, given: int, wanted: int) -> int | None:
    """The mode that our sidecar needs now, if it is another. `given` is what it last needed."""
    status = sidecar.stat()
    mode = stat.S_IMODE(status.st_mode)
    if status.st_gid != photo.stat().st_gid:
        given, wanted = _for_another_group(given), _for_another_group(wanted)
    new = wanted if mode == given else only_for_readers(mode, wanted)
    return None if new == mode else new


def only_for_readers(mode: int, source_mode: int) -> int:
    return mode & (0o7700 | (0o070 if source_mode & 0o040 else 0) | (7 if source_mode & 4 else 0))


def give(stream: BinaryIO, owner: os.stat_result, mode: int) -> None:
    """Sets the owner, group and mode, as far as this user and this file system allow."""
    if sys.platform != "win32":
        for user, group in ((-1, owner.st_gid), (owner.st_uid, -1)):
            with suppress(OSError):
                os.fchown(stream.fileno(), user, group)
        if os.fstat(stream.fileno()).st_gid != owner.st_gid:
            mode = _for_another_group(mode)
        with suppress(OSError):
            os.fchmod(stream.fileno(), mode)


def copy_attributes(source: Path, target: Path) -> None:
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


def _for_another_group(mode: int) -> int:
    """A group that is not the photo's gets no more rights than everyone has."""
    return mode & (~0o070 | mode << 3 & 0o070)
