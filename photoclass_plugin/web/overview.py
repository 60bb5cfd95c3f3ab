"""The library's state, and what acts on all of it: learning and thresholds."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint

from photoclass_plugin.api import Library
from photoclass_plugin.reports import Learning, Report
from photoclass_plugin.web.messages import Request, readable, rounds_json, unwritten
from photoclass_plugin.web.session import session

routes = Blueprint("overview", __name__)


class ForFacet(Request):
    facet: str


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


def _change_models(change: Callable[[Library], Learning]) -> dict[str, Any]:
    return session().run(Request.received().key, lambda library: rounds_json(change(library)))


def _move_threshold(move: Callable[[Library, str], Report]) -> dict[str, Any]:
    asked = ForFacet.received()
    return session().run(
        asked.key, lambda library: {"warning": unwritten(move(library, asked.facet))}
    )
