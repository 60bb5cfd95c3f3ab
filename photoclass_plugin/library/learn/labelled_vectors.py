"""The vectors of labelled images, computed by workers and cached by content."""

import contextlib
import dataclasses
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.extraction import Extractor, group_version
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.folders import Home, private_folder
from photoclass_plugin.library.scan.describing import hash_file
from photoclass_plugin.records import Progress, no_progress
from photoclass_plugin.workers import Workers

_Found = dict[tuple[str, str], np.ndarray]
"""One image's vectors, by version and group."""

_Job = tuple[Path, Mapping[str, Extractor]]
"""A file, and what to extract from each of its versions."""


@dataclass(frozen=True)
class LabelledVectors:
    kept: list[int]
    """For each row, the position of its file among those asked for."""
    digests: list[str]
    """For each row, its file's SHA-256. Copies share it."""
    versions: dict[str, dict[str, np.ndarray]]
    """By version and group, one row for each file that could be read."""
    failed: list[tuple[Path, str]]


def labelled_vectors(
    paths: Sequence[Path],
    groups: Iterable[str],
    *,
    home: Home,
    versions: Sequence[str] = ("plain",),
    network_folder: Path | None = None,
    progress: Progress = no_progress,
) -> LabelledVectors:
    """Always from a decode. `versions` are those of model/versions.py."""
    keys = [(version, group) for group in dict.fromkeys(groups) for version in versions]
    digests: dict[Path, str] = {}
    causes: dict[Path, str] = {}
    for done, path in enumerate(paths, 1):
        try:
            digests[path] = hash_file(path).hex()
        except OSError as error:
            causes[path] = cause_of(error)
        progress("Reading images", done, len(paths))

    with contextlib.closing(_Cache(home.cache)) as cache:
        files = {digest: path for path, digest in digests.items()}
        found = {digest: cache.get(digest, keys) for digest in files}
        jobs = _jobs({files[digest]: found[digest] for digest in files}, keys, network_folder)
        broken = {}
        with Workers() as workers:
            for done, ((path, _), future) in enumerate(workers.stream(_extract, jobs), 1):
                digest = digests[path]
                try:
                    fresh = future.result()
                except (FileError, OSError) as error:
                    broken[digest] = cause_of(error)
                else:
                    cache.put(digest, fresh)
                    found[digest] |= fresh
                progress("Computing features", done, len(jobs))

    causes |= {path: broken[digest] for path, digest in digests.items() if digest in broken}
    kept = [position for position, path in enumerate(paths) if path not in causes]
    rows = [digests[paths[position]] for position in kept]
    stacked: dict[str, dict[str, np.ndarray]] = {version: {} for version in versions}
    for version, group in keys:
        stacked[version][group] = np.array([found[digest][version, group] for digest in rows])
    return LabelledVectors(kept, rows, stacked, list(causes.items()))


def _jobs(
    found: Mapping[Path, _Found], keys: list[tuple[str, str]], network_folder: Path | None
) -> list[_Job]:
    """Only what the cache lacks, so that a network is fetched only if it has to run."""
    lacking = {path: [key for key in keys if key not in found[path]] for path in found}
    extractor = Extractor.prepare(
        {group for missing in lacking.values() for _, group in missing},
        {"semantic": network_folder},
    )

    def by_version(missing: list[tuple[str, str]]) -> dict[str, Extractor]:
        return {
            version: dataclasses.replace(
                extractor, groups=tuple(group for v, group in missing if v == version)
            )
            for version in dict(missing)
        }

    return [(path, by_version(missing)) for path, missing in lacking.items() if missing]


def _extract(job: _Job) -> _Found:
    from photoclass_plugin.media.decode import load
    from photoclass_plugin.models.versions import make_version

    path, extractors = job
    picture = load(path)
    return {
        (version, group): vector
        for version, extractor in extractors.items()
        for group, vector in extractor.vectors(make_version(picture, version)).items()
    }


class _Cache:
    """Apart from the catalog, because these images need not be in the library."""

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
            """
        )

    def get(self, digest: str, keys: list[tuple[str, str]]) -> _Found:
        rows = self._database.execute("SELECT * FROM vector WHERE digest = ?", (digest,))
        return {
            (version, group): np.frombuffer(data, dtype)
            for _, version, group, made_by, dtype, data in rows
            if (version, group) in keys and made_by == group_version(group)
        }

    def put(self, digest: str, vectors: _Found) -> None:
        with self._database:
            self._database.executemany(
                "INSERT OR REPLACE INTO vector VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (digest, version, group, group_version(group), v.dtype.str, v.tobytes())
                    for (version, group), v in vectors.items()
                ],
            )

    def close(self) -> None:
        self._database.close()
