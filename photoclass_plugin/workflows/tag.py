"""A photo's way: read, encoded, classified, identified, stored, exported."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from photoclass_plugin.catalog import labels, outbox, photos
from photoclass_plugin.catalog.database import Db, batched
from photoclass_plugin.classify.accepting import is_blank, take_guesses
from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.export.exporter import Exporter, Run
from photoclass_plugin.export.immich.writers import Writers
from photoclass_plugin.ingest.extracting import FileReader, PhotoFile
from photoclass_plugin.ingest.identity import Arrival
from photoclass_plugin.ingest.pairing import pair_up
from photoclass_plugin.ingest.storing import set_aside_failures, store_photo
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.media.formats import is_video
from photoclass_plugin.models.active import ActiveModels, Guesses
from photoclass_plugin.workflows.metadata import read_metadata
from photoclass_plugin.workflows.tally import Tally
from photoclass_plugin.workflows.workspace import Workspace

BATCH = 32


def tag_files(
    space: Workspace,
    models: ActiveModels,
    exporter: Exporter,
    paths: Iterable[str],
    total: int,
    may_be_partial: Callable[[str], bool] = lambda path: False,
) -> None:
    """The caller holds the scan lock."""
    extractor, done = Extractor.prepare(models.model.groups, models.config), 0
    catalog, previews, run = space.catalog, models.model.previews, exporter.run
    reader = FileReader(extractor, space.workers, previews, catalog, models.stored_versions, models)
    tally = Tally(run.report, models)
    space.progress("Classifying", done, total)
    with closing(reader.read(paths)) as files:  # Hashed, decoded once, and encoded.
        for batch in batched(files, BATCH):
            space.progress("Classifying", done := done + len(batch), total)
            readable = set_aside_failures(catalog, batch, may_be_partial, run.report)
            guesses = models.guess([f.vectors for f in readable], [f.facts for f in readable])
            with catalog.write() as db:
                arrivals = _store(db, readable, guesses, run, tally)
                if models.config.immich.url:  # Here, so that a locked photo never shows at all.
                    stored = filter(None, (photos.at(db, file.path) for file in batch))
                    Writers(models.config).hide_private(db, stored)
            # The others wait until the scan knows of every move, as sidecars may have to swap.
            # So do videos, which a still may yet claim.
            settled = [
                at for at, how in arrivals.items() if not (how.moved or how.displaces or how.video)
            ]
            exporter.export(settled)
            read_metadata(space, photos.with_id(settled))  # While the files are still cached.
    with catalog.read() as db:
        tally.finish(db)


def _store(
    db: Db, files: Sequence[PhotoFile], guesses: Sequence[Guesses], run: Run, tally: Tally
) -> dict[int, Arrival]:
    arrivals, guessed, models = dict[int, Arrival](), dict[int, Guesses](), tally.models
    for file, own in zip(files, guesses, strict=True):
        values = {"blank": is_blank(own), "classified_by": models.identity}
        photo_id, arrivals[photo_id] = store_photo(db, file, models.stored_versions, **values)
        guessed[photo_id] = own
        arrivals[photo_id].video = is_video(file.path)
    pair_up(db, arrivals)
    tally.add_moves(db, arrivals)

    def label(photo_id: int, photo: PhotoLabels) -> None:
        arrival = arrivals[photo_id]
        last = arrival.photo.classified_by if arrival.photo and arrival.photo.content_id else None
        take_guesses(photo, guessed[photo_id], models, last)
        arrival.inherit(photo)
        tally.add(photo_id, arrival, photo, is_blank(guessed[photo_id]))

    labels.revise(db, arrivals, label)
    outbox.add(db, arrivals)
    run.superseded.update(filter(None, (each.old_content_id for each in arrivals.values())))
    return arrivals
