"""Trains models/shipped/blur.npz, and prints the figures of docs/cleanup.md.

    python scripts/rebuild_blur.py SHARED CLONES WORK

CLONES holds the repositories that SHARED/photos names, each as OWNER+NAME/repo. The lists' images
are read from there at their full size. WORK keeps the measurements.
"""

import argparse
import csv
import io
import pickle
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.media import sharpness
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.media.shrink import fitted, resized, size_of
from photoclass_plugin.models.blur import MODEL_FILE, BlurModel, first_look, is_grainy, second_look
from photoclass_plugin.models.subjects import Figures, sigmoid

RATED = "blur-live-in-the-wild"
SPOILED_BELOW, GOOD_FROM = 25, 60  # Its mean opinion scores.
GOOD = {"coco": 700, "blur-cuhk-defocus": 500, "series-inria-holidays": 498}
FROM_CORPUS = 1500
FOLDS, VECTOR_WEIGHT = 5, 2
DECODED, SUGGESTED, FLAGGED = 0.05, 0.02, 0.005  # Shares of the good photos.


def listed(shared: Path, clones: Path, name: str, count: int) -> Iterator[tuple[str, bytes]]:
    rows = list(csv.DictReader((shared / f"photos/{name}.csv").open(encoding="utf-8")))
    for row in random.Random(0).sample(rows, count):
        git = ["git", "-C", clones / row["repo"].replace("/", "+") / "repo", "cat-file", "blob"]
        yield row["labels"], subprocess.check_output([*git, row["blob"]])


def originals(shared: Path, clones: Path) -> Iterator[tuple[str, str, bytes]]:
    """The source, "spoiled", "fair" or "good", and the file."""
    for labels, data in listed(shared, clones, RATED, 500):
        score = float(re.findall(r"mos=([\d.]+)", labels)[0])
        rating = "spoiled" if score < SPOILED_BELOW else "good" if score >= GOOD_FROM else "fair"
        yield RATED, rating, data
    for name, count in GOOD.items():
        yield from ((name, "good", data) for _, data in listed(shared, clones, name, count))
    rows = csv.DictReader((shared / "corpus/labels.csv").open(encoding="utf-8"))
    for row in random.Random(0).sample([r for r in rows if r["kind"] == "photo"], FROM_CORPUS):
        yield "corpus", "good", (shared / "corpus" / row["path"]).read_bytes()


def blurred(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Out of focus or shaken, in linear light, with a sensor's noise on top."""
    kernel, side = np.zeros((121, 121), np.uint8), 4 * max(pixels.shape)
    if rng.random() < 0.5:
        cv2.circle(kernel, (60, 60), round(side * rng.uniform(0.005, 0.016)), 255, -1)
    else:
        angles = rng.uniform(0, np.pi) + rng.normal(0, 0.25, 8).cumsum()
        path = np.c_[np.cos(angles), np.sin(angles)].cumsum(0) * side * rng.uniform(0.002, 0.006)
        cv2.polylines(kernel, [np.int32(path - path.mean(0) + 60)], False, 255, 3)
    spread = resized(kernel.astype(np.float32), (31, 31))
    light = cv2.filter2D((pixels / np.float32(255)) ** 2, -1, spread / spread.sum()).clip(0)
    noise = rng.normal(0, rng.uniform(0, 2), pixels.shape)
    return (255 * np.sqrt(light) + noise).clip(0, 255).astype(np.uint8)


def as_jpeg(pixels: np.ndarray, side: int, quality: int) -> np.ndarray:
    small = Image.fromarray(resized(pixels, fitted(size_of(pixels), side)))
    small.save(data := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(data))


def measure(shared: Path, clones: Path, work: Path) -> list[dict]:
    """Half of the vectors are a preview's, as in a scan. One good photo in six is also blurred."""
    extractor, rng, rows = Extractor.prepare(["detail", "semantic"]), np.random.default_rng(0), []
    for at, (source, rating, data) in enumerate(originals(shared, clones)):
        (work / "image").write_bytes(data)
        versions = {rating: (pixels := load(work / "image", side=sharpness.SIDE).pixels)}
        if rating == "good" and at % 6 == 0:
            versions["generated"] = as_jpeg(blurred(pixels, rng), sharpness.SIDE, 90)
        for name, shown in versions.items():
            small = resized(shown, fitted(size_of(shown), 320))
            small = as_jpeg(shown, 160, 75) if rng.random() < 0.5 else small
            vectors = extractor.vectors(Picture(small, "decode", *size_of(shown), None, {}))
            vectors["sharpness"] = sharpness.sharpness(shown)
            rows.append({"photo": at, "source": source, "rating": name, **vectors})
    return rows


def head(rows: np.ndarray, blurry: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weights for rows that start with the network's vector and end with a 1."""
    scale = np.where(np.arange(rows.shape[1] - 1) < 768, VECTOR_WEIGHT, 1)
    centre = rows[:, :-1].mean(axis=0)
    inputs = ((rows[:, :-1] - centre) * scale).astype(np.float32)
    fit = LogisticRegression(C=3, max_iter=500, tol=3e-4).fit(inputs, blurry, weights)
    slopes = fit.coef_[0] * scale
    return np.r_[slopes, fit.intercept_[0] - centre @ slopes]


def train(rows: list[dict]) -> BlurModel:
    """Thresholds and figures come from scores of photos that each head had not seen."""
    rating, source, photo = (np.array([r[k] for r in rows]) for k in ("rating", "source", "photo"))
    good, spoiled, generated = (rating == name for name in ("good", "spoiled", "generated"))
    used, weights, heads, scores = rating != "fair", np.where(spoiled, 3, 1), [], []
    for look in (first_look, second_look):
        inputs, held_out = np.array(list(map(look, rows))), np.zeros(len(rows))
        for fold in range(FOLDS):
            seen = used & ~(unseen := photo % FOLDS == fold)
            held_out[unseen] = inputs[unseen] @ head(inputs[seen], ~good[seen], weights[seen])
        heads.append(head(inputs[used], ~good[used], weights[used]))
        scores.append(held_out)
    scores[0][list(map(is_grainy, rows))] = scores[0].min()
    gate = np.quantile(scores[0][good], 1 - DECODED)
    heads[0][-1] -= gate
    confidence = sigmoid(scores[1]) * (scores[0] > gate)
    accept, suggest = np.quantile(confidence[good], [1 - FLAGGED, 1 - SUGGESTED]).tolist()
    flagged = confidence > accept
    parts = {"spoiled": spoiled, "generated": generated, "fair": ~used, "good": good}
    parts |= {f"good, {name}": good & (source == name) for name in dict.fromkeys(source.tolist())}
    print("| Photos | Count | Decoded | Tagged | Tagged or suggested |\n|---|---|---|---|---|")
    for name, part in parts.items():
        shares = (each[part].mean() for each in (scores[0] > gate, flagged, confidence > suggest))
        print(f"| {name} | {part.sum():,} |", *(f"{share:.1%} |" for share in shares))
    tags, found = int(flagged[good | spoiled].sum()), int(flagged[spoiled].sum())
    count = int(spoiled.sum())
    figures = Figures(round(found / tags, 3), round(found / count, 3), tags, count, "people")
    return BlurModel(*heads, accept, suggest, figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("shared", "clones", "work"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    if not (kept := given.work / "measured.pickle").exists():
        kept.write_bytes(pickle.dumps(measure(given.shared, given.clones, given.work)))
    train(pickle.loads(kept.read_bytes())).save(MODEL_FILE)


if __name__ == "__main__":
    main()
