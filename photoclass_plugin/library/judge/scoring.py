"""Labels from stored vectors and votes, when the models or `max_error` have changed."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, or_, select, true

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.database import Catalog, batched, pages
from photoclass_plugin.catalog.labels import Verdict, Verdicts
from photoclass_plugin.catalog.schema import labels, photos
from photoclass_plugin.library.judge.panel import Guesses, Panel
from photoclass_plugin.library.judge.verdicts import revise
from photoclass_plugin.library.reports import Report
from photoclass_plugin.records import OWN_MODEL, Progress

BATCH = 2000


def is_blank(guesses: Guesses) -> bool:
    return not any(guesses.values())


def stands(row: Verdict, facet: str, panel: Panel) -> bool:
    """Whether this is another model's accepted label, which only a sure guess may replace."""
    judge = panel.judges[facet]
    classes = next(each.classes for each in judge.facets if each.name == facet)
    return row.sure and row.model != judge.identity and row.guess in classes


def take_guesses(verdicts: Verdicts, guesses: Guesses, panel: Panel) -> None:
    """Other models' facets stay as they are. The guesses of a facet taken out of the config go."""
    own = (facet for facet, row in verdicts.items() if row.model.startswith(OWN_MODEL))
    unjudged = {facet: None for facet in own if facet not in panel.judges}
    for facet, guess in (guesses | unjudged).items():
        if guess is None:
            if row := verdicts.get(facet):
                row.model, row.guess, row.vote, row.shares, row.sure = "", None, 0.0, {}, False
            continue
        row = verdicts.setdefault(facet, Verdict())
        # Spot checks tighten the threshold for new tags only.
        is_new = not (row.sure and row.guess == guess.class_name)
        sure = panel.accepts(facet, guess, tightened=is_new)
        if not sure and stands(row, facet, panel):
            continue
        row.sure, row.model, row.guess, row.vote = (
            sure,
            panel.judges[facet].identity,
            guess.class_name,
            guess.confidence,
        )
        row.shares = {name: round(share, 3) for name, share in guess.shares.items()}
        row.refusal = guess.refusal


def stale(panel: Panel) -> ColumnElement[bool]:
    """The photos that other models judged."""
    return rows.IS_PRESENT & (photos.c.scored_by != panel.identity)


def rescore(
    catalog: Catalog,
    panel: Panel,
    report: Report,
    progress: Progress,
    within: ColumnElement[bool] = true(),  # noqa: B008
) -> int:
    """Judges the stale photos again. Returns how many lack the vectors, and so stay stale."""
    with catalog.read() as db:
        total = rows.count_photos(db, stale(panel), within)
    if not total:
        return 0
    done = judged = 0
    query = select(photos.c.id, photos.c.content_id).where(stale(panel), within)
    for page in pages(catalog, query, BATCH):
        judged += _rescore_page(catalog, panel, dict(page))
        progress("Applying the model", done := done + len(page), total)
    report.relabelled += judged
    return done - judged


def _rescore_page(catalog: Catalog, panel: Panel, contents: dict[int, int]) -> int:
    with catalog.read() as db:
        vectors = stored.load_vectors(
            db, set(contents.values()), panel.versions, panel.model.previews
        )
    ready = [photo_id for photo_id in contents if panel.can_score(vectors[contents[photo_id]])]
    made = panel.guess([vectors[contents[photo_id]] for photo_id in ready])
    guessed = dict(zip(ready, made, strict=True))
    with catalog.write() as db:
        revise(db, ready, lambda at, found: take_guesses(found, guessed[at], panel))
        for blank in (False, True):
            ids = [photo_id for photo_id in ready if is_blank(guessed[photo_id]) == blank]
            rows.update_photos(db, ids, scored_by=panel.identity, blank=blank)
    return len(ready)


def recall_other_models(catalog: Catalog, panel: Panel) -> None:
    """Leaves the labels that stand from other models to the next `rescore`, sure or not."""
    c = labels.c
    others = (
        (c.facet == facet) & (c.model != judge.identity) for facet, judge in panel.judges.items()
    )
    query = select(c.photo_id).where(c.sure, or_(*others)).distinct()
    with catalog.read() as db:
        photo_ids = list(db.scalars(query))

    def recall(_: int, verdicts: Verdicts) -> None:
        for facet in verdicts.keys() & panel.judges.keys():
            verdicts[facet].sure &= verdicts[facet].model == panel.judges[facet].identity

    for batch in batched(photo_ids, BATCH):
        with catalog.write() as db:
            revise(db, batch, recall)
            rows.update_photos(db, batch, scored_by="")


def apply_thresholds(catalog: Catalog, panel: Panel, tightened: Iterable[str] = ()) -> int:
    """Accepts or rejects stored votes anew. Returns the number of photos that changed.

    Tags already given need only meet the model's own threshold, but for the `tightened` facets.
    """
    flips: dict[int, list[tuple[str, bool]]] = {}
    c = labels.c
    with catalog.read() as db:
        for facet, judge in panel.judges.items():
            query = select(c.photo_id, c.guess, c.vote, c.sure).where(
                c.facet == facet, c.model == judge.identity, c.refusal.is_(None)
            )
            limits = {
                (name, was): panel.threshold(facet, name, tightened=not was or facet in tightened)
                for name in (None, *next(f.classes for f in judge.facets if f.name == facet))
                for was in (False, True)
            }
            for photo_id, guess, vote, was in db.execute(query):
                if (vote >= limits[guess, was]) != was:
                    flips.setdefault(photo_id, []).append((facet, not was))

    def flip(photo_id: int, verdicts: Verdicts) -> None:
        for facet, sure in flips[photo_id]:
            if verdicts[facet].model == panel.judges[facet].identity:
                verdicts[facet].sure = sure

    for batch in batched(flips, BATCH):
        with catalog.write() as db:
            revise(db, batch, flip)
    return len(flips)
