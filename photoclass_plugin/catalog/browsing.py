"""The ways into a library: covers, suggestions, and counts by year and folder."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import bindparam, func, select

from photoclass_plugin.catalog import labels as stored
from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.photos import IS_PRESENT, Photo
from photoclass_plugin.catalog.schema import labels, photos
from photoclass_plugin.records import State
from photoclass_plugin.reports import Breakdown

CANDIDATES = 12

# Within one class and state, the index gives this order and nothing is sorted.
_SUREST = (
    select(photos)
    .join(labels)
    .where(labels.c.class_id == bindparam("class_id"), labels.c.state == bindparam("state"))
    .where(IS_PRESENT)
    .order_by(labels.c.confidence.desc(), labels.c.photo_id.desc())
)
# Copies, and the shots of one burst, would make the same cover.
_MOMENT = func.coalesce(func.substr(photos.c.taken, 1, 16), photos.c.content_id).label("moment")
_CANDIDATES = _SUREST.with_only_columns(photos.c.id, _MOMENT).limit(CANDIDATES)


def covers(db: Db) -> dict[tuple[str, str], int]:
    """The rarest class chooses first, so that `animal` need not show the cover of `dog`."""
    known, used, found = Classes(db), set[object](), dict[tuple[str, str], int]()
    counts = stored.counts(db, known)
    # The model's surest is the most typical. An answer says only that the thing is in there.
    for key, name, state in sorted(counts, key=lambda at: (at[2] != State.ACCEPTED, counts[at])):
        if name and state != State.REVIEW and (key, name) not in found:
            rows = db.execute(_CANDIDATES, {"class_id": known.find(key, name), "state": state})
            if best := min(rows, key=lambda row: row.moment in used, default=None):
                used.add(best.moment)
                found[key, name] = best.id
    return found


def suggested(db: Db, key: str, limit: int, but_for: Collection[int]) -> list[Photo]:
    wanted, left_out = {"class_id": Classes(db).find(key), "state": State.REVIEW}, set(but_for)
    rows = db.execute(_SUREST.limit(limit + len(left_out)), wanted)
    return [photo for photo in rows if photo.id not in left_out][:limit]


def breakdown(db: Db, chosen: Condition) -> Breakdown:
    keys = (photos.c.folder, func.substr(photos.c.taken, 1, 4))
    query = select(*keys, func.count(), func.max(photos.c.id)).where(chosen).group_by(*keys)
    folders, years, newest = Counter[str](), Counter[str | None](), 0
    for folder, year, count, last_id in db.execute(query):
        folders[folder] += count
        years[year] += count
        newest = max(newest, last_id)
    return Breakdown(folders, years, newest)


def ids(db: Db, chosen: Condition) -> list[int]:
    return sorted(db.scalars(select(photos.c.id).where(chosen, IS_PRESENT)))
