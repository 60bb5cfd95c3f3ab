"""Predictions from vectors, for new photos and again when the models or `max_error` change."""

from collections.abc import Collection
from itertools import compress

from photoclass_plugin.catalog import contents, labels, photos, training
from photoclass_plugin.catalog.database import EVERYTHING, Catalog, Condition, batched
from photoclass_plugin.classify.accepting import is_blank, take_guesses
from photoclass_plugin.labels import ExportState, PhotoLabels
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.screenshots import FileFacts
from photoclass_plugin.records import Progress

BATCH = 2000


def classify_stored(
    catalog: Catalog, models: ActiveModels, within: Condition, progress: Progress
) -> int:
    """Classifies again what other models classified, as far as its vectors are stored."""
    stale = photos.not_classified_by(models.identity) & within
    return sum(
        _classify_page(catalog, models, page)
        for page in photos.pages(catalog, stale, BATCH, progress, "Applying the model")
    )


def stored_inputs(
    catalog: Catalog, models: ActiveModels, page: list[photos.Photo]
) -> tuple[list[Vectors], list[FileFacts]]:
    with catalog.read() as db:
        wanted = {photo.content_id for photo in page}
        vectors = contents.load_vectors(db, wanted, models.stored_versions, models.model.previews)
        shapes = contents.shapes(db, wanted)
    files = [FileFacts(photo.name, *shapes[photo.content_id]) for photo in page]
    return [vectors[photo.content_id] for photo in page], files


def _classify_page(catalog: Catalog, models: ActiveModels, page: list[photos.Photo]) -> int:
    last = {photo.id: photo.classified_by for photo in page}
    images, files = stored_inputs(catalog, models, page)
    rows = [at for at, vectors in enumerate(images) if models.can_classify(vectors)]
    ready, images, files = (
        [page[at].id for at in rows],
        [images[at] for at in rows],
        [files[at] for at in rows],
    )
    made, lacking = models.guess(images, files), models.lacking(images, files)
    guessed = dict(zip(ready, made, strict=True))
    with catalog.write() as db:
        labels.revise(
            db, ready, lambda at, photo: take_guesses(photo, guessed[at], models, last[at])
        )
        for blank in (False, True):
            ids = [photo_id for photo_id in ready if is_blank(guessed[photo_id]) == blank]
            photos.update_many(db, ids, classified_by=models.identity, blank=blank)
        photos.update_many(db, compress(ready, lacking), evidence_due=True)
    return len(ready)


def take_back_predictions(catalog: Catalog, models: ActiveModels, progress: Progress) -> None:
    """Has these models judge what the dropped ones predicted, and removes what none can."""

    def remove(_: int, photo: PhotoLabels) -> None:
        photo.predictions = {k: p for k, p in photo.predictions.items() if p.model not in gone}

    gone = models.dropped - {each.identity for each in models.classifiers}
    with catalog.write() as db:
        photos.mark_unclassified(db, training.predicted_by(gone))
    classify_stored(catalog, models, EVERYTHING, progress)
    for page in photos.pages(catalog, training.predicted_by(gone), BATCH):
        with catalog.write() as db:
            labels.revise(db, ids := [photo.id for photo in page], remove)
            photos.mark_unclassified(db, photos.with_id(ids))


def reject_other_models(catalog: Catalog, models: ActiveModels) -> None:
    """Leaves what other models predicted to the active ones, sure or not."""

    def reject(_: int, photo: PhotoLabels) -> None:
        for facet in photo.predictions.keys() & identities.keys():
            if (old := photo.predictions[facet]).model != identities[facet]:
                photo.predictions[facet] = old._replace(accepted=False)

    identities = {facet: each.identity for facet, each in models.by_facet.items()}
    with catalog.read() as db:
        standing = labels.predicted_by_others(db, identities)
    for batch in batched(standing, BATCH):
        with catalog.write() as db:
            labels.revise(db, batch, reject)
            photos.mark_unclassified(db, photos.with_id(batch))


def apply_thresholds(
    catalog: Catalog, models: ActiveModels, tightened: Collection[str] = ()
) -> int:
    """Accepts or rejects stored predictions anew. Returns the number of photos that changed.

    Tags already given need only meet the model's own threshold, but for the `tightened` facets.
    """

    def needed(facet: str, name: str | None, accepted: bool) -> float:
        return models.threshold(facet, name, tightened=not accepted or facet in tightened)

    def reconsider(_: int, photo: PhotoLabels) -> None:
        for facet, each in photo.predictions.items():
            if identities.get(facet) == each.model and not each.refusal:
                accepted = each.confidence >= needed(facet, each.class_name, each.accepted)
                photo.predictions[facet] = each._replace(accepted=accepted)
                if accepted != each.accepted and photo.exports.get(facet) == ExportState.HELD:
                    del photo.exports[facet]  # This change was asked for.

    identities = {facet: each.identity for facet, each in models.by_facet.items()}
    with catalog.read() as db:
        changing = labels.on_wrong_side(db, identities, needed)
    for batch in batched(changing, BATCH):
        with catalog.write() as db:
            labels.revise(db, batch, reconsider)
    return len(changing)
