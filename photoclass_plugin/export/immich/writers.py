"""Who writes each photo's sidecar: Immich, as we tag through its API, or else photoclass."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from photoclass_plugin.catalog import assets, journal, outbox, photos
from photoclass_plugin.catalog.assets import TARGET, Asset, Writer
from photoclass_plugin.catalog.database import Db
from photoclass_plugin.config import Config
from photoclass_plugin.export.immich import sidecars
from photoclass_plugin.export.immich.mounts import Mounts
from photoclass_plugin.export.xmp.files.moving import TARGET as XMP
from photoclass_plugin.export.xmp.record import Record

STORE_MARK = ".immich"
"""Immich puts this file in each top folder of its own store."""
_UPLOADS = re.compile(r"/upload/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/")


@dataclass
class Place:
    """A photo as Immich knows it."""

    photo: photos.Photo
    path: str
    mounted: bool
    asset: Asset | None
    """The user's own."""
    is_partners: bool
    in_store: bool
    written: set[str]
    """The keywords that our XMP for it holds, as Immich would name them."""
    by_sidecar: bool = False

    @property
    def is_private(self) -> bool:
        """Locked or another user's, for all we know: Immich lists neither as the user's own."""
        return self.mounted and self.in_store and not self.asset


@dataclass
class Writers:
    """Decides from the catalog and the files, so that it holds while the server is down."""

    config: Config

    @cached_property
    def mounts(self) -> Mounts:
        return Mounts(self.config.immich.paths)

    def places(self, db: Db, some: Iterable[photos.Photo]) -> list[Place]:
        paths = {photo: self.mounts.to_immich(photos.path_of(photo)) for photo in some}
        found = assets.at(db, filter(None, paths.values()))
        written = journal.last_written(db, XMP, [photo.id for photo in paths])
        user = outbox.state(db, TARGET).get("user")
        stores = {folder: _in_store(folder) for folder in {photo.folder for photo in paths}}
        places = []
        for photo, path in paths.items():
            there = found.get(path or "", [])
            asset = next((each for each in there if each.owner == user), None)
            uploaded = not there[0].library if there else bool(_UPLOADS.search(path or ""))
            records = list(map(Record.from_json, written[photo.id].values()))
            place = Place(
                photo,
                photos.path_of(photo),
                mounted=bool(path),
                asset=asset,
                is_partners=bool(there and not asset),
                in_store=stores[photo.folder] or uploaded,
                written={"/".join(k) for each in records for k in each.markers() + each.keywords()},
            )
            place.by_sidecar = self._is_ours_to_write(db, place, bool(records))
            places.append(place)
        return places

    def hide_private(self, db: Db, some: Iterable[photos.Photo]) -> None:
        """Hides those of the photos that are private, and shows the others again."""
        wrong = (place for place in self.places(db, some) if place.photo.hidden != place.is_private)
        photos.update_each(db, "hidden", {place.photo.id: place.is_private for place in wrong})

    def left_to_immich(self, db: Db, some: Iterable[photos.Photo]) -> set[int]:
        return {place.photo.id for place in self.places(db, some) if not place.by_sidecar}

    def _is_ours_to_write(self, db: Db, place: Place, written_before: bool) -> bool:
        asset, config = place.asset, self.config
        if place.in_store or place.is_partners or not config.xmp:
            return False
        if not place.mounted or written_before:
            return True
        if config.embed or config.host not in (None, "immich"):  # That program needs our XMP.
            return True
        if asset and (
            asset.writer == Writer.READ_ONLY or (asset.writer == Writer.PHOTOCLASS and asset.tags)
        ):
            return True
        # A RAW and its JPEG would get each other's tags, were Immich to save both to one file.
        return sidecars.has_our_record(place.path) or (
            sidecars.uses_short_name(place.path)
            and photos.count(db, photos.with_stem_of(place.photo), photos.ON_DISK) > 1
        )


def in_stores(db: Db, some: Collection[photos.Photo]) -> set[int]:
    """What stays Immich's to write once it has left the config."""
    stores = set(filter(_in_store, {photo.folder for photo in some}))
    return {photo.id for photo in some if photo.folder in stores}


def _in_store(folder: str) -> bool:
    return any(os.path.exists(top / STORE_MARK) for top in (Path(folder), *Path(folder).parents))
