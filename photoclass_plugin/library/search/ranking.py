"""Search by likeness to a photo, or to words."""

import os
from collections.abc import Callable, Iterator

import numpy as np
from sqlalchemy import ColumnElement, select

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.schema import photos
from photoclass_plugin.catalog.search import RARE, real_path, results
from photoclass_plugin.catalog.similarity import EmbeddingIndex
from photoclass_plugin.encoders.extraction import Extractor, group_version
from photoclass_plugin.errors import FileError, PhotoclassError, cause_of
from photoclass_plugin.library.scan.describing import describe, regular_file_status
from photoclass_plugin.library.scan.likeness import embeddings_of
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import Result, stamp_of

Note = Callable[[str], None]


def embedding_index(space: Workspace, group: str) -> EmbeddingIndex:
    return EmbeddingIndex(space.catalog, space.home.cache, group, group_version(group))


def ranked(
    space: Workspace, how: str, what: str, condition: ColumnElement[bool], note: Note
) -> Iterator[Result]:
    """The photos that meet the condition, best match first."""
    group = "semantic" if how == "like" else "words"
    vector = _photo_vector(space, what) if how == "like" else _text_vector(space, what)
    _mention_gaps(space, group, note)
    unjudged = how == "about"
    with space.catalog.read() as db:  # Few matches are quicker named than sought down the ranking.
        few = list(
            db.scalars(select(photos.c.content_id).where(condition, rows.IS_PRESENT).limit(RARE))
        )
    for cosines in embedding_index(space, group).ranked(vector, few if len(few) < RARE else None):
        with space.catalog.read() as db:
            query = select(photos).where(photos.c.content_id.in_(cosines), condition)
            found = sorted(db.execute(query), key=lambda row: (-cosines[row.content_id], row.id))
            page = results(db, found, cosines)
        if page and unjudged:
            from photoclass_plugin.models.words import matches_well

            unjudged = False
            if not matches_well(page[0].match or 0):
                note(f"Nothing matches {what!r} well. These are the nearest.")
        yield from page


def _mention_gaps(space: Workspace, group: str, note: Note) -> None:
    with space.catalog.read() as db:
        if stored.all_have_vector(db, group, group_version(group)):
            return
        missing = rows.count_photos(
            db, rows.IS_PRESENT, ~stored.has_vector(group, group_version(group))
        )
    if missing:
        fix = "`photoclass scan`" + ("" if group == "words" else " with the default model")
        note(f"{missing:,} photos are not indexed yet, and are left out. {fix} indexes them.")


def _photo_vector(space: Workspace, file: str) -> np.ndarray:
    path = real_path(file)
    with space.catalog.read() as db:
        photo = rows.photo_at(db, path)
        if photo and (not os.path.exists(path) or stamp_of(os.stat(path)) == photo.stamp):
            (known,) = embeddings_of(db, [photo.content_id])
            if known is not None:
                return known
    try:
        regular_file_status(path)
        extractor = Extractor.prepare(["semantic"], space.config.network_folders)
        return space.workers.submit(describe, path, extractor, True).result().vectors["semantic"]
    except (FileError, OSError) as error:
        raise PhotoclassError(f"{path}: {cause_of(error)}") from None


def _text_vector(space: Workspace, text: str) -> np.ndarray:
    from photoclass_plugin.encoders.store import prepare
    from photoclass_plugin.models.words import query_vector

    words = space.config.words
    if not words.enabled:
        raise PhotoclassError(
            'Search by words is off. Run `pip install ".[words]"` in the photoclass checkout, put'
            f" `enabled = true` under [words] in {space.home.config_file}, and run"
            " `photoclass scan`. That downloads an 813 MB network once."
        )
    graph = prepare("words-text", words.network_folder)
    return space.workers.submit(query_vector, graph, text).result()  # The daemon stays small.
