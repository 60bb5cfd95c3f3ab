"""Step two of a scan: get each file's vectors, from the catalog if its bytes are known there."""

import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.catalog.photos import photo_at
from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.library.judge.panel import Panel
from photoclass_plugin.library.scan import describing
from photoclass_plugin.library.scan.describing import Description, StillChanging, hash_file
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.records import stamp_of
from photoclass_plugin.workers import Workers, stream

Outcome = TypeVar("Outcome")

HUGE = 256 << 20  # If new, it is decoded first, so that one that is no picture is refused at once.
AHEAD = 96  # Enough to keep the workers busy while a batch is stored and written.


@dataclass
class Finding:
    path: str
    stamp: str = ""
    """Empty if the file is worth another try as it is."""
    size: int = 0
    sha256: bytes = b""
    vectors: Vectors = field(default_factory=dict)
    description: Description | None = None
    """None if the vectors came from the catalog."""
    error: str | None = None
    vanished: bool = False


def in_order(
    workers: Workers, look: Callable[[str], Outcome], paths: Iterable[str]
) -> Generator[Outcome, None, None]:
    """Runs `look`, which may wait on the workers more than once, for many files at a time."""
    threads = ThreadPoolExecutor(2 * workers.count + 2)
    try:
        for _, future in stream(threads, look, paths, AHEAD + workers.count):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


class Examiner:
    def __init__(
        self, panel: Panel, extractor: Extractor, workers: Workers, catalog: Catalog | None = None
    ) -> None:
        self._panel, self._extractor = panel, extractor
        self._workers, self._catalog = workers, catalog

    def examine(self, paths: Iterable[str]) -> Generator[Finding, None, None]:
        return in_order(self._workers, self._look, paths)

    def _look(self, path: str) -> Finding:
        finding = Finding(path)
        try:
            status = describing.regular_file_status(path)
            finding.stamp, finding.size = stamp_of(status), status.st_size
            if not self._recognise(finding):
                self._describe(finding)
            if stamp_of(os.stat(path)) != finding.stamp:
                raise StillChanging("still being written")
        except (StillChanging, OSError) as error:
            return Finding(path, error=cause_of(error), vanished=not os.path.lexists(path))
        except FileError as error:
            finding.error = str(error)
        return finding

    def _recognise(self, finding: Finding) -> bool:
        """Hashing here also has the file read from a slow disk before a worker asks for it."""
        if self._catalog is None:
            return False
        if finding.size > HUGE:
            with self._catalog.read() as db:
                if not ((photo := photo_at(db, finding.path)) and photo.content_id):
                    return False
        finding.sha256, panel = hash_file(finding.path), self._panel
        with self._catalog.read() as db:
            if content := stored.content_with_hash(db, finding.sha256):
                found = stored.load_vectors(db, [content.id], panel.versions, panel.model.previews)
                finding.vectors = found[content.id]
        return panel.can_score(finding.vectors)

    def _describe(self, finding: Finding) -> None:
        job = (finding.path, self._extractor, self._panel.model.previews)
        finding.description = self._workers.submit(describing.describe, *job).result()
        finding.vectors = {**finding.vectors, **finding.description.vectors}
        if self._catalog and not finding.sha256:
            finding.sha256 = hash_file(finding.path)
