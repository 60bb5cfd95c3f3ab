"""The vectors of labelled images, computed by workers and cached by content."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from photoclass_plugin.catalog.training_cache import Found, TrainingCache
from photoclass_plugin.config import Config
from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.folders import Home
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.media.fingerprint import Fingerprint
from photoclass_plugin.records import Progress, no_progress
from photoclass_plugin.workers import Workers


@dataclass(frozen=True)
class LabelledVectors:
    kept: list[int]
    """For each row, the position of its file among those asked for."""
    digests: list[str]
    """For each row, its file's SHA-256."""
    fingerprints: list[Fingerprint]
    variants: dict[str, dict[str, np.ndarray]]
    """By variant and group, one row for each file that could be read."""
    failed: list[tuple[Path, str]]


def labelled_vectors(
    paths: Sequence[Path],
    groups: Iterable[str],
    home: Home,
    network_folder: Path | None = None,
    progress: Progress = no_progress,
    variants: Sequence[str] = ("plain",),
) -> LabelledVectors:
    """Always from a decode. `variants` are those of training/augmentation.py."""
    keys = [(variant, group) for group in dict.fromkeys(groups) for variant in variants]
    digests: dict[Path, str] = {}
    causes: dict[Path, str] = {}
    for done, path in enumerate(paths, 1):
        try:
            digests[path] = hash_file(path).hex()
        except OSError as error:
            causes[path] = cause_of(error)
        progress("Reading images", done, len(paths))

    with contextlib.closing(TrainingCache(home.cache)) as cache:
        files = {digest: path for path, digest in digests.items()}
        found = {digest: cache.get(digest, keys) for digest in files}
        lacking = {files[each]: [key for key in keys if key not in found[each]] for each in files}
        fingerprints = {digest: known for digest in files if (known := cache.fingerprint(digest))}
        jobs = [
            (path, missing)
            for path, missing in lacking.items()
            if missing or digests[path] not in fingerprints
        ]
        # Only what the cache lacks, so that a network is fetched only if it has to run.
        needed = {group for _, missing in jobs for _, group in missing}
        extractor = Extractor.prepare(needed, Config(network_folder=network_folder))
        broken = {}
        with Workers() as workers:
            results = workers.stream(partial(_extract, extractor), jobs)
            for done, ((path, _), future) in enumerate(results, 1):
                digest = digests[path]
                try:
                    fresh, fingerprints[digest] = future.result()
                except (FileError, OSError) as error:
                    broken[digest] = cause_of(error)
                else:
                    cache.put(digest, fresh, fingerprints[digest])
                    found[digest] |= fresh
                progress("Computing features", done, len(jobs))

    causes |= {path: broken[digest] for path, digest in digests.items() if digest in broken}
    kept = [position for position, path in enumerate(paths) if path not in causes]
    rows = [digests[paths[position]] for position in kept]
    stacked: dict[str, dict[str, np.ndarray]] = {variant: {} for variant in variants}
    for variant, group in keys:
        stacked[variant][group] = np.array([found[digest][variant, group] for digest in rows])
    by_row = [fingerprints[digest] for digest in rows]
    return LabelledVectors(kept, rows, by_row, stacked, list(causes.items()))


def _extract(
    extractor: Extractor, job: tuple[Path, list[tuple[str, str]]]
) -> tuple[Found, Fingerprint]:
    """In a worker: one file's vectors, for these variants and groups, and its fingerprint."""
    from photoclass_plugin.media.decode import load
    from photoclass_plugin.research.training.augmentation import make_variant

    path, keys = job
    picture, found = load(path), Found()
    for variant in dict(keys):
        wanted = replace(extractor, groups=tuple(group for v, group in keys if v == variant))
        vectors = wanted.vectors(make_variant(picture, variant))
        found |= {(variant, group): vectors[group] for group in wanted.groups}
    return found, Fingerprint.of(picture)
