"""The scan. `scan_scope` is a photo's whole way through the product, and `watch` runs it too."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import ColumnElement, false, func, insert, or_, select, true, update

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.database import batched, copy_catalog, fact, pages, set_fact
from photoclass_plugin.catalog.labels import WITHHELD, Verdicts, Wish, add_model_facets
from photoclass_plugin.catalog.schema import inbox, photos
from photoclass_plugin.catalog.search import PHOTO_STATES
from photoclass_plugin.encoders.extraction import Extractor
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.xmp.hosts import advice
from photoclass_plugin.library.judge import scoring
from photoclass_plugin.library.judge.panel import Panel
from photoclass_plugin.library.judge.shelf import digest
from photoclass_plugin.library.judge.verdicts import revise
from photoclass_plugin.library.learn import learning
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.review import spot_checks
from photoclass_plugin.library.scan import word_index
from photoclass_plugin.library.scan.examining import Examiner, Finding
from photoclass_plugin.library.scan.intake import take_in
from photoclass_plugin.library.scan.roots import Paths, choose_roots
from photoclass_plugin.library.scan.sidecar_delay import SidecarDelay
from photoclass_plugin.library.scan.survey import Scope, Settled, Survey
from photoclass_plugin.library.search.ranking import embedding_index
from photoclass_plugin.library.sync.keywords import Keywords
from photoclass_plugin.library.sync.writing import Sync
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import Progress

BATCH = 32
MAX_SCOPE = 200  # Beyond this many folders, a query that names them all is slower than none.


@dataclass
class Pass:
    """How one scan goes about it."""

    command: str
    progress: Progress
    preview: bool = False
    restore: bool = False
    retry_unreadable: bool = True
    settled: Settled = lambda path, stamp: True
    may_be_partial: Callable[[str], bool] = lambda path: False
    hurry: Callable[[], bool] = lambda: False
    """True when new photos wait, and indexing for words should give way to them."""
    delay: SidecarDelay = field(default_factory=SidecarDelay)
    run_id: int | None = None


def scan(
    space: Workspace, folders: Paths, dry_run: bool, restore: bool, progress: Progress
) -> Report:
    with _scratch_copy(space) if dry_run else nullcontext(space) as where:
        where.panel()  # A wrong model or config is reported before anything is remembered.
        scope = dict.fromkeys(choose_roots(where, folders), True)
        report = scan_scope(where, scope, Pass("scan", progress, dry_run, restore))
        report.notes += remarks(where)
        return report


def scan_scope(space: Workspace, scope: Scope, how: Pass) -> Report:
    report, panel, within = Report(), space.panel(), _within(scope)
    with space.turn_to_scan(how.progress):
        apply_settings(space, panel, report)
        survey = Survey(space, report, how.progress, how.settled, how.retry_unreadable)
        survey.run(scope)
        with Sync(space, how.command, report, how.preview) as sync:
            sync.run_id, sync.delay = how.run_id, how.delay
            _retry_writes(space, within)
            _classify_inbox(space, panel, sync, how)
            sync.untangle_moves(survey.strays)
            if scoring.rescore(space.catalog, panel, report, how.progress, within):
                _queue_unscored(space, panel, within)
                _classify_inbox(space, panel, sync, how)
            sync.write_pending(how.progress)
            if how.restore:  # Only now are the latest edits in other programs known.
                _restore(space, within)
                sync.write_pending(how.progress)
                report.withheld = 0

            if not how.preview:
                word_index.fill(space, within, report, how.progress, how.hurry)
                if not report.unfinished:
                    report.notes += learning.start_new_facets(space)
                if report.indexed or space.panel() is not panel:
                    scoring.rescore(space.catalog, space.panel(), report, how.progress, within)
                    sync.write_pending(how.progress)
            how.run_id = sync.run_id
        _tidy(space, scope, report, how.preview)
    return report


def classify_files(
    space: Workspace, panel: Panel, paths: Iterable[str], total: int, sync: Sync, how: Pass
) -> None:
    """Examined, stored, written. The caller holds the scan lock."""
    extractor = Extractor.prepare(panel.model.groups, panel.config.network_folders)
    findings = Examiner(panel, extractor, space.workers, space.catalog).examine(paths)

    def ready() -> Iterator[Finding]:
        for done, finding in enumerate(findings, 1):
            how.progress("Classifying", done, total)
            if not (finding.error and how.may_be_partial(finding.path)):
                yield finding

    with closing(findings):
        for batch in batched(ready(), BATCH):
            sync.write(take_in(space.catalog, panel, batch, sync.report, sync.superseded))


def apply_settings(space: Workspace, panel: Panel, report: Report) -> None:
    """Carries changes of the config over to the catalog, without reading a photo."""
    config = panel.config
    Keywords(config, [*space.facets(), *panel.facets])  # A mistyped word stops the scan here.
    wording = digest((config.host, config.embed, config.review_keyword, config.keywords))
    now = {
        "model": panel.source,
        "identity": panel.original.identity,
        "max_error": config.max_error,
        "embed": config.embed,
        "wording": wording,
    }
    with space.catalog.read() as db:
        last = fact(db, "last scan") or {}
    if last and (last["max_error"], last["model"]) != (config.max_error, panel.source):
        if config.max_error < last["max_error"]:
            scoring.recall_other_models(space.catalog, panel)
        spot_checks.tighten(space, panel)
        report.relabelled += scoring.apply_thresholds(space.catalog, space.panel(panel.source))
    if last.get("embed") and not config.embed:
        report.notes.append(
            "Keywords already embedded in photos stay, and will not be kept up to date. To move"
            " them to sidecars: `photoclass undo --all --yes`, then `photoclass scan --restore`."
        )
    with space.catalog.write() as db:
        if last and last["wording"] != wording:
            everything = update(photos).where(photos.c.content_id.is_not(None))
            db.execute(everything.values(rows.PENDING))
        set_fact(db, "last scan", now)
        add_model_facets(db, panel.model.facets)


def remarks(space: Workspace) -> list[str]:
    """What the owner should know about the settings in force."""
    panel, config = space.panel(), space.config
    notes = []
    for facet, classes in panel.never_accepted().items():
        needs = (f"{name} {panel.least_error(facet, name) or 'over 0.5'}" for name in classes)
        notes.append(
            f"No keyword is written for {', '.join(classes)}: on images it had not seen, the model"
            f" '{panel.model.name}' could not keep to max_error = {config.max_error:g} at any"
            f" confidence. Those {facet} guesses wait for review."
            f" The max_error they need: {', '.join(needs)}."
        )
    notes += [
        f"Spot checks found too many wrong tags for {facet}, so more new photos go to review."
        for facet in panel.floors
    ]
    return notes + list(filter(None, [advice(config.host, config.embed)]))


def _classify_inbox(space: Workspace, panel: Panel, sync: Sync, how: Pass) -> None:
    with space.catalog.read() as db:
        total = db.scalar(select(func.count()).select_from(inbox))
    if total:
        classify_files(space, panel, _drain_inbox(space), total, sync, how)


def _drain_inbox(space: Workspace) -> Iterator[str]:
    for page in pages(space.catalog, select(inbox)):
        yield from (row.path for row in page)
        with space.catalog.write() as db:
            db.execute(inbox.delete().where(inbox.c.id <= page[-1].id))


def _queue_unscored(space: Workspace, panel: Panel, within: ColumnElement[bool]) -> None:
    """Puts in the inbox the photos whose stored vectors are not those that this model reads."""
    query = select(photos.c.id, photos.c.folder, photos.c.name).where(scoring.stale(panel), within)
    for page in pages(space.catalog, query):
        with space.catalog.write() as db:
            db.execute(insert(inbox), [{"path": rows.path_of(photo)} for photo in page])


def _retry_writes(space: Workspace, within: ColumnElement[bool]) -> None:
    with space.catalog.write() as db:
        failed = (photos.c.pending == true(), photos.c.xmp_error.is_not(None), within)
        db.execute(update(photos).where(*failed).values(xmp_error=None))


def _restore(space: Workspace, within: ColumnElement[bool]) -> None:
    def want(_: int, verdicts: Verdicts) -> None:
        for row in verdicts.values():
            if row.wish in WITHHELD:
                row.wish = Wish.WANTED

    withheld = photos.c.id.in_(PHOTO_STATES["withheld"])
    chosen = select(photos.c.id).where(within, rows.IS_PRESENT, withheld)
    for page in pages(space.catalog, chosen):
        with space.catalog.write() as db:
            revise(db, [row.id for row in page], want)


def _tidy(space: Workspace, scope: Scope, report: Report, preview: bool) -> None:
    with space.catalog.read() as db:
        roots = [root for root in rows.offline_roots(db) if root.startswith(tuple(scope))]
        # The photos of a folder that was emptied may have turned up elsewhere.
        emptied = [path for path in report.offline if rows.expects_photos(db, rows.as_folder(path))]
        report.offline = sorted({*map(Path, roots), *emptied})
    if (report.classified or report.indexed) and not preview:
        for group in ("semantic", "words"):
            embedding_index(space, group).catch_up()


def _within(scope: Scope) -> ColumnElement[bool]:
    places = (rows.under(top) if deep else photos.c.folder == top for top, deep in scope.items())
    return or_(false(), *places) if len(scope) <= MAX_SCOPE else true()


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
        with closing(Workspace(scratch, space.chosen_model)) as copy:
            try:
                yield copy
            except PhotoclassError as error:  # The copy has any damage that the catalog has.
                named = str(error).replace(str(scratch.catalog_file), str(home.catalog_file))
                raise PhotoclassError(named) from error
