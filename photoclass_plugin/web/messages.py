"""What the page and the server send each other, as JSON."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote_to_bytes

from flask import request
from pydantic import BaseModel, ConfigDict, Field, PlainValidator

from photoclass_plugin.records import NONE, Label, Result
from photoclass_plugin.reports import Learning, Report
from photoclass_plugin.web.session import session

MAX_SELECTED = 500_000
PHOTO_ID = f"<int(max={2**63 - 1}):photo_id>"


def _unquoted(text: object) -> Path:
    if not isinstance(text, str) or b"\0" in (path := unquote_to_bytes(text)):
        raise ValueError
    return Path(os.fsdecode(path))


Folder = Annotated[Path, PlainValidator(_unquoted)]
"""Percent-encoded, since its name need not be valid UTF-8."""
PhotoId = Annotated[int, Field(ge=1, lt=2**63)]
Selection = Annotated[list[PhotoId], Field(min_length=1, max_length=MAX_SELECTED)]
SearchText = Annotated[str, Field(max_length=10_000)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @classmethod
    def received(cls) -> Self:
        return cls.model_validate_json(request.get_data())


class Request(Message):
    """Asks for a change. The key is the same when the page sends it again."""

    key: str = Field(max_length=64)


def readable(name: str | os.PathLike[str]) -> str:
    """A file's name need not be valid UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def folder_json(folder: Path) -> dict[str, Any]:
    shown = {"name": readable(folder.name or folder), "path": readable(folder)}
    return shown | {"id": quote(os.fsencode(folder))}


def photos_json(results: Sequence[Result]) -> list[dict[str, Any]]:
    checksums = session().library.checksums([result.id or 0 for result in results])
    return [
        {
            "id": result.id,
            "checksum": checksums.get(result.id or 0),
            "name": readable(result.path.name),
            "folder": readable(result.path.parent),
            "taken": result.taken,
            "size": result.size,
            "width": result.width,
            "height": result.height,
            "duration": result.duration,
            "subjects": [[word, label.state] for word, label in result.subjects.items()],
            "error": result.error and readable(result.error),
            "labels": {facet: _label_json(label) for facet, label in result.labels.items()},
        }
        for result in results
    ]


def rounds_json(done: Learning) -> dict[str, Any]:
    return {"rounds": [vars(each) for each in done.rounds], "warning": unwritten(done.report)}


def unwritten(report: Report) -> str | None:
    """The warning to show if keywords did not reach their files."""
    if not (failures := report.unwritten or report.declined):
        return None
    (path, cause), others = failures.listed[0], failures.count - 1
    return readable(
        f"Saved in the catalog, but not in the XMP of {path.name}"
        f"{f' and {others:,} more' if others else ''}: {cause}. The next scan tries again."
    )


def _label_json(label: Label) -> dict[str, Any]:
    return {
        "class": label.class_name or NONE,
        "confidence": label.confidence,
        "state": label.state,
        "shares": label.shares,
    }
