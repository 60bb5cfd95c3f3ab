import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli.shared import JsonOption, counted, open_library, say, show, show_json
from photoclass_plugin.cli.summary import finish
from photoclass_plugin.cli.train import say_learning
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.records import SUBJECT

if TYPE_CHECKING:
    from photoclass_plugin.api import Library
    from photoclass_plugin.reports import FacetSummary, Report

USAGE = """Write one of:
  photoclass facets [FACET]
  photoclass facets add FACET CLASS...  or  add FACET:CLASS...
  photoclass facets add subject:WORD [FILE...]
  photoclass facets rename FACET[:CLASS] NEW
  photoclass facets remove FACET[:CLASS]..."""


def facets(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FACET | add NAME... | rename NAME NEW | remove NAME...]",
            help="A NAME is a FACET or a FACET:CLASS.",
        ),
    ] = None,
    words: Annotated[
        bool, typer.Option("--words", help="With add: find the classes by their names alone.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the facets, or add, rename or remove your own."""
    arguments = arguments or []
    if words and arguments[:1] != ["add"]:
        raise PhotoclassError("--words goes with `photoclass facets add`.")
    with open_library() as library:
        match arguments:
            case ["add", *names] if names:
                _add(library, names, words, as_json)
            case ["rename", old, new]:
                _say_change(library.rename_facet(old, new), f"Renamed {old} to {new}.", as_json)
            case ["remove", *names] if names:
                for name in names:
                    _say_change(library.remove_facet(name), f"Removed {name}.", as_json)
            case []:
                _show_facets(library.facets(), as_json)
            case [name] if name not in ("add", "rename", "remove"):
                for facet in library.facets(name):
                    _show_classes(facet, as_json)
            case _:
                raise PhotoclassError(USAGE)


def _add(library: "Library", names: list[str], words: bool, as_json: bool) -> None:
    if _is_subject(library, names[0]) and not words:
        _add_subjects(library, names, as_json)
        return
    if ":" in names[0]:
        if not all(":" in name for name in names):
            raise PhotoclassError(USAGE)
        for name in names:
            library.add_class(name, words)
    else:
        library.add_facet(names[0], names[1:], words)
    facet, *_ = library.facets(names[-1].partition(":")[0] if ":" in names[0] else names[0])
    term = shlex.quote(f"{facet.name}:CLASS")
    if as_json:
        show_json(asdict(facet))
    elif not facet.classes:
        say(f"Added {facet.name}. Give it classes: photoclass facets add {term}")
    elif facet.taught_by == "words":
        say("Added. The next `photoclass scan` applies it.")
    else:
        say(
            "Added. Give about ten examples of each class with"
            f" `photoclass label {term} FILE...`, then run `photoclass train`."
        )


def _is_subject(library: "Library", name: str) -> bool:
    """A facet of the user's that is called subject comes first."""
    facet = name.partition(":")[0].strip().lower()
    return facet == "subject" and len(library.facets(facet)) == 1


def _add_subjects(library: "Library", names: list[str], as_json: bool) -> None:
    words, files = names[1:], []
    if ":" in names[0]:
        files = [name for name in names if not name.lower().startswith(SUBJECT)]
        words = [name.partition(":")[2] for name in names if name not in files]
    if not words or (files and len(words) > 1):
        raise PhotoclassError(USAGE)
    for word in words:
        done = library.add_subject(word, files)
        if as_json:
            show_json(asdict(done.rounds[0]))
        say_learning(done)


def _say_change(report: "Report", done: str, as_json: bool) -> None:
    added, removed = report.added_by_facet.total(), report.removed_by_facet.total()
    if as_json:
        show_json({"files": report.written, "added": added, "removed": removed})
    else:
        say(f"{done} That added {counted(added, 'keyword')} and removed {removed:,}.")
    finish(report)


def _show_facets(found: list["FacetSummary"], as_json: bool) -> None:
    width = max(len(facet.name) for facet in found)
    for facet in found:
        if as_json:
            show_json(asdict(facet))
            continue
        names = [
            each.name + " (left over)" * (each.left_over > facet.left_over)
            for each in facet.classes
        ]
        listed = ", ".join(names) if len(names) <= 12 else f"{len(names)} classes"
        if facet.taught_by == "model" and (own := sum(each.own for each in facet.classes)):
            listed += f", {own} of them yours"
        tagged = sum(each.accepted + each.confirmed for each in facet.classes)
        show(f"{facet.name:{width}}  {listed}: {counted(tagged, 'label')}, {_origin(facet)}")


def _origin(facet: "FacetSummary") -> str:
    if facet.left_over:
        return "left over: not in the config"
    origin = "from the model" if facet.taught_by == "model" else f"yours, by {facet.taught_by}"
    return origin if facet.in_use else f"{origin}, not in use yet"


def _show_classes(facet: "FacetSummary", as_json: bool) -> None:
    if as_json:
        for each in facet.classes:
            show_json({"facet": facet.name} | asdict(each))
    else:
        show(f"{facet.name}: {_origin(facet)}", *_table(facet))


def _table(facet: "FacetSummary") -> Iterator[str]:
    columns = {
        "accepted": ("accepted", ","),
        "confirmed": ("confirmed", ","),
        "review": ("review", ","),
        "threshold": ("threshold", ".2f"),
        "error_bound": ("wrong, at most", ".1%"),
        "precision": ("right", ".0%"),
        "recall": ("found", ".0%"),
        "parent": ("under", ""),
    }
    rows = [asdict(each) for each in facet.classes]
    shown = {key: how for key, how in columns.items() if any(row[key] is not None for row in rows)}
    width = max((len(row["name"]) for row in rows), default=0)
    yield " " * width + "".join(f"  {title}" for title, _ in shown.values())
    for row in rows:
        cells = (
            f"  {'' if row[key] is None else format(row[key], spec):>{len(title)}}"
            for key, (title, spec) in shown.items()
        )
        is_added = row["own"] and facet.taught_by == "model"
        remark = "  left over" if row["left_over"] else "  yours" * is_added
        yield f"{row['name']:{width}}{''.join(cells)}{remark}".rstrip()
