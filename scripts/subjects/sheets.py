"""Numbered contact sheets, on which images are judged for a word."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from subjects import sources

TILE, STRIP = 128, 16
COLUMNS, ROWS = 12, 8


def write_sheets(questions: Mapping[str, Sequence[sources.Image]], folder: Path) -> None:
    """Writes the sheets, and questions.csv with each tile's image, word and number."""
    folder.mkdir(parents=True, exist_ok=True)
    tiles = [
        (image, word, number)
        for word, images in questions.items()
        for number, image in enumerate(images, start=1)
    ]
    with (folder / "questions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((image.id, word, number) for image, word, number in tiles)
    font = ImageFont.load_default(14)
    for page, first in enumerate(range(0, len(tiles), COLUMNS * ROWS)):
        sheet = Image.new("RGB", (COLUMNS * (TILE + 2), ROWS * (TILE + STRIP)), "white")
        for place, (image, word, number) in enumerate(tiles[first : first + COLUMNS * ROWS]):
            left, top = place % COLUMNS * (TILE + 2), place // COLUMNS * (TILE + STRIP)
            ImageDraw.Draw(sheet).text((left, top), f"{number} {word}", "black", font)
            with Image.open(image.file) as picture:
                sheet.paste(picture.resize((TILE, TILE)), (left, top + STRIP))
        sheet.save(folder / f"{page:02}.jpg", quality=88)
