import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli import shared
from photoclass_plugin.cli.shared import JsonOption, ModelOption, open_library, say, show

if TYPE_CHECKING:
    from photoclass_plugin.api import Evaluation, Experiments, Table

LabelsArgument = Annotated[
    Path, typer.Argument(metavar="LABELS", help="A folder of class folders, or a CSV file.")
]
ReportOption = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE", help="Also write an HTML page with plots and images."),
]


def evaluate(
    labels: LabelsArgument,
    model: ModelOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
) -> None:
    """Measure a model on labelled images that are new to it."""
    with open_library(model) as library:
        done = library.evaluate(labels, report=report)
    if as_json:
        shared.show_json(done.as_json())
    else:
        for name, facet in done.facets.items():
            about = f"Model {done.model}, with thresholds for max_error {done.max_error:g}."
            _show_section(name, about, facet.tables())
        if study := done.subjects:
            _show_section(study.title, study.method, study.tables)
    _finish(done, report)


def experiments(
    labels: LabelsArgument, as_json: JsonOption = False, report: ReportOption = None
) -> None:
    """Rerun both papers' experiments on labelled images."""
    with open_library() as library:
        done = library.experiments(labels, report=report)
    if as_json:
        shared.show_json(done.as_json())
    else:
        for study in done.studies:
            _show_section(study.title, study.method, study.tables)
    _finish(done, report)


def _show_section(title: str, about: str, tables: Iterable["Table"]) -> None:
    show(title, "=" * len(title), *_wrapped(about), "")
    for table in tables:
        show(table.title, *(f"  {line.rstrip()}" for line in _lines(table)))
        note = table.note + " Published figures are in brackets." * bool(table.published)
        show(*_wrapped(note.strip(), "  "), "")


def _lines(table: "Table") -> Iterable[str]:
    """A published figure gets a column of its own, after ours."""
    columns = []
    for at, heading in enumerate(table.headings):
        ours = [heading, *(row[at] for row in table.text_rows)]
        theirs = ["", *(row[at] for row in table.published_rows)]
        for cells, is_text in (ours, at < table.text_columns), (theirs, True):
            if width := max(map(len, cells)):
                columns.append([c.ljust(width) if is_text else c.rjust(width) for c in cells])
    return map("  ".join, zip(*columns, strict=True))


def _wrapped(text: str, indent: str = "") -> list[str]:
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.wrap(text, width, initial_indent=indent, subsequent_indent=indent)


def _finish(done: "Evaluation | Experiments", report: Path | None) -> None:
    shared.say_failures(done.failed)
    say(*done.notes)
    if report:
        say(f"Wrote the report to {report}")
    raise typer.Exit(shared.SOME_FAILED if done.failed else 0)
