"""What is asked of a photo's file before it is decoded."""

import hashlib
import os
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

from photoclass_plugin.errors import FileError
from photoclass_plugin.media.containers.boxes import boxes
from photoclass_plugin.media.formats import is_video

_END, _SAMPLE, _SAMPLES = 1 << 20, 1 << 16, 32


def hash_file(path: str | os.PathLike[str]) -> bytes:
    """The file's identity in the catalog. See `is_sampled`."""
    with open(path, "rb", buffering=0) as file:
        if is_sampled(os.fspath(path), size := os.fstat(file.fileno()).st_size):
            return _hash_samples(file, size)
        digest = hashlib.sha256()
        # In large blocks, since a thread has to wait its turn again after each.
        while block := file.read(4 << 20):
            digest.update(block)
    return digest.digest()


def is_sampled(name: str, size: int) -> bool:
    """Whether the hash covers only parts of the file, so that equal hashes prove no equal bytes."""
    return is_video(name) and size > 2 * _END + _SAMPLES * _SAMPLE


def _hash_samples(file: BinaryIO, size: int) -> bytes:
    """The length, the ends of the file and its index, which hold the tags, and blocks between."""
    digest, step = hashlib.sha256(b"sampled %d" % size), (size - 2 * _END) // _SAMPLES
    middle = [(_END + at * step + (step - _SAMPLE) // 2, _SAMPLE) for at in range(_SAMPLES)]
    for start, length in [(0, _END), *middle, (size - _END, _END), *_ends_of_index(file)]:
        file.seek(start)
        digest.update(file.read(length))
    return digest.digest()


def _ends_of_index(file: BinaryIO) -> list[tuple[int, int]]:
    """A long MP4's is too large for the file's ends to cover the date at its start."""
    with suppress(FileError):
        for box in islice(boxes(file), 8):
            if box.kind == b"moov":
                return [(box.start, _SAMPLE), (max(box.start, box.end - _SAMPLE), _SAMPLE)]
    return []


def regular_file_status(path: str) -> os.stat_result:
    """Opening a pipe or a device could wait for ever."""
    status = os.stat(path)
    if not os.path.isfile(path):
        raise FileError("a folder; `scan` takes folders" if os.path.isdir(path) else "not a file")
    return status
