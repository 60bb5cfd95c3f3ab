"""How alike two of the catalog's pictures are."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.vectors import Content
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.media.comparing import correlation
from photoclass_plugin.media.fingerprint import Fingerprint


def fingerprint_of(content: Content) -> Fingerprint:
    return Fingerprint(
        content.width, content.height, content.taken, content.fingerprint, content.pixel_digest
    )


def same_moment(one: Content, other: Content, cosine: float | None) -> bool:
    """For files already known to be near in time or name: a burst, or a RAW and its JPEG."""
    if cosine is not None:
        return cosine > 0.8
    return correlation(fingerprint_of(one).grey(), fingerprint_of(other).grey()) > 0.8


def embeddings_of(db: Connection, content_ids: Sequence[int]) -> list[np.ndarray | None]:
    vectors = stored.load_vectors(db, set(content_ids), {"semantic": group_version("semantic")})
    return [vectors[content_id].get("semantic") for content_id in content_ids]


def cosine_between(one: np.ndarray | None, other: np.ndarray | None) -> float | None:
    if one is None or other is None:
        return None
    return float(one.astype(np.float32) @ other.astype(np.float32))
