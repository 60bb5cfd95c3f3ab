"""Fills in the vectors for search by words, after tagging is done. It resumes where it stopped."""

from collections.abc import Callable
from contextlib import closing

from sqlalchemy import ColumnElement, select

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.database import batched, pages
from photoclass_plugin.catalog.schema import photos
from photoclass_plugin.encoders.extraction import Extractor, group_version
from photoclass_plugin.errors import FileError, cause_of
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.scan.describing import describe_known
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import Progress
from photoclass_plugin.workers import stream

BATCH = 16


def not_indexed() -> ColumnElement[bool]:
    return rows.IS_PRESENT & ~stored.has_vector("words", group_version("words"))


def fill(
    space: Workspace,
    within: ColumnElement[bool],
    report: Report,
    progress: Progress,
    hurry: Callable[[], bool],
) -> None:
    config, catalog = space.config, space.catalog
    if not config.words.enabled:
        return
    with catalog.read() as db:
        total, done = rows.count_photos(db, not_indexed(), within), 0
    if not total:
        return
    extractor = Extractor.prepare(["words"], config.network_folders)
    space.workers.release()  # So that no worker holds two networks.
    query = select(photos).where(not_indexed(), within)
    due = (photo for page in pages(catalog, query) for photo in page)
    jobs = ((photo.content_id, rows.path_of(photo), photo.stamp, extractor) for photo in due)
    with closing(
        stream(space.workers, describe_known, jobs, 2 * BATCH + space.workers.count)
    ) as results:
        for batch in batched(results, BATCH):
            described = []
            for (content_id, path, _, _), future in batch:
                try:
                    described.append((content_id, *future.result()))
                except (FileError, OSError) as error:
                    report.unreadable.add(path, cause_of(error))
            with catalog.write() as db:
                stored.save_vectors(db, described, {"words": group_version("words")})
                if any(facet.words for facet in config.facets.values()):
                    seen = photos.c.content_id.in_([content_id for content_id, *_ in described])
                    db.execute(photos.update().where(seen).values(scored_by=""))
            report.indexed += len(described)
            progress("Indexing for words", done := done + len(batch), max(done, total))
            if done < total and hurry():
                report.unfinished = True
                break
    space.workers.release()
