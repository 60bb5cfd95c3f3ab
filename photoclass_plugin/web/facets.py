"""Making, renaming and removing the owner's facets and classes."""

from typing import Any

from flask import Blueprint
from pydantic import Field

from photoclass_plugin.api import Library
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.web.messages import Request, rounds_json, unwritten
from photoclass_plugin.web.session import session

routes = Blueprint("facets", __name__)


class NewFacet(Request):
    facet: str
    classes: list[tuple[str, str]] = Field(max_length=100)
    """Each name with its description, which may be empty."""
    by_words: bool


class Named(Request):
    name: str
    """A facet, or FACET:CLASS."""


class Renaming(Named):
    new: str


@routes.post("/facets")
def new_facet() -> dict[str, Any]:
    asked = NewFacet.received()
    if not (classes := [(name.strip(), words.strip()) for name, words in asked.classes]):
        raise PhotoclassError("Name at least one class.")
    words = asked.by_words and ({name: words for name, words in classes if words} or True)

    def work(library: Library) -> dict[str, Any]:
        library.add_facet(asked.facet.strip(), [name for name, _ in classes], words)
        return {}

    return session().run(asked.key, work)


@routes.post("/add-class")
def add_class() -> dict[str, Any]:
    asked = Named.received()

    def work(library: Library) -> dict[str, Any]:
        library.add_class(asked.name)
        return {}

    return session().run(asked.key, work)


@routes.post("/add-subject")
def add_subject() -> dict[str, Any]:
    asked = Named.received()
    return session().run(asked.key, lambda library: rounds_json(library.add_subject(asked.name)))


@routes.post("/rename")
def rename() -> dict[str, Any]:
    asked = Renaming.received()
    return session().run(
        asked.key,
        lambda library: {"warning": unwritten(library.rename_facet(asked.name, asked.new))},
    )


@routes.post("/remove")
def remove() -> dict[str, Any]:
    asked = Named.received()
    return session().run(
        asked.key, lambda library: {"warning": unwritten(library.remove_facet(asked.name))}
    )
