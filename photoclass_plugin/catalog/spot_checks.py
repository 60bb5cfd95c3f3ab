"""Accepted labels drawn at random, and what the owner said of them."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import delete, exists, func, insert, select

from photoclass_plugin.catalog.database import Db
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.photos import IS_SHOWN
from photoclass_plugin.catalog.queue import parent_decided
from photoclass_plugin.catalog.schema import classes, facets, labels, photos, spot_checks
from photoclass_plugin.labels import TOO_COMMON
from photoclass_plugin.records import Asked, State


def draw(db: Db, facet_names: Iterable[str], count: int) -> list[Asked]:
    """Keywords that a model gave and nobody has checked."""
    c, known = labels.c, Classes(db)
    checked = exists().where(
        spot_checks.c.photo_id == c.photo_id, spot_checks.c.facet_id == classes.c.facet_id
    )
    # Shuffling the index alone, and looking closer at the first few, is much the quicker.
    shuffled = select(c.photo_id, c.class_id).where(
        c.class_id.in_(set(_named_classes(known, facet_names)) - {known.find(*TOO_COMMON)}),
        c.state == State.ACCEPTED,
    )
    usable = select(c.photo_id, c.class_id).join(photos).join(classes)
    usable = usable.where(IS_SHOWN, ~checked, parent_decided(known))
    chosen: list[Asked] = []
    for drawn in db.execute(shuffled.order_by(func.random())).partitions(20 * count):
        there = set(db.execute(usable.where(c.photo_id.in_([row.photo_id for row in drawn]))))
        chosen += [(row.photo_id, known.names[row.class_id][0]) for row in drawn if row in there]
        if len(chosen) >= count:
            break
    return chosen[:count]


def add(db: Db, checked: Asked, model: str, confidence: float, wrong: bool) -> None:
    values = (checked[0], Classes(db).facet_id(checked[1]), model, confidence, wrong)
    db.execute(insert(spot_checks).prefix_with("OR REPLACE").values(values))


def forget(db: Db, facet: str, photo_id: int | None = None) -> None:
    chosen = delete(spot_checks).where(spot_checks.c.facet_id == Classes(db).facet_ids.get(facet))
    db.execute(chosen.where(spot_checks.c.photo_id == photo_id) if photo_id else chosen)


def outcomes(db: Db, model: str) -> dict[str, list[tuple[float, bool]]]:
    """By facet, each check's confidence and whether the label was wrong."""
    c, found = spot_checks.c, defaultdict(list)
    query = select(facets.c.name, c.confidence, c.wrong).join(facets).where(c.model == model)
    for facet, confidence, wrong in db.execute(query):
        found[facet].append((confidence, wrong))
    return found


def count_accepted_below(db: Db, facet: str, threshold: float) -> int:
    c = labels.c
    query = select(func.count()).select_from(labels.join(photos)).where(IS_SHOWN)
    query = query.where(c.class_id.in_(_named_classes(Classes(db), [facet])))
    return db.scalar(query.where(c.state == State.ACCEPTED, c.confidence < threshold)) or 0


def _named_classes(known: Classes, facet_names: Iterable[str]) -> list[int]:
    return [class_id for class_id in known.of_facets(facet_names) if known.names[class_id][1]]
