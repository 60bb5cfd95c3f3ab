"""From our path of a file to Immich's and back. A container sees a folder at another place."""

import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from photoclass_plugin.paths import as_folder


def composed(path: str) -> str:
    """macOS and a share may spell one name's accents in two ways."""
    return unicodedata.normalize("NFC", path)


class Mounts:
    """Of several folders that hold a path, the deepest counts."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        """`paths` gives our folder for each of Immich's."""
        self.pairs = sorted(
            (composed(theirs).rstrip("/") + "/", as_folder(os.path.realpath(ours)))
            for theirs, ours in paths.items()
        )

    def to_immich(self, path: str) -> str | None:
        if not (pair := self.holding(path)):
            return None
        return pair[0] + composed(path.removeprefix(pair[1])).replace(os.sep, "/")

    def from_immich(self, path: str) -> list[str]:
        """Each way in which the catalog may spell it."""
        for theirs, ours in reversed(self.pairs):
            if path.startswith(theirs):
                rest = path.removeprefix(theirs).replace("/", os.sep)
                return list(dict.fromkeys((ours + rest, ours + unicodedata.normalize("NFD", rest))))
        return []

    def file_of(self, path: str) -> str | None:
        """Our file for Immich's path, if it is there."""
        return next(filter(os.path.exists, self.from_immich(path)), None)

    def holding(self, path: str) -> tuple[str, str] | None:
        """Immich's folder and ours."""
        around = (pair for pair in self.pairs if path.startswith(pair[1]))
        return max(around, key=lambda pair: len(pair[1]), default=None)
