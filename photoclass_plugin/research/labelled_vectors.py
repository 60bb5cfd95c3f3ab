"""The vectors of labelled images, computed by workers and cached by content."""

import contextlib
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photoclass_plugin.catalog.training_cache import Found, TrainingCache
from photoclass_plugin.config import Config
from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.folders import Home
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.records import Progress, no_progress
from photoclass_plugin.workers import Workers

_Job = tuple[Path, Mapping[str, Extractor]]
"""A file, and what to extract from each of its variants."""


@dataclass(frozen=True)
class LabelledVectors:
    kept: list[int]
    """For each row, the position of its file among those asked for."""
    digests: list[str]
    """For each row, its file's SHA-256. Copies share it."""
    variants: dict[str, dict[str, np.ndarray]]
    """By variant and group, one row for each file that could be read."""
    failed: list[tuple[Path, str]]


def labelled_vectors(
    paths: Sequence[Path],
    groups: Iterable[str],
    *,
    home: Home,
    variants: Sequence[str] = ("plain",),
    network_folder: Path | None = None,
    progress: Progress = no_progress,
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
    stacked: dict[str, dict[str, np.ndarray]] = {variant: {} for variant in variants}
    for variant, group in keys:
        stacked[variant][group] = np.array([found[digest][variant, group] for digest in rows])
    return LabelledVectors(kept, rows, stacked, list(causes.items()))


def _jobs(
    found: Mapping[Path, Found], keys: list[tuple[str, str]], network_folder: Path | None
) -> list[_Job]:
    """Only what the cache lacks, so that a network is fetched only if it has to run."""
    lacking = {path: [key for key in keys if key not in found[path]] for path in found}
    extractor = Extractor.prepare(
        {group for missing in lacking.values() for _, group in missing},
        Config(network_folder=network_folder),
    )

    def by_variant(missing: list[tuple[str, str]]) -> dict[str, Extractor]:
        return {
            variant: dataclasses.replace(
                extractor, groups=tuple(group for v, group in missing if v == variant)
            )
            for variant in dict(missing)
        }

    return [(path, by_variant(missing)) for path, missing in lacking.items() if missing]


def _extract(job: _Job) -> Found:
    from photoclass_plugin.media.decode import load
    from photoclass_plugin.research.training.augmentation import make_variant

    path, extractors = job
    picture = load(path)
    return {
        (variant, group): vector
        for variant, extractor in extractors.items()
        for group, vector in extractor.vectors(make_variant(picture, variant)).items()
    }
