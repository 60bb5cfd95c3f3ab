from typing import Annotated

import typer

from photoclass_plugin.cli.shared import TermsArgument, counted, open_library, say, show
from photoclass_plugin.cli.summary import finish


def undo(
    terms: TermsArgument = None,
    everything: Annotated[bool, typer.Option("--all", help="Everything ever written.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only preview.")] = False,
) -> None:
    """Take back keywords: the last run's, a search's, or all."""
    with open_library() as library:
        report = library.undo(terms or (), everything=everything, apply=yes)
    verb = "Removed" if yes else "Would remove"
    if report.written:
        files, sidecars = counted(report.written, "file"), counted(report.deleted, "sidecar")
        show(f"{verb} what photoclass added to {files}, deleting {sidecars} that only it wrote.")
    if report.tagged:
        show(f"{verb} its tags from {counted(report.tagged, 'photo')} in Immich.")
    if report.written or report.tagged:
        show(*(f"  {keyword}: {count:,}" for keyword, count in report.removed.most_common()))
        report.notes.append(
            "The labels stay in the catalog. `photoclass scan --restore` writes them back,"
            " and `photoclass label --clear` takes back one of yours."
            if yes
            else "Nothing has changed. Add --yes to do it."
        )
    elif not (report.failed or report.offline):
        say("Nothing to undo.")
    finish(report)
