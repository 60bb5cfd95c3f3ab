"""The ids of facets and classes. Rows refer to these, so that names can change."""

from collections.abc import Iterable, Sequence

from sqlalchemy import insert, update

from photoclass_plugin.catalog.database import Db
from photoclass_plugin.catalog.schema import classes, facets
from photoclass_plugin.records import Facet

_ALL = """
    SELECT classes.id, classes.name, classes.position,
           facets.id, facets.name, multiple, facets.position, only_for
    FROM classes JOIN facets ON facets.id = facet_id ORDER BY facets.position, classes.position
"""


class Classes:
    """Translates between class ids and the keys and names of labels.py, for one transaction."""

    def __init__(self, db: Db) -> None:
        self._db = db
        self._load()

    def find(self, key: str, class_name: str | None = None) -> int | None:
        return self._ids.get((key, None if ":" in key else class_name))

    def ensure(self, key: str, class_name: str | None = None) -> int:
        """Adds the class, and its facet, if they are new. Only for a write transaction."""
        if (wanted := (key, None if ":" in key else class_name)) not in self._ids:
            _, multiple, word = key.partition(":")
            values = {
                "facet_id": self.facet_id(key),
                "name": word if multiple else class_name or "",
            }
            self._db.execute(insert(classes).prefix_with("OR IGNORE"), values)
            self._load()
        return self._ids[wanted]

    def facet_id(self, key: str) -> int:
        """Adds the facet if it is new."""
        name, multiple, _ = key.partition(":")
        if name + multiple not in self.facet_ids:
            added = self._db.execute(insert(facets), {"name": name, "multiple": bool(multiple)})
            self._db.execute(insert(classes), {"facet_id": added.lastrowid, "name": ""})
            self._load()
        return self.facet_ids[name + multiple]

    def of_facets(self, names: Iterable[str] | None = None) -> list[int]:
        """The class ids of these facets, or of all that have exclusive classes."""
        wanted = None if names is None else set(names)
        return [
            class_id
            for class_id, (key, _) in self.names.items()
            if (":" not in key if wanted is None else key in wanted)
        ]

    def _load(self) -> None:
        self.names: dict[int, tuple[str, str | None]] = {}
        self.facet_ids: dict[str, int] = {}
        self._ids: dict[tuple[str, str | None], int] = {}
        of_models: dict[tuple[str, int | None], list[str]] = {}
        for row in self._db.exec_driver_sql(_ALL).all():
            class_id, name, position, facet_id, facet, multiple, facet_position, only_for = row
            key = f"{facet}:{name}" if multiple else facet
            self.names[class_id] = key, name or None
            self._ids[key, None if multiple else name or None] = class_id
            self.facet_ids[facet + ":" * multiple] = facet_id
            if None not in (position, facet_position):
                of_models.setdefault((facet, only_for), []).append(name)
        self.model_facets = [
            Facet(name, tuple(names), self._condition(only_for))
            for (name, only_for), names in of_models.items()
        ]
        """Those of every model that has scanned this catalog, the latest one's first."""

    def _condition(self, class_id: int | None) -> tuple[str, str] | None:
        return (self.names[class_id][0], str(self.names[class_id][1])) if class_id else None


def add_model_facets(db: Db, newest: Sequence[Facet]) -> None:
    known, names = Classes(db), {facet.name for facet in newest}
    wanted = [*newest, *(facet for facet in known.model_facets if facet.name not in names)]
    if wanted == known.model_facets:
        return
    db.execute(update(classes).values(position=None))
    for position, facet in enumerate(wanted):
        for place, name in enumerate(facet.classes):
            chosen = classes.c.id == known.ensure(facet.name, name)
            db.execute(update(classes).where(chosen).values(position=place))
        values = {
            "position": position,
            "only_for": facet.only_for and known.ensure(*facet.only_for),
        }
        db.execute(update(facets).where(facets.c.id == known.facet_id(facet.name)).values(values))
