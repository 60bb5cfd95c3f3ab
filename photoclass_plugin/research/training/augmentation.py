"""Variants of a training image, as it might reach a model by another way."""

import dataclasses
import io
import zlib

import numpy as np
from PIL import Image, ImageOps

from photoclass_plugin.media.picture import Picture

PREVIEW_SIDE = 160
_FILTERS = (Image.Resampling.BOX, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS)


def make_variant(picture: Picture, variant: str) -> Picture:
    """The "plain" picture, its "preview", or a "reframed" one. The same on every call."""
    if variant == "plain":
        return picture
    random = np.random.default_rng(zlib.crc32(picture.pixels.tobytes()))
    change = {"preview": _preview, "reframed": _reframed}[variant]
    pixels = np.asarray(change(Image.fromarray(picture.pixels), random))
    return dataclasses.replace(picture, pixels=pixels)


def _preview(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """As cameras embed it: 160 px, by a filter and at a JPEG quality that vary with the maker."""
    resample = _FILTERS[random.integers(len(_FILTERS))]
    if max(image.size) < PREVIEW_SIDE * min(image.size):
        image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE), resample)
    else:  # `thumbnail` may round a sliver's short side down to nothing.
        wide = image.width > image.height
        image = image.resize((PREVIEW_SIDE, 1) if wide else (1, PREVIEW_SIDE), resample)
    return _recompressed(image, random.integers(60, 96))


def _reframed(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Mirrored, slightly cropped, smaller and recompressed."""
    left, top, right, bottom = random.uniform(0, 0.06, 4) * (image.size * 2)
    box = (left, top, image.width - right, image.height - bottom)
    scale = random.uniform(0.55, 0.9)
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    smaller = image.resize(size, _FILTERS[random.integers(len(_FILTERS))], box)
    return _recompressed(ImageOps.mirror(smaller), random.integers(70, 96))


def _recompressed(image: Image.Image, quality: np.integer) -> Image.Image:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=int(quality))
    return Image.open(stream, formats=["JPEG"])
