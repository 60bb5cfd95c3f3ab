"""Live Photos: which still each clip belongs to.

A paired clip has a presence of its own, so every query on present photos passes over it.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Row, bindparam, exists, select, text, union, update

from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.catalog.photos import ARRIVED, IS_PRESENT, MISSING, around, path_of, split
from photoclass_plugin.catalog.schema import Presence, contents, photos
from photoclass_plugin.media.pairs import CLIP_ENDING, LIVE_GAP, stem_of

Half = Row[Any]
"""A photo's row, with its content's `duration`, `live_id` and `recorded` time."""

_MOST = 100
_HALVES = (
    select(photos, contents.c.duration, contents.c.live_id, contents.c.taken.label("recorded"))
    .join(contents)
    .where(ARRIVED)
)
_HAS_ID = text("live_id != ''")  # Spelt as in the index.
_WAYS = (
    photos.c.content_id.in_(
        select(contents.c.id).where(contents.c.live_id == bindparam("id"), _HAS_ID)
    ),
    photos.c.content_id.in_(
        select(contents.c.id).where(contents.c.taken.between(bindparam("from"), bindparam("to")))
    ),
    photos.c.still_id == bindparam("photo_id"),
    *(
        (photos.c.folder == bindparam("folder"))
        & photos.c.name.between(bindparam(f"{stem}."), bindparam(f"{stem}/"))
        for stem in ("stem", "longer")
    ),
)
_CANDIDATES = _HALVES.where(
    photos.c.id.in_(
        union(*(select(select(photos.c.id).where(way).limit(_MOST).subquery()) for way in _WAYS))
    )
)

_STILL = photos.alias()
IS_PAIRED = (photos.c.still_id > 0) & ARRIVED & ~IS_PRESENT
LEFT_WITH_STILL = (
    MISSING
    & (photos.c.still_id > 0)
    & exists().where(_STILL.c.id == photos.c.still_id, _STILL.c.presence == photos.c.presence)
)
"""A pair that is gone or offline is still one item."""


def any_video(db: Db) -> bool:
    return bool(db.scalar(select(exists().where(contents.c.duration.is_not(None)))))


def halves(db: Db, photo_ids: Collection[int]) -> list[Half]:
    return list(db.execute(_HALVES.where(photos.c.id.in_(photo_ids))))


def candidates(db: Db, half: Half, by_time: bool = False) -> list[Half]:
    """The stills that a clip could belong to, or the clips that could belong to a still."""
    given = {"id": half.live_id, "photo_id": half.id, "folder": half.folder}
    for key, stem in (("stem", stem_of(half.name)), ("longer", stem_of(half.name) + CLIP_ENDING)):
        given |= {f"{key}.": stem + ".", f"{key}/": stem + "/"}
    given["from"] = given["to"] = None
    if by_time and half.recorded:
        given["from"], given["to"] = around(datetime.fromisoformat(half.recorded), LIVE_GAP)
    found = db.execute(_CANDIDATES, given)
    return [other for other in found if (other.duration is None) != (half.duration is None)]


def save_live_id(db: Db, content_id: int, live_id: str) -> None:
    db.execute(update(contents).where(contents.c.id == content_id).values(live_id=live_id))


def unsettled(db: Db, among: Condition) -> list[int]:
    """The clips whose still has left or come back, and those that have come back to their still."""
    has_still = exists().where(
        _STILL.c.id == photos.c.still_id, _STILL.c.presence.concat("") == Presence.PRESENT
    )
    wrong = (IS_PRESENT & has_still) | (IS_PAIRED & ~has_still)
    return list(db.scalars(select(photos.c.id).where(photos.c.still_id > 0, wrong, among)))


def stills_of(db: Db, photo_ids: Collection[int]) -> dict[int, int]:
    """For those that are either half of a Live Photo, the id of its still."""
    either = photos.c.id.in_(photo_ids) | photos.c.still_id.in_(photo_ids)
    found = db.execute(select(photos.c.id, photos.c.still_id).where(either))
    return {half: still for clip, still in found if still for half in (clip, still)}


def clips_of(db: Db, path: str) -> list[str]:
    at = split(path)
    still = select(photos.c.id).where(photos.c.folder == at["folder"], photos.c.name == at["name"])
    its = photos.c.still_id.in_(still.correlate(None)) & IS_PAIRED
    return sorted(map(path_of, db.execute(select(photos).where(its))))
