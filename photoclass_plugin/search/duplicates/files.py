"""The files that a group may name, and which of them is the one to keep."""

import os
import re
import stat
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from photoclass_plugin.catalog.database import Catalog, Condition
from photoclass_plugin.catalog.duplicates import File
from photoclass_plugin.records import Progress, is_unchanged, stamp_of
from photoclass_plugin.reports import Duplicates
from photoclass_plugin.search.companions import Companions

# Lossless first, then as cameras write, then as web sites do. The rest are RAW files and videos.
FORMAT_RANKS = {
    **dict.fromkeys((".png", ".tif", ".tiff", ".bmp"), 0),
    **dict.fromkeys((".heic", ".heif", ".hif"), 1),
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), 2),
    **dict.fromkeys((".jxl", ".avif", ".webp", ".gif"), 3),
}
_COPY_NAME = re.compile(r"\(\d+\)\.\w+$|(?<![a-z])(copy|kopie|copie|copia)(?![a-z])|-WA\d", re.I)
_COPY_FOLDER = re.compile(r"backup|\bcopy\b|copies|download|whatsapp|telegram|trash", re.I)

Rule = tuple[str, Callable[[File], Any]]
"""A reason to keep a file, and the key by which the least wins."""


def path_of(file: File) -> str:
    return file.folder + file.name


def suffix_of(file: File) -> str:
    return file.name[file.name.rfind(".") :].lower()


@dataclass
class Files:
    """One search for duplicates: its photos, and what has been seen of them on the disk."""

    catalog: Catalog
    among: Condition
    progress: Progress
    user_work: Callable[[list[str]], set[Hashable]]
    """The ratings, captions, keywords and edits in these photos and sidecars."""
    has_better_date: Callable[[str, str], bool]
    linked: set[int] = field(default_factory=set)
    """The photos that a link leads to. Deleting one would break the link, or free no space."""
    left_out: set[int] = field(default_factory=set)
    """The photos that have changed or gone since the last scan, or that can't be read."""
    listed: set[int] = field(default_factory=set)
    """The photos that a group has named after a better one, and other paths to one file."""

    def __post_init__(self) -> None:
        self.companions = Companions(self.catalog)
        self._folder_id = lru_cache(1024)(_folder_id)
        self._in_sidecars = lru_cache(1024)(self._count_in_sidecars)
        self._links: set[int] = set()
        self.by_place: list[Rule] = [
            ("a file, and not a link", lambda file: file.id in self._links),
            ("has a paired file", lambda file: not self._is_paired(file)),
            ("has your keywords, ratings or edits", self._by_work),
            ("has a link to it", lambda file: file.id not in self.linked),
            ("not named as a copy", lambda file: bool(_COPY_NAME.search(file.name))),
            ("not in a folder of copies", lambda file: len(_COPY_FOLDER.findall(file.folder))),
            ("the oldest file", lambda file: int(file.stamp.split(":")[1])),
            ("the shortest path", lambda file: len(path_of(file))),
            ("the first by name", path_of),
        ]

    def usable(self, files: Iterable[File]) -> list[File]:
        """Those that are as the scan saw them, and no other path to a file among them.

        A link or a second mount looks like a copy, and deleting it may delete the only one.
        """
        by_entry: dict[object, File] = {}
        for file in files:
            try:
                status, (folder, name) = os.lstat(path := path_of(file)), (file.folder, file.name)
                if is_link := stat.S_ISLNK(status.st_mode):
                    self._links.add(file.id)
                    status, (folder, name) = os.stat(path), os.path.split(os.path.realpath(path))
                is_hard_link = status.st_nlink > 1 and status.st_ino
                inode: object = (status.st_dev, status.st_ino)
                entry = inode if is_hard_link else (self._folder_id(folder), name)
            except OSError:
                status = None
            if not (status and is_unchanged(file.stamp, stamp_of(status))):
                self.left_out.add(file.id)
            elif (first := by_entry.setdefault(entry, file)) is not file:
                by_entry[entry], alias = (first, file) if is_link else (file, first)
                self.listed.add(alias.id)
                if alias.id in self._links or is_hard_link:
                    self.linked.add(by_entry[entry].id)
        return list(by_entry.values())

    def _by_work(self, file: File) -> tuple[bool, int]:
        return not file.keywords, -self._in_sidecars(path_of(file))

    def _count_in_sidecars(self, path: str) -> int:
        try:
            return len(self.user_work(self.companions.sidecars([path])))
        except OSError:
            return 0

    def _is_paired(self, file: File) -> bool:
        could_be = file.had_clip or self.companions.has_namesake(path_of(file))
        return bool(could_be and self.companions.paired(path_of(file)))

    def group(self, kind: str, best_first: Sequence[File], reason: str) -> Duplicates:
        self.listed.update(file.id for file in best_first[1:])
        ids, sizes = [file.id for file in best_first], [file.size for file in best_first]
        return Duplicates(kind, reason, ids, list(map(path_of, best_first)), sizes)


def ranked(files: Iterable[File], rules: Sequence[Rule]) -> list[File]:
    return sorted(files, key=lambda file: [key(file) for _, key in rules])


def reason(best_first: Sequence[File], rules: Sequence[Rule]) -> str:
    """Why the first comes before the second."""
    return next(why for why, key in rules if key(best_first[0]) != key(best_first[1]))


def _folder_id(folder: str) -> object:
    """Some network drives give no inode."""
    status = os.stat(folder)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)
