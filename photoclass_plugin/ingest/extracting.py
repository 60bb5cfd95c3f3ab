"""Gets each file's vectors: from the catalog if its bytes are known there, or else by a worker."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from photoclass_plugin.catalog import contents, photos
from photoclass_plugin.catalog.database import Catalog, Condition, batched
from photoclass_plugin.encoders.evidence import examine
from photoclass_plugin.encoders.extraction import Extracted, Extractor, extract, group_version
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.media.files import hash_file, is_sampled, regular_file_status
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.screenshots import FileFacts
from photoclass_plugin.records import inode_of, is_unchanged, stamp_of
from photoclass_plugin.workers import Workers, stream

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

HUGE = 256 << 20  # If new, it is decoded first, so that one that is no picture is refused at once.
AHEAD = 96  # Enough to keep the workers busy while a batch is stored and written.


class StillChanging(FileError):
    """The file changed while it was being read."""


@dataclass
class PhotoFile:
    path: str
    stamp: str = ""
    """Empty if the file is worth another try as it is."""
    size: int = 0
    inode: int = 0
    sha256: bytes = b""
    vectors: Vectors = field(default_factory=dict)
    shape: tuple[int, int] = (0, 0)
    """The picture's width and height."""
    extracted: Extracted | None = None
    """None if the vectors came from the catalog."""
    evidence: Vectors = field(default_factory=dict)
    """Those of the vectors that took a second look at the file, and are not stored yet."""
    error: str | None = None
    vanished: bool = False

    @property
    def facts(self) -> FileFacts:
        return FileFacts(os.path.basename(self.path), *self.shape)


@dataclass
class FileReader:
    extractor: Extractor
    workers: Workers
    previews: bool
    catalog: Catalog | None = None
    also_stored: Mapping[str, int] = field(default_factory=dict)
    """Versions of the groups that are worth taking from the catalog, but not worth a decode."""
    models: ActiveModels | None = None
    """They say which files are worth a second look."""

    def __post_init__(self) -> None:
        self.versions = {group: group_version(group) for group in self.extractor.groups}

    def read(self, paths: Iterable[str]) -> Generator[PhotoFile, None, None]:
        return self._in_order(self._read, paths)

    def fill_in(self, lacking: Condition) -> Generator[list[PhotoFile], None, None]:
        """Adds vectors to catalogued photos, and yields each batch once it is stored."""
        catalog = self.catalog
        assert catalog
        due = (photo for page in photos.pages(catalog, lacking, 500) for photo in page)
        with closing(self._in_order(self._read_known, due)) as results:
            for batch in batched(results, 16):
                rows = [(at, f.extracted.source, f.vectors) for at, f in batch if f.extracted]
                with catalog.write() as db:
                    contents.save_vectors(db, rows, self.versions)
                yield [file for _, file in batch]

    def _read_known(self, photo: photos.Photo) -> tuple[int, PhotoFile]:
        file = self._read(photos.path_of(photo), recognise=False)
        if not (file.error or is_unchanged(photo.stamp, file.stamp)):
            file = PhotoFile(file.path, error="changed since it was classified")
        return photo.content_id, file

    def _read(self, path: str, recognise: bool = True) -> PhotoFile:
        file, catalog = PhotoFile(path), self.catalog if recognise else None
        try:
            status = regular_file_status(path)
            file.stamp, file.size, file.inode = stamp_of(status), status.st_size, inode_of(status)
            if not (catalog and self._recognise(catalog, file)):
                job = self.workers.submit(extract, path, self.extractor, self.previews)
                file.extracted = job.result()
                file.vectors = {**file.vectors, **file.extracted.vectors}
                file.shape = file.extracted.fingerprint.width, file.extracted.fingerprint.height
                if catalog and not file.sha256:
                    file.sha256 = hash_file(path)
            self._examine(file)
            if stamp_of(os.stat(path)) != file.stamp:
                raise StillChanging("still being written")
        except (StillChanging, OSError) as error:
            return PhotoFile(path, error=cause_of(error), vanished=not os.path.lexists(path))
        except FileError as error:
            file.error = str(error)
        return file

    def _examine(self, file: PhotoFile) -> None:
        if self.models and (groups := self.models.lacking([file.vectors], [file.facts])[0]):
            with suppress(FileError):  # A photo that only its preview shows keeps its other labels.
                file.evidence = self.workers.submit(examine, file.path, groups).result()
                file.vectors = {**file.vectors, **file.evidence}

    def _recognise(self, catalog: Catalog, file: PhotoFile) -> bool:
        """Hashing here also has the file read from a slow disk before a worker asks for it."""
        if file.size > HUGE and not is_sampled(file.path, file.size):
            with catalog.read() as db:
                if not ((photo := photos.at(db, file.path)) and photo.content_id):
                    return False
        file.sha256 = hash_file(file.path)
        with catalog.read() as db:
            if content := contents.with_hash(db, file.sha256):
                file.shape = content.width, content.height
                wanted = {**self.versions, **self.also_stored}
                file.vectors = contents.load_vectors(db, [content.id], wanted, self.previews)[
                    content.id
                ]
        return self.versions.keys() <= file.vectors.keys()

    def _in_order(
        self, read: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Generator[Outcome, None, None]:
        """Threads hash the next files and wait for the workers, many at a time."""
        threads = ThreadPoolExecutor(2 * self.workers.count + 2)
        try:
            for _, future in stream(threads, read, items, AHEAD + self.workers.count):
                yield future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
