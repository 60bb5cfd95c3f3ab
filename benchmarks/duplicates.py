"""Times `duplicates` on made-up catalogs, in CPU seconds with its workers.

Of the photos, 2% are identical files, 6% are in bursts, and 5% are undated look-alikes as the
screenshots of a few apps are. 200 have a copy. Only the files that the command opens exist.
"""

import io
import os
import resource
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from libraries import PER_FOLDER, camera_jpeg
from PIL import Image
from timing import table, usage

from photoclass_plugin import Library
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.fingerprint import Fingerprint
from photoclass_plugin.records import stamp_of

COPIES = 200


def report(sizes: Sequence[int]) -> None:
    headings = ["Photos", "Groups", "First run, CPU s", "Again, CPU s", "Peak memory, MB"]
    table("duplicates", headings, map(_measure, sizes))


def _measure(count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        home = _catalog(Path(scratch).resolve(), count)
        (first, _), (again, memory) = _run(home), _run(home)
        with Library(home) as library:
            return [count, sum(1 for _ in library.duplicates()), first, again, round(memory)]


def _run(home: Path) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    memory = usage(home, "duplicates", "--json").parent_mb
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, memory


def _catalog(folder: Path, count: int) -> Path:
    with Library(home := folder / "home") as library:
        library.status()
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db, db:
        db.execute("PRAGMA journal_mode = OFF")
        for at, (picture, data) in enumerate(_pictures(folder, count), 1):
            path, stamp = folder / f"{at // PER_FOLDER}/{at}.jpg", "0:0"
            if data is not None:
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(data)
                stamp = stamp_of(path.stat())
            if picture:
                content, taken = at, picture.taken
                db.execute(
                    "INSERT INTO contents (id, sha256, size, width, height, taken, fingerprint)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (at, at.to_bytes(32), at, picture.width, picture.height, taken, picture.data),
                )
            db.execute(
                "INSERT INTO photos (folder, name, stamp, content_id, taken, presence)"
                " VALUES (?, ?, ?, ?, ?, 'present')",
                (os.fsencode(f"{path.parent}/"), path.name.encode(), stamp, content, taken),
            )
    return home


def _pictures(folder: Path, count: int) -> Iterator[tuple[Fingerprint | None, bytes | None]]:
    """Without a fingerprint, a file has the bytes of the one before."""
    for seed in range(COPIES):
        original = camera_jpeg(seed, (800, 600))
        Image.open(io.BytesIO(original)).reduce(2).save(copy := io.BytesIO(), "JPEG")
        for data in (original, copy.getvalue()):
            (folder / "picture.jpg").write_bytes(data)
            yield Fingerprint.of(load(folder / "picture.jpg")), data
    rng, time = np.random.default_rng(0), datetime(2005, 1, 1)
    apps = [_shapes(rng) for _ in range(20)]
    for at in range(count - 2 * COPIES):
        if (place := at % 100) == 1:
            yield None, b""
            continue
        in_burst, is_screen = place in (11, 12, 21, 22), place >= 95
        time += timedelta(seconds=1 if in_burst else 300)
        if not in_burst:
            shapes = apps[at // 100 % 20] if is_screen else _shapes(rng)
        coarse = (shapes + rng.normal(0, 4, (16, 16))).clip(0, 255).astype(np.uint8)
        data = coarse.tobytes() * 5 + bytes(3) + (320 * 240).to_bytes(3)
        picture = Fingerprint(4000, 3000, None if is_screen else str(time), data, None)
        yield picture, b"" if in_burst or place in (0, 10, 20) else None


def _shapes(rng: np.random.Generator) -> np.ndarray:
    return cv2.resize(rng.normal(128, 45, (5, 5)), (16, 16), interpolation=cv2.INTER_CUBIC)
