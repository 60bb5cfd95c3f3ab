"""The label rows: what the model guessed, what the owner said, and what follows from both."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields
from enum import StrEnum

from sqlalchemy import Connection, select, update
from sqlalchemy.dialects.sqlite import insert

from photoclass_plugin.catalog.database import fact, set_fact
from photoclass_plugin.catalog.schema import labels, photos, tallies
from photoclass_plugin.records import Facet, Label, State


class Wish(StrEnum):
    """What the owner wants of a label's keyword."""

    WANTED = "wanted"
    """Asked for and not yet written, so what the file says meanwhile is out of date."""
    REMOVED = "removed"
    """Removed in another program."""
    UNDONE = "undone"
    """Taken back, along with our own record of it in the file."""


WITHHELD = (Wish.REMOVED, Wish.UNDONE)


@dataclass
class Verdict:
    """One photo's row for one facet."""

    model: str = ""  # Empty when no model has a guess.
    guess: str | None = None
    vote: float = 0.0
    shares: Mapping[str, float] = field(default_factory=dict)
    refusal: str | None = None
    sure: bool = False

    answered: bool = False
    answer: str | None = None
    answered_at: float = 0.0  # Or when the answer was cleared. 0 for those of the first release.
    doubted: bool = False  # The first release set this when a host wrote back an older class.
    wish: str | None = None

    # These follow from the above. A facet that does not apply has no state.
    class_name: str | None = None
    confidence: float = 0.0
    state: str | None = None


Verdicts = dict[str, Verdict]
"""By facet."""

_COLUMNS = [labels.c[column.name] for column in fields(Verdict)]
_INSERT = insert(labels)
_UPSERT = _INSERT.on_conflict_do_update(
    index_elements=labels.primary_key.columns,
    set_={column.name: _INSERT.excluded[column.name] for column in _COLUMNS},
)


def load_verdicts(db: Connection, photo_ids: Collection[int]) -> dict[int, Verdicts]:
    found: dict[int, Verdicts] = {photo_id: {} for photo_id in photo_ids}
    query = select(labels.c.photo_id, labels.c.facet, *_COLUMNS)
    for photo_id, facet, *values in db.execute(query.where(labels.c.photo_id.in_(photo_ids))):
        found[photo_id][facet] = Verdict(*values)
    return found


def save_verdicts(db: Connection, changed: Iterable[tuple[int, str, Verdict]]) -> None:
    rows = [
        {"photo_id": photo_id, "facet": facet, **vars(verdict)}
        for photo_id, facet, verdict in changed
    ]
    if rows:
        db.execute(_UPSERT, rows)


def labels_of(verdicts: Verdicts) -> dict[str, Label]:
    return {
        facet: Label(row.class_name, row.confidence, State(row.state), row.model, row.shares)
        for facet, row in verdicts.items()
        if row.state
    }


def model_facets(db: Connection) -> list[Facet]:
    """Those of every model that has scanned this catalog, the latest one's first."""
    stored = fact(db, "facets") or []
    return [Facet(name, tuple(classes), only and tuple(only)) for name, classes, only in stored]


def add_model_facets(db: Connection, facets: Sequence[Facet]) -> None:
    names = {facet.name for facet in facets}
    earlier = (facet for facet in model_facets(db) if facet.name not in names)
    set_fact(db, "facets", [astuple(facet) for facet in (*facets, *earlier)])


def label_counts(db: Connection) -> dict[tuple[str, str | None, State], int]:
    """Present photos by facet, class and state."""
    rows = db.execute(select(tallies).where(tallies.c.photos > 0))
    return {(row.facet, row.class_name or None, State(row.state)): row.photos for row in rows}


def grant_wishes(db: Connection, photo_ids: Collection[int]) -> None:
    """Once a photo's XMP is up to date, edits to it count again."""
    written = select(photos.c.id).where(photos.c.id.in_(photo_ids), ~photos.c.pending)
    wanted = (labels.c.wish.concat("") == Wish.WANTED) & labels.c.photo_id.in_(written)
    db.execute(update(labels).where(wanted).values(wish=None))
