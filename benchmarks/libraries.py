"""Libraries for the benchmarks to run on."""

import io
import json
import os
import sqlite3
import struct
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from photoclass_plugin import Library
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.media.sidecar_names import sidecar_stamp
from photoclass_plugin.vocabulary import vocabulary

SEEDS = 48
PER_FOLDER = 250
CHUNK = 10_000
SCENES = ("indoor", "outdoor", "close-up")


def camera_jpeg(seed: int, size: tuple[int, int] = (4000, 3000)) -> bytes:
    """Detail at every scale, a camera's file size, and an EXIF preview."""
    rng = np.random.default_rng(seed)
    pixels = rng.normal(128, 45, (3, 4, 3)).astype(np.float32)
    for shrink, strength in ((200, 25), (50, 18), (12, 10), (3, 7)):
        pixels = cv2.resize(pixels, (size[0] // shrink, size[1] // shrink), None, 0, 0, 2)
        pixels += strength * rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    image = Image.fromarray(cv2.resize(pixels.clip(0, 255).astype(np.uint8), size))
    image.resize((160, 120), Image.Resampling.BOX).save(preview := io.BytesIO(), "JPEG")
    # A TIFF header, an empty first directory, and a second that points at the preview.
    exif = b"Exif\0\0II*\0" + struct.pack("<IHIH", 8, 0, 14, 2)
    exif += struct.pack("<HHIIHHIII", 0x201, 4, 1, 44, 0x202, 4, 1, preview.tell(), 0)
    image.save(whole := io.BytesIO(), "JPEG", quality=92, exif=exif + preview.getvalue())
    return whole.getvalue()


def copies(folder: Path, originals: list[tuple[str, bytes]], count: int) -> Path:
    """Each copy has its own size and hash, so that no result can be reused."""
    folder.mkdir(parents=True)
    for number in range(count):
        suffix, data = originals[number % len(originals)]
        (folder / f"{number:05}{suffix}").write_bytes(data + b"\0" * (number + 1))
    return folder


def large_library(folder: Path, count: int, files: bool = True, words: bool = False) -> Path:
    """A home whose catalog has `count` photos, in folder/photos. It is reused if it is there.

    A few pictures are really scanned. The rest are hard links to them, each with its own row,
    made-up labels (6% under review), three subjects (a quarter only suggested) and its own vector.
    """
    home, photos = folder / "home", folder / "photos"
    if (folder / "ready").exists():
        return home
    copies(photos / "seeds", [(".jpg", camera_jpeg(seed)) for seed in range(SEEDS)], SEEDS)
    home.mkdir()
    (home / "config.toml").write_text(f"[words]\nenabled = {str(words).lower()}\n")
    with Library(home) as library:
        library.scan(photos)
        seeds = [result.path for result in library.search()]
        library.label("scene:outdoor", seeds[0])
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db:
        db.execute("PRAGMA synchronous = OFF")
        for start in range(SEEDS, count, CHUNK):
            _add_photos(db, seeds, range(start + 1, min(start + CHUNK, count) + 1), files)
            db.commit()
    with Library(home) as library:
        list(library.search([f"like:{seeds[0]}"], limit=1))
        list(library.search(["about:sky"], limit=1) if words else ())
    (folder / "ready").touch()
    return home


def _add_photos(db: sqlite3.Connection, seeds: list[Path], ids: range, files: bool) -> None:
    rng = np.random.default_rng(ids.start)
    known = "SELECT content_id, stamp, classified_by, size, fingerprint FROM photos, contents c"
    originals = db.execute(f"{known} WHERE c.id = content_id AND c.id <= {SEEDS}").fetchall()
    (model,) = db.execute("SELECT model FROM predictions LIMIT 1").fetchone()
    class_ids = dict(db.execute("SELECT name, id FROM classes"))
    words, contents, photos, labels = _subject_ids(db), [], [], []
    for at in ids:
        _, stamp, classified_by, size, fingerprint = originals[at % SEEDS]
        taken = str(datetime(2005, 1, 1) + timedelta(minutes=10 * at))
        folder, name = f"{seeds[0].parents[1]}/{at // PER_FOLDER:04}/", f"IMG_{at:07}.jpg"
        scene, sure = SCENES[rng.integers(3)], rng.random() > 0.06
        vote = int(rng.integers(90, 101) if sure else rng.integers(40, 55)) / 100
        if files:
            os.makedirs(folder, exist_ok=True)
            os.link(seeds[at % SEEDS], folder + name)
            if sure:
                Path(folder + name + ".xmp").write_text(_SIDECAR)
        xmp_stamp = sidecar_stamp(folder, name) if files else ""
        contents.append((at, rng.bytes(32), size, 4000, 3000, taken, fingerprint))
        photos.append(
            (at, os.fsencode(folder), name.encode(), stamp, at, taken, classified_by, xmp_stamp)
        )
        labels.append(
            _label(at, class_ids, model, "photo", 1.0, True, ("photo", "graphic", "text"))
        )
        labels.append(_label(at, class_ids, model, scene, vote, sure, SCENES))
        for word in {words[int(len(words) * share**3)] for share in rng.random(3)}:
            vote = round(rng.uniform(0.6, 1), 3)
            labels.append((at, word, vote, vote > 0.7, model, None))
    db.executemany(
        "INSERT INTO contents (id, sha256, size, width, height, taken, fingerprint, live_id)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, '')",
        contents,
    )
    db.executemany(
        "INSERT INTO photos (id, folder, name, stamp, content_id, taken, classified_by, "
        "sidecar_stamp, presence) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'present')",
        photos,
    )
    db.executemany("INSERT INTO predictions VALUES (?, ?, ?, ?, ?, ?, NULL)", labels)
    db.executemany(
        "INSERT INTO labels VALUES (?, ?, ?, ?)",
        ((*row[:2], "accepted" if row[3] else "review", row[2]) for row in labels),
    )
    _add_vectors(db, ids, rng)


def _subject_ids(db: sqlite3.Connection) -> list[int]:
    db.execute("INSERT OR IGNORE INTO facets (name, multiple) VALUES ('subject', 1)")
    (facet,) = db.execute("SELECT id FROM facets WHERE multiple").fetchone()
    rows = [(facet, word) for word in ("", *vocabulary())]
    db.executemany("INSERT OR IGNORE INTO classes (facet_id, name) VALUES (?, ?)", rows)
    ids = dict(db.execute("SELECT name, id FROM classes WHERE facet_id = ?", [facet]))
    return [ids[word] for word in dict.fromkeys(("dog", *vocabulary()))]


def _label(at, class_ids, model, name, vote, sure, classes) -> tuple:
    shares = json.dumps({c: vote if c == name else round((1 - vote) / 2, 3) for c in classes})
    return at, class_ids[name], vote, sure, model, shares


def _add_vectors(db: sqlite3.Connection, ids: range, rng: np.random.Generator) -> None:
    stored: dict[tuple[str, str], list[np.ndarray]] = {}
    query = f"SELECT group_name, dtype, data FROM vectors WHERE content_id <= {SEEDS}"
    for group, dtype, data in db.execute(query + " ORDER BY content_id"):
        stored.setdefault((group, dtype), []).append(np.frombuffer(data, dtype))
    made = {}
    for (group, dtype), vectors in stored.items():
        values = np.array(vectors)[np.array(ids) % SEEDS]
        if group in ("semantic", "words"):
            values = values + 0.04 * rng.standard_normal(values.shape, np.float32)
            values /= np.linalg.norm(values, axis=1, keepdims=True)
        made[group, group_version(group), dtype] = values.astype(dtype)
    db.executemany(
        "INSERT INTO vectors VALUES (NULL, ?, ?, ?, 'decode', ?, ?)",
        ((at, *key, made[key][row].tobytes()) for row, at in enumerate(ids) for key in made),
    )


_SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="3"/>
 </rdf:RDF>
</x:xmpmeta>
"""
