"""Generated screens, memes, papers and QR codes, which the lists have too few kinds of."""

import random
from pathlib import Path

import cv2
from generated import paper, screens
from generated.canvas import (
    BOLD,
    HAND,
    MONO,
    SANS,
    SERIF,
    WHITE,
    Canvas,
    chance,
    colour,
    font,
    grey,
    words,
)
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


def title_card(photos: Photos) -> Image.Image:
    """A video's still with a coloured title, which is no meme."""
    c = Canvas((640, random.choice([360, 480])), photos)
    bar = (c.height - 360) // 2
    c.box((0, 0, c.width, c.height), (0, 0, 0))
    c.photo((0, bar, c.width, c.height - bar))
    x, y = random.randint(15, 260), bar + random.randint(10, 220)
    for _ in range(random.randint(1, 3)):
        size, text = random.randint(30, 80), words(1, 3)
        face = font(random.choice(BOLD + SERIF), size)
        text = text.upper() if chance(0.6) else text
        if chance(0.3):
            c.box(c.draw.textbbox((x, y), text, face, stroke_width=8), colour(value=0.5))
        style = {"stroke_width": random.randint(0, 4), "stroke_fill": grey(0, 80)}
        c.draw.text((x, y), text, colour((0.2, 1), 1), face, **style)
        y += size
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
    """A receipt that fills the picture, mostly flat from a scanner."""
    c = _printed_receipt(photos)
    return paper._photographed(c) if chance(0.3) else _askew(c.image)


def flatbed_receipt(photos: Photos) -> Image.Image:
    return _uncropped(ImageOps.autocontrast(_askew(_printed_receipt(photos).image), (0, 30)))


def flatbed_note(photos: Photos) -> Image.Image:
    """Without these, anything small on a white page passes for a receipt."""
    note = random.choice([sketch, paper.notes])(photos)
    return _uncropped(ImageOps.autocontrast(note, (0, 50)) if chance(0.5) else note)


def _uncropped(slip: Image.Image) -> Image.Image:
    """As a scanner gives it: small, on a white page."""
    width = int(max(slip.width * random.uniform(1.1, 3.2), slip.height * 0.75))
    page = Image.new("RGB", (width, int(width * 1.41)), WHITE)
    left, top = random.triangular(0, 1), random.uniform(0, 0.5)
    page.paste(slip, (int(left * (width - slip.width)), int(top * (page.height - slip.height))))
    return page


def table_page(photos: Photos) -> Image.Image:
    """A scanned page of figures, which is no receipt."""
    c = Canvas((640, 860), photos)
    c.box((0, 0, 640, 860), WHITE)
    c.face, size = random.choice(SANS + SERIF + MONO), random.randint(9, 13)
    c.heading(random.randint(60, 240), 50, 14)
    top, end = 100, random.randint(300, 720)
    while top < end:
        box = (60, top, 590, min(top + random.randint(80, 400), 810))
        if chance(0.75):
            paper._table(c, box, size)
        else:
            c.prose(box, size)
        top = box[3] + random.randint(20, 60)
    return _askew(c.image)


def sketch(photos: Photos) -> Image.Image:
    """Scribbled words, boxes and lines on plain, ruled or squared paper."""
    c = Canvas(random.choice([(700, 500), (500, 700)]), photos)
    step, ruling = random.randint(12, 26), random.choice([grey(170, 225), (180, 200, 225)])
    directions = random.randint(0, 2)
    for at in range(0, 700, step):
        for ends in [(0, at, 700, at), (at, 0, at, 700)][:directions]:
            c.draw.line(ends, ruling)
    pen, face = random.choice([*paper.MARKERS[:2], grey(60, 120)]), random.choice(HAND[:2])
    size, boxes = random.randint(15, 24), random.choice([0, 0.5, 0.9])

    def stroke(*corners: tuple[float, float]) -> None:
        shaky = [(random.gauss(x, 2.5), random.gauss(y, 2.5)) for x, y in corners]
        c.draw.line(shaky, pen, random.randint(1, 2))

    for y in range(40, c.height - 70, random.randint(70, 110) if boxes else size + 12):
        x = random.randint(20, 120)
        while x < c.width - 120 and chance(0.88):
            top, right = y + random.gauss(0, 3 + 10 * boxes), x + random.randint(60, 100)
            c.line(x + 5, top + 8, words(1, 3)[:9], size, pen, face)
            if chance(boxes):
                stroke((x, top), (right, top), (right, top + 44), (x, top + 44), (x, top))
                turn = random.choice([22, 22, 80])
                stroke((right, top + 22), (right + 40, top + 22), (right + 42, top + turn))
            x = right + 45 * bool(boxes)
    return paper._photographed(c) if chance(0.55) else _askew(c.image)


def _askew(page: Image.Image) -> Image.Image:
    return page.rotate(random.gauss(0, 1), Image.Resampling.BILINEAR, fillcolor=WHITE)


def _printed_receipt(photos: Photos) -> Canvas:
    """A centred address, items, totals and thanks."""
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
    return c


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
    flatbed_receipt: 160,
    flatbed_note: 80,
    table_page: 130,
    sketch: 130,
    title_card: 80,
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
