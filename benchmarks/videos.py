"""Compare videos with photos: in their labels, and in what they cost.

    python benchmarks/videos.py labels PHOTOS [--clips 100]
    python benchmarks/videos.py cost JPEGS VIDEO...

`labels` films photos from a folder: a fade from black, a moment out of focus, and a slow zoom,
in H.264 between black bars. It also joins those clips four at a time. `cost` gives the CPU time
and the bytes that each video takes to hash, decode and encode, beside those of camera JPEGs.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from photoclass_plugin import Library
from photoclass_plugin.encoders.extraction import Extractor, extract
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.models.files import load_model
from photoclass_plugin.records import Result, State

WIDTH, HEIGHT, RATE, SECONDS = 640, 480, 4, 6
ZOOM = 0.04  # Cut from each side by the end.


def filmed(photo: Path) -> Iterator[np.ndarray]:
    pixels = load(photo, side=WIDTH).pixels
    height, width = pixels.shape[:2]
    scale = min(WIDTH / width, HEIGHT / height)
    size = round(width * scale), round(height * scale)
    left, top = (WIDTH - size[0]) // 2, (HEIGHT - size[1]) // 2
    for second in np.arange(RATE * SECONDS) / RATE:
        x, y = (round(side * ZOOM * second / SECONDS) for side in (width, height))
        shot = cv2.resize(
            pixels[y : height - y, x : width - x], size, interpolation=cv2.INTER_CUBIC
        )
        if 2 <= second < 3:
            shot = cv2.blur(shot, (17, 17))
        frame = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        frame[top : top + size[1], left : left + size[0]] = shot
        yield cv2.convertScaleAbs(frame, alpha=min(1, second))


def film(path: Path, photos: Sequence[Path]) -> Path:
    with av.open(path, "w") as container:
        options = {"g": str(RATE), "preset": "superfast", "threads": "1"}
        stream = container.add_stream("libx264", RATE, options)
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        for photo in photos:
            for frame in filmed(photo):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


def share(what: str, outcomes: Sequence[bool]) -> None:
    print(f"{what}: {sum(outcomes)} of {len(outcomes)}, {np.mean(outcomes):.1%}")


def words(result: Result) -> set[str]:
    return {word for word, label in result.subjects.items() if label.state == State.ACCEPTED}


def compare_subjects(pairs: Sequence[tuple[Sequence[Result], Result]]) -> None:
    kept, known = [], []
    for photos, clip in pairs:
        kept += [word in words(clip) for word in set().union(*map(words, photos))]
        known += [any(word in photo.subjects for photo in photos) for word in words(clip)]
    share("  the photos' subjects that the clip has", kept)
    share("  the clip's subjects that a photo has, if only as a suggestion", known)


def compare_labels(folder: Path, count: int) -> None:
    photos = random.Random(0).sample(sorted(folder.rglob("*.jpg")), count)
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "home")) as library:
        stills = list(library.classify(photos))
        clips = [film(Path(scratch, f"{at}.mp4"), [each]) for at, each in enumerate(photos)]
        pairs = list(zip(stills, library.classify(clips), strict=True))
        print("One photo a clip")
        for facet in ("kind", "scene"):
            tagged = [
                (label, clip.labels.get(facet))
                for still, clip in pairs
                if (label := still.labels.get(facet)) and label.state == State.ACCEPTED
            ]
            same = [bool(its and its.class_name == own.class_name) for own, its in tagged]
            sure = [bool(its and its.state == State.ACCEPTED) for _, its in tagged]
            share(f"  {facet}, the same guess", same)
            share(f"  {facet}, the same and accepted", list(np.logical_and(same, sure)))
        compare_subjects([([still], clip) for still, clip in pairs])
        print("Four photos a clip")
        starts = range(0, count // 2 - 3, 4)
        joined = [film(Path(scratch, f"four {at}.mp4"), photos[at : at + 4]) for at in starts]
        found = zip(starts, library.classify(joined), strict=True)
        compare_subjects([(stills[at : at + 4], clip) for at, clip in found])


def compare_cost(jpegs: Path, videos: Sequence[Path]) -> None:
    model = load_model("default")
    extractor, process = Extractor.prepare(model.groups), psutil.Process()

    def cost(path: Path) -> tuple[float, int]:
        start, read = time.process_time(), process.io_counters().read_chars
        hash_file(path)
        extract(str(path), extractor, model.previews)
        return time.process_time() - start, process.io_counters().read_chars - read

    def best(path: Path) -> tuple[float, int]:
        return min(cost(path) for _ in range(3))

    jpeg = statistics.mean(best(path)[0] for path in sorted(jpegs.glob("*.jpg")))
    print(f"A camera JPEG: {jpeg * 1000:.0f} ms")
    for video in videos:
        seconds, read = best(video)
        size, ratio = video.stat().st_size / 1e6, seconds / jpeg
        print(f"{video.name}, {size:,.0f} MB: {ratio:.1f} JPEGs, {seconds:.2f} s,", end=" ")
        print(f"{read / 1e6:.1f} MB read")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["labels", "cost"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--clips", type=int, default=100)
    given = parser.parse_args()
    if given.what == "labels":
        compare_labels(given.folder, given.clips)
    else:
        compare_cost(given.folder, given.videos)
