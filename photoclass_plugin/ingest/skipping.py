"""Which files and folders are no part of a photo library."""

import fnmatch
import os
import posixpath
import re
import stat
import unicodedata
from collections.abc import Iterable, Sequence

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
Part = re.Pattern[str] | None
"""Matches one name in a path. None is `**`: any number of names."""


class Skipper:
    """Gives the reason for leaving something out, or None. `exclude` is the config's patterns."""

    def __init__(self, exclude: Iterable[str]) -> None:
        spellings = {spelling for pattern in exclude for spelling in _spellings(pattern)}
        self._patterns = [parts for spelling in spellings if (parts := _parts(spelling))]

    def by_name(self, path: str, name: str) -> str | None:
        if name.startswith("."):
            return HIDDEN
        names = _composed(path).split(os.sep) if self._patterns else []
        return EXCLUDED if any(_ends_with(names, parts) for parts in self._patterns) else None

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


def _spellings(pattern: str) -> list[str]:
    """All that an `exclude` pattern may mean: to leave out too much is the lesser harm."""
    typed = pattern.strip()
    as_in_a_shell = os.path.expandvars(re.sub(r"\\([ ()\[\]&'])", r"\1", typed.strip("\"'")))
    paths = [os.path.expanduser(text.replace("\\", "/")) for text in (typed, as_in_a_shell)]
    paths += [each for path in paths for each in _without_braces(path)]
    # The library's folders are known by their real paths.
    paths += [os.path.realpath(path) for path in paths if os.path.isabs(path)]
    return [posixpath.normpath(path.replace(os.sep, "/")) for path in paths]


def _without_braces(text: str) -> list[str]:
    """`*.{png,gif}` is `*.png` and `*.gif`."""
    if not (found := re.fullmatch(r"(.*)\{([^{}]*,[^{}]*)\}(.*)", text)):
        return [text]
    head, choices, tail = found.groups()
    return [each for one in choices.split(",") for each in _without_braces(head + one + tail)]


def _parts(pattern: str) -> list[Part]:
    pattern = re.sub(r"(^|/)\*\*+(?=[^/*])", r"\1**/*", _composed(pattern))  # As in `old/**.png`.
    pattern = re.sub(r"(/\*\*+)+$", "", pattern)  # What is in a folder goes with the folder.
    names = [name for name in pattern.split("/") if name not in ("", ".")]
    return [None if name == "**" else _name(name) for name in names]


def _name(pattern: str) -> re.Pattern[str]:
    """Also as it stands, for a folder such as `Trip [2019]`."""
    return re.compile(rf"{fnmatch.translate(pattern)}|{re.escape(pattern)}\Z", re.IGNORECASE)


def _ends_with(names: Sequence[str], parts: Sequence[Part]) -> bool:
    ends = {len(names)}
    for part in reversed(parts):
        if part is None:
            ends = set(range(max(ends) + 1))
        elif not (ends := {end - 1 for end in ends if end and part.match(names[end - 1])}):
            return False
    return True


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
