"""The catalog's tables. migrations/ creates them, and a test keeps the two alike."""

import os
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text

REVISION = "0002"


class FileText(sa.TypeDecorator[str]):
    """Text that may hold a file name, which need not be valid UTF-8."""

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: Any) -> str | None:
        return None if value is None else os.fsdecode(value)


class Presence(StrEnum):
    PRESENT = "present"
    PAIRED = "paired"
    """There, as the clip of a Live Photo whose still is present."""
    UNREADABLE = "unreadable"
    OFFLINE = "offline"
    GONE = "gone"
    REPLACED = "replaced"
    """Gone, and another picture has taken its path."""


metadata = sa.MetaData()


def _table(name: str, *parts: Any, **options: Any) -> Table:
    return Table(name, metadata, Column("id", Integer, primary_key=True), *parts, **options)


def _by_photo_and_class(name: str, *parts: Any) -> Table:
    photo = Column("photo_id", Integer, ForeignKey("photos.id"), primary_key=True)
    class_id = Column("class_id", Integer, ForeignKey("classes.id"), primary_key=True)
    return Table(name, metadata, photo, class_id, *parts, sqlite_with_rowid=False)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


roots = Table(
    "roots", metadata, Column("folder", FileText, primary_key=True), _required("online", Boolean)
)

# Files that the running scan has found and not yet read.
inbox = _table("inbox", _required("path", FileText, unique=True))

# What follows from a file's bytes, shared by its copies.
contents = _table(
    "contents",
    _required("sha256", sa.LargeBinary, unique=True),
    _required("size", Integer),
    _required("width", Integer),
    _required("height", Integer),
    Column("taken", Text, index=True),  # EXIF's, which tells pictures apart.
    _required("fingerprint", sa.LargeBinary),
    Column("pixel_digest", sa.LargeBinary, index=True),
    Column("duration", Float),  # A video's, in seconds.
    Column("live_id", Text),  # Apple's content identifier. NULL if it was never looked for.
    Index("ix_contents_videos", "duration", sqlite_where=sa.text("duration IS NOT NULL")),
    Index("ix_contents_live_id", "live_id", sqlite_where=sa.text("live_id != ''")),
    sqlite_autoincrement=True,
)

# An encoder's new version is stored beside the old one.
vectors = _table(
    "vectors",
    _required("content_id", ForeignKey("contents.id", ondelete="CASCADE")),
    _required("group_name", Text, index=True),
    _required("version", Integer),
    _required("source", Text),
    _required("dtype", Text),
    _required("data", sa.LargeBinary),
    Index("ix_vectors_content", "content_id", "group_name", "version", unique=True),
    sqlite_autoincrement=True,
)

# What `duplicates` found when it decoded two look-alikes.
comparisons = Table(
    "comparisons",
    metadata,
    Column("better", ForeignKey("contents.id", ondelete="CASCADE"), primary_key=True),
    Column("other", ForeignKey("contents.id", ondelete="CASCADE"), primary_key=True, index=True),
    _required("likeness", Text),
    sqlite_with_rowid=False,
)

# Of the videos that `duplicates` has read to the end.
whole_hashes = Table(
    "whole_hashes",
    metadata,
    Column("photo_id", ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True),
    _required("stamp", Text),
    _required("sha256", sa.LargeBinary),
)

photos = _table(
    "photos",
    _required("folder", FileText),  # Absolute, and ends with the separator.
    _required("name", FileText),
    _required("presence", Text, index=True),
    _required("stamp", Text),  # Empty to have the file read again.
    _required("sidecar_stamp", Text, server_default=""),
    _required("sidecar_orientation", Integer, server_default="0"),
    Column("content_id", ForeignKey("contents.id")),
    Column("taken", Text, index=True),  # As a photo program shows it.
    Column("taken_from", Text),  # A DateSource. NULL to have date and keywords read again.
    _required("keywords", FileText, server_default=sa.text("x''")),  # The user's own, for `tag:`.
    Column("error", FileText),
    _required("blank", Boolean, server_default="0"),
    _required("classified_by", Text, server_default=""),  # The active models' identity.
    Column("inode", Integer),  # Tells a moved file from a copy. Catalog 0001 had none.
    Column("still_id", Integer),  # The photo that a Live Photo's clip belongs to, or last did.
    Index("ix_photos_still", "still_id", sqlite_where=sa.text("still_id IS NOT NULL")),
    _required("evidence_due", Boolean, server_default="0"),  # See encoders/evidence.py.
    Index("ix_photos_evidence_due", "id", sqlite_where=sa.text("evidence_due = 1")),
    _required("hidden", Boolean, server_default="0"),  # See export/immich/writers.py.
    Index("ix_photos_hidden", "id", sqlite_where=sa.text("hidden = 1")),
    Index("ix_photos_path", "folder", "name"),
    Index("ix_photos_content", "content_id", "presence", "hidden"),
    Index("ix_photos_metadata_due", "id", sqlite_where=sa.text("taken_from IS NULL")),
    Index("ix_photos_blank", "id", sqlite_where=sa.text("blank = 1")),
    sqlite_autoincrement=True,
)

facets = _table(
    "facets",
    _required("name", Text),
    _required("multiple", Boolean),  # Whether a photo may have several of its classes.
    Column("position", Integer),  # Only a model's facets have one.
    Column("only_for", Integer),  # The id of the class that a photo must have.
    Index("ix_facets_name", "name", "multiple", unique=True),
)

classes = _table(
    "classes",
    _required("facet_id", ForeignKey("facets.id")),
    _required("name", Text),  # Empty for "none of these", and for the facet as a whole.
    Column("position", Integer),  # Only a model's classes have one.
    Index("ix_classes_name", "facet_id", "name", unique=True),
)

predictions = _by_photo_and_class(
    "predictions",
    _required("confidence", Float),
    _required("accepted", Boolean),
    _required("model", Text),
    Column("shares", Text),  # JSON, by class.
    Column("refusal", Text),
)

answers = _by_photo_and_class(
    "answers",
    _required("choice", Text),  # yes, no or cleared.
    _required("time", Float),
)

exports = _by_photo_and_class(
    "exports",
    Column("state", Text),
    _required("conflict", Boolean),
    Index("ix_exports_state", "state"),
)

# What follows from the last three tables, stored for search.
labels = _by_photo_and_class(
    "labels",
    _required("state", Text),
    _required("confidence", Float),
    Index("ix_labels_class", "class_id", "state", "confidence"),
)

# Triggers keep the next two tables, so that `status` need not count a million rows.
# Neither counts a hidden photo.
photo_counts = Table(
    "photo_counts",
    metadata,
    Column("presence", Text, primary_key=True),
    _required("photos", Integer),
)

# Of the present photos only.
label_counts = Table(
    "label_counts",
    metadata,
    Column("class_id", Integer, primary_key=True),
    Column("state", Text, primary_key=True),
    _required("photos", Integer),
    sqlite_with_rowid=False,
)

# Where labels are exported to, with a digest of the settings that were last applied there.
targets = Table(
    "targets",
    metadata,
    Column("name", Text, primary_key=True),
    _required("settings", Text),
    Column("state", sa.JSON),  # What the target remembers between runs.
)

# catalog/assets.py explains the columns.
immich_assets = Table(
    "immich_assets",
    metadata,
    Column("id", Text, primary_key=True),
    _required("path", FileText, index=True),
    _required("owner", Text),
    Column("library", Text),
    _required("standing", Text),
    _required("ready", Boolean),
    _required("updated", Float),
    _required("noticed", Float),
    _required("read", Float),
    Column("photo_id", ForeignKey("photos.id"), index=True),
    _required("tags", sa.JSON),
    _required("writer", Text),
    Column("sent", sa.JSON(none_as_null=True)),
    _required("goal", Text),
    _required("tries", Integer),
    Index("ix_immich_assets_library", "library", "writer"),
    Index("ix_immich_assets_sent", "id", sqlite_where=sa.text("sent IS NOT NULL")),
)

# The photos that a target has yet to catch up with.
outbox = Table(
    "outbox",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("target", Text, primary_key=True),
    _required("revision", Integer, server_default="0"),  # Goes up with each further change.
    Column("error", FileText),
    Column("moved_from", FileText),
    sqlite_with_rowid=False,
)

runs = _table(
    "runs", _required("command", Text), _required("started", Text), _required("finished", Boolean)
)

# Each change to a target, recorded before it is made.
journal = _table(
    "journal",
    _required("run_id", ForeignKey("runs.id"), index=True),
    _required("photo_id", ForeignKey("photos.id"), index=True),
    _required("file", FileText),
    _required("created", Boolean),
    _required("added", sa.JSON),
    _required("removed", sa.JSON),
    _required("tags", sa.JSON, default={}),  # Of catalog 0001. Dropping it would copy the table.
    _required("changed_keys", sa.JSON),  # Those of labels.py whose tag the change wrote.
    _required("last_written", Text),
    _required("done", Boolean),
    _required("target", Text, server_default="xmp"),
    Index("ix_journal_unfinished", "id", sqlite_where=sa.text("done = 0")),
    sqlite_autoincrement=True,
)

spot_checks = Table(
    "spot_checks",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("facet_id", ForeignKey("facets.id"), primary_key=True),
    _required("model", Text),
    _required("confidence", Float),
    _required("wrong", Boolean),
)

# Each attempt to learn one facet from the owner's answers.
training_runs = _table(
    "training_runs",
    _required("class_id", ForeignKey("classes.id")),  # A facet as a whole, or one subject.
    _required("finished", Text),
    _required("training_set", Text),  # A digest of what was learnt from.
    _required("answers", Integer),
    _required("adopted", Boolean),
    _required("cleared", Integer),
    _required("note", Text),
    _required("added", Integer),  # Keywords.
    _required("removed", Integer),
)
