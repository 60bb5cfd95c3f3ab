"""The sets of pictures within which copies are to be looked for. It reads only the catalog."""

from collections.abc import Iterator

import numpy as np

from photoclass_plugin.catalog import duplicates as stored
from photoclass_plugin.catalog.database import Catalog, Condition, batched
from photoclass_plugin.media import copies
from photoclass_plugin.media.fingerprint import Fingerprint
from photoclass_plugin.records import Progress

LARGEST = 5000  # A set is cut beyond this, which bounds the time and memory that it takes.


def lookalikes(catalog: Catalog, among: Condition, progress: Progress) -> list[list[int]]:
    """Content ids."""
    id_pages, signed_pages = [np.empty(0, np.int64)], [np.empty(0, copies.SIGNATURE)]
    for page in stored.outlines(catalog, among):
        id_pages.append(np.array([row[0] for row in page]))
        signed_pages.append(copies.signatures([row[1:] for row in page]))
        progress("Looking for copies", sum(map(len, id_pages)), None)
    ids, signed = np.concatenate(id_pages), np.concatenate(signed_pages)
    signed_pages.clear()
    found = []
    for group in copies.connected(_likely(catalog, ids, copies.close_pairs(signed))):
        if len(group) > LARGEST:
            group.sort(key=lambda at: signed["bits"][at].tobytes())
        found += [ids[part].tolist() for part in batched(group, LARGEST)]
    return found


def _likely(catalog: Catalog, ids: np.ndarray, pairs: np.ndarray) -> Iterator[tuple[int, int]]:
    for start in range(0, len(pairs), 2000):
        some = pairs[start : start + 2000]
        with catalog.read() as db:
            rows = stored.outlines_by_id(db, np.unique(ids[some]).tolist())
        coarse = {
            at: Fingerprint(w, h, taken, data, None) for at, w, h, taken, data in rows.values()
        }
        for (one, other), (a, b) in zip(some.tolist(), ids[some].tolist(), strict=True):
            if a in coarse and b in coarse and copies.could_be_copy(coarse[a], coarse[b]):
                yield one, other
