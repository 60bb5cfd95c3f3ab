"""Ties our XMP record to its picture, so that another that takes the name inherits nothing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from photoclass_plugin.catalog import journal, photos
from photoclass_plugin.catalog.contents import Content, fingerprint_of
from photoclass_plugin.catalog.database import Db
from photoclass_plugin.export.xmp.changes import LastWritten
from photoclass_plugin.export.xmp.keywords.user_edits import Reading
from photoclass_plugin.export.xmp.record import Record
from photoclass_plugin.media.picture_id import is_about, picture_id
from photoclass_plugin.media.sidecar_names import sidecar_stamp
from photoclass_plugin.records import Tag


def own_part(
    reading: Reading, content: Content, last_written: LastWritten
) -> tuple[Reading, set[str]]:
    """The reading without what is about another picture, and the facets of that.

    Version 1 names no picture, and is trusted. So is a text that we wrote for this photo: the
    catalog has followed it through edits that the text alone cannot.
    """
    texts = {tag.picture for tag in reading.tags if tag.picture}
    foreign = {t for t in texts if not is_about(t, fingerprint_of(content), content.sha256)}
    if foreign:
        foreign -= {Record.from_json(text).picture for text in last_written.values()}
    if not foreign:
        return reading, set()
    own = [tag for tag in reading.tags if tag.picture not in foreign]
    return Reading(own, []), {tag.facet for tag in reading.tags if tag.picture in foreign}


def copies_left(db: Db, target: str, new: Sequence[photos.Photo]) -> dict[int, dict[Path, str]]:
    """By new photo, what we copied from the last one of its name into a sidecar with no record."""
    ids, left = {photos.path_of(photo): photo.id for photo in new}, dict[int, dict[Path, str]]()
    for old in photos.find(db, photos.replaced_by(new)) if new else ():
        if old.sidecar_stamp == sidecar_stamp(old.folder, old.name) and photos.path_of(old) in ids:
            for file, text in journal.last_written(db, target, [old.id])[old.id].items():
                if (record := Record.from_json(text)).seed and not record.tags:
                    copies = Record(seed=record.seed, seeded=record.seeded)
                    left[ids[photos.path_of(old)]] = {file: copies.to_json()}
    return left


def with_picture(tags: Sequence[Tag], content: Content, reading: Reading | None) -> list[Tag]:
    if not tags:
        return []
    text = picture_id(fingerprint_of(content), content.sha256, reading.picture if reading else "")
    return [replace(tag, picture=text) for tag in tags]
