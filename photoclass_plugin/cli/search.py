import os
import sys
from typing import Annotated

import typer

from photoclass_plugin.cli.shared import (
    JsonOption,
    TermsArgument,
    open_library,
    say,
    show,
    show_json,
)


def search(
    terms: TermsArgument = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="At most N. like: and about: give 100."),
    ] = None,
    null: Annotated[bool, typer.Option("-0", help="End each path with NUL, for xargs -0.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List photos by subject, class, state, date, folder, likeness or words.

    \b
    dog on a beach  sunset 2019  subject:dog  suggested:dog
    outdoor  scene:outdoor  state:review  state:error  confidence:0.9..
    taken:2024-06  path:FOLDER  like:FILE  about:"dog on a beach"
    ^ means not, and a comma means or. taken- and confidence+ sort.
    """
    limit = limit and min(limit, 2**40)  # What SQLite can count.
    found, end = False, b"\0" if null else b"\n"
    with open_library() as library:
        if as_json:
            for result in library.search(terms or (), limit=limit, on_note=say):
                found = True
                show_json(result.as_json())
        else:
            for_people = sys.stdout.isatty() and not null
            for path in library.paths(terms or (), limit=limit, on_note=say):
                found = True
                show(path) if for_people else sys.stdout.buffer.write(os.fsencode(path) + end)
        if not found and limit != 0:
            is_empty = not library.status().photos
            say(
                "The catalog is empty: run `photoclass scan FOLDER`."
                if is_empty
                else "No photo matches."
            )
