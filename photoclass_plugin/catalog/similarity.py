"""Ranking the whole library by cosine to a vector.

Reading a million rows from SQLite takes too long, so the vectors are mirrored in a flat file
of 8-bit records. It is a cache: it catches up from the catalog, and may be deleted at any time.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock
from sqlalchemy import select

from photoclass_plugin.catalog.database import Catalog, pages
from photoclass_plugin.catalog.schema import vectors
from photoclass_plugin.encoders.networks import Network
from photoclass_plugin.folders import private_folder

RECORD = np.dtype([("id", "<i8"), ("content", "<i8"), ("scale", "<f4"), ("vector", "i1", 768)])
CHUNK = 512  # Small enough for the converted rows to stay in the processor's cache.


class VectorIndex:
    def __init__(self, catalog: Catalog, cache: Path, network: Network) -> None:
        self._catalog = catalog
        self._file = private_folder(cache) / f"{network.name}-{network.version}.index"
        self._lock = FileLock(self._file.with_suffix(".lock"))
        self._stored = select(vectors.c.id, vectors.c.content_id, vectors.c.data).where(
            vectors.c.group_name == network.name, vectors.c.version == network.version
        )

    def catch_up(self) -> None:
        with self._lock:
            self._file.touch(mode=0o600)
            count, last_id = self._trusted_part()
            with self._file.open("r+b") as file:
                file.truncate(file.seek(count * RECORD.itemsize))
                for rows in pages(self._catalog, self._stored.where(vectors.c.id > last_id), 2000):
                    file.write(_records(rows).tobytes())

    def ranked(
        self, query: np.ndarray, among: list[int] | None = None
    ) -> Iterator[dict[int, float]]:
        """Content ids with their cosines, best first, in ever larger portions."""
        with self._lock:
            self.catch_up()
            contents, cosines = self._cosines(query.astype(np.float32))
        if among is not None:
            wanted = np.isin(contents, among)
            contents, cosines = contents[wanted], cosines[wanted]
        order = np.argsort(-cosines)
        seen: set[int] = set()  # A replaced vector leaves its old record behind.
        start, size = 0, 200
        while start < len(order):
            portion = {}
            best = order[start : start + size]
            for content, cosine in zip(
                contents[best].tolist(), cosines[best].tolist(), strict=True
            ):
                if content not in seen:
                    seen.add(content)
                    portion[content] = round(min(cosine, 1.0), 4)
            yield portion
            start, size = start + size, min(size * 4, 10_000)

    def _cosines(self, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        contents, cosines = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
        buffer = np.empty(CHUNK, RECORD)
        with self._file.open("rb") as file:
            while count := file.readinto(buffer.view(np.uint8).data) // RECORD.itemsize:
                records = buffer[:count]
                contents.append(records["content"].copy())
                cosines.append(records["vector"].astype(np.float32) @ query * records["scale"])
        return np.concatenate(contents), np.concatenate(cosines)

    def _trusted_part(self) -> tuple[int, int]:
        """How many records to keep, and the last one's id. Zero, if they mirror another catalog."""
        count = self._file.stat().st_size // RECORD.itemsize
        tail = np.fromfile(self._file, RECORD, offset=max(0, count - CHUNK) * RECORD.itemsize)
        if not len(tail):
            return 0, 0
        last_id = int(tail["id"][-1])
        with self._catalog.read() as db:
            newest = self._stored.where(vectors.c.id <= last_id).order_by(vectors.c.id.desc())
            rows = list(db.execute(newest.limit(1)))
        if rows and (tail == _records(rows)).any():
            return count - int((tail["id"] > rows[0].id).sum()), rows[0].id
        return 0, 0


def _records(rows: list) -> np.ndarray:
    ids, contents, data = zip(*rows, strict=True)
    exact = np.frombuffer(b"".join(data), np.float16).reshape(len(rows), -1).astype(np.float32)
    records = np.empty(len(rows), RECORD)
    records["id"], records["content"] = ids, contents
    records["scale"] = np.abs(exact).max(axis=1) / 127
    records["vector"] = np.rint(exact / records["scale"][:, None])
    return records
