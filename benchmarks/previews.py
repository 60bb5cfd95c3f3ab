"""Compare the labels from embedded previews with those from a decode.

    python benchmarks/previews.py LABELS [--images 1200] [--model default] [--max-error 0.02]

Each labelled image is wrapped as a camera would write it, with a letterboxed 160 x 120 EXIF
preview, and classified twice.
"""

import argparse
import random
import struct
import tempfile
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.media.decode import load
from photoclass_plugin.models.files import load_model
from photoclass_plugin.records import Guess, Thresholds
from photoclass_plugin.research.training.labels import Example, read_labels

CAMERA_SIDE = 1280


def jpeg_bytes(image: Image.Image, **options: object) -> bytes:
    image.save(stream := BytesIO(), "JPEG", **options)
    return stream.getvalue()


def exif_with_preview(shown: Image.Image, tags: dict[int, object]) -> bytes:
    """Pillow writes no second directory, which is where the preview goes."""
    exif = Image.Exif()
    exif.endian = ">"
    exif.update(tags)
    block = bytearray(exif.tobytes()[6:])
    (count,) = struct.unpack_from(">H", block, 8)
    struct.pack_into(">I", block, 10 + 12 * count, len(block))
    preview = jpeg_bytes(ImageOps.pad(shown, (160, 120), Image.Resampling.LANCZOS))
    start = len(block) + 30
    block += struct.pack(">HHHIIHHIII", 2, 0x201, 4, 1, start, 0x202, 4, 1, len(preview), 0)
    return b"Exif\0\0" + block + preview


def as_camera_jpeg(image: Image.Image) -> bytes:
    """Cameras store a portrait lying down, and say so in the EXIF."""
    tall = image.height > image.width
    stored = image.transpose(Image.Transpose.ROTATE_90) if tall else image
    stored = ImageOps.contain(stored, (CAMERA_SIDE, CAMERA_SIDE))
    return jpeg_bytes(stored, quality=92, exif=exif_with_preview(stored, {0x112: 6 if tall else 1}))


def both_ways(extractor: Extractor, path: Path) -> tuple[bool, dict, dict]:
    """Whether the preview was used, and the vectors without and with previews allowed."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "camera.jpg")
        file.write_bytes(as_camera_jpeg(Image.fromarray(load(path, side=CAMERA_SIDE).pixels)))
        decoded, quick = load(file), load(file, allow_preview=True)
    return quick.source == "preview", extractor.vectors(decoded), extractor.vectors(quick)


def is_accepted(guess: Guess, thresholds: Thresholds) -> bool:
    return not guess.refusal and guess.confidence >= thresholds.get(guess.class_name, np.inf)


def report(
    way: str,
    guesses: Sequence[Guess],
    truths: Sequence[tuple[str, ...]],
    classes: Sequence[str],
    thresholds: Thresholds,
) -> None:
    pairs = list(zip(guesses, truths, strict=True))
    first = np.array([truth[0] for truth in truths])
    right = np.array([guess.class_name == truth[0] for guess, truth in pairs])
    wrong = np.array([guess.class_name not in truth for guess, truth in pairs])
    tagged = np.array([is_accepted(guess, thresholds) for guess in guesses])
    by_class = "  ".join(f"{c} {right[first == c].mean():.1%}" for c in classes if c in first)
    print(
        f"  {way:28} right {right.mean():.1%}  {by_class}  "
        f"wrong tags {(wrong & tagged).sum()} of {tagged.sum()}  review {1 - tagged.mean():.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--images", type=int, default=1200)
    parser.add_argument("--model", default="default")
    parser.add_argument("--max-error", type=float, default=0.02)
    args = parser.parse_args()

    model = load_model(args.model)
    examples: list[Example] = list(read_labels(args.labels).examples)
    examples = random.Random(0).sample(examples, min(args.images, len(examples)))
    extractor = Extractor.prepare(model.groups)
    used, *ways = zip(*(both_ways(extractor, e.path) for e in examples), strict=True)
    decoded, quick = (
        model.guess({group: np.stack([row[group] for row in rows]) for group in model.groups})
        for rows in ways
    )
    print(f"{model.identity}: {len(examples)} images, preview used for {np.mean(used):.1%}")
    for facet in model.facets:
        name, thresholds = facet.name, model.thresholds(args.max_error)[facet.name]
        rows = [i for i, e in enumerate(examples) if name in e.classes and decoded[i] and quick[i]]
        if not rows:
            continue
        unsure = {i for i in rows if used[i] and not is_accepted(quick[i][name], thresholds)}
        print(f"{name}: {len(rows)} images, {len(unsure)} left in doubt by their preview")
        retried = [decoded[i] if i in unsure else quick[i] for i in range(len(examples))]
        truths = [examples[i].classes[name] for i in rows]
        for way, guesses in (
            ("decode", decoded),
            ("preview", quick),
            ("preview, decode if in doubt", retried),
        ):
            report(way, [guesses[i][name] for i in rows], truths, facet.classes, thresholds)


if __name__ == "__main__":
    main()
