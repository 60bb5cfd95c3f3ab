"""How a photo's labels follow from guesses and answers. Every change to them goes through here."""

import time
from collections.abc import Callable, Iterable, Sequence
from copy import copy

from sqlalchemy import Connection

from photoclass_plugin.catalog.database import batched
from photoclass_plugin.catalog.labels import (
    Verdict,
    Verdicts,
    Wish,
    load_verdicts,
    model_facets,
    save_verdicts,
)
from photoclass_plugin.catalog.photos import mark_pending
from photoclass_plugin.records import Facet, State, time_after


def revise(
    db: Connection,
    photo_ids: Iterable[int],
    change: Callable[[int, Verdicts], None],
) -> None:
    """Lets `change` edit each photo's rows, stores what differs, and flags XMP that is outdated.

    The rows are read inside the caller's transaction, so an answer given meanwhile is never lost.
    """
    facets = model_facets(db)
    for batch in batched(photo_ids):
        changed, outdated = [], []
        for photo_id, before in load_verdicts(db, batch).items():
            after = {facet: copy(row) for facet, row in before.items()}
            change(photo_id, after)
            settle(after, facets)
            differing = [(photo_id, f, row) for f, row in after.items() if row != before.get(f)]
            changed += differing
            if differing and _as_written(before) != _as_written(after):
                outdated.append(photo_id)
        save_verdicts(db, changed)
        mark_pending(db, outdated)


def settle(verdicts: Verdicts, facets: Sequence[Facet]) -> None:
    """Sets each row's class, confidence and state."""
    for row in verdicts.values():
        if row.answered:
            row.class_name, row.confidence, row.state = row.answer, 1.0, State.CONFIRMED
        elif row.model:
            state = State.ACCEPTED if row.sure else State.REVIEW
            row.class_name, row.confidence, row.state = row.guess, row.vote, state
        else:
            row.class_name, row.confidence, row.state = None, 0.0, None
        if row.doubted and row.state:
            row.state = State.REVIEW

    for facet in facets:
        if facet.only_for is None or facet.name not in verdicts:
            continue
        child, (parent_name, needed) = verdicts[facet.name], facet.only_for
        parent = verdicts.get(parent_name, Verdict())
        agrees = parent.state == State.ACCEPTED and parent.class_name == needed
        overruled = parent.answered and parent.answer != needed
        if child.answer and overruled and parent.answered_at < child.answered_at:
            parent.answer, parent.answered_at = needed, child.answered_at
            parent.class_name = needed
        if child.answered and child.answer and not (parent.answered or agrees):
            # The owner who names a scene has said that this is a photo.
            parent.class_name, parent.confidence, parent.state = needed, 1.0, State.CONFIRMED
            verdicts[parent_name] = parent
        if parent.state in (State.ACCEPTED, State.CONFIRMED) and parent.class_name != needed:
            child.state = None


def give_answer(verdicts: Verdicts, facet: str, class_name: str | None, at: float) -> Verdict:
    row = verdicts.setdefault(facet, Verdict())
    row.answered, row.answer, row.doubted, row.answered_at = True, class_name, False, at
    return row


def clear_answer(verdicts: Verdicts, facet: str, at: float) -> Verdict:
    row = give_answer(verdicts, facet, None, at)
    row.answered = False
    return row


def answer_time(verdicts: Verdicts) -> float:
    """Now, and after every answer about this photo."""
    return time_after(max((row.answered_at for row in verdicts.values()), default=0), time.time())


def insist(verdicts: Verdicts) -> None:
    """Has the catalog win over whatever the file says now, but for keywords that stay withheld."""
    for row in verdicts.values():
        row.wish = row.wish or Wish.WANTED


def _as_written(verdicts: Verdicts) -> dict[str, tuple[object, ...]]:
    """What XMP depends on. A new confidence alone is not worth rewriting a file."""
    return {
        facet: (row.state, row.state != State.REVIEW and row.class_name, row.wish, row.answered_at)
        for facet, row in verdicts.items()
        if row.state or row.wish or row.answered_at
    }
