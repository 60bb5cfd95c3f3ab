"""The files that have to go where a photo goes: its sidecars, and the files paired with it."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from photoclass_plugin.media.dates import takeout_names
from photoclass_plugin.media.formats import is_image, is_raw
from photoclass_plugin.media.sidecar_names import owns_short_name

# XMP, Apple Photos, RawTherapee, ART, DxO, ON1, Camera Raw, and a camera's voice note.
SIDECARS = (".xmp", ".aae", ".pp3", ".arp", ".dop", ".on1", ".acr", ".wav")
FROM_CAMERA = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
LIVE_VIDEOS = (".mov", ".mp4", ".mp")


class Companions:
    """A folder is listed once, so the answers hold while the files are being moved."""

    def __init__(self) -> None:
        self._listing = lru_cache(256)(_by_first_part)

    def of(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        paired = self._paired(folder, name)
        names = [*paired, *self._sidecars(folder, [name, *paired])]
        return [os.path.join(folder, each) for each in dict.fromkeys(names)]

    def paired(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        return [os.path.join(folder, each) for each in self._paired(folder, name)]

    def _near(self, folder: str, name: str) -> list[str]:
        return self._listing(folder).get(_first_part(name), [])

    def _paired(self, folder: str, name: str) -> list[str]:
        """A RAW file and its JPEG, and a Live Photo's video. `a.jpg` and `a.png` are no pair."""
        stem = os.path.splitext(name)[0]
        alike = [each for each in self._near(folder, name) if os.path.splitext(each)[0] == stem]
        raws = list(filter(is_raw, alike))
        developed = [each for each in alike if each.lower().endswith(FROM_CAMERA)]
        if name not in raws + developed:
            return []
        stills = raws + developed if raws else []
        videos = [each for each in alike if each.lower().endswith(LIVE_VIDEOS)]
        return [each for each in stills + videos if each != name]

    def _sidecars(self, folder: str, owners: list[str]) -> list[str]:
        stem, near = os.path.splitext(owners[0])[0], self._near(folder, owners[0])
        rivals = [n for n in near if is_image(n) and os.path.splitext(n)[0] == stem]
        sharing = set(rivals) - set(owners)
        found = []
        for name in near:
            base, suffix = os.path.splitext(name)
            if suffix.lower() not in SIDECARS:
                continue
            # darktable keeps a second edit of IMG.jpg in IMG_01.jpg.xmp.
            first_edit = base if base in near else re.sub(r"_\d\d(?=\.\w+$)", "", base)
            is_short = base == stem and base not in near
            if {base, first_edit} & set(owners) or (
                is_short and (not sharing or any(owns_short_name(Path(folder, n)) for n in owners))
            ):
                found.append(name)
        wanted = (each for owner in owners for each in takeout_names(owner))
        return found + [name for name in wanted if name in self._near(folder, name)]


def _first_part(name: str) -> str:
    """What a photo's name shares with those of its sidecars."""
    return re.sub(r"(_\d\d)+(?=\.|$)", "", re.sub(r"(\.[A-Za-z]\w*|\.3[fF][rR])+$", "", name))


def _by_first_part(folder: str) -> dict[str, list[str]]:
    names = defaultdict(list)
    with suppress(OSError), os.scandir(folder) as entries:
        for name in sorted(entry.name for entry in entries if not entry.is_dir()):
            names[_first_part(name)].append(name)
    return names
