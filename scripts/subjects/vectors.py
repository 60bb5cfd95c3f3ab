"""Each image's vectors, by the product's own decoding and networks, cached by source."""

import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.picture import Picture

PREVIEW_SHARE = 0.4
PREVIEW_SIDE = 160
WIDTH = 768
SAVE_EVERY = 1000


def draw(text: str) -> float:
    """A number from 0 to 1 that looks random, and is always the same for the same text."""
    return (zlib.crc32(text.encode()) * 2654435761 % 2**32 + 0.5) / 2**32


def encode(network: str, files: Sequence[Path], cache: Path) -> np.ndarray:
    """The float16 vectors (files, 768). The files are all of one source, which has one cache."""
    known = {}
    if cache.exists():
        with np.load(cache) as stored:
            known = dict(zip(stored["names"], stored["vectors"], strict=True))
    missing = [file for file in files if file.stem not in known]
    for first in range(0, len(missing), SAVE_EVERY):
        extractor = Extractor.prepare([network])
        batch = missing[first : first + SAVE_EVERY]
        known |= {file.stem: _vector(extractor, network, file) for file in batch}
        cache.parent.mkdir(parents=True, exist_ok=True)
        partial = cache.with_suffix(".partial.npz")
        np.savez(partial, names=list(known), vectors=list(known.values()))
        partial.replace(cache)
    return np.array([known[file.stem] for file in files], np.float16).reshape(-1, WIDTH)


def as_scanned(file: Path) -> Picture:
    """A scan mostly reads a camera's small preview, so a share of the images become one."""
    picture = load(file)
    if max(picture.width, picture.height) <= PREVIEW_SIDE or draw(file.stem) >= PREVIEW_SHARE:
        return picture
    preview = Image.fromarray(picture.pixels)
    preview.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    with tempfile.NamedTemporaryFile(suffix=".jpg") as copy:
        preview.save(copy.name, quality=75)
        return replace(load(Path(copy.name)), source="preview")


def _vector(extractor: Extractor, network: str, file: Path) -> np.ndarray:
    return extractor.vectors(as_scanned(file) if network == "semantic" else load(file))[network]
