"""Files in which every byte is the same."""

import hashlib
from collections.abc import Iterable, Iterator

from photoclass_plugin.catalog import duplicates as stored
from photoclass_plugin.catalog.database import batched
from photoclass_plugin.catalog.duplicates import File
from photoclass_plugin.media.formats import is_raw
from photoclass_plugin.reports import Duplicates
from photoclass_plugin.search.duplicates.files import (
    FORMAT_RANKS,
    Files,
    path_of,
    ranked,
    reason,
    suffix_of,
)


def identical(files: Files) -> Iterator[Duplicates]:
    with files.catalog.read() as db:
        repeated, done = stored.repeated_contents(db, files.among), 0
    for batch in batched(repeated, 100):
        with files.catalog.read() as db:
            by_content = stored.files_of(db, batch, files.among)
        for alike in by_content.values():
            files.progress("Comparing files", done := done + 1, len(repeated))
            for same in _by_every_byte(files, files.usable(alike)):
                if len(same) > 1:
                    same = ranked(same, files.by_place)
                    yield files.group("identical", same, reason(same, files.by_place))


def _by_every_byte(files: Files, alike: list[File]) -> Iterable[list[File]]:
    """A scan hashes all of a photo, but only parts of a video."""
    if len(alike) < 2 or all(suffix_of(f) in FORMAT_RANKS or is_raw(f.name) for f in alike):
        return [alike]
    by_hash: dict[bytes, list[File]] = {}
    for file in alike:
        try:
            sha256 = _whole_hash(files, file)
        except OSError:
            files.left_out.add(file.id)
        else:
            by_hash.setdefault(sha256, []).append(file)
    return map(files.usable, by_hash.values())  # One may have changed while it was read.


def _whole_hash(files: Files, file: File) -> bytes:
    with files.catalog.read() as db:
        sha256 = stored.whole_hash(db, file.id, file.stamp)
    if not sha256:
        with open(path_of(file), "rb") as opened:
            sha256 = hashlib.file_digest(opened, "sha256").digest()
        with files.catalog.write() as db:
            stored.save_whole_hash(db, file.id, file.stamp, sha256)
    return sha256
