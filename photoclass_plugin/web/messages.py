"""What the page and the server send each other, as JSON."""

import os
from collections.abc import Sequence
from typing import Annotated, Any, Self

from flask import request
from pydantic import BaseModel, ConfigDict, Field

from photoclass_plugin.records import NONE, Label, Result
from photoclass_plugin.reports import Report
from photoclass_plugin.web.session import session

PhotoId = Annotated[int, Field(ge=1, lt=2**63)]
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


def photos_json(results: Sequence[Result]) -> list[dict[str, Any]]:
    checksums = session().library.checksums([result.id or 0 for result in results])
    return [
        {
            "id": result.id,
            "checksum": checksums.get(result.id or 0),
            "name": readable(result.path.name),
            "folder": readable(result.path.parent),
            "taken": result.taken,
            "error": result.error and readable(result.error),
            "labels": {facet: _label_json(label) for facet, label in result.labels.items()},
        }
        for result in results
    ]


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
