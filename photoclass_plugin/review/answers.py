"""Storing the owner's decisions. No model overrides them, and they cover identical copies."""

from collections.abc import Callable, Collection, Iterable, Sequence

from photoclass_plugin.catalog import labels, photos
from photoclass_plugin.catalog.database import Catalog, batched
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.labels import Answer, ExportState, PhotoLabels
from photoclass_plugin.records import Facet, State, facet_of
from photoclass_plugin.reports import Receipt

Change = Callable[[int, PhotoLabels], None]


def store(
    catalog: Catalog, photo_ids: Iterable[int], change: Change, with_copies: bool = True
) -> list[int]:
    """Returns the present photos that it reached."""
    choose = photos.with_bytes_of if with_copies else photos.with_id
    reached: dict[int, str] = {}
    for batch in batched(photo_ids):
        with catalog.write() as db:
            found = {p.id: p.presence for p in photos.find(db, choose(batch)) if p.content_id}
            labels.revise(db, found, change)
        reached |= found
    return [photo_id for photo_id, presence in reached.items() if presence == Presence.PRESENT]


def applicable(
    catalog: Catalog, photo_ids: Collection[int], key: str, facets: Sequence[Facet]
) -> list[int]:
    """Leaves out the graphics, say, that being given a scene would turn into photos."""
    if not (only_for := next((each.only_for for each in facets if each.name == key), None)):
        return list(photo_ids)
    parent, needed = only_for
    with catalog.read() as db:
        known = (each for batch in batched(photo_ids) for each in labels.load(db, batch).items())
        found = ((at, photo.resolve(facets).get(parent)) for at, photo in known)
        return [at for at, label in found if not label or label.class_name == needed]


def copies_without(
    catalog: Catalog, photo_ids: Collection[int], key: str, class_name: str | None
) -> set[int]:
    """The identical copies of these photos that have not been given this answer."""
    found, own = set[int](), set(photo_ids)
    with catalog.read() as db:
        for batch in batched(own):
            same = photos.find(db, photos.with_bytes_of(batch) & photos.IS_PRESENT)
            for at, photo in labels.load(db, {each.id for each in same} - own).items():
                if not _same(photo.standing_answer(key), Answer(class_name, 0)):
                    found.add(at)
    return found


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
        given = receipt.earlier.setdefault(photo_id, (before, {}))[1]
        given |= {other: photo.answers[other] for other in changed}

    return give


def clearing(wanted: str) -> Change:
    """`wanted` is a key, or SUBJECT for all of them."""

    def clear(_: int, photo: PhotoLabels) -> None:
        for key in [key for key in photo.all_keys() if wanted in (key, facet_of(key))]:
            if photo.standing_answer(key) or key in photo.conflicts:
                photo.answer(key, Answer(None, photo.time_for_answer(), cleared=True))
                photo.force([key])

    return clear


def withdrawing(receipt: Receipt, facets: Sequence[Facet], spared: set[int]) -> Change:
    """An answer given since, from anywhere, stays. Its photo is added to `spared`."""

    def put_back(photo_id: int, photo: PhotoLabels) -> None:
        (before, given), time = receipt.earlier[photo_id], photo.time_for_answer()
        keys = {key for key, answer in given.items() if _same(answer, photo.standing_answer(key))}
        if keys != given.keys():
            spared.add(photo_id)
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


def _same(one: Answer | None, other: Answer | None) -> bool:
    """Whatever their times: withdrawing an answer brings back the one before with a new time."""
    return bool(one and other and one.class_name == other.class_name)
