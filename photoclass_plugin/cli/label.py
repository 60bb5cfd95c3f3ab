from typing import Annotated

import typer

from photoclass_plugin.cli.shared import FilesArgument, complete_term, counted, open_library, say
from photoclass_plugin.cli.summary import finish
from photoclass_plugin.errors import PhotoclassError


def label(
    label: Annotated[
        str,
        typer.Argument(
            metavar="FACET:CLASS", help="FACET:none for no class.", autocompletion=complete_term
        ),
    ],
    files: FilesArgument,
    clear: Annotated[
        bool, typer.Option("--clear", help="Take back your label for FACET, or for subject:WORD.")
    ] = False,
    negative: Annotated[
        bool, typer.Option("--not", help="The files do not show this subject.")
    ] = False,
) -> None:
    """Give files a class yourself. No model ever overrides it."""
    if clear and negative:
        raise PhotoclassError("Give --clear or --not, not both.")
    with open_library() as library:
        if clear:
            report = library.unlabel(label, files)
        else:
            report = library.label(label, files, negative=negative)
    if report.relabelled:
        photos = counted(report.relabelled, "photo")
        if clear:
            say(f"The model's guess stands again for {photos}.")
        else:
            say(f"Labelled {photos} as {'not ' * negative}{label}.")
    finish(report)
