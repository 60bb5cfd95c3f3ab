"""Reads the evidence for `blurry` and `screenshot` of photos that were scanned without it."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from photoclass_plugin.catalog import contents, photos
from photoclass_plugin.catalog.database import Condition
from photoclass_plugin.classify.predicting import classify_stored, stored_inputs
from photoclass_plugin.encoders import evidence
from photoclass_plugin.errors import FileError
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.records import is_unchanged, no_progress, stamp_of
from photoclass_plugin.workflows.workspace import Workspace

BATCH = 32


def still_due(count: int) -> str:
    return (
        f"{count:,} of the photos from before the upgrade have yet to be checked for blur and"
        " screenshots. `photoclass watch` or `photoclass scan --update-keywords` does that."
    )


def examine_photos(space: Workspace, within: Condition, give_way: Callable[[], bool]) -> int:
    """Under the scan lock. Returns how many are left. New labels are held, as an upgrade's."""
    catalog, models, due = space.catalog, space.catalog_models(), within & photos.EVIDENCE_DUE

    def read(job: tuple[photos.Photo, list[str]]) -> Vectors | None:
        """None for a file out of reach, as on an unplugged drive. It stays due."""
        (photo, groups), path = job, photos.path_of(job[0])
        try:
            if groups and is_unchanged(photo.stamp, stamp_of(os.stat(path))):
                return space.workers.submit(evidence.examine, path, groups).result()
        except OSError:
            return None
        except FileError:
            pass
        return {}

    with ThreadPoolExecutor(space.workers.count + 1) as threads:
        for page in photos.pages(catalog, due, BATCH, space.progress, "Looking for blur"):
            jobs = zip(page, models.lacking(*stored_inputs(catalog, models, page)), strict=True)
            done = [
                pair
                for pair in zip(page, threads.map(read, jobs), strict=True)
                if pair[1] is not None
            ]
            ids = [photo.id for photo, found in done if found]
            rows = [(photo.content_id, "decode", found) for photo, found in done if found]
            with catalog.write() as db:
                contents.save_vectors(db, rows, evidence.VERSIONS)
                photos.update_many(db, ids, classified_by="")
                photos.update_many(db, [photo.id for photo, _ in done], evidence_due=False)
            classify_stored(catalog, models, photos.with_id(ids), no_progress)
            if give_way():
                break
    with catalog.read() as db:
        return photos.count(db, due)
