"""The catalog's tables. migrations/ creates them, and a test keeps the two alike."""

import os
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

REVISION = "0002"


class FileText(TypeDecorator[str]):
    """Text that may hold a file name, which need not be valid UTF-8."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: Any) -> str | None:
        return None if value is None else os.fsdecode(value)


class Presence(StrEnum):
    PRESENT = "present"
    UNREADABLE = "unreadable"
    OFFLINE = "offline"
    GONE = "gone"
    REPLACED = "replaced"
    """Gone, and another picture has taken its path."""


metadata = MetaData()

roots = Table(
    "roots",
    metadata,
    Column("folder", FileText, primary_key=True),
    Column("online", Boolean, nullable=False),
)

# Files that the running scan has found and not yet read.
inbox = Table(
    "inbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("path", FileText, nullable=False, unique=True),
)

# What follows from a file's bytes, shared by its copies.
contents = Table(
    "contents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sha256", LargeBinary, nullable=False, unique=True),
    Column("size", Integer, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("taken", Text),
    Column("fingerprint", LargeBinary, nullable=False),
    Column("pixel_digest", LargeBinary, index=True),
    sqlite_autoincrement=True,
)

vectors = Table(
    "vectors",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("content_id", ForeignKey("contents.id", ondelete="CASCADE"), nullable=False),
    Column("group_name", Text, nullable=False, index=True),
    Column("version", Integer, nullable=False),
    Column("source", Text, nullable=False),
    Column("dtype", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("ix_vectors_content", "content_id", "group_name", unique=True),
    sqlite_autoincrement=True,
)

photos = Table(
    "photos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("folder", FileText, nullable=False),  # Absolute, and ends with the separator.
    Column("name", FileText, nullable=False),
    Column("presence", Text, nullable=False, index=True),
    Column("stamp", Text, nullable=False),  # Size and times; empty to have the file read again.
    Column("content_id", ForeignKey("contents.id")),
    Column("taken", Text, index=True),
    Column("error", FileText),
    Column("blank", Boolean, nullable=False, server_default="0"),
    Column("scored_by", Text, nullable=False, server_default=""),
    Column("revision", Integer, nullable=False, server_default="0"),
    Column("pending", Boolean, nullable=False, server_default="0"),
    Column("xmp_stamp", Text, nullable=False, server_default=""),
    Column("xmp_error", FileText),
    Column("moved_from", FileText),
    Column("sidecar_orientation", Integer, nullable=False, server_default="0"),
    Index("ix_photos_path", "folder", "name"),
    Index("ix_photos_content", "content_id", "presence"),
    Index("ix_photos_pending", "id", sqlite_where=text("pending = 1")),
    Index("ix_photos_blank", "id", sqlite_where=text("blank = 1")),
    sqlite_autoincrement=True,
)

# The columns are those of labels.Verdict.
labels = Table(
    "labels",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("facet", Text, primary_key=True),
    Column("model", Text, nullable=False),
    Column("guess", Text),
    Column("vote", Float, nullable=False),
    Column("shares", JSON, nullable=False),
    Column("refusal", Text),
    Column("sure", Boolean, nullable=False),
    Column("answered", Boolean, nullable=False),
    Column("answer", Text),
    Column("doubted", Boolean, nullable=False),
    Column("wish", Text),
    Column("class_name", Text),
    Column("confidence", Float, nullable=False),
    Column("state", Text),
    Column("answered_at", Float, nullable=False, server_default="0"),
    Index("ix_labels_class", "state", "facet", "class_name", "confidence"),
    Index("ix_labels_wish", "wish", sqlite_where=text("wish IS NOT NULL")),
    sqlite_with_rowid=False,
)

# Triggers keep the next two tables, so that `status` need not count a million rows.
presences = Table(
    "presences",
    metadata,
    Column("presence", Text, primary_key=True),
    Column("photos", Integer, nullable=False),
)

# Of the present photos only.
tallies = Table(
    "tallies",
    metadata,
    Column("facet", Text, primary_key=True),
    Column("class_name", Text, primary_key=True),  # Empty for "none of these".
    Column("state", Text, primary_key=True),
    Column("photos", Integer, nullable=False),
    sqlite_with_rowid=False,
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("command", Text, nullable=False),
    Column("started", Text, nullable=False),
    Column("finished", Boolean, nullable=False),
)

# Each XMP change, recorded before it is made.
journal = Table(
    "journal",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False, index=True),
    Column("photo_id", ForeignKey("photos.id"), nullable=False, index=True),
    Column("file", FileText, nullable=False),
    Column("created", Boolean, nullable=False),
    Column("added", JSON, nullable=False),
    Column("removed", JSON, nullable=False),
    Column("tags", JSON, nullable=False),  # Facet to [class, state], as the change leaves them.
    Column("facets", JSON, nullable=False),  # Those whose tag the change wrote.
    Column("memory", Text, nullable=False),
    Column("done", Boolean, nullable=False),
    Index("ix_journal_unfinished", "id", sqlite_where=text("done = 0")),
    sqlite_autoincrement=True,
)

spot_checks = Table(
    "spot_checks",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("facet", Text, primary_key=True),
    Column("model", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("wrong", Boolean, nullable=False),
)

# Each attempt to learn one facet from the owner's answers.
rounds = Table(
    "rounds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("facet", Text, nullable=False),
    Column("finished", Text, nullable=False),
    Column("lesson", Text, nullable=False),  # A digest of what was learnt from.
    Column("answers", Integer, nullable=False),
    Column("adopted", Boolean, nullable=False),
    Column("cleared", Integer, nullable=False),
    Column("note", Text, nullable=False),
)

facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)
