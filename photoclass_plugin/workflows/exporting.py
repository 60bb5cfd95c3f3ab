"""Setting up the export targets for one run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import Timeout

from photoclass_plugin.catalog import contents, journal
from photoclass_plugin.export.exporter import Exporter, Run
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.xmp.editor import Editor
from photoclass_plugin.export.xmp.files.delay import SidecarDelay
from photoclass_plugin.export.xmp.target import XmpTarget
from photoclass_plugin.workflows.workspace import Workspace


@contextmanager
def exporting(space: Workspace, run: Run, delay: SidecarDelay | None = None) -> Iterator[Exporter]:
    catalog, config, lock = space.catalog, space.config, space.lock("xmp")
    keywords = Keywords(config, space.facets())
    with Editor(config.host, config.embed, keywords.vocabulary) as editor:
        xmp = XmpTarget(catalog, config, keywords, editor, run, lock, delay or SidecarDelay())
        yield Exporter(catalog, [xmp], run, space.progress)
    if run.preview:
        return
    with catalog.write() as db:
        if run_id := journal.open_run(db, run.command):
            journal.finish_run(db, run_id)
    if run.superseded:  # A scan under way may be counting on one of them.
        with suppress(Timeout), space.lock("scan").acquire(blocking=False), catalog.write() as db:
            contents.drop_unused(db, run.superseded)
        run.superseded.clear()
