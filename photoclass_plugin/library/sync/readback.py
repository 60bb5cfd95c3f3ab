"""What a photo's XMP tells the catalog: answers given elsewhere, and keywords removed there."""

from collections.abc import Mapping

from photoclass_plugin.catalog.labels import Verdict, Verdicts, Wish
from photoclass_plugin.export.xmp.editor import Edit, Reading
from photoclass_plugin.library.judge.verdicts import clear_answer, give_answer
from photoclass_plugin.library.reports import Report
from photoclass_plugin.records import State, Tag, time_after


def absorb(
    verdicts: Verdicts,
    reading: Reading,
    implies: Mapping[str, tuple[str, str]],
    written_before: bool,
    report: Report,
) -> None:
    """The newest answer wins. `implies` is the `only_for` of each facet that has one."""

    def is_outdated(facet: str, answered_at: float) -> bool:
        # A file that we never wrote for this photo may be another picture's.
        row = verdicts.get(facet, Verdict())
        overtaken = written_before and 0 < row.answered_at < answered_at
        return row.wish == Wish.WANTED and not overtaken

    confirmed = (tag for tag in reading.tags if tag.state == State.CONFIRMED and tag.class_name)
    implied = {implies.get(tag.facet) for tag in confirmed}
    for tag in reading.tags:
        is_implied = not tag.answered_at and (tag.facet, tag.class_name) in implied
        if not is_outdated(tag.facet, tag.answered_at):
            _take_tag(verdicts, tag, is_implied)
    for edit in reading.edits:
        if not is_outdated(edit.facet, edit.answered_at if edit.now else 0):
            _take_edit(verdicts, edit, report)
    if any(edit.file_gone for edit in reading.edits):  # No other facet may bring the file back.
        for row in verdicts.values():
            row.wish = row.wish if row.wish == Wish.WANTED else Wish.UNDONE


def outdate(verdicts: Verdicts, reading: Reading) -> None:
    """Dates an answer just given after all that the files hold, whatever other clocks said."""
    times = [tag.answered_at for tag in reading.tags]
    times += [edit.answered_at for edit in reading.edits if edit.now]
    for row in verdicts.values():
        if row.wish == Wish.WANTED and 0 < row.answered_at < max(times, default=0):
            row.answered_at = time_after(max(times), 0)


def _take_tag(verdicts: Verdicts, tag: Tag, is_implied: bool) -> None:
    row = verdicts.get(tag.facet, Verdict())
    answered = tag.state == State.CONFIRMED and not is_implied
    agrees = (row.class_name, row.state) == (tag.class_name, tag.state) or (
        row.answered and row.answer == tag.class_name
    )
    # Answers of version 1 have no time. The file's is then the later one.
    if tag.answered_at > row.answered_at or (answered and not (row.answered_at or agrees)):
        if answered:
            row = give_answer(verdicts, tag.facet, tag.class_name, tag.answered_at)
        else:
            row = clear_answer(verdicts, tag.facet, tag.answered_at)
        row.wish = row.wish if row.wish == Wish.UNDONE else None
    if tag.withheld and row.wish is None and tag.answered_at >= row.answered_at:
        verdicts.setdefault(tag.facet, row).wish = Wish.REMOVED


def _take_edit(verdicts: Verdicts, edit: Edit, report: Report) -> None:
    row = verdicts.get(edit.facet, Verdict())
    if edit.now is None:
        if row.wish is None:
            verdicts.setdefault(edit.facet, row).wish = Wish.REMOVED
            report.withheld += 1
    elif row.wish == Wish.UNDONE and edit.now == row.class_name:
        return  # A host has written back what was undone.
    elif edit.answered_at > row.answered_at:
        report.corrected += not (row.answered and row.answer == edit.now)
        row = give_answer(verdicts, edit.facet, edit.now, edit.answered_at)
        row.wish = row.wish if row.wish == Wish.UNDONE else None
