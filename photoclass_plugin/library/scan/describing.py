"""What a worker does: a file goes in, and its vectors come out."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.errors import FileError
from photoclass_plugin.records import is_unchanged, stamp_of

if TYPE_CHECKING:
    from photoclass_plugin.media.fingerprint import Fingerprint

SIDE_FOR_WORDS = (
    240  # From EXIF previews, classes by words tag nearly twice as many photos wrongly.
)


class StillChanging(FileError):
    """The file changed while it was being read."""


@dataclass(frozen=True)
class Description:
    source: str
    fingerprint: "Fingerprint"
    vectors: dict[str, np.ndarray]


def hash_file(path: str | os.PathLike[str]) -> bytes:
    """In large blocks, since a thread has to wait its turn again after each."""
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(4 << 20):
            digest.update(block)
    return digest.digest()


def describe(path: str, extractor: Extractor, allow_preview: bool) -> Description:
    from photoclass_plugin.media.decode import load
    from photoclass_plugin.media.fingerprint import Fingerprint

    others = tuple(group for group in extractor.groups if group != "words")
    if len(others) == len(extractor.groups):
        picture = load(Path(path), allow_preview=allow_preview)
        vectors = extractor.vectors(picture)
    else:
        picture = load(Path(path), allow_preview=True, smallest_preview=SIDE_FOR_WORDS)
        vectors = replace(extractor, groups=("words",)).vectors(picture)
        if others:  # From the picture that a scan would have used for them.
            vectors |= describe(path, replace(extractor, groups=others), allow_preview).vectors
    return Description(picture.source, Fingerprint.of(picture), vectors)


def describe_known(job: tuple[int, str, str, Extractor]) -> tuple[str, dict[str, np.ndarray]]:
    """Further vectors for a content id, from a file that must still have the catalog's stamp."""
    _, path, stamp, extractor = job
    description = describe(path, extractor, allow_preview=True)
    if not is_unchanged(stamp, stamp_of(os.stat(path))):
        raise StillChanging("changed since it was classified")
    return description.source, description.vectors


def regular_file_status(path: str) -> os.stat_result:
    """Opening a pipe or a device could wait for ever."""
    status = os.stat(path)
    if not os.path.isfile(path):
        raise FileError("a folder; `scan` takes folders" if os.path.isdir(path) else "not a file")
    return status
