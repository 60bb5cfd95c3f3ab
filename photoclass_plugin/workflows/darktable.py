"""Installing darktable's script, and answering it."""

import os
from collections import defaultdict
from pathlib import Path

from photoclass_plugin.catalog import photos
from photoclass_plugin.export.darktable import install as script
from photoclass_plugin.export.darktable.exchange import Exchange, Image, parse_request
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.ingest.skipping import EXCLUDED, Skipper
from photoclass_plugin.paths import real_path, spelt_as_on_disk
from photoclass_plugin.reports import Report
from photoclass_plugin.workflows.answer import photos_at
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.service import command, environment
from photoclass_plugin.workflows.workspace import Workspace


def install(space: Workspace, folder: str | os.PathLike[str] | None, remove: bool) -> Path:
    chosen = Path(folder).expanduser() if folder else script.usual_folder()
    if remove:
        return script.remove(chosen)
    return script.install(chosen, command("darktable", "--answer"), environment(space.home))


def answer(space: Workspace, request: bytes) -> tuple[bytes, Report]:
    """Photos that the catalog does not know are classified first."""
    saves_edits, images = parse_request(request)
    skipper, by_path = Skipper(space.config.exclude), defaultdict[str, list[Image]](list)
    for image in images:
        if not _is_excluded(skipper, Path(path := real_path(image.path))):
            by_path[path].append(image)
    with exporting(space, run := Run("darktable")) as exporter:
        exporter.export(ids := photos_at(space, exporter, by_path))  # Takes in edits to sidecars.
        by_photo = {}
        with space.catalog.read() as db:
            for path, found in by_path.items():
                photo = photos.at(db, path) or photos.at(db, spelt_as_on_disk(path))
                if photo and photo.id in ids:
                    by_photo[photo.id] = found
        keywords = Keywords(space.config, space.facets())
        exchange = Exchange(space.catalog, keywords, run, saves_edits and space.config.xmp)
        taken = run.report.corrected + run.report.withheld
        reply = exchange.reply(by_photo)
        if run.report.corrected + run.report.withheld > taken:
            exporter.export(by_photo)
    return reply, run.report


def _is_excluded(skipper: Skipper, path: Path) -> bool:
    return any(skipper.by_name(str(part), "") == EXCLUDED for part in (path, *path.parents))
