"""The scan, which `watch` runs too."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from photoclass_plugin.catalog import contents, inbox, labels, outbox, photos, roots
from photoclass_plugin.catalog.database import Condition, copy_catalog
from photoclass_plugin.catalog.search import PHOTO_STATES
from photoclass_plugin.catalog.similarity import VectorIndex
from photoclass_plugin.catalog.status import with_export_state
from photoclass_plugin.classify.predicting import classify_stored
from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.encoders.networks import DINOV2, SIGLIP
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.exporter import Exporter, Run
from photoclass_plugin.export.xmp.files.delay import SidecarDelay
from photoclass_plugin.export.xmp.hosts import advice
from photoclass_plugin.ingest.discovering import Discovery, Settled
from photoclass_plugin.ingest.extracting import FileReader
from photoclass_plugin.ingest.pairing import follow_stills
from photoclass_plugin.ingest.roots import choose_roots, forget_root
from photoclass_plugin.ingest.skipping import Skipper
from photoclass_plugin.labels import WITHHELD, ExportState, PhotoLabels
from photoclass_plugin.paths import Paths, Scope, as_folder
from photoclass_plugin.reports import Report
from photoclass_plugin.workflows.examine import examine_photos, still_due
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.facet_changes import finish_change
from photoclass_plugin.workflows.facet_list import left_over_notes
from photoclass_plugin.workflows.metadata import read_metadata
from photoclass_plugin.workflows.progress import scanning
from photoclass_plugin.workflows.relabel import activate
from photoclass_plugin.workflows.retrain import fit_new_facets
from photoclass_plugin.workflows.tag import tag_files
from photoclass_plugin.workflows.workspace import Workspace


@dataclass
class Options:
    """The defaults are those of a plain scan. The daemon sets the rest."""

    restore: bool = False
    update_keywords: bool = False
    examine: bool = False
    """Whether to decode the soft-looking photos from before an upgrade."""
    retry_unreadable: bool = True
    settled: Settled = lambda path, stamp: True
    may_be_partial: Callable[[str], bool] = lambda path: False
    photos_wait: Callable[[], bool] = lambda: False
    """True when slow work on old photos should give way to new photos."""
    delay: SidecarDelay = field(default_factory=SidecarDelay)


def scan(space: Workspace, folders: Paths, dry_run: bool, options: Options) -> Report:
    with _scratch_copy(space) if dry_run else nullcontext(space) as where:
        where.models()  # A wrong model or config is reported before anything is remembered.
        with where.catalog.write() as db:
            scope = dict.fromkeys(choose_roots(db, folders), True)
        report = scan_scope(where, scope, Run("scan", preview=dry_run), options)
        report.notes += remarks(where)
        with where.catalog.read() as db:
            if due := photos.count(db, photos.EVIDENCE_DUE & photos.within(scope)):
                report.notes.append(still_due(due))
        return report


def forget(space: Workspace, folder: str | os.PathLike[str]) -> None:
    with space.scan_lock(), space.catalog.write() as db:
        forget_root(db, folder)


def scan_scope(space: Workspace, scope: Scope, run: Run, options: Options) -> Report:
    report, catalog, within = run.report, space.catalog, photos.within(scope)
    with scanning(space) as space:
        if not run.preview:
            finish_change(space)
        models = activate(space, space.models(), report)
        skipper, settled = Skipper(models.config.exclude), options.settled
        found = Discovery(
            catalog, skipper, report, space.progress, settled, options.retry_unreadable
        )
        found.run(scope)
        with exporting(space, run, options.delay) as exporter:
            exporter.apply_settings()
            with catalog.write() as db:
                outbox.retry_failed(db, within)
                new = inbox.count(db)
            if new:
                tag_files(
                    space, models, exporter, inbox.drain(catalog), new, options.may_be_partial
                )
            follow_stills(catalog, within)
            found.count_pairs_once(within)
            exporter.follow_moves(found.strays)
            _follow_models(space, exporter, within)
            read_metadata(space, within, space.progress)
            if options.restore:  # Only now are the latest edits in other programs known.
                _write_again(space, exporter, within & PHOTO_STATES["withheld"], WITHHELD)
                report.withheld = 0
            if options.examine or options.update_keywords:
                left = examine_photos(space, within, options.photos_wait)
                report.unfinished |= bool(left) and options.photos_wait()
            if options.update_keywords:
                _write_again(space, exporter, within & PHOTO_STATES["held"], [ExportState.HELD])
            if models.config.words.enabled and not run.preview:
                _index_for_words(space, exporter, within, options.photos_wait)
        _finish(space, scope, run)
    return report


def remarks(space: Workspace) -> list[str]:
    """What the owner should know about the settings in force."""
    models, config, notes = space.models(), space.config, left_over_notes(space)
    with space.catalog.read() as db:
        if held := with_export_state(db, ExportState.HELD):
            notes.append(
                f"The upgrade brought new labels for {held:,} of your photos. Search finds them"
                " now, and `photoclass scan --update-keywords` writes them to XMP."
            )
    for facet, classes in models.never_accepted().items():
        needs = (
            f"{name} {models.model.part(facet).least_error(name) or 'over 0.5'}" for name in classes
        )
        notes.append(
            f"No new keyword is written for {', '.join(classes)}: on images it had not seen, the"
            f" model '{models.model.name}' could not keep to max_error = {config.max_error:g} at"
            f" any confidence. Those {facet} guesses wait for review."
            f" The max_error they need: {', '.join(needs)}."
        )
    notes += [
        f"Spot checks found too many wrong tags for {facet}, so more new photos go to review."
        for facet in models.minimum_thresholds
    ]
    needs_steps = config.xmp and not (config.host == "immich" and config.immich.url)
    return notes + list(filter(None, [advice(config.host, config.embed)] if needs_steps else []))


def _follow_models(
    space: Workspace, exporter: Exporter, within: Condition, by_words: bool = False
) -> None:
    """Brings the photos that other models classified up to date, and exports all that waits."""
    models, report = space.models(), exporter.run.report
    needed = {group: models.versions[group] for group in models.model.groups}
    stale = photos.not_classified_by(models.identity) & within
    _fill_in(space, needed, models.model.previews, stale, report, "Reading for the model")
    if not exporter.run.preview:
        report.notes += fit_new_facets(space, models, SIGLIP if by_words else DINOV2)
    report.relabelled += classify_stored(space.catalog, space.models(), within, space.progress)
    exporter.export_pending()


def _index_for_words(
    space: Workspace, exporter: Exporter, within: Condition, photos_wait: Callable[[], bool]
) -> None:
    """This is slow, so it comes after tagging. It resumes where it stopped."""
    report, present = exporter.run.report, photos.IS_PRESENT & within
    if SIGLIP.name in space.models().versions:
        with space.catalog.write() as db:
            photos.mark_unclassified(db, present & contents.lacks_vector(SIGLIP.stored_as))
    report.indexed += _fill_in(
        space, SIGLIP.stored_as, True, present, report, "Indexing for words", photos_wait
    )
    if not report.unfinished:
        _follow_models(space, exporter, within, by_words=True)


def _fill_in(
    space: Workspace,
    versions: Mapping[str, int],
    previews: bool,
    among: Condition,
    report: Report,
    task: str,
    give_way: Callable[[], bool] = lambda: False,
) -> int:
    """Decodes the photos that lack these vectors, and returns how many got them."""
    lacking = among & contents.lacks_vector(versions, previews)
    with space.catalog.read() as db:
        total, done, failed = photos.count(db, lacking), 0, report.unreadable.count
    if not total:
        return 0
    space.workers.release()  # So that no worker holds two networks.
    reader = FileReader(
        Extractor.prepare(versions, space.config), space.workers, previews, space.catalog
    )
    with closing(reader.fill_in(lacking)) as batches:
        for batch in batches:
            for file in batch:
                if file.error:
                    report.unreadable.add(file.path, file.error)
            space.progress(task, done := done + len(batch), max(done, total))
            if done < total and give_way():
                report.unfinished = True
                break
    space.workers.release()
    return done - (report.unreadable.count - failed)


def _write_again(
    space: Workspace, exporter: Exporter, chosen: Condition, states: Collection[ExportState]
) -> None:
    """Lets the keywords in these states follow their labels again."""

    def release(_: int, photo: PhotoLabels) -> None:
        for key in [key for key, state in photo.exports.items() if state in states]:
            if photo.exports.pop(key) in WITHHELD:  # The file still says that it was removed.
                photo.force([key])

    for page in photos.pages(space.catalog, chosen & photos.IS_PRESENT, 500):
        with space.catalog.write() as db:
            labels.revise(db, [photo.id for photo in page], release)
    exporter.export_pending()


def _finish(space: Workspace, scope: Scope, run: Run) -> None:
    report = run.report
    with space.catalog.read() as db:
        offline = [root for root in roots.offline(db) if root.startswith(tuple(scope))]
        # The photos of a folder that was emptied may have turned up elsewhere.
        emptied = [path for path in report.offline if roots.expects_photos(db, as_folder(path))]
        report.offline = sorted({*map(Path, offline), *emptied})
    if (report.classified or report.indexed) and not run.preview:
        for network in (DINOV2, SIGLIP):
            VectorIndex(space.catalog, space.home.cache, network).catch_up()


@contextmanager
def _scratch_copy(space: Workspace) -> Iterator[Workspace]:
    """A dry run is a real scan of a throwaway catalog, with XMP changes only planned."""
    home = space.home
    with tempfile.TemporaryDirectory(prefix="photoclass-") as folder:
        scratch = replace(home, data=Path(folder), cache=Path(folder))
        if home.catalog_file.exists():
            copy_catalog(home.catalog_file, scratch.catalog_file)
        if home.models.exists():
            shutil.copytree(home.models, scratch.models)
        with closing(Workspace(scratch, space.chosen_model, space.progress)) as copy:
            try:
                yield copy
            except PhotoclassError as error:  # The copy has any damage that the catalog has.
                named = str(error).replace(str(scratch.catalog_file), str(home.catalog_file))
                raise PhotoclassError(named) from error
