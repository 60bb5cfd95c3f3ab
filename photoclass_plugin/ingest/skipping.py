"""Which files and folders are no part of a photo library."""

import os
import stat
from collections.abc import Iterable

from photoclass_plugin.ingest.patterns import Patterns

NAS_FOLDERS = {
    *("@eadir", "@recycle", "@recently-snapshot", "@sharebin", "@transcode", "@__thumb"),
    *("#recycle", "#snapshot", "$recycle.bin", "system volume information", "lost+found"),
    "__macosx",
}
STORE_SUFFIXES = (
    *(".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary"),
    *(".lrdata", ".lrlibrary", ".lrcat-data", ".cocatalog"),
)
IMMICH_STORES = ("thumbs", "encoded-video", "profile")

# Windows: offline, recall on open, recall on data access. macOS: dataless.
WINDOWS_PLACEHOLDER, MACOS_PLACEHOLDER = 0x1000 | 0x40000 | 0x400000, 0x40000000

HIDDEN, EXCLUDED, PLACEHOLDER = "hidden", "excluded", "cloud placeholders"


class Skipper:
    """Gives the reason for leaving something out, or None."""

    def __init__(self, exclude: Iterable[str]) -> None:
        self._patterns = Patterns(exclude)

    def by_name(self, path: str, name: str) -> str | None:
        if name.startswith("."):
            return HIDDEN
        return EXCLUDED if self._patterns.match(path) else None

    def folder(self, path: str) -> str | None:
        parent, name = os.path.split(path)
        if reason := self.by_name(path, name):
            return reason
        name = name.lower()
        if name in NAS_FOLDERS:
            return "NAS and system folders"
        marks = (os.path.join(path, ".immich"), os.path.join(parent, "encoded-video"))
        if name.endswith(STORE_SUFFIXES) or (
            name in IMMICH_STORES and any(map(os.path.exists, marks))
        ):
            return "other programs' stores"
        try:
            status = os.lstat(path)
        except OSError:
            return None  # Listing it will tell why.
        if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == 0xA0000003:
            return "links to folders"  # The tag is that of a Windows junction.
        return HIDDEN if _is_hidden(status) else None


HAS_ATTRIBUTES = any(hasattr(os.stat_result, name) for name in ("st_flags", "st_file_attributes"))


def by_attributes(status: os.stat_result) -> str | None:
    """Opening a cloud placeholder would download it."""
    if (
        getattr(status, "st_file_attributes", 0) & WINDOWS_PLACEHOLDER
        or getattr(status, "st_flags", 0) & MACOS_PLACEHOLDER
    ):
        return PLACEHOLDER
    return HIDDEN if _is_hidden(status) else None


def _is_hidden(status: os.stat_result) -> bool:
    return bool(
        getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
        or getattr(status, "st_flags", 0) & stat.UF_HIDDEN
    )
