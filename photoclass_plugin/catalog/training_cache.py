"""Training images' vectors and fingerprints, by hash. They need not be in the catalog."""

import sqlite3
from operator import attrgetter
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.folders import private_folder
from photoclass_plugin.media.fingerprint import Fingerprint

Found = dict[tuple[str, str], np.ndarray]
"""One image's vectors, by variant and group."""
_STORED = attrgetter("width", "height", "taken", "data", "pixel_digest")


class TrainingCache:
    def __init__(self, folder: Path) -> None:
        self._database = sqlite3.connect(private_folder(folder) / "training.sqlite", timeout=60)
        self._database.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS vector (
                digest TEXT, version TEXT, feature_group TEXT, group_version INTEGER,
                dtype TEXT, data BLOB, PRIMARY KEY (digest, version, feature_group)
            );
            CREATE TABLE IF NOT EXISTS fingerprint (
                digest TEXT PRIMARY KEY, width INTEGER, height INTEGER, taken TEXT, data BLOB,
                pixel_digest BLOB
            );
            """
        )

    def get(self, digest: str, keys: list[tuple[str, str]]) -> Found:
        rows = self._database.execute("SELECT * FROM vector WHERE digest = ?", (digest,))
        return {
            (variant, group): np.frombuffer(data, dtype)
            for _, variant, group, made_by, dtype, data in rows
            if (variant, group) in keys and made_by == group_version(group)
        }

    def fingerprint(self, digest: str) -> Fingerprint | None:
        rows = self._database.execute("SELECT * FROM fingerprint WHERE digest = ?", (digest,))
        return next((Fingerprint(*row[1:]) for row in rows), None)

    def put(self, digest: str, vectors: Found, fingerprint: Fingerprint) -> None:
        with self._database:
            self._database.execute(
                "INSERT OR REPLACE INTO fingerprint VALUES (?, ?, ?, ?, ?, ?)",
                (digest, *_STORED(fingerprint)),
            )
            self._database.executemany(
                "INSERT OR REPLACE INTO vector VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (digest, variant, group, group_version(group), v.dtype.str, v.tobytes())
                    for (variant, group), v in vectors.items()
                ],
            )

    def close(self) -> None:
        self._database.close()
