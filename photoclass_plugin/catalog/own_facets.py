"""The rows of the user's own facets and classes, as they are renamed, removed or left over."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Table, delete, exists, select, union, update

from photoclass_plugin.catalog.database import Db
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.catalog.schema import (
    answers,
    classes,
    exports,
    facets,
    labels,
    predictions,
    spot_checks,
    training_runs,
)
from photoclass_plugin.labels import ExportState
from photoclass_plugin.records import SUBJECT, Facet, State
from photoclass_plugin.vocabulary import vocabulary


def with_left_overs(db: Db, defined: Sequence[Facet]) -> list[Facet]:
    """Adds the facets and classes that photos have and that nothing defines any more."""
    known, found = Classes(db), {facet.name: facet for facet in defined}
    for class_id, (key, name) in known.names.items():
        is_defined = key in found and (name is None or name in found[key].classes)
        is_defined |= key.startswith(SUBJECT) and (not name or name in vocabulary())
        if not is_defined and db.scalar(select(exists().where(labels.c.class_id == class_id))):
            facet = found.get(key, Facet(key, ()))
            found[key] = Facet(key, (*facet.classes, *filter(None, [name])), facet.only_for)
    return list(found.values())


def class_ids(db: Db, key: str, class_name: str | None) -> list[int]:
    """Of one class, or of all a facet's."""
    known = Classes(db)
    return list(
        filter(None, [known.find(key, class_name)] if class_name else known.of_facets([key]))
    )


def photos_in(db: Db, ids: Collection[int]) -> list[int]:
    """Those with any row of these classes."""
    tables = (predictions, answers, exports)
    rows = (select(table.c.photo_id).where(table.c.class_id.in_(ids)) for table in tables)
    return list(db.scalars(union(*rows)))


def photos_exported_in(db: Db, ids: Collection[int]) -> list[int]:
    """Those whose XMP may name one of these classes."""
    tagged = select(labels.c.photo_id).join(classes).where(labels.c.state == State.ACCEPTED)
    tagged = tagged.where(labels.c.class_id.in_(ids), classes.c.name != "")
    answered = select(answers.c.photo_id).where(answers.c.class_id.in_(ids))
    unlisted = select(exports.c.photo_id).where(exports.c.state == ExportState.UNLISTED)
    return list(db.scalars(union(tagged, answered, unlisted.where(exports.c.class_id.in_(ids)))))


def is_used(db: Db, ids: Collection[int]) -> bool:
    tables = (answers, predictions)
    return any(db.scalar(select(exists().where(each.c.class_id.in_(ids)))) for each in tables)


def swap_facet_names(db: Db, one: str, other: str) -> None:
    known = Classes(db)
    _swap_names(db, facets, {known.facet_id(one): other, known.facet_id(other): one})


def swap_class_names(db: Db, names: Mapping[int, str]) -> None:
    _swap_names(db, classes, names)


def rename_models(db: Db, identities: Mapping[str, str]) -> None:
    for old, new in identities.items():
        db.execute(update(predictions).where(predictions.c.model == old).values(model=new))


def forget_history(db: Db, facet: str) -> None:
    known = Classes(db)
    db.execute(delete(spot_checks).where(spot_checks.c.facet_id == known.facet_ids.get(facet)))
    db.execute(delete(training_runs).where(training_runs.c.class_id == known.find(facet)))


def _swap_names(db: Db, table: Table, names: Mapping[int, str]) -> None:
    for prefix in ("|", ""):  # No name has a bar, and names must be unique all along.
        for row_id, name in names.items():
            db.execute(update(table).where(table.c.id == row_id).values(name=prefix + name))
