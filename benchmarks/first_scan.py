"""A first scan of each kind of file, beside a plain decode of the same files."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pillow_heif
import rawpy
from libraries import camera_jpeg, copies
from PIL import Image
from timing import bytes_read, seconds, table, usage

from photoclass_plugin import Library
from photoclass_plugin.media.formats import is_raw

Originals = list[tuple[str, bytes]]

MOST_ORIGINALS = 20


def report(photos: Path | None, count: int, words: bool) -> None:
    headings = [
        "Files",
        "MB a file",
        "Command, photos/s",
        "Warm API, photos/s",
        "Times a plain decode",
    ]
    headings += ["MB read a photo", "Worker, MB", "Parent, MB"]
    kinds = _kinds(photos)
    rows = (_row(name, originals, count) for name, originals in kinds.items())
    table(f"First scan of {count} files", headings, rows)
    if words:
        table("Indexing for words", ["Files", "Photos/s", "Worker, MB"], _words(kinds, count))


def _kinds(photos: Path | None) -> dict[str, Originals]:
    found: dict[str, Originals] = defaultdict(list)
    for file in sorted(photos.rglob("*")) if photos else ():
        kind = {".jpg": "Camera JPEG", ".jpeg": "Camera JPEG", ".heic": "HEIC", ".heif": "HEIC"}
        name = "RAW" if is_raw(file.name) else kind.get(file.suffix.lower())
        if name and len(found[name]) < MOST_ORIGINALS:
            found[name].append((file.suffix, file.read_bytes()))
    jpegs = found.pop("Camera JPEG", None) or [(".jpg", camera_jpeg(seed)) for seed in range(10)]
    return {
        "Camera JPEG": jpegs,
        "The same without previews": [(".jpg", _without_previews(data)) for _, data in jpegs],
        **found,
        "PNG, 2 MP": [(".png", _shrunk(data, 1600, "PNG")) for _, data in jpegs],
        "JPEG, 0.3 MP": [(".jpg", _shrunk(data, 640, "JPEG")) for _, data in jpegs],
    }


def _row(name: str, originals: Originals, count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        folder = copies(work / "photos", originals, count)
        plain = seconds(lambda: list(map(_decode, sorted(folder.iterdir())[: len(originals)])), 1)
        used = usage(work / "command", "scan", folder)
        for sidecar in folder.glob("*.xmp"):
            sidecar.unlink()
        with Library(work / "api") as library:
            library.scan(copies(work / "to warm up", [(".jpg", camera_jpeg(0, (800, 600)))], 8))
            before = bytes_read()
            api = seconds(lambda: library.scan(folder), 1)
            read = (bytes_read() - before) / count
    rate, size = count / used.seconds, sum(len(data) for _, data in originals) / len(originals)
    speed = [rate, count / api, rate * plain / len(originals)]
    return [name, size / 1e6, *speed, read / 1e6, used.worker_mb, used.parent_mb]


def _words(kinds: dict[str, Originals], count: int) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as scratch:
        home, name = Path(scratch, "home"), "Camera JPEG"
        usage(home, "scan", copies(Path(scratch, "photos"), kinds[name], count))
        (home / "config.toml").write_text("[words]\nenabled = true\n")
        used = usage(home, "scan")
    yield [name, count / used.seconds, used.worker_mb]


def _decode(file: Path) -> None:
    """What a script would do, on one core: open the file, and shrink all its pixels."""
    if is_raw(file.name):
        with rawpy.imread(str(file)) as raw:
            raw.postprocess(half_size=True)
    else:
        pillow_heif.register_heif_opener(decode_threads=1)
        Image.open(file).convert("RGB").resize((224, 224))


def _shrunk(data: bytes, side: int, format: str) -> bytes:
    image = Image.open(io.BytesIO(data))
    image.thumbnail((side, side))
    image.save(out := io.BytesIO(), format)
    return out.getvalue()


def _without_previews(data: bytes) -> bytes:
    """Keeps the compressed picture byte for byte, and of the metadata only EXIF's first part."""
    exif = Image.open(io.BytesIO(data)).getexif()
    exif.get_ifd(0x8769).pop(0x927C, None)  # The maker's note may hold a preview too.
    block = exif.tobytes()
    kept, at = [data[:2], b"\xff\xe1", (len(block) + 2).to_bytes(2, "big"), block], 2
    while data[at + 1] != 0xDA:
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4], "big")
        if not 0xE1 <= data[at + 1] <= 0xED or data[at + 4 : at + 8] == b"ICC_":
            kept.append(data[at:end])
        at = end
    return b"".join([*kept, data[at:]])
