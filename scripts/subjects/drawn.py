"""Generated screens, memes, papers and QR codes, which the lists have too few kinds of."""

import random
from pathlib import Path

import cv2
from generated import paper, screens
from generated.canvas import BOLD, MONO, SANS, WHITE, Canvas, chance, colour, font, grey, words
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


def till_roll(photos: Photos) -> Image.Image:
    """A receipt with a centred address, items, totals and thanks, mostly flat from a scanner."""
    size, height = random.randint(12, 16), random.randint(560, 1000)
    c = Canvas((340, height), photos)
    c.face, c.ink = random.choice(MONO + SANS), grey(10, 110)
    c.box((0, 0, c.width, height), grey(238, 255))
    face, y = font(c.face, size), random.randint(30, 90)
    blocks = ["centred", "pairs", "items", "totals", "totals", "centred"]
    for block in blocks:
        for _ in range(random.randint(2, height // 90 if block == "items" else 6)):
            text, price = words(1, 4)[:22], f"{random.uniform(0, 90):.2f}"
            text = text.upper() if chance(0.6) else text
            if block == "centred":
                c.draw.text((170, y), text, c.ink, face, "ma")
            elif block == "pairs":
                c.line(24, y, f"{text[:9]}: {random.getrandbits(30)}", size)
            else:
                c.line(
                    24 if block == "items" else 110, y, text[: 20 if block == "items" else 12], size
                )
                c.draw.text((316, y), price, c.ink, face, "ra")
            y += size + 4
        c.draw.text((170, y), random.choice("-=* ") * (480 // size), c.ink, face, "ma")
        y += size + random.randint(4, 20)
    c.height = min(height, y + random.randint(20, 120))
    c.image = c.image.crop((0, 0, c.width, c.height))
    if chance(0.3):
        return paper._photographed(c)
    return c.image.rotate(random.gauss(0, 1), Image.Resampling.BILINEAR, fillcolor=WHITE)


COUNTS = {
    **dict.fromkeys([screens.chat, screens.feed, screens.shop, screens.home_screen], 30),
    **dict.fromkeys([screens.settings, screens.inbox, screens.street_map, screens.article], 15),
    **dict.fromkeys([screens.dashboard, screens.desktop, screens.reader], 15),
    **dict.fromkeys([paper.scanned, paper.letter, paper.form, paper.book], 25),
    **dict.fromkeys([paper.receipt, paper.notes, paper.whiteboard], 60),
    screens.meme: 140,
    captioned: 260,
    qr_code: 120,
    till_roll: 100,
}


def draw_all(corpus: Path, folder: Path) -> None:
    """Writes the images that `folder` lacks."""
    folders = ("mixed-snapshots", "imagenet-samples", "human-seg", "yt8m-thumbs")
    photos = [file for name in folders for file in sorted((corpus / name).iterdir())]
    folder.mkdir(parents=True, exist_ok=True)
    for template, count in COUNTS.items():
        for number in range(count):
            file = folder / f"{template.__name__}-{number}.jpg"
            if not file.exists():
                random.seed(file.name)
                image = template(photos)
                image.thumbnail((448, 448))
                image.convert("RGB").save(file, quality=90)
