"""Step three of a scan: store a batch of examined files and their labels, in one transaction."""

from collections.abc import Sequence

from sqlalchemy import Connection

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.catalog.labels import Verdicts
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.library.judge.panel import Guesses, Panel
from photoclass_plugin.library.judge.scoring import is_blank, take_guesses
from photoclass_plugin.library.judge.verdicts import revise, settle
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.scan.examining import Finding
from photoclass_plugin.library.scan.identity import Arrival, identify
from photoclass_plugin.records import State


def take_in(
    catalog: Catalog,
    panel: Panel,
    findings: Sequence[Finding],
    report: Report,
    superseded: set[int],
) -> list[int]:
    """The photos that could be read are now all pending. Returns the ids of those to write now.

    Where photos have moved, the sidecars must first be sorted out among all of them.
    The contents that changed files had before are added to `superseded`.
    """
    readable = [finding for finding in findings if not finding.error]
    guessed = panel.guess([finding.vectors for finding in readable])
    arrivals: dict[int, tuple[Arrival, Guesses]] = {}

    def label(photo_id: int, verdicts: Verdicts) -> None:
        arrival, guesses = arrivals[photo_id]
        take_guesses(verdicts, guesses, panel)
        arrival.apply_to(verdicts)
        if not (arrival.moved or arrival.touched):
            settle(verdicts, panel.facets)
            shown = ((facet, row) for facet, row in verdicts.items() if row.state)
            report.labels.update((f, row.class_name, State(str(row.state))) for f, row in shown)

    with catalog.write() as db:
        for finding in findings:
            if finding.error and not finding.vanished:
                _store_failure(db, finding)
                report.unreadable.add(finding.path, finding.error)
        described = []
        for finding, guesses in zip(readable, guessed, strict=True):
            content_id, taken, bytes_are_new = _store_content(db, finding)
            if picture := finding.description:
                described.append((content_id, picture.source, picture.vectors))
            arrival = identify(db, finding, content_id, bytes_are_new)
            values = {"content_id": content_id, "taken": taken, "blank": is_blank(guesses)}
            photo_id = _store_photo(db, finding, arrival, values | {"scored_by": panel.identity})
            arrivals[photo_id] = arrival, guesses
            if arrival.photo and arrival.photo.content_id not in (None, content_id):
                superseded.add(arrival.photo.content_id)
            _count(report, arrival, guesses)
        stored.save_vectors(db, described, panel.versions)
        revise(db, arrivals, label)
        rows.mark_pending(db, arrivals)
    return [at for at, (arrival, _) in arrivals.items() if not (arrival.moved or arrival.displaces)]


def _store_content(db: Connection, finding: Finding) -> tuple[int, str | None, bool]:
    if known := stored.content_with_hash(db, finding.sha256):
        return known.id, known.taken, False
    assert finding.description, "contents are dropped only between scans"
    picture = finding.description.fingerprint
    content_id = stored.add_content(
        db,
        sha256=finding.sha256,
        size=finding.size,
        width=picture.width,
        height=picture.height,
        taken=picture.taken,
        fingerprint=picture.data,
        pixel_digest=picture.pixel_digest,
    )
    return content_id, picture.taken, True


def _store_photo(db: Connection, finding: Finding, arrival: Arrival, values: dict) -> int:
    values = values | {"presence": Presence.PRESENT, "stamp": finding.stamp, "error": None}
    if (photo := arrival.photo) is None:
        return rows.add_photo(db, finding.path, **values)
    if arrival.moved:
        values |= rows.split(finding.path) | {"moved_from": photo.moved_from or rows.path_of(photo)}
    rows.update_photo(db, photo.id, **values)
    return photo.id


def _store_failure(db: Connection, finding: Finding) -> None:
    """Earlier labels stay in the catalog, out of sight until the file is whole again."""
    values = {"presence": Presence.UNREADABLE, "stamp": finding.stamp, "error": finding.error}
    if photo := rows.photo_at(db, finding.path):
        rows.update_photo(db, photo.id, **values)
    else:
        rows.add_photo(db, finding.path, **values)


def _count(report: Report, arrival: Arrival, guesses: Guesses) -> None:
    if arrival.moved:
        report.moved += 1
        report.gone = max(0, report.gone - 1)
    elif not arrival.touched:
        report.classified += 1
        report.blank += is_blank(guesses)
