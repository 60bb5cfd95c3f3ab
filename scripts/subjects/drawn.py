"""Generated screens, memes, papers and QR codes, which the lists have too few kinds of."""

import random
from pathlib import Path

import cv2
from generated import paper, screens
from generated.canvas import BOLD, WHITE, Canvas, chance, colour, font, grey, words
from PIL import Image, ImageOps

Photos = list[Path]


def captioned(photos: Photos) -> Image.Image:
    """A photo with outlined capitals along its top and bottom."""
    c = Canvas((500, random.randint(340, 620)), photos)
    c.photo((0, 0, c.width, c.height))
    c.face, size = random.choice(BOLD), random.randint(32, 48)
    for y, anchor in random.sample([(10, "ma"), (c.height - 10, "md")], 2 if chance(0.8) else 1):
        text = "\n".join(c.wrapped(words(3, 7).upper(), 480, size)[:2])
        style = {"align": "center", "stroke_width": 3, "stroke_fill": "black"}
        c.draw.text((250, y), text, WHITE, font(c.face, size), anchor, **style)
    return c.image


def qr_code(photos: Photos) -> Image.Image:
    """A code on a sheet or a phone's screen, or stuck on something."""
    modules = cv2.QRCodeEncoder.create().encode(words(2, 14))
    side = random.randint(130, 380)
    code = Image.fromarray(modules).resize((side, side), Image.Resampling.NEAREST)
    code = ImageOps.colorize(code, grey(0, 50), grey(215, 255))
    c = Canvas((480, random.choice([480, 640, 900])), photos)
    if chance(0.4):
        c.photo((0, 0, c.width, c.height))
    else:
        c.box((0, 0, c.width, c.height), colour((0, 0.5), 0.95) if chance(0.4) else c.paper)
        c.prose((30, 20, 450, random.randint(60, c.height)), random.randint(14, 28))
    c.image.paste(code, (random.randint(10, 470 - side), random.randint(40, c.height - side)))
    return paper._photographed(c) if chance(0.75) else c.image


COUNTS = {
    **dict.fromkeys([screens.chat, screens.feed, screens.shop, screens.home_screen], 30),
    **dict.fromkeys([screens.settings, screens.inbox, screens.street_map, screens.article], 15),
    **dict.fromkeys([screens.dashboard, screens.desktop, screens.reader], 15),
    **dict.fromkeys([paper.scanned, paper.letter, paper.form, paper.book], 25),
    **dict.fromkeys([paper.receipt, paper.notes, paper.whiteboard], 60),
    screens.meme: 80,
    captioned: 150,
    qr_code: 120,
}


def draw_all(corpus: Path, folder: Path) -> None:
    """Writes the images that `folder` lacks."""
    photos = sorted((corpus / "mixed-snapshots").iterdir()) + sorted(corpus.glob("scene15/*"))
    folder.mkdir(parents=True, exist_ok=True)
    for template, count in COUNTS.items():
        for number in range(count):
            file = folder / f"{template.__name__}-{number}.jpg"
            if not file.exists():
                random.seed(file.name)
                image = template(photos)
                image.thumbnail((448, 448))
                image.convert("RGB").save(file, quality=90)
