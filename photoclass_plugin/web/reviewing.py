"""The queue, and the answers to it."""

from collections.abc import Callable, Sequence
from typing import Any

from flask import Blueprint
from pydantic import Field

from photoclass_plugin.api import Library
from photoclass_plugin.records import NONE
from photoclass_plugin.reports import Question, Queue, Receipt
from photoclass_plugin.web import messages
from photoclass_plugin.web.messages import Message, PhotoId, Request, SearchText, Selection
from photoclass_plugin.web.session import session

routes = Blueprint("reviewing", __name__)


class QueueRequest(Message):
    search: SearchText = ""
    limit: int = Field(default=20, ge=1, le=100)
    shown: tuple[tuple[PhotoId, str], ...] = ()
    pile: tuple[str, str] | None = None


class SpotCheckRequest(Message):
    limit: int = Field(ge=1, le=100)


class SuggestionsRequest(Message):
    word: str = Field(max_length=100)
    limit: int = Field(ge=1, le=100)
    shown: tuple[PhotoId, ...] = ()


class Answers(Request):
    photos: dict[str, Selection]
    """By label, as FACET:CLASS, subject:WORD or ^subject:WORD."""


class Check(Request):
    facet: str
    photo: PhotoId
    answer: str | None
    """None is "either is fine"."""


class Undo(Request):
    entry: str
    """The key of the request to undo."""


@routes.post("/queue")
def queue() -> dict[str, Any]:
    asked = QueueRequest.received()
    return _queue_json(session().library.queue(asked.search, limit=asked.limit, shown=asked.shown))


@routes.post("/grid")
def grid() -> dict[str, Any]:
    asked = QueueRequest.received()
    pile = asked.pile and (asked.pile[0], None if asked.pile[1] == NONE else asked.pile[1])
    found = session().library.grid(asked.search, limit=asked.limit, pile=pile, shown=asked.shown)
    return _queue_json(found.queue) | {
        "pile": found.pile and [found.pile[0], found.pile[1] or NONE],
        "piles": [[facet, name or NONE, count] for (facet, name), count in found.piles.items()],
    }


@routes.post("/draw")
def draw() -> dict[str, Any]:
    drawn = session().library.draw_spot_checks(SpotCheckRequest.received().limit)
    return {"questions": _questions_json(drawn)}


@routes.post("/suggestions")
def suggestions() -> dict[str, Any]:
    asked = SuggestionsRequest.received()
    found = session().library.suggestions(asked.word, limit=asked.limit, shown=asked.shown)
    return {"photos": messages.photos_json(found)}


@routes.post("/answer")
def answer() -> dict[str, Any]:
    asked = Answers.received()
    return _undoable(asked, lambda library: library.answer(asked.photos, exact=True))


@routes.post("/check")
def check() -> dict[str, Any]:
    asked = Check.received()
    return _undoable(
        asked, lambda library: library.spot_check(asked.photo, asked.facet, asked.answer)
    )


@routes.post("/undo")
def undo() -> dict[str, Any]:
    asked, here = Undo.received(), session()

    def work(library: Library) -> dict[str, Any]:
        with here.withdrawing(asked.entry) as receipt:
            report = library.withdraw(receipt)
        return {"notes": report.notes, "warning": messages.unwritten(report)}

    return here.run(asked.key, work)


def _questions_json(questions: Sequence[Question]) -> list[dict[str, Any]]:
    photos = iter(messages.photos_json([photo for each in questions for photo in each.photos]))
    return [
        {
            "facet": question.facet,
            "reason": question.reason,
            "photos": [next(photos) for _ in question.photos],
        }
        for question in questions
    ]


def _queue_json(queue: Queue) -> dict[str, Any]:
    questions = _questions_json(queue.questions)
    return {"questions": questions, "waiting": queue.waiting, "notes": queue.notes}


def _undoable(asked: Request, give: Callable[[Library], Receipt]) -> dict[str, Any]:
    here = session()

    def work(library: Library) -> dict[str, Any]:
        here.remember(asked.key, receipt := give(library))
        return {
            "count": receipt.report.relabelled,
            "inapplicable": receipt.inapplicable,
            "copies": receipt.copies,
            "warning": messages.unwritten(receipt.report),
        }

    return here.run(asked.key, work)
