from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli import shared
from photoclass_plugin.cli.shared import FilesArgument, JsonOption, ModelOption, open_library
from photoclass_plugin.records import Result, State

if TYPE_CHECKING:
    from photoclass_plugin.api import Features


def classify(files: FilesArgument, model: ModelOption = None, as_json: JsonOption = False) -> None:
    """Print the labels of files. Touches neither the catalog nor the files."""
    with open_library(model) as library:
        shared.show_each(library.classify(files), as_json, _labels_in_words)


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
    with open_library() as library:
        shared.show_each(library.features(files, sets or "forests68"), as_json, _features_in_words)


def _features_in_words(found: "Features") -> Iterator[str]:
    yield str(found.path)
    for name, value in found.features.items():
        yield f"  {name:36} {'missing' if value is None else format(value, '.6g')}"


def _labels_in_words(result: Result) -> Iterator[str]:
    parts = [
        f"{facet}:{label.class_name or 'none'} ({label.confidence:.0%}"
        + (", for review)" if label.state == State.REVIEW else ")")
        for facet, label in result.labels.items()
    ]
    sure = (pair for pair in result.subjects.items() if pair[1].state != State.REVIEW)
    parts += [f"subject:{word} ({label.confidence:.0%})" for word, label in sure]
    yield f"{result.path}: {', '.join(parts) or 'blank, so no label'}"
