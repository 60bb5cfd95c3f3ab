"""The ways into a library: covers, suggestions, and counts by year and folder."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import bindparam, case, func, select

from photoclass_plugin.catalog import labels as stored
from photoclass_plugin.catalog.database import Condition, Db, batched
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.photos import IS_SHOWN, Photo
from photoclass_plugin.catalog.schema import Presence, labels, photo_counts, photos
from photoclass_plugin.records import State
from photoclass_plugin.reports import Breakdown

CANDIDATES = 12

# Within one class and state, the index gives this order and nothing is sorted.
_SUREST = (
    select(photos)
    .join(labels)
    .where(labels.c.class_id == bindparam("class_id"), labels.c.state == bindparam("state"))
    .where(IS_SHOWN)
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
    """Tests each photo once. Joining values and counting them here is quicker than grouping."""
    year, present_id = func.substr(photos.c.taken, 1, 4), case((IS_SHOWN, photos.c.id))
    lists = (func.group_concat(func.coalesce(year, "")), func.group_concat(present_id))
    query = select(photos.c.folder, func.count(), func.max(photos.c.id), *lists).where(chosen)
    folders, years, present, newest = Counter[str](), Counter[str](), list[str](), 0
    for folder, count, last_id, own_years, own_ids in db.execute(query.group_by(photos.c.folder)):
        folders[folder], newest = count, max(newest, last_id)
        years.update(own_years.split(","))
        present += own_ids.split(",") if own_ids else []
    return Breakdown(folders, years, _tagged(db, present), newest)


def _tagged(db: Db, present: Sequence[str]) -> Counter[tuple[str, str | None]]:
    known, found = Classes(db), Counter[tuple[str, str | None]]()
    everything = select(photo_counts.c.photos).where(photo_counts.c.presence == Presence.PRESENT)
    if len(present) == db.scalar(everything):
        for (key, name, state), count in stored.counts(db, known).items():
            found[key, name] += count * (state != State.REVIEW)
        return +found
    for batch in batched(present, 20_000):
        class_ids = db.exec_driver_sql(
            f"SELECT group_concat(class_id) FROM {labels.name}"
            f" WHERE photo_id IN ({','.join(batch)}) AND state != '{State.REVIEW}'"
        ).scalar()
        for class_id, count in Counter(class_ids.split(",") if class_ids else ()).items():
            found[known.names[int(class_id)]] += count
    return found


def ids(db: Db, chosen: Condition) -> list[int]:
    return sorted(db.scalars(select(photos.c.id).where(chosen, IS_SHOWN)))
