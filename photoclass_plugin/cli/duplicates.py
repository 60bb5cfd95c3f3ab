from collections import Counter
from typing import Annotated

import typer

from photoclass_plugin.cli.search import NullOption, show_paths
from photoclass_plugin.cli.shared import (
    JsonOption,
    TermsArgument,
    counted,
    open_library,
    say,
    show,
    show_json,
)
from photoclass_plugin.errors import PhotoclassError

TITLES = {"identical": "Identical files", "copy": "Copies", "burst": "Burst"}


def duplicates(
    terms: TermsArgument = None,
    spare: Annotated[
        bool,
        typer.Option("--spare", help="List only the files that can go, with their sidecars."),
    ] = False,
    null: NullOption = False,
    as_json: JsonOption = False,
) -> None:
    """List identical files, copies and bursts, the best of each group first.

    With terms, only the photos that match are compared. Nothing is moved or deleted.
    """
    if null and not spare:
        raise PhotoclassError("-0 goes with --spare, so that the files to keep are not listed.")
    if spare and as_json:
        raise PhotoclassError("Choose one of --spare and --json.")
    with open_library() as library:
        if spare:
            if not show_paths(library.spare_files(terms or (), on_note=say), null):
                say("No file is spare.")
            return
        groups, extra_bytes = Counter[str](), 0
        for group in library.duplicates(terms or (), on_note=say):
            groups[group.kind] += 1
            extra_bytes += sum(group.sizes[1:]) * (group.kind != "burst")
            if as_json:
                show_json(group.as_json())
            else:
                show(f"{TITLES[group.kind]}:", f"  {group.paths[0]}  (best: {group.reason})")
                show(*(f"  {path}" for path in group.paths[1:]))
        if not groups:
            is_empty = not library.status().photos
            say(
                "The catalog is empty. Start with `photoclass scan FOLDER`."
                if is_empty
                else "No duplicates."
            )
        elif not as_json:
            summary = f"{counted(groups.total(), 'group')}."
            if extra_bytes:
                summary += f" Identical files and copies take {extra_bytes / 1e6:,.1f} MB more"
                summary += " than their best. `--spare` lists what can go."
            say(summary)
