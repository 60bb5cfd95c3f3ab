"""Whether two files hold one picture, or two shots of one moment."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.vectors import Content
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.library.scan.describing import SKETCH_SIDE


def same_picture(old: Content, new: Content, cosine: float | None) -> bool:
    """True after a rewrite of metadata or an ordinary edit: turning, toning, cropping.

    `cosine` is that of their embeddings, if both have one.
    """
    sketch = _sketch(new)
    turns = [np.rot90(side, times) for side in (sketch, sketch.T) for times in range(4)]
    agreement = max(_correlation(_sketch(old), turned) for turned in turns)
    if old.taken and new.taken:
        if old.taken != new.taken:
            return agreement > 0.99  # A corrected date, and not the next shot of a series.
        return agreement > 0.5 or cosine is None or cosine > 0.4
    return agreement > 0.92 or (cosine is not None and cosine > 0.85)


def same_pixels(old: Content, new: Content) -> bool:
    return (old.width, old.height) == (new.width, new.height) and (
        _correlation(_sketch(old), _sketch(new)) > 0.99
    )


def same_moment(one: Content, other: Content, cosine: float | None) -> bool:
    """For files already known to be near in time or name: a burst, or a RAW and its JPEG."""
    if cosine is not None:
        return cosine > 0.8
    return _correlation(_sketch(one), _sketch(other)) > 0.8


def embeddings_of(db: Connection, content_ids: Sequence[int]) -> list[np.ndarray | None]:
    vectors = stored.load_vectors(db, set(content_ids), {"semantic": group_version("semantic")})
    return [vectors[content_id].get("semantic") for content_id in content_ids]


def cosine_between(one: np.ndarray | None, other: np.ndarray | None) -> float | None:
    if one is None or other is None:
        return None
    return float(one.astype(np.float32) @ other.astype(np.float32))


def _sketch(content: Content) -> np.ndarray:
    return np.frombuffer(content.sketch, np.uint8).reshape(SKETCH_SIDE, -1).astype(np.float32)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    if min(one.std(), other.std()) < 1:  # Flat pictures have no pattern to compare.
        return float(np.abs(one - other).max() < 4)
    return float(np.corrcoef(one.ravel(), other.ravel())[0, 1])
