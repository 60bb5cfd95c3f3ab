"""The files that have to go where a photo goes: its sidecars, and the files paired with it."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from photoclass_plugin.catalog import pairs, photos
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.media.dates import takeout_names
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.media.pairs import named_as_live_pair, raw_partners
from photoclass_plugin.media.sidecar_names import owns_short_name
from photoclass_plugin.paths import real_path

# XMP, Apple Photos, RawTherapee, ART, DxO, ON1, Camera Raw, and a camera's voice note.
SIDECARS = (".xmp", ".aae", ".pp3", ".arp", ".dop", ".on1", ".acr", ".wav")


class Companions:
    """A folder is listed once, so the answers hold while the files are being moved."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._listing = lru_cache(256)(_by_first_part)

    def of(self, path: str) -> list[str]:
        paired = self.paired(path)
        return list(dict.fromkeys(paired + self.sidecars([path, *paired])))

    def sidecars(self, paths: list[str]) -> list[str]:
        """Of files that go together."""
        return [
            os.path.join(folder, name)
            for folder, owners in _by_folder_and_stem(paths)
            for name in self._sidecars(folder, owners)
        ]

    def paired(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        others = raw_partners(name, self._near(folder, name))
        return [os.path.join(folder, n) for n in others] + self._clips(folder, [name, *others])

    def has_namesake(self, path: str) -> bool:
        """Without one, a photo is paired only if the scan found its clip elsewhere."""
        return sum(map(is_image, self._near(*os.path.split(path)))) > 1

    def _near(self, folder: str, name: str) -> list[str]:
        return self._listing(folder).get(_first_part(name), [])

    def _clips(self, folder: str, stills: list[str]) -> list[str]:
        """As the scan has paired them. A file that it could not judge goes by its name."""
        near = self._near(folder, stills[0])
        named = [os.path.join(folder, n) for n in near if named_as_live_pair(stills[0], n)]
        with self._catalog.read() as db:
            known = [pairs.clips_of(db, real_path(os.path.join(folder, n))) for n in stills]
            rows = {path: photos.at(db, real_path(path)) for path in named}
        unjudged = [path for path, row in rows.items() if not row or row.error]
        return [path for each in known for path in each if os.path.lexists(path)] + unjudged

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


def _by_folder_and_stem(paths: list[str]) -> list[tuple[str, list[str]]]:
    groups = defaultdict(list)
    for path in paths:
        groups[os.path.splitext(path)[0]].append(os.path.basename(path))
    return [(os.path.dirname(stem), names) for stem, names in groups.items()]


def _first_part(name: str) -> str:
    """What a photo's name shares with those of its sidecars."""
    return re.sub(r"(_\d\d)+(?=\.|$)", "", re.sub(r"(\.[A-Za-z]\w*|\.3[fFgG]\w)+$", "", name))


def _by_first_part(folder: str) -> dict[str, list[str]]:
    names = defaultdict(list)
    with suppress(OSError), os.scandir(folder) as entries:
        for name in sorted(entry.name for entry in entries if not entry.is_dir()):
            names[_first_part(name)].append(name)
    return names
