"""What is asked of a photo's file before it is decoded."""

import hashlib
import os

from photoclass_plugin.errors import FileError


def hash_file(path: str | os.PathLike[str]) -> bytes:
    """In large blocks, since a thread has to wait its turn again after each."""
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(4 << 20):
            digest.update(block)
    return digest.digest()


def regular_file_status(path: str) -> os.stat_result:
    """Opening a pipe or a device could wait for ever."""
    status = os.stat(path)
    if not os.path.isfile(path):
        raise FileError("a folder; `scan` takes folders" if os.path.isdir(path) else "not a file")
    return status
