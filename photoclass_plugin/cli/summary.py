"""A report in words."""

from collections import defaultdict
from typing import TYPE_CHECKING

import typer

from photoclass_plugin.cli.shared import SOME_FAILED, counted, say, say_failures
from photoclass_plugin.records import State

if TYPE_CHECKING:
    from photoclass_plugin.reports import Failures, Report

SHOWN_PER_CAUSE = 20
SHOWN_SUBJECTS = 8


def say_changes(report: "Report", preview: bool = False) -> None:
    if report.classified:
        say(f"Classified {counted(report.classified, 'image')}.", *_label_lines(report))
    counts = {
        "Followed {} to a new place.": (report.moved, "photo"),
        "No longer there: {}.": (report.gone, "photo"),
        "Judged {} again from what is stored.": (report.relabelled, "photo"),
        "Took {} made in other programs.": (report.corrected, "correction"),
        "Removed in other programs: {}. `photoclass scan --restore` writes them back.": (
            report.withheld,
            "keyword",
        ),
        "Indexed {} for search by words.": (report.indexed, "photo"),
        f"{'Would write' if preview else 'Wrote'} XMP to {{}}.": (report.written, "file"),
        f"{'Would change' if preview else 'Changed'} the tags of {{}} in Immich.": (
            report.tagged,
            "photo",
        ),
        "Not tagged, being locked, deleted or another user's in Immich: {}.": (
            report.unlisted,
            "file",
        ),
        f"{'It would take' if preview else 'That took'} out {{}} no longer given.": (
            report.removed.total(),
            "keyword",
        ),
    }
    say(*(text.format(counted(*count)) for text, count in counts.items() if count[0]))


def say_trouble(report: "Report") -> None:
    say(*(f"{folder} is offline. Its photos keep their labels." for folder in report.offline))
    _say_failures(report.unreadable, "Could not read {}:", "state:error")
    _say_failures(report.unwritten, "Keywords are still to be written for {}:", "state:pending")
    _say_failures(report.declined, "No sidecar is made for {}:", "state:pending")
    say(*report.notes)


def finish(report: "Report") -> None:
    say_trouble(report)
    if report.failed:
        raise typer.Exit(SOME_FAILED)


def _label_lines(report: "Report") -> list[str]:
    decided: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    waiting: dict[str, int] = defaultdict(int)
    for (facet, name, state), count in report.labels.most_common():
        if state == State.REVIEW:
            waiting[facet] += count
        else:
            decided[facet][name or "none of these"] += count
    lines = []
    for facet in sorted({*decided, *waiting}):
        parts = [f"{count:,} {name}" for name, count in decided[facet].items()]
        parts += [f"{waiting[facet]:,} for review"] if waiting[facet] else []
        lines.append(f"  {facet}: {', '.join(parts)}")
    if report.subjects:
        words = [f"{n:,} {word}" for word, n in report.subjects.most_common(SHOWN_SUBJECTS)]
        if more := len(report.subjects) - len(words):
            words.append(f"and {counted(more, 'more word')}")
        lines.append(f"  subject, in {counted(report.with_subject, 'image')}: {', '.join(words)}")
    return lines + ([f"  blank, and so not tagged: {report.blank:,}"] if report.blank else [])


def _say_failures(failures: "Failures", heading: str, term: str) -> None:
    if not failures:
        return
    say(heading.format(counted(failures.count, "file")))
    seen: dict[str, int] = defaultdict(int)
    shown = []
    for path, cause in failures.listed:
        seen[cause] += 1
        if seen[cause] <= SHOWN_PER_CAUSE:
            shown.append((path, cause))
    say_failures(shown)
    if more := failures.count - len(shown):
        say(f"and {more:,} more: `photoclass search {term}` lists them all.")
