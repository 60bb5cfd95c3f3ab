"""Tells this version's shipped models from another's, without loading one."""

import zlib
from functools import cache

from photoclass_plugin.vocabulary import WORDS_FILE


@cache
def shipped_checksum() -> str:
    """Eight characters that change when an upgrade brings other models or subject words."""
    checksum = 0
    for file in sorted([*WORDS_FILE.parent.glob("*.npz"), WORDS_FILE]):
        checksum = zlib.crc32(file.read_bytes(), checksum)
    return f"{checksum:08x}"
