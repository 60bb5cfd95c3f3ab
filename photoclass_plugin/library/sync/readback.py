"""What a photo's XMP tells the catalog: edits made in other programs, and labels it has lost."""

from collections.abc import Sequence

from photoclass_plugin.catalog.journal import Entry
from photoclass_plugin.catalog.labels import Verdict, Verdicts, Wish
from photoclass_plugin.export.xmp.editor import Reading
from photoclass_plugin.library.judge.verdicts import give_answer
from photoclass_plugin.library.reports import Report
from photoclass_plugin.records import State, Tag


def absorb(verdicts: Verdicts, reading: Reading, history: Sequence[Entry], report: Report) -> None:
    for tag in reading.tags:
        row = verdicts.get(tag.facet, Verdict())
        if row.wish == Wish.WANTED or not (tag.withheld or tag.state == State.CONFIRMED):
            continue
        is_news = not row.answered and row.state != State.CONFIRMED
        if tag.state == State.CONFIRMED and is_news and not _is_our_last_word(history, tag):
            row = give_answer(verdicts, tag.facet, tag.class_name)
        if tag.withheld and row.wish is None:
            row.wish = Wish.REMOVED
            verdicts[tag.facet] = row

    for edit in reading.edits:
        row = verdicts.get(edit.facet, Verdict())
        if row.wish == Wish.WANTED:
            continue
        if edit.now is None:
            # This teaches nothing: darktable drops keywords on its own.
            if row.wish is None:
                row.wish = Wish.UNDONE if edit.file_gone else Wish.REMOVED
                verdicts[edit.facet] = row
                report.withheld += 1
        elif row.answered and row.answer == edit.now:
            continue
        elif any(entry.tags.get(edit.facet, [None])[0] == edit.now for entry in history):
            row.doubted = True  # darktable may write back a keyword that we have since replaced.
        else:
            row = give_answer(verdicts, edit.facet, edit.now)
            row.wish = None if row.wish == Wish.REMOVED else row.wish  # A swap in two steps.
            report.corrected += 1


def _is_our_last_word(history: Sequence[Entry], tag: Tag) -> bool:
    """If so, the catalog has since dropped that answer on purpose."""
    return bool(history) and history[-1].tags.get(tag.facet) == [tag.class_name, tag.state]
