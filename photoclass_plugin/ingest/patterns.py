"""The config's `exclude` patterns, however people spell a path."""

import fnmatch
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence

Part = re.Pattern[str] | None
"""Matches one name in a path. None is `**`: any number of names."""


class Patterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        spellings = {spelling for pattern in patterns for spelling in _spellings(pattern)}
        self._patterns = [parts for spelling in spellings if (parts := _parts(spelling))]

    def match(self, path: str) -> bool:
        """Whether one of them matches the last names of the path."""
        if not self._patterns:
            return False
        names = _composed(path).split(os.sep)
        return any(_ends_with(names, parts) for parts in self._patterns)


def _spellings(pattern: str) -> list[str]:
    """All that it may mean: to leave out too much is the lesser harm."""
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
