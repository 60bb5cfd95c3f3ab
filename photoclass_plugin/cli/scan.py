from pathlib import Path
from typing import Annotated

import typer

from photoclass_plugin.cli.shared import (
    FoldersArgument,
    JsonOption,
    ModelOption,
    counted,
    open_library,
    say,
    show_json,
)
from photoclass_plugin.cli.summary import finish, say_changes


def scan(
    folders: FoldersArgument = None,
    model: ModelOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing.")] = False,
    restore: Annotated[
        bool, typer.Option("--restore", help="Write back keywords that were undone or removed.")
    ] = False,
    update_keywords: Annotated[
        bool, typer.Option("--update-keywords", help="Write the labels that an upgrade brought.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Tag what is new or changed, in the catalog and in XMP."""
    with open_library(model) as library:
        report = library.scan(
            folders or (), dry_run=dry_run, restore=restore, update_keywords=update_keywords
        )
        waiting = 0 if dry_run else library.status().review
    unchanged = "" if report.eventful else " Nothing is new or changed."
    say(f"Found {counted(report.found, 'image')}.{unchanged}")
    if report.skipped:
        say(f"Skipped: {', '.join(f'{why} ({n:,})' for why, n in report.skipped.most_common())}.")
    say_changes(report, dry_run)
    if dry_run:
        report.notes.append("Nothing was written. Run it again without --dry-run to tag them.")
    elif waiting:
        report.notes.append(
            f"Next: `photoclass review` asks about {counted(waiting, 'unsure label')}."
        )
    elif report.classified:
        word = next(iter(report.subjects.most_common(1)), ["outdoor"])[0]
        report.notes.append(
            f"Next: `photoclass search {word}`, or `photoclass watch` to keep tagging."
        )
    if as_json:
        show_json(report.as_json())
    finish(report)


def forget(folder: Annotated[Path, typer.Argument(metavar="FOLDER", readable=False)]) -> None:
    """Stop scanning and watching a folder. Its labels and XMP stay."""
    with open_library() as library:
        library.forget(folder)
    say(f"Forgot {folder}. Scanning it again brings its photos back, with their labels.")
