"""Setting up the export targets for one run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import Timeout

from photoclass_plugin.catalog import assets, contents, journal, photos
from photoclass_plugin.catalog.database import PAGE
from photoclass_plugin.export.exporter import Exporter, Run, Target
from photoclass_plugin.export.immich.writers import Writers, in_stores
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.restricted import Restricted
from photoclass_plugin.export.xmp.editor import Editor
from photoclass_plugin.export.xmp.files.delay import SidecarDelay
from photoclass_plugin.export.xmp.target import XmpTarget
from photoclass_plugin.reports import Report
from photoclass_plugin.workflows.workspace import Workspace


@contextmanager
def exporting(space: Workspace, run: Run, delay: SidecarDelay | None = None) -> Iterator[Exporter]:
    catalog, config, lock = space.catalog, space.config, space.lock("xmp")
    keywords = Keywords(config, space.facets())
    with ExitStack() as opened:
        editor = opened.enter_context(Editor(config.host, config.embed, keywords.vocabulary))
        xmp = XmpTarget(catalog, config, keywords, editor, run, lock, delay or SidecarDelay())
        targets: list[Target] = [xmp if config.xmp else Restricted(catalog, xmp, run, None)]
        if config.immich.url:
            targets = _with_immich(space, config.immich.url, xmp, opened)
        elif config.xmp and _was_connected(space):
            targets = [Restricted(catalog, xmp, run, in_stores)]
        if not (config.immich.url or run.preview):
            _show_hidden(space)
        yield (exporter := Exporter(catalog, targets, run, space.progress))
        exporter.finish()
    if run.preview:
        return
    with catalog.write() as db:
        if run_id := journal.open_run(db, run.command):
            journal.finish_run(db, run_id)
    if run.superseded:  # A scan under way may be counting on one of them.
        with suppress(Timeout), space.lock("scan").acquire(blocking=False), catalog.write() as db:
            contents.drop_unused(db, run.superseded)
        run.superseded.clear()


def sync_immich(
    space: Workspace, run: Run | None = None, delay: SidecarDelay | None = None
) -> Report:
    """One round. The report is `unfinished` while there is more to do."""
    run = run or Run("review")
    if space.config.immich.url:
        from photoclass_plugin.export.immich.target import ImmichTarget

        with exporting(space, run, delay) as exporter:
            for target in exporter.targets:
                if isinstance(target, ImmichTarget):
                    run.report.unfinished = bool((done := target.advance()) and done.seen)
    return run.report


def _show_hidden(space: Workspace) -> None:
    """Without Immich, nothing else would ever bring them back."""
    for page in photos.pages(space.catalog, photos.HIDDEN, PAGE):
        with space.catalog.write() as db:
            photos.update_many(db, [photo.id for photo in page], hidden=False)


def _was_connected(space: Workspace) -> bool:
    with space.catalog.read() as db:
        return assets.any_listed(db)


def _with_immich(space: Workspace, url: str, xmp: XmpTarget, opened: ExitStack) -> list[Target]:
    from photoclass_plugin.export.immich.client import Client
    from photoclass_plugin.export.immich.key import read_key
    from photoclass_plugin.export.immich.target import ImmichTarget

    catalog, run, writers = xmp.catalog, xmp.run, Writers(xmp.config)
    ours = Restricted(catalog, xmp, run, writers.left_to_immich if xmp.config.xmp else None)
    immich = ImmichTarget(
        catalog,
        writers,
        xmp.keywords,
        run,
        space.lock("immich"),
        space.progress,
        connect=lambda: opened.enter_context(Client(url, read_key(space.home.immich_key))),
        write_xmp=Exporter(catalog, [ours], run, space.progress).export,
        # The page must answer at once, and the daemon must go on to new photos.
        waits=run.command != "review" and not space.lock("watch").is_locked,
    )
    return [ours, immich]
