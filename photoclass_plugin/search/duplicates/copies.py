"""One picture in other bytes. Each file is compared with its group's first, so no chain forms."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from photoclass_plugin.catalog import duplicates as stored
from photoclass_plugin.catalog.contents import fingerprint_of
from photoclass_plugin.catalog.duplicates import File
from photoclass_plugin.errors import FileError
from photoclass_plugin.media import comparing
from photoclass_plugin.media import copies as coarse
from photoclass_plugin.media.same_image import compare
from photoclass_plugin.records import Likeness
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
from photoclass_plugin.search.duplicates.lookalikes import lookalikes
from photoclass_plugin.workers import Workers, stream

CONSIDERED, COMPARED = 12, 3  # Of the closest better pictures, for each file.
PHOTO_PIXELS, PAGE_PIXELS = 750_000, 4_000_000  # How closely they are looked at.
BY_ORIGIN: list[Rule] = [
    ("the most pixels", lambda file: -file.width * file.height),
    ("has the camera's date", lambda file: not file.taken),
    ("the better format", lambda file: FORMAT_RANKS[suffix_of(file)]),
]
BY_SIZE: Rule = ("the least compressed", lambda file: -file.size)
SOURCE = "the others were saved from it"


@dataclass
class _Set:
    """Look-alikes, and what is known of pairs of them."""

    members: list[File]
    known: dict[tuple[int, int], Likeness]
    learnt: dict[tuple[int, int], Likeness] = field(default_factory=dict)


def copies(files: Files, workers: Workers) -> Iterator[Duplicates]:
    sets = lookalikes(files.catalog, files.among, files.progress)
    threads, learnt = ThreadPoolExecutor(workers.count + 1), dict[tuple[int, int], Likeness]()
    try:
        jobs = stream(threads, lambda s: _grouped(files, workers, s), _load(files, sets), 16)
        with closing(jobs):
            for done, (alike, future) in enumerate(jobs, 1):
                groups = future.result()
                learnt |= alike.learnt
                if len(learnt) >= 50:
                    _save(files, learnt)
                files.progress("Comparing pictures", done, len(sets))
                yield from (_best_first(files, alike, group) for group in groups)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        _save(files, learnt)


def _load(files: Files, sets: list[list[int]]) -> Iterator[_Set]:
    """One file stands for its identical ones. A RAW file is nobody's copy."""
    for content_ids in sets:
        with files.catalog.read() as db:
            by_content = stored.files_of(db, content_ids, files.among)
            known = stored.compared(db, content_ids)
        rows = (file for alike in by_content.values() for file in alike)
        rows = (f for f in rows if f.id not in files.listed and suffix_of(f) in FORMAT_RANKS)
        yield _Set(ranked(files.usable(rows), [*BY_ORIGIN, BY_SIZE, *files.by_place[-1:]]), known)


def _save(files: Files, learnt: dict[tuple[int, int], Likeness]) -> None:
    if learnt:
        with files.catalog.write() as db:
            stored.save_comparisons(db, learnt)
        learnt.clear()


def _grouped(files: Files, workers: Workers, alike: _Set) -> list[list[File]]:
    members = alike.members
    prints = list(map(fingerprint_of, members))
    bits = coarse.signatures([(p.width, p.height, p.taken, p.data) for p in prints])["bits"]
    groups: dict[int, list[File]] = {}
    times: dict[int, int] = {}  # A member that has the capture time, if the first has none.
    firsts = np.empty(len(members), int)
    for at, (file, own) in enumerate(zip(members, prints, strict=True)):
        better = firsts[: len(groups)]
        closest = better[coarse.bits_apart(bits[better], bits[at]).argsort(kind="stable")]
        likely = [
            other
            for other in closest[:CONSIDERED].tolist()
            if coarse.could_be_copy(prints[times.get(other, other)], own)
        ]
        likely.sort(key=lambda other: coarse.difference(prints[other], own))
        for other in likely[:COMPARED]:
            if _likeness(files, workers, alike, members[other], file) != Likeness.DIFFERENT:
                groups[other].append(file)
                times.update({other: at} if own.taken and not prints[other].taken else {})
                break
        else:
            firsts[len(groups)], groups[at] = at, [file]
    return [group for group in groups.values() if len(group) > 1]


def _likeness(files: Files, workers: Workers, alike: _Set, better: File, other: File) -> Likeness:
    if (pair := (better.content_id, other.content_id)) in alike.known:
        return alike.known[pair]
    own = fingerprint_of(other)
    is_jpeg = FORMAT_RANKS[suffix_of(better)] == FORMAT_RANKS[suffix_of(other)] == 2
    was_decoded = own.pixel_digest and not coarse.may_be_preview(own)
    if is_jpeg and was_decoded and own == fingerprint_of(better) and np.ptp(own.grey()) > 8:
        return Likeness.COPY  # The scan saw the same pixels.
    is_photo = (better.taken or other.taken) and not comparing.is_plain(own.grey())
    share = (PHOTO_PIXELS if is_photo else PAGE_PIXELS) / (other.width * other.height)
    side = round(max(own.sides) * min(1, math.sqrt(share)))
    try:
        found = workers.submit(compare, path_of(better), path_of(other), side).result()
    except (FileError, OSError, SyntaxError):
        files.left_out.add(other.id)
        return Likeness.DIFFERENT
    if not (files.usable([better]) and files.usable([other])):
        return Likeness.DIFFERENT
    alike.known[pair] = alike.learnt[pair] = found
    return found


def _best_first(files: Files, alike: _Set, group: list[File]) -> Duplicates:
    first = group[0]

    def is_source(file: File) -> bool:
        return alike.known.get((first.content_id, file.content_id)) == Likeness.SOURCE

    rules: list[Rule] = [
        *BY_ORIGIN[:2],
        (SOURCE, lambda file: file.size if is_source(file) else math.inf),
        BY_ORIGIN[2],
        # Sizes this close differ in their metadata only.
        (BY_SIZE[0], lambda file: -min(file.size, 0.98 * first.size)),
        *files.by_place,
    ]
    group = ranked(group, rules)
    return files.group("copy", group, reason(group, rules))
