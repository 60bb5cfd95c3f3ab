"""The API key, which is kept in a private file of its own and appears in no message."""

import re
from pathlib import Path

from photoclass_plugin.errors import cause_of
from photoclass_plugin.export.immich.client import ImmichError


def check_key(typed: str) -> str:
    key = typed.strip().strip("\ufeff\"'")
    if not re.fullmatch(r"[!-~]{1,512}", key):
        raise ImmichError("That is no API key. Make one in Immich: Account Settings > API Keys")
    return key


def read_key(file: Path) -> str:
    try:
        return check_key(file.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, ImmichError) as error:
        cause = cause_of(error) if isinstance(error, OSError) else "it holds no key"
        raise ImmichError(f"{file}: {cause}. `photoclass immich ADDRESS` asks for one") from None
