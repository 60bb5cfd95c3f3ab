import os
import sys
from collections.abc import Iterable, Iterator
from itertools import tee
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

NullOption = Annotated[bool, typer.Option("-0", help="End each path with NUL, for xargs -0.")]


def search(
    terms: TermsArgument = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="At most N. like: and about: give 100."),
    ] = None,
    null: NullOption = False,
    companions: Annotated[
        bool, typer.Option("--companions", help="List sidecars and paired files too.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List photos by subject, class, state, date, folder, likeness or words.

    \b
    dog on a beach  sunset 2019  subject:dog  suggested:dog
    outdoor  scene:outdoor  state:review  state:error  confidence:0.9..
    taken:2024-06  taken:none  path:FOLDER  name:"IMG_*"  tag:KEYWORD
    like:FILE  about:"dog on a beach"  match:0.8..
    ^ or not: means not, and a comma means or. taken- and confidence+ sort.
    """
    limit = limit and min(limit, 2**40)  # What SQLite can count.
    found = False
    with open_library() as library:
        if as_json:
            results = library.search(terms or (), limit=limit, on_note=say)
            if companions:
                results, again = tee(results)
                beside = library.companions(result.path for result in again)
            for result in results:
                found = True
                show_json(
                    result.as_json() | ({"companions": next(beside)[1]} if companions else {})
                )
        else:
            paths = library.paths(terms or (), limit=limit, on_note=say)
            found = show_paths(each_once(library.companions(paths)) if companions else paths, null)
        if not found and limit != 0:
            is_empty = not library.status().photos
            say(
                "The catalog is empty: run `photoclass scan FOLDER`."
                if is_empty
                else "No photo matches."
            )


def each_once(with_companions: Iterable[tuple[str, list[str]]]) -> Iterator[str]:
    """All are looked up first, as whatever reads the list may start to move them."""
    return iter(dict.fromkeys(file for path, more in with_companions for file in (path, *more)))


def show_paths(paths: Iterable[str], null: bool) -> bool:
    """Returns whether there were any."""
    found, end, for_people = False, b"\0" if null else b"\n", sys.stdout.isatty() and not null
    for path in paths:
        found = True
        show(path) if for_people else sys.stdout.buffer.write(os.fsencode(path) + end)
    return found
