"""The pictures in a report: an image itself, or what a feature sees in it."""

import io
from base64 import b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from photoclass_plugin.errors import FileError
from photoclass_plugin.features import colour, layout, palettes, texture
from photoclass_plugin.features.measures import SIDE
from photoclass_plugin.features.view import View, resized
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.thumbnails import render
from photoclass_plugin.workers import Workers

THUMBNAIL_SIDE = 240
PLAIN = "plain"


def skin(view: View) -> np.ndarray:
    return view.rgb * colour.is_skin(view.rgb)[..., None]


def zones(view: View) -> np.ndarray:
    swatches = np.array([ImageColor.getrgb(name) for name in palettes.ZONES], np.uint8)
    return swatches[layout.most_frequent(view.zones)]


def wavelets(view: View) -> np.ndarray:
    """Each level's three bands of detail round the coarser levels, each at its full contrast."""
    bands = (np.sqrt(abs(band)) for band in texture.wavelet_bands(view.grey))
    *details, mosaic = (band / (band.max() or 1) for band in bands)
    while details:
        *details, horizontal, vertical, diagonal = details
        height, width = diagonal.shape  # An odd side was rounded up when it was halved.
        mosaic = np.block([[mosaic[:height, :width], vertical], [horizontal, diagonal]])
        mosaic[height], mosaic[:, width] = 1, 1  # Lines between the bands.
    return (255 * mosaic).astype(np.uint8)


VIEWS: dict[str, Callable[[View], np.ndarray]] = {f.__name__: f for f in (skin, zones, wavelets)}


def data_urls(wanted: Iterable[tuple[Path, str]]) -> dict[tuple[Path, str], str]:
    """By file and view, for those of the files that can still be read."""
    found = {}
    with Workers() as workers:
        for job, future in workers.stream(_data_url, wanted):
            with suppress(FileError, OSError):
                found[job] = future.result()
    return found


def _data_url(job: tuple[Path, str]) -> str:
    """In a worker."""
    path, view = job
    if view == PLAIN:
        format, data = "jpeg", render(str(path), THUMBNAIL_SIDE)[0]
    else:
        pixels = VIEWS[view](View(resized(load(path).pixels, SIDE)))
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        format, data = "png", file.getvalue()
    return f"data:image/{format};base64,{b64encode(data).decode()}"
