import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli.shared import JsonOption, ModelOption, counted, open_library, show_each
from photoclass_plugin.records import NONE, State

if TYPE_CHECKING:
    from photoclass_plugin.api import Explanation, FacetExplanation


def explain(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False)],
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show why a file gets its labels."""
    with open_library(model) as library:
        show_each([library.explain(file)], as_json, _in_words)


def _in_words(found: "Explanation") -> Iterator[str]:
    preview = ", from the file's embedded preview" if found.source == "preview" else ""
    yield str(found.path)
    yield f"Judged by the model {found.model}{preview}."
    if found.blank:
        yield ""
        yield "The frame is blank: it shows nothing but flat colour, blur or noise."
        yield "It gets no label, and is not queued for review."
    for name, facet in found.facets.items():
        yield ""
        yield from _facet(name, facet)
    if found.subjects:
        yield from ("", "Subjects:")
    for word, each in found.subjects.items():
        state = "accepted" if each.state == State.ACCEPTED else "suggested"
        line = f"{word}, {state} at {each.confidence:.1%}. {each.reason}"
        yield from textwrap.wrap(line, 100, initial_indent="  ", subsequent_indent="    ")


def _facet(name: str, facet: "FacetExplanation") -> Iterator[str]:
    if facet.guess is None:
        yield f"{name}: does not apply. {facet.reason}"
        return
    winner, trees = facet.guess.class_name or NONE, facet.trees
    yield f"{name}: {winner}, {'accepted' if facet.state == State.ACCEPTED else 'for review'}"
    ranked = sorted(facet.guess.shares.items(), key=lambda pair: -pair[1])
    if trees:
        votes = ", ".join(f"{each} {round(share * trees)}" for each, share in ranked)
        yield f"  Votes of {counted(trees, 'tree')}: {votes}"
    else:
        ranked.append((NONE, max(1 - sum(facet.guess.shares.values()), 0)))
        yield f"  Probabilities: {', '.join(f'{each} {share:.0%}' for each, share in ranked)}"
    yield from textwrap.wrap(facet.reason, 100, initial_indent="  ", subsequent_indent="  ")
    if facet.influences:
        yield f"  What weighed most, in percentage points of the chance of {winner}:"
    for influence in facet.influences:
        against = f", which speaks for {influence.towards}" if influence.weight < 0 else ""
        yield f"  {100 * influence.weight:+7.1f}  {influence.words}{against}"
