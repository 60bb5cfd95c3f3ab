"""The library at a glance. This reads counts only, and loads no model."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import Connection, Integer, func, select, true

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.database import fact
from photoclass_plugin.catalog.labels import WITHHELD, label_counts
from photoclass_plugin.catalog.schema import Presence, inbox, labels, photos, rounds, spot_checks
from photoclass_plugin.library.judge.shelf import Shelf
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import NONE, State

LISTED = 10


@dataclass
class SpotCheck:
    checked: int
    wrong: int
    interval: tuple[float, float]
    """Of the error rate, at 95%."""


@dataclass
class FacetStatus:
    classes: dict[str, dict[str, int]]
    """Photos by class and state. Under review, the class is the guess."""
    provisional: bool = False
    """The threshold is a fixed rule, which spot checks have yet to show keeps to `max_error`."""
    spot_check: SpotCheck | None = None
    tightened: bool = False


@dataclass
class Status:
    model: str
    max_error: float
    config_file: str
    catalog_file: str
    folders: list[str]
    offline_folders: list[str]
    photos: int
    review: int
    """Labels that wait for an answer."""
    blank: int
    errors: int
    offline: int
    gone: int
    unread: int
    """Files that a running or interrupted scan has found and not yet read."""
    pending: int
    withheld: int
    facets: dict[str, FacetStatus]
    error_causes: dict[str, int] = field(default_factory=dict)
    pending_causes: dict[str, int] = field(default_factory=dict)
    rounds: list[dict[str, Any]] = field(default_factory=list)
    """The latest rounds of learning, newest first."""
    needs_scan: bool = False
    """`max_error` has changed since the last scan."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def status(space: Workspace) -> Status:
    config, c = space.config, photos.c
    facets = {
        facet.name: FacetStatus({name: dict.fromkeys(State, 0) for name in facet.classes})
        for facet in space.facets()
    }
    with space.catalog.read() as db:
        last, roots, counts = fact(db, "last scan") or {}, rows.roots_to_show(db), label_counts(db)
        for (name, class_name, state), count in counts.items():
            classes = facets.setdefault(name, FacetStatus({})).classes
            classes.setdefault(class_name or NONE, dict.fromkeys(State, 0))[state] = count
        _add_spot_checks(db, facets, last.get("identity"))
        floors = Shelf(space.home.models).floors(last.get("identity", ""))
        for name, facet in facets.items():
            shown = facet.spot_check and facet.spot_check.interval[1] <= config.max_error
            facet.provisional, facet.tightened = name in config.facets and not shown, name in floors

        by_presence = rows.presence_counts(db)
        pending = (c.pending == true(), rows.IS_PRESENT)
        withheld = select(func.count(labels.c.photo_id.distinct())).where(
            labels.c.wish.in_(WITHHELD)
        )
        latest = db.execute(select(rounds).order_by(rounds.c.id.desc()).limit(LISTED)).mappings()
        return Status(
            model=last.get("model", space.model),
            max_error=config.max_error,
            config_file=str(space.home.config_file),
            catalog_file=str(space.home.catalog_file),
            folders=[rows.as_path(root) for root in roots],
            offline_folders=[rows.as_path(root) for root, online in roots.items() if not online],
            photos=by_presence[Presence.PRESENT],
            review=sum(count for key, count in counts.items() if key[2] == State.REVIEW),
            blank=rows.count_photos(db, c.blank == true(), rows.IS_PRESENT),
            errors=by_presence[Presence.UNREADABLE],
            offline=by_presence[Presence.OFFLINE],
            gone=by_presence[Presence.GONE] + by_presence[Presence.REPLACED],
            unread=db.scalar(select(func.count()).select_from(inbox)) or 0,
            pending=rows.count_photos(db, *pending),
            withheld=db.scalar(withheld) or 0,
            facets=facets,
            rounds=[
                {key: row[key] for key in row if key not in ("id", "lesson")} for row in latest
            ],
            error_causes=_commonest(db, c.error, c.presence == Presence.UNREADABLE),
            pending_causes=_commonest(db, c.xmp_error, *pending),
            needs_scan=last.get("max_error", config.max_error) != config.max_error,
        )


def _add_spot_checks(db: Connection, facets: dict[str, FacetStatus], model: str | None) -> None:
    c = spot_checks.c
    query = select(c.facet, func.count(), func.sum(c.wrong, type_=Integer)).where(c.model == model)
    for name, checked, wrong in db.execute(query.group_by(c.facet)).all():
        from photoclass_plugin.models.bounds import error_interval

        if name in facets:
            facets[name].spot_check = SpotCheck(checked, wrong, error_interval(wrong, checked))


def _commonest(db: Connection, cause: Any, *conditions: Any) -> dict[str, int]:
    query = select(cause, func.count()).where(cause.is_not(None), *conditions).group_by(cause)
    return dict(db.execute(query.order_by(func.count().desc()).limit(LISTED)).all())
