"""Searching, and the pictures themselves."""

import os
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from flask import Blueprint, Response, abort, request
from pydantic import Field

from photoclass_plugin.errors import FileError, PhotoclassError
from photoclass_plugin.paths import as_folder, shared_folder
from photoclass_plugin.records import NONE, Narrowed, split_terms
from photoclass_plugin.web.messages import (
    MAX_SELECTED,
    PHOTO_ID,
    Folder,
    Message,
    PhotoId,
    SearchText,
    folder_json,
    photos_json,
    readable,
)
from photoclass_plugin.web.session import session

routes = Blueprint("browsing", __name__)

MAX_LISTED = 1000
SIDES = {"quick": 384, "small": 384, "large": 1600}


class Search(Message):
    search: SearchText = ""
    only: list[SearchText] = Field(default=[], max_length=50)
    folder: Folder | None = None

    def terms(self, *more: str) -> Narrowed:
        within = [f"path:{as_folder(self.folder)}"] if self.folder else []
        return Narrowed([*more, *split_terms(self.search)], self.only + within)


class Listing(Search):
    like: PhotoId | None = None
    """By id, since a path may hold bytes or quotes that the search box cannot."""
    order: Literal["taken-", "taken+", "path+", "confidence+"] = "taken-"
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=60, ge=1, le=MAX_LISTED)


class Counted(Search):
    newest: int
    """From the counts that were shown, so that photos scanned since are left out."""


class Some(Message):
    ids: list[PhotoId] = Field(max_length=MAX_LISTED)


@routes.post("/photos")
def photos() -> dict[str, Any]:
    asked, library, notes = Listing.received(), session().library, list[str]()
    like = library.photos([asked.like]) if asked.like else []
    if asked.like and not like:
        raise PhotoclassError("The catalog has no such photo.")
    terms = asked.terms(asked.order, *(f"like:{each.path}" for each in like))
    found = list(
        library.search(terms, limit=asked.limit + 1, offset=asked.offset, on_note=notes.append)
    )
    return {
        "photos": photos_json(found[: asked.limit]),
        "more": len(found) > asked.limit,
        "ranked": any(term.lower().startswith(("like:", "about:")) for term in terms.terms),
        "like": readable(like[0].path.name) if like else None,
        "notes": list(map(readable, notes)),
    }


@routes.post("/labels")
def labels() -> dict[str, Any]:
    """Photos that are on screen, as they are now."""
    return {"photos": photos_json(session().library.photos(Some.received().ids))}


@routes.post("/counts")
def counts() -> dict[str, Any]:
    asked = Search.received()
    spread = session().library.breakdown(asked.terms())
    return {
        "total": spread.folders.total(),
        "newest": spread.newest,
        "labels": [[key, name or NONE, count] for (key, name), count in spread.labels.items()],
        "years": sorted(spread.years.items(), reverse=True),
        "folders": _branches(spread.folders),
        "folder": asked.folder and folder_json(asked.folder),
    }


@routes.post("/ids")
def ids() -> dict[str, Any]:
    asked = Counted.received()
    found = [at for at in session().library.ids(asked.terms()) if at <= asked.newest]
    if len(found) > MAX_SELECTED:
        raise PhotoclassError(f"At most {MAX_SELECTED:,} photos can be selected at once.")
    return {"ids": found}


@routes.get("/covers")
def covers() -> dict[str, Any]:
    library = session().library
    checksums = library.checksums(list((found := library.covers()).values()))
    return {
        "covers": [
            [key, name, {"id": at, "checksum": checksums.get(at), "name": ""}]
            for (key, name), at in found.items()
        ]
    }


@routes.get(f"/photos/{PHOTO_ID}/<any({','.join(SIDES)}):size>")
def picture(photo_id: int, size: str) -> Response:
    try:
        thumbnail = session().library.thumbnail(photo_id, SIDES[size], quick=size == "quick")
    except FileError as error:
        abort(404, readable(f"The photo cannot be shown: {error}."))
    response = Response(thumbnail.jpeg, mimetype="image/jpeg")
    if thumbnail.checksum and thumbnail.checksum == request.args.get("v"):
        response.headers["Cache-Control"] = "private, max-age=86400, immutable"
    return response


def _branches(folders: Counter[str]) -> list[dict[str, Any]]:
    """The folders just below the deepest one that holds them all, each with its tree's count."""
    top, trees = shared_folder(folders), Counter[str]()
    for folder, count in folders.items():
        if branch := folder[len(top) :].partition(os.sep)[0]:
            trees[branch] += count
    return [
        folder_json(Path(top + name + os.sep)) | {"count": trees[name]}
        for name in sorted(trees, key=str.casefold)
    ]
