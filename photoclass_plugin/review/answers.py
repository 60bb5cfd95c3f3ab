"""Storing the owner's decisions. No model overrides them, and they cover identical copies."""

from collections.abc import Callable, Iterable, Sequence

from photoclass_plugin.catalog import labels, photos
from photoclass_plugin.catalog.database import Catalog, batched
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.labels import Answer, ExportState, PhotoLabels
from photoclass_plugin.records import Facet, State, facet_of
from photoclass_plugin.reports import Receipt

Change = Callable[[int, PhotoLabels], None]


def store(catalog: Catalog, photo_ids: Iterable[int], change: Change) -> list[int]:
    """Returns the present photos that it reached."""
    reached: dict[int, str] = {}
    for batch in batched(photo_ids):
        with catalog.write() as db:
            copies = {p.id: p.presence for p in photos.find(db, photos.with_bytes_of(batch))}
            labels.revise(db, copies, change)
        reached |= copies
    return [photo_id for photo_id, presence in reached.items() if presence == Presence.PRESENT]


def giving(key: str, class_name: str | None, facets: Sequence[Facet], receipt: Receipt) -> Change:
    def give(photo_id: int, photo: PhotoLabels) -> None:
        before, time = photo.copy(), photo.time_for_answer()
        photo.answer(key, Answer(class_name, time))
        photo.follow_later_answers(facets)
        changed = {
            other for other, new in photo.answers.items() if new != before.answers.get(other)
        }
        old = before.standing_answer(key)
        if old and old.class_name == class_name and old.time and len(changed) == 1:
            photo.answers[key] = old  # Saying the same again rewrites no file.
        photo.exports |= dict.fromkeys(changed, ExportState.FORCED)
        receipt.earlier.setdefault(photo_id, (before, set()))[1].update(changed)

    return give


def clearing(wanted: str) -> Change:
    """`wanted` is a key, or SUBJECT for all of them."""

    def clear(_: int, photo: PhotoLabels) -> None:
        for key in [key for key in photo.all_keys() if wanted in (key, facet_of(key))]:
            if photo.standing_answer(key) or key in photo.conflicts:
                photo.answer(key, Answer(None, photo.time_for_answer(), cleared=True))
                photo.force([key])

    return clear


def withdrawing(receipt: Receipt, facets: Sequence[Facet]) -> Change:
    def put_back(photo_id: int, photo: PhotoLabels) -> None:
        (before, keys), time = receipt.earlier[photo_id], photo.time_for_answer()
        shown = {
            key for key, label in before.resolve(facets).items() if label.state != State.REVIEW
        }
        for key in keys:
            if key in shown or before.answer_time(key):
                earlier = before.answers.get(key, Answer(None, 0, cleared=True))
                photo.answers[key] = earlier._replace(time=time)
            elif key in before.answers:
                photo.answers[key] = before.answers[key]
            else:  # A slip on a photo under review should leave no sidecar behind.
                photo.answers.pop(key, None)
            photo.exports[key] = before.exports.get(key, ExportState.FORCED)
        photo.conflicts |= before.conflicts & keys

    return put_back
