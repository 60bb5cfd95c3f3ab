"""The library's state, and what acts on all of it: learning, thresholds and new facets."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint
from pydantic import Field

from photoclass_plugin.api import Library
from photoclass_plugin.reports import Learning, Report
from photoclass_plugin.web.messages import Request, readable, unwritten
from photoclass_plugin.web.session import session

routes = Blueprint("overview", __name__)


class ForFacet(Request):
    facet: str


class NewFacet(ForFacet):
    classes: list[tuple[str, str]] = Field(max_length=100)
    """Each name with its description, which may be empty."""
    by_words: bool


@routes.get("/status")
def overview() -> dict[str, Any]:
    shown, details = session().library.status().as_json(), session().library.model_details()
    for key in ("folders", "offline_folders"):
        shown[key] = [readable(folder) for folder in shown[key]]
    for key in ("error_causes", "pending_causes"):
        shown[key] = [[readable(cause), count] for cause, count in shown[key].items()]
    facets = [
        counted | {"name": name, "counts": counted["classes"]} | facet
        for name, facet in details["facets"].items()
        if (counted := shown["facets"].get(name))
    ]
    return shown | details | {"facets": facets, "config_file": readable(shown["config_file"])}


@routes.get("/tradeoff")
def tradeoff() -> dict[str, Any]:
    lengths = session().library.queue_lengths()
    return {"facets": [[facet, list(points.items())] for facet, points in lengths.items()]}


@routes.post("/learn")
def learn() -> dict[str, Any]:
    return _change_models(Library.learn)


@routes.post("/roll-back")
def roll_back() -> dict[str, Any]:
    return _change_models(Library.roll_back)


@routes.post("/take-back")
def take_back() -> dict[str, Any]:
    return _move_threshold(Library.take_back_weak_tags)


@routes.post("/start-afresh")
def start_afresh() -> dict[str, Any]:
    return _move_threshold(Library.restart_spot_checks)


@routes.post("/facets")
def new_facet() -> dict[str, Any]:
    asked = NewFacet.received()
    classes = [(name.strip(), words.strip()) for name, words in asked.classes]
    words = asked.by_words and ({name: words for name, words in classes if words} or True)

    def work(library: Library) -> dict[str, Any]:
        library.add_facet(asked.facet.strip(), [name for name, _ in classes], words)
        return {}

    return session().run(asked.key, work)


def _change_models(change: Callable[[Library], Learning]) -> dict[str, Any]:
    def work(library: Library) -> dict[str, Any]:
        done = change(library)
        return {"rounds": [vars(each) for each in done.rounds], "warning": unwritten(done.report)}

    return session().run(Request.received().key, work)


def _move_threshold(move: Callable[[Library, str], Report]) -> dict[str, Any]:
    asked = ForFacet.received()
    return session().run(
        asked.key, lambda library: {"warning": unwritten(move(library, asked.facet))}
    )
