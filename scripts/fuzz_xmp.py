"""Feeds the XMP editor damaged sidecars and photos, and stops at the first broken promise.

    python -m scripts.fuzz_xmp --seconds 600 [FOLDER...]

The folders add real sidecars and photos to the generated ones. A failing file is kept.
"""

import argparse
import random
import re
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import ParseError

from photoclass_plugin.errors import XmpError
from tests.xmp import kit

PIECES = [
    *(
        b"<!-- c -->",
        b"<?pi x?>",
        b"<![CDATA[<x>]]>",
        b"&#13;",
        b"&amp;",
        b"\xc3\xa9",
        b"\xa0",
        b" ",
    ),
    *(b"<rdf:li>outdoor</rdf:li>", b"<rdf:li>photoclass|scene|indoor</rdf:li>", b"<rdf:li/>"),
    *(b"<rdf:Bag/>", b"<rdf:Description/>", b"<dc:subject/>", b"<dc:subject>sea</dc:subject>"),
    *(b"<plain>x</plain>", b"null", b"[]", b"1e999", b'"x"', b"\xff\xff\xff\xff", bytes(4)),
]
LABELS = [
    kit.OUTDOOR,
    kit.INDOOR,
    kit.WITHHELD,
    kit.subject("dog"),
    kit.tag("dog", "pet", state="confirmed"),
]
HEADER_BYTES = 2**17


def mutate(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        # Cuts between XML or JSON tokens leave many files well-formed, and so reach deeper.
        joints = [found.end() for found in re.finditer(rb">|: ", data[:HEADER_BYTES])]
        anywhere = rng.randrange(min(len(data), rng.choice([256, 4096, HEADER_BYTES])) + 1)
        at = rng.choice(joints) if joints and rng.random() < 0.6 else anywhere
        until = next((joint for joint in joints if joint > at + rng.randrange(80)), at)
        piece = rng.choice([rng.choice(PIECES), rng.randbytes(1), data[at:until] * 2, b""])
        data = data[:at] + piece + data[rng.choice([at, at + len(piece), until]) :]
    return data


def generated(folder: Path) -> list[tuple[str, bytes]]:
    lists = {kit.FLAT: ["sea", "indoor"], kit.TREE: ["a|b"], kit.TAGS: ["a/b"]}
    lists[kit.TREE].append(kit.PATH)  # The user's own, which no undo may take.
    packet, exif = kit.packet(lists, kit.title("Dawn")), kit.exif(Artist="Ann")
    photos = [
        kit.picture(folder / f"a.{suffix}", xmp=packet, exif=exif)
        for suffix in ("jpg", "webp", "avif", "png", "gif", "tif")
    ]
    kit.Library().write(photos[0], kit.OUTDOOR)
    files = [*photos, kit.extended_jpeg(folder / "b.jpg", packet), *[kit.sidecar_of(photos[0])] * 9]
    return [(".xmp", packet), *((file.suffix, file.read_bytes()) for file in files)]


def exercise(folder: Path, suffix: str, data: bytes, rng: random.Random) -> str:
    is_sidecar = suffix == ".xmp"
    photo = kit.picture(folder / "a.jpg") if is_sidecar else folder / f"a{suffix}"
    subject = kit.sidecar_of(photo) if is_sidecar else photo
    subject.write_bytes(data)
    before, library = kit.snapshot(folder), kit.Library(rng.choice([None, "darktable", "immich"]))
    with library.editor:
        try:
            ours_before = library.read(photo).tags or b"photoclass:" in data
            library.write(photo, kit.OUTDOOR)
        except XmpError:
            assert kit.snapshot(folder) == before, "a refusal changed something"
            return "refused"
        for label in rng.sample(LABELS, 2):
            library.write(photo, label)
            assert library.plan(photo, label) == [], "a second run was no no-op"
            assert ours_before or not library.edits(photo), "our own write was taken for an edit"
        library.write(photo)
    if not is_sidecar:
        assert kit.snapshot(folder) == before, "undo left something"
    elif not ours_before:
        assert not lost_texts(data, subject.read_bytes()), "a value was lost"
    return "tagged"


def lost_texts(old: bytes, new: bytes) -> Counter:
    """A list of one may have become a real list, so values are compared by top-level property."""

    def texts(data: bytes) -> Counter:
        return Counter(
            (path[3] if len(path) > 3 else key, value)
            for path, key, value in kit.values(data)
            if value.strip()
        )

    try:
        expected = texts(old)
    except (ParseError, ValueError, LookupError):
        return Counter()  # The two parsers differ on a few encodings and names.
    return expected - texts(new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, outcomes = random.Random(options.seed), Counter[str]()
    folder = Path(tempfile.mkdtemp(prefix="fuzz-xmp-"))
    print(f"A failing file will be in {folder}", flush=True)
    real = [(f.suffix, f.read_bytes()) for each in options.folders for f in sorted(each.iterdir())]
    groups = [group for group in (generated(folder), real) if group]
    end = time.monotonic() + options.seconds
    while time.monotonic() < end:
        for file in folder.iterdir():
            file.unlink()
        suffix, data = rng.choice(rng.choice(groups))
        (folder / "input").write_bytes(data := mutate(data, rng))
        outcomes[exercise(folder, suffix, data, rng)] += 1
    shutil.rmtree(folder)
    print(f"No failure in {outcomes.total()} files: {dict(outcomes)}")


if __name__ == "__main__":
    main()
