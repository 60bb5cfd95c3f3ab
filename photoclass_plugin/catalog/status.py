"""The counts behind `status`. None of them reads every photo."""

from typing import Any

from sqlalchemy import func, select, true

from photoclass_plugin.catalog import inbox, outbox, pairs, photos, schema
from photoclass_plugin.catalog.database import Condition, Db
from photoclass_plugin.catalog.schema import Presence, exports, photo_counts
from photoclass_plugin.labels import WITHHELD, ExportState

LISTED = 10


def totals(db: Db) -> dict[str, Any]:
    """By the names of the fields of reports.Status."""
    c, waiting = schema.photos.c, schema.outbox.c
    count = dict.fromkeys(Presence, 0) | dict(db.execute(select(photo_counts)).all())
    for presence in (Presence.GONE, Presence.OFFLINE):
        count[presence] -= photos.count(
            db, c.presence == presence, pairs.LEFT_WITH_STILL, ~photos.HIDDEN
        )
    return {
        "photos": count[Presence.PRESENT],
        "errors": count[Presence.UNREADABLE],
        "offline": count[Presence.OFFLINE],
        "gone": count[Presence.GONE] + count[Presence.REPLACED],
        "blank": photos.count(db, c.blank == true(), photos.IS_SHOWN),
        "unread": inbox.count(db),
        "pending": photos.count(db, outbox.PENDING, photos.IS_PRESENT),
        "withheld": with_export_state(db, *WITHHELD),
        "held": with_export_state(db, ExportState.HELD),
        "error_causes": _commonest(
            db, c.error, (c.presence == Presence.UNREADABLE) & ~photos.HIDDEN
        ),
        "pending_causes": _commonest(
            db, waiting.error, (waiting.photo_id == c.id) & outbox.PENDING & photos.IS_PRESENT
        ),
    }


def with_export_state(db: Db, *states: ExportState) -> int:
    query = select(func.count(exports.c.photo_id.distinct())).where(exports.c.state.in_(states))
    return db.scalar(query) or 0


def _commonest(db: Db, cause: Any, condition: Condition) -> dict[str, int]:
    query = select(cause, func.count()).where(cause.is_not(None), condition).group_by(cause)
    return dict(db.execute(query.order_by(func.count().desc()).limit(LISTED)).all())
