"""Writes generated training images, and a labels file that lists them with the corpus's own.

    python scripts/generate_images.py CORPUS WORK

Needs Debian's fonts-roboto-unhinted, fonts-inter, fonts-liberation, fonts-dejavu-core,
fonts-dkg-handwriting, fonts-breip, fonts-humor-sans, fonts-comic-neue, fonts-noto-color-emoji
and oxygen-icon-theme.
"""

import argparse
import csv
import random
from collections.abc import Iterator
from pathlib import Path

from generated import drawings, paper, screens
from PIL import Image

PER_TEMPLATE = 60
PER_ALTERATION = 250
TEMPLATES = {
    screens.chat: "graphic|text",
    screens.settings: "graphic",
    screens.inbox: "graphic",
    screens.street_map: "graphic",
    screens.feed: "graphic",
    screens.shop: "graphic",
    screens.home_screen: "graphic",
    screens.dashboard: "graphic",
    screens.desktop: "graphic",
    screens.slide: "graphic|text",
    screens.meme: "graphic|photo",
    screens.article: "text|graphic",
    screens.reader: "text|graphic",
    drawings.sticker: "graphic",
    drawings.icon: "graphic",
    drawings.cartoon: "graphic",
    drawings.diagram: "graphic",
    drawings.card: "graphic",
    paper.scanned: "text",
    paper.letter: "text",
    paper.form: "text",
    paper.book: "text",
    paper.receipt: "text",
    paper.notes: "text",
    paper.whiteboard: "text",
}

Row = dict[str, str]


def generate(corpus: Path, work: Path) -> Path:
    """Returns the labels file. Images that are already in `work` are kept."""
    with (corpus / "labels.csv").open(encoding="utf-8", newline="") as file:
        rows = [row | {"path": str(corpus.resolve() / row["path"])} for row in csv.DictReader(file)]
    photos = [row for row in rows if row["kind"] == "photo" and row["set"] == "everyday"]
    (work / "images").mkdir(parents=True, exist_ok=True)
    rows += [*_drawn(photos, work), *_altered(photos, work)]
    return write_labels(rows, work / "labels.csv")


def write_labels(rows: list[Row], labels: Path) -> Path:
    with labels.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(
            file, ["path", "kind", "scene", "source", "set"], extrasaction="ignore"
        )
        writer.writeheader()
        # From collections of one scene each, a model learns the source and not the class.
        writer.writerows(row | {"scene": ""} if row["set"] == "collection" else row for row in rows)
    return labels


def _drawn(photos: list[Row], work: Path) -> Iterator[Row]:
    """Each template is a source of its own, so that it is measured when left out."""
    files = [Path(row["path"]) for row in photos]
    for template, kind in TEMPLATES.items():
        source = f"generated-{template.__name__}"
        for number in range(PER_TEMPLATE):
            path = f"images/{template.__name__}-{number}.jpg"
            if not (work / path).exists():
                random.seed(path)
                _save(template(files), work / path)
            yield {"path": path, "kind": kind, "source": source, "set": "generated"}


def _altered(photos: list[Row], work: Path) -> Iterator[Row]:
    """These keep their original's source, and so stay with it in every split."""
    for change in (paper.overexposed, paper.night, paper.monochrome, paper.framed):
        name = change.__name__
        for number, row in enumerate(random.Random(name).sample(photos, PER_ALTERATION)):
            path = f"images/{name}-{number}.jpg"
            if not (work / path).exists():
                random.seed(path)
                with Image.open(row["path"]) as photo:
                    _save(change(photo.convert("RGB")), work / path)
            # In `scene` they would count their original's errors twice, and teach nothing new.
            yield row | {"path": path, "scene": "", "set": name}


def _save(image: Image.Image, path: Path) -> None:
    image.thumbnail((320, 320), Image.Resampling.BOX)
    image.save(path, quality=95, subsampling=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    print(generate(**vars(parser.parse_args())))
