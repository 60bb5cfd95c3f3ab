"""Small JPEGs of photos, made on demand in the workers and kept in a bounded cache."""

from __future__ import annotations

import io
import os
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.folders import private_folder
from photoclass_plugin.records import is_unchanged, stamp_of

if TYPE_CHECKING:  # Workers import this module, and have no use for the catalog.
    from photoclass_plugin.library.workspace import Workspace

SIDES = {"tiny": 200, "small": 384, "large": 1600}
CACHE_BYTES = 500_000_000
QUALITY = 82


@dataclass(frozen=True)
class Thumbnail:
    jpeg: bytes
    version: str | None
    """None if the file has changed since the last scan, and so may show another picture."""


class Thumbnails:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._cache = Cache(private_folder(space.home.cache) / "thumbnails", CACHE_BYTES)

    def versions(self, photo_ids: Collection[int]) -> dict[int, str]:
        """For each photo that has a picture, a text that changes when its bytes do."""
        from sqlalchemy import select

        from photoclass_plugin.catalog.schema import contents, photos

        query = select(photos.c.id, contents.c.sha256).join(contents)
        with self._space.catalog.read() as db:
            found = db.execute(query.where(photos.c.id.in_(photo_ids)))
            return {photo_id: sha256[:12].hex() for photo_id, sha256 in found}

    def get(self, photo_id: int, size: str) -> Thumbnail:
        """Raises FileError with the reason why there is none."""
        from photoclass_plugin.catalog.photos import path_of, photos_by_id

        version = self.versions([photo_id]).get(photo_id)
        if version is None:
            raise FileError("no such picture")
        name = f"{version}-{SIDES[size]}.jpg"
        if jpeg := self._cache.read(name):
            return Thumbnail(jpeg, version)
        with self._space.catalog.read() as db:
            photo = photos_by_id(db, [photo_id])[photo_id]
        try:
            jpeg, stamp = self._space.workers.submit(render, path_of(photo), SIDES[size]).result()
        except OSError as error:
            raise FileError(cause_of(error)) from None
        if not is_unchanged(photo.stamp, stamp):
            return Thumbnail(jpeg, None)
        with suppress(OSError):  # A full disk need not keep the picture from being shown.
            self._cache.write(name, jpeg)
        return Thumbnail(jpeg, version)


class Cache:
    """Files by name, of which the least recently used go when they outgrow `limit` bytes."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._room = 0  # What may be written before the folder is measured again.
        self._lock = threading.Lock()

    def read(self, name: str) -> bytes | None:
        try:
            os.utime(self._folder / name)
            return (self._folder / name).read_bytes()
        except OSError:
            return None

    def write(self, name: str, data: bytes) -> None:
        handle, draft = tempfile.mkstemp(dir=private_folder(self._folder))  # Its mode is 0600.
        with open(handle, "wb") as file:
            file.write(data)
        os.replace(draft, self._folder / name)
        with self._lock:
            self._room -= len(data)
            if self._room < 0:
                self._room = self._limit // 10
                self._trim(self._limit - self._room)

    def _trim(self, size: int) -> None:
        files = []
        for entry in os.scandir(self._folder):
            with suppress(FileNotFoundError):
                status = entry.stat()
                files.append((status.st_mtime_ns, status.st_size, entry.path))
        for _, file_size, path in sorted(files, reverse=True):
            if (size := size - file_size) < 0:
                Path(path).unlink(missing_ok=True)


def render(path: str, side: int) -> tuple[bytes, str]:
    """In a worker: a JPEG without metadata, and the stamp of the file that it shows."""
    from PIL import Image

    from photoclass_plugin.media.decode import load

    if not os.path.isfile(path):  # Opening a pipe could wait for ever.
        raise FileError("the file is not there")
    sharp_enough = side * 4 // 5
    picture = load(Path(path), side=side, allow_preview=True, smallest_preview=sharp_enough)
    Image.fromarray(picture.pixels).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY)
    return jpeg.getvalue(), stamp_of(os.stat(path))
