from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli.shared import (
    SOME_FAILED,
    FilesArgument,
    JsonOption,
    ModelOption,
    open_library,
    say_failures,
    show,
    show_json,
)
from photoclass_plugin.records import State

if TYPE_CHECKING:
    from photoclass_plugin.records import Result


def classify(files: FilesArgument, model: ModelOption = None, as_json: JsonOption = False) -> None:
    """Print the labels of files. Touches neither the catalog nor the files."""
    failed = False
    with open_library(model) as library:
        for result in library.classify(files):
            if result.error:
                failed = True
                say_failures([(result.path, result.error)])
            if as_json:
                show_json(result.as_json())
            elif not result.error:
                show(f"{result.path}: {_in_words(result)}")
    raise typer.Exit(SOME_FAILED if failed else 0)


def features(
    files: FilesArgument,
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME", help="A set or group; repeatable. [default: forests68]"
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Print the named feature values of files."""
    failed = False
    with open_library() as library:
        for found in library.features(files, sets or "forests68"):
            if found.error:
                failed = True
                say_failures([(found.path, found.error)])
            if as_json:
                show_json(found.as_json())
            elif not found.error:
                values = {
                    name: "missing" if v is None else f"{v:.6g}"
                    for name, v in found.features.items()
                }
                show(str(found.path), *(f"  {name:36} {value}" for name, value in values.items()))
    raise typer.Exit(SOME_FAILED if failed else 0)


def _in_words(result: "Result") -> str:
    parts = [
        f"{facet}:{label.class_name or 'none'} ({label.confidence:.0%}"
        + (", for review)" if label.state == State.REVIEW else ")")
        for facet, label in result.labels.items()
    ]
    sure = (pair for pair in result.subjects.items() if pair[1].state != State.REVIEW)
    parts += [f"subject:{word} ({label.confidence:.0%})" for word, label in sure]
    return ", ".join(parts) or "blank, so no label"
