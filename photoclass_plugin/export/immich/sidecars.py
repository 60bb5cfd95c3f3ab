"""What the sidecar that Immich uses for a photo holds."""

import os
from contextlib import suppress
from pathlib import Path

from photoclass_plugin.errors import FileError
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.keywords.lists import TAGS_LIST
from photoclass_plugin.export.xmp.record import RECORD


def saved_tags(photo: str) -> set[str] | None:
    """The list that Immich saves its tags to, spelt as it spells them. None if there is none."""
    sidecar = _load(photo)
    if not sidecar or TAGS_LIST not in sidecar.packet:
        return None
    items = sidecar.packet.items(TAGS_LIST)
    return {"/".join(filter(None, item.split("/"))) for item in items} - {""}


def has_our_record(photo: str) -> bool:
    return bool((sidecar := _load(photo)) and RECORD in sidecar.packet)


def uses_short_name(photo: str) -> bool:
    long, short = _candidates(photo)
    return os.path.exists(short) and not os.path.exists(long)


def _candidates(photo: str) -> tuple[Path, Path]:
    return Path(photo + ".xmp"), Path(photo).with_suffix(".xmp")


def _load(photo: str) -> Sidecar | None:
    for file in _candidates(photo):
        with suppress(FileError, OSError):
            if file.exists():
                return Sidecar.load(file)
    return None
