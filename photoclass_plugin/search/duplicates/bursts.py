"""Shots of one thing, taken within seconds of each other."""

import os
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

import numpy as np

from photoclass_plugin.catalog import contents
from photoclass_plugin.catalog import duplicates as stored
from photoclass_plugin.catalog.contents import fingerprint_of
from photoclass_plugin.catalog.database import Condition, batched
from photoclass_plugin.catalog.duplicates import File
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.media import comparing
from photoclass_plugin.media.formats import is_raw
from photoclass_plugin.reports import Duplicates
from photoclass_plugin.search.duplicates.files import (
    FORMAT_RANKS,
    Files,
    Rule,
    path_of,
    ranked,
    reason,
    suffix_of,
)

GAP = timedelta(seconds=2)
LONGEST = 500  # A time-lapse is cut into runs of this many.
OPEN = 8  # How many bursts may be under way at once, as from several cameras.
ALIKE = 0.8  # The correlation of two fingerprints, where there is no network.

Vectors = Mapping[int, np.ndarray | None]


def bursts(files: Files, not_photos: Condition) -> Iterator[Duplicates]:
    """Pages and screens look alike whatever they say, so `not_photos` are left out."""
    for runs in batched(_runs(files, files.among & ~not_photos), 50):
        with files.catalog.read() as db:
            rows = stored.files_by_id(db, [at for run in runs for at in run])
            content_ids = [file.content_id for file in rows.values()]
            found = contents.vectors_of(db, content_ids, DINOV2)
        vectors = dict(zip(rows, found, strict=True))
        for run in runs:
            shots = [rows[at] for at in run if at in rows and _is_shot(files, rows[at])]
            shots.sort(key=lambda file: (file.shown, len(file.name)))  # An edit after its original.
            for burst in _split(shots, vectors):
                if len(burst) > 1 and len(burst := files.usable(burst)) > 1:
                    yield _best_first(files, burst)


def _runs(files: Files, among: Condition) -> Iterator[list[int]]:
    run: list[int] = []
    last = datetime.min
    for taken, photo_id in stored.in_time_order(files.catalog, among):
        if photo_id not in files.listed:
            if (now := datetime.fromisoformat(taken)) - last > GAP or len(run) == LONGEST:
                yield from [run] * (len(run) > 1)
                run = []
            run.append(photo_id)
            last = now
    yield from [run] * (len(run) > 1)


def _is_shot(files: Files, file: File) -> bool:
    """A JPEG stands for its RAW file."""
    if is_raw(file.name):
        return all(map(is_raw, files.companions.paired(path_of(file))))
    return suffix_of(file) in FORMAT_RANKS


def _split(shots: list[File], vectors: Vectors) -> list[list[File]]:
    """A shot has to be like its burst's first too, or a slow pan would be one burst."""
    found: list[list[File]] = []
    for shot in shots:
        for burst in reversed(found[-OPEN:]):
            if _follows(burst[-1], shot) and all(
                _is_alike(other, shot, vectors) for other in (burst[0], burst[-1])
            ):
                if not any(_is_version(other, shot) for other in burst[-OPEN:]):
                    burst.append(shot)
                break
        else:
            found.append([shot])
    return found


def _follows(last: File, shot: File) -> bool:
    gap = datetime.fromisoformat(shot.shown) - datetime.fromisoformat(last.shown)
    same_camera = (last.width, last.height, suffix_of(last))
    return gap <= GAP and same_camera == (shot.width, shot.height, suffix_of(shot))


def _is_version(one: File, other: File) -> bool:
    """An edit keeps the time of its original, and mostly its name."""
    if one.shown != other.shown:
        return False
    if microsecond := fingerprint_of(one).microsecond:
        return microsecond == fingerprint_of(other).microsecond
    stems = (os.path.splitext(file.name)[0].replace("IMG_E", "IMG_") for file in (one, other))
    short, long = sorted(stems, key=len)
    return long.startswith(short) and not long[len(short) :].strip("_-() ").isdigit()


def _is_alike(one: File, other: File, vectors: Vectors) -> bool:
    if (first := vectors[one.id]) is not None and (second := vectors[other.id]) is not None:
        return float(first.astype(np.float32) @ second) > DINOV2.same_shot
    return comparing.correlation(*(fingerprint_of(file).grey() for file in (one, other))) > ALIKE


def _best_first(files: Files, burst: list[File]) -> Duplicates:
    """At one camera's settings, the sharper of two such shots makes the larger file."""
    rules: list[Rule] = [("the most detail", lambda file: -file.size), *files.by_place]
    burst = ranked(burst, rules)
    return files.group("burst", burst, reason(burst, rules))
