"""Matching names against what people type: `*` and `?` are wild, and letter case does not count."""

import fnmatch
import os
import re
import unicodedata
from functools import lru_cache

SEPARATOR = "\0"  # Between several names in one text. No path or keyword can hold it.


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


def matches(pattern: bytes, names: bytes) -> bool:
    """Whether any of the names fits. The catalog calls this, with bytes as it stores them."""
    return bool(names) and any(map(_compiled(pattern).match, _folded(names).split(SEPARATOR)))


@lru_cache(1024)
def _compiled(pattern: bytes) -> re.Pattern[str]:
    """A bracket is a letter, as in `Trip [2019]`."""
    return re.compile(fnmatch.translate(_folded(pattern).replace("[", "[[]")))


def _folded(text: bytes) -> str:
    return unicodedata.normalize("NFC", os.fsdecode(text)).casefold()
