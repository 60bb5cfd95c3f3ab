"""Taking back what photoclass exported. The labels stay in the catalog."""

from pathlib import Path

from photoclass_plugin.catalog import journal, labels, photos, roots
from photoclass_plugin.catalog.database import EVERYTHING
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.exporter import BATCH, Run
from photoclass_plugin.ingest.roots import check_roots
from photoclass_plugin.labels import REVIEW_KEYWORD, ExportState, PhotoLabels
from photoclass_plugin.records import SUBJECT, State, Terms
from photoclass_plugin.reports import Report
from photoclass_plugin.search.listing import selection
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.find import parse_terms
from photoclass_plugin.workflows.workspace import Workspace


def undo(space: Workspace, terms: Terms, everything: bool, apply: bool) -> Report:
    """Running it again finishes an undo that was cut short, and otherwise changes nothing."""
    report, run_id, catalog, facets = Report(), None, space.catalog, space.facets()
    if terms and everything:
        raise PhotoclassError("Give search terms or --all, not both.")
    query = parse_terms(space, terms)
    if terms and not (query.ranking or all(query.groups)):
        raise PhotoclassError("That search names no photos. To undo everything, use --all.")
    if query.read_as:
        report.notes.append(f"The search was read as: {query.read_as}")
    with catalog.write() as db:
        check_roots(db)
        report.offline = [Path(root) for root in roots.offline(db)]
        last = None if terms or everything else journal.last_run(db)
    if terms or everything:
        chosen = selection(catalog, query) if terms else EVERYTHING
    elif last:
        run_id, chosen = last.id, journal.changed_in(last.id)
        report.notes.append(
            f"The last run that wrote keywords was `{last.command}`, {last.started}."
        )
    else:
        return report

    def take_back(photo_id: int, photo: PhotoLabels) -> None:
        resolved, keys = photo.resolve(facets), written.get(photo_id, set())
        if not run_id:
            photo.undo_all(facets)
            return
        states = {key: label.state for key, label in resolved.items()}
        subjects = {key for key in states if key.startswith(SUBJECT)}
        if REVIEW_KEYWORD in keys:
            waiting = {key for key in states.keys() - subjects if states[key] == State.REVIEW}
            keys = keys - {REVIEW_KEYWORD} | waiting
        others = [key for key in subjects - keys if states[key] == State.ACCEPTED]
        if keys and all(photo.export_state(key) for key in others):
            keys = keys | {SUBJECT}  # None of ours is left in the file, and no new one may come.
        photo.exports |= dict.fromkeys(keys, ExportState.UNDONE)

    offline, task = 0, "Undoing" if apply else "Checking"
    with exporting(space, Run("undo", report, preview=not apply)) as exporter:
        for page in photos.pages(catalog, chosen, BATCH, space.progress, task):
            ids = [photo.id for photo in page]
            with catalog.write() as db:
                written = journal.keys_written(db, run_id, ids) if run_id else {}
                labels.revise(db, ids if apply else [], take_back)
            in_reach = (
                p.id for p in page if p.presence not in (Presence.OFFLINE, Presence.REPLACED)
            )
            exporter.export(in_reach, imagine=None if apply else take_back)
            offline += sum(photo.presence == Presence.OFFLINE for photo in page)
    if offline and apply:
        report.notes.append(
            f"Photos that are offline ({offline:,}) are undone by the scan that finds them again."
        )
    return report
