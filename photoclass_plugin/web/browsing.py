"""Searching, and the pictures themselves."""

from typing import Any, Literal

from flask import Blueprint, Response, abort, request
from pydantic import Field

from photoclass_plugin.errors import FileError, PhotoclassError
from photoclass_plugin.records import NONE, split_terms
from photoclass_plugin.web.messages import Message, PhotoId, SearchText, photos_json, readable
from photoclass_plugin.web.session import session

routes = Blueprint("browsing", __name__)

PAGE_SIZE = 60
SIDES = {"tiny": 200, "small": 384, "large": 1600}


class Search(Message):
    search: SearchText = ""
    like: PhotoId | None = None
    """By id, since a path may hold bytes or quotes that the search box cannot."""
    order: Literal["taken-", "taken+", "path+", "confidence+"] = "taken-"
    page: int = Field(default=1, ge=1, le=10**7)


class Some(Message):
    ids: list[PhotoId] = Field(max_length=PAGE_SIZE)


@routes.post("/photos")
def photos() -> dict[str, Any]:
    asked, library, notes = Search.received(), session().library, list[str]()
    like = library.photos([asked.like]) if asked.like else []
    if asked.like and not like:
        raise PhotoclassError("The catalog has no such photo.")
    terms = [asked.order, *split_terms(asked.search), *(f"like:{each.path}" for each in like)]
    offset = (asked.page - 1) * PAGE_SIZE
    found = list(library.search(terms, limit=PAGE_SIZE + 1, offset=offset, on_note=notes.append))
    return {
        "photos": photos_json(found[:PAGE_SIZE]),
        "first": offset + 1,
        "more": len(found) > PAGE_SIZE,
        "ranked": any(term.lower().startswith(("like:", "about:")) for term in terms),
        "like": readable(like[0].path.name) if like else None,
        "notes": notes,
    }


@routes.post("/labels")
def labels() -> dict[str, Any]:
    """Photos that are on screen, as they are now."""
    return {"photos": photos_json(session().library.photos(Some.received().ids))}


@routes.post("/counts")
def counts() -> dict[str, Any]:
    total, by_label = session().library.count(Search.received().search)
    rows = [[facet, name or NONE, state, n] for (facet, name, state), n in by_label.items()]
    return {"total": total, "labels": rows}


@routes.get(f"/photos/<int(max={2**63 - 1}):photo_id>/<any({','.join(SIDES)}):size>")
def picture(photo_id: int, size: str) -> Response:
    try:
        thumbnail = session().library.thumbnail(photo_id, SIDES[size])
    except FileError as error:
        abort(404, readable(f"The photo cannot be shown: {error}."))
    response = Response(thumbnail.jpeg, mimetype="image/jpeg")
    if thumbnail.checksum and thumbnail.checksum == request.args.get("v"):
        response.headers["Cache-Control"] = "private, max-age=86400, immutable"
    return response
