"""Drawn patterns that the real networks tell apart, for tests of learning."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

LOOKS = ("dots", "stripes", "writing")


def paint(look, seed):
    rng = np.random.default_rng([seed, LOOKS.index(look)])
    image = Image.new("RGB", (240, 240), tuple(rng.integers(215, 256, 3).tolist()))
    pen, ink = ImageDraw.Draw(image), tuple(rng.integers(0, 130, 3).tolist())
    step = int(rng.integers(26, 40))
    for at in range(0, 240, step):
        if look == "stripes":
            pen.rectangle((at, 0, at + step // 2, 240), ink)
        elif look == "writing":
            pen.text((4, at), "".join(rng.choice(list("etaoinshr  "), 30)), ink, font_size=20)
        else:
            for across in range(0, 240, step):
                pen.circle((across + at % (2 * step) / 2, at), step / 4, ink)
    return image


def paint_varied(look, seed):
    """Turned, zoomed and recoloured, so that no two pass for frames of one burst."""
    rng = np.random.default_rng([seed, LOOKS.index(look), 1])
    side = int(rng.integers(50, 170))
    turned = paint(look, seed).rotate(rng.uniform(-60, 60), Image.Resampling.BICUBIC)
    grey = ImageOps.crop(turned, (240 - side) // 2).resize((240, 240)).convert("L")
    dark, light = rng.integers(0, 110, 3).tolist(), rng.integers(130, 256, 3).tolist()
    return ImageOps.colorize(ImageOps.autocontrast(grey), tuple(dark), tuple(light))
