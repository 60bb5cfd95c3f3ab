"""Thumbnails by photo, made on demand in the workers and kept in a bounded cache."""

import os
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from photoclass_plugin.catalog import contents, photos
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.folders import private_folder, replacing
from photoclass_plugin.media.thumbnails import render
from photoclass_plugin.records import is_unchanged
from photoclass_plugin.reports import Thumbnail
from photoclass_plugin.workers import Workers

CACHE_BYTES = 500_000_000


class Thumbnails:
    def __init__(self, catalog: Catalog, workers: Workers, cache: Path) -> None:
        self._catalog, self._workers = catalog, workers
        self._cache = Cache(private_folder(cache) / "thumbnails", CACHE_BYTES)

    def checksums(self, photo_ids: Collection[int]) -> dict[int, str]:
        """For each photo that has a picture, a text that changes when its bytes do."""
        with self._catalog.read() as db:
            hashes = contents.hashes(db, list(photos.unhidden(db, photo_ids)))
        return {at: sha256[:12].hex() for at, sha256 in hashes.items()}

    def get(self, photo_id: int, side: int, quick: bool = False) -> Thumbnail:
        """Raises FileError with the reason why there is none."""
        if (checksum := self.checksums([photo_id]).get(photo_id)) is None:
            raise FileError("no such picture")
        sharp, soft = f"{checksum}-{side}.jpg", f"{checksum}-{side}-soft.jpg"
        if jpeg := self._cache.read(sharp) or (self._cache.read(soft) if quick else None):
            return Thumbnail(jpeg, checksum)
        with self._catalog.read() as db:
            photo = photos.by_id(db, [photo_id])[photo_id]
        try:
            job = self._workers.submit(render, photos.path_of(photo), side, quick)
            jpeg, stamp, is_sharp = job.result()
        except OSError as error:
            raise FileError(cause_of(error)) from None
        if not is_unchanged(photo.stamp, stamp):
            return Thumbnail(jpeg, None)
        with suppress(OSError):  # A full disk need not keep the picture from being shown.
            self._cache.write(sharp if is_sharp else soft, jpeg)
        return Thumbnail(jpeg, checksum)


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
        with replacing(private_folder(self._folder) / name, durable=False) as file:
            os.chmod(file.name, 0o600)
            file.write(data)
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
