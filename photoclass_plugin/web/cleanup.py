"""The groups of duplicates, and the list of those that can go."""

from collections import Counter
from typing import Any, Literal

from flask import Blueprint
from pydantic import Field

from photoclass_plugin.api import Library
from photoclass_plugin.reports import Duplicates
from photoclass_plugin.web.messages import Request, photos_json
from photoclass_plugin.web.originals import keep_list
from photoclass_plugin.web.session import session

routes = Blueprint("cleanup", __name__)

MEMBERS = 60  # Of one group. A time-lapse may have thousands.


class Groups(Request):
    kind: Literal["identical", "copy", "burst"] | None = None
    offset: int = Field(default=0, ge=0)
    limit: int = Field(ge=0, le=100)
    """0 asks only how the search is getting on."""


@routes.post("/duplicates")
def duplicates() -> dict[str, Any]:
    """Those found so far. Each key is a new search, as people delete by this list."""
    asked, here, notes = Groups.received(), session(), list[str]()
    found: list[Duplicates] = here.keep(f"groups {asked.key}", [])

    def work(library: Library) -> dict[str, Any]:
        found.clear()  # Of an earlier try that failed.
        found.extend(library.duplicates(on_note=notes.append))
        return {"notes": notes}

    state = here.run(asked.key, work, while_awaited=True, at_once=asked.limit > 0)
    groups = found.copy()
    chosen = [group for group in groups if asked.kind in (None, group.kind)]
    return state | {
        "groups": list(map(_group_json, chosen[asked.offset : asked.offset + asked.limit])),
        "counts": Counter(group.kind for group in groups),
        "spare_bytes": sum(sum(group.sizes[1:]) for group in groups if group.kind != "burst"),
    }


@routes.post("/spare")
def spare() -> dict[str, Any]:
    key, here = Request.received().key, session()

    def work(library: Library) -> dict[str, Any]:
        keep_list(here, key, files := library.spare_files())
        return {"count": len(files)}

    return here.run(key, work)


def _group_json(group: Duplicates) -> dict[str, Any]:
    shown = group.ids[:MEMBERS]
    photos = sorted(session().library.photos(shown), key=lambda photo: shown.index(photo.id or 0))
    about = {"kind": group.kind, "reason": group.reason, "count": len(group.ids)}
    return about | {"photos": photos_json(photos)}
