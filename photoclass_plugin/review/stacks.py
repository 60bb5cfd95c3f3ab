"""The photos that one answer covers: copies, a RAW file with its JPEG, and bursts."""

import numpy as np

from photoclass_plugin.catalog import contents, photos
from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.media.pairs import raw_partners

ALIKE = 0.8  # Of two fingerprints, where there is no network.


def stacked_with(db: Db, photo: photos.Photo, among: Condition) -> list[photos.Photo]:
    """Near in bytes, name or time, and alike to look at."""
    if not (others := photos.near(db, photo, among)):
        return []
    content_ids = [each.content_id for each in (photo, *others)]
    stored = contents.by_id(db, content_ids)
    own, *vectors = contents.vectors_of(db, content_ids, DINOV2)

    def is_alike(other: photos.Photo, vector: np.ndarray | None) -> bool:
        # Their looks may differ, as the camera can crop the JPEG or make it black and white.
        if other.folder == photo.folder and raw_partners(photo.name, [photo.name, other.name]):
            times = {stored[each.content_id].taken for each in (photo, other)}
            if len(times) == 1 and None not in times:
                return True
        if own is not None and vector is not None:
            return own.astype(np.float32) @ vector > DINOV2.same_moment
        from photoclass_plugin.media.comparing import correlation

        greys = (contents.fingerprint_of(stored[p.content_id]).grey() for p in (photo, other))
        return correlation(*greys) > ALIKE

    return [other for other, vector in zip(others, vectors, strict=True) if is_alike(other, vector)]
