import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli.shared import SOME_FAILED, counted, open_library, say, say_failures, show
from photoclass_plugin.cli.summary import finish, say_changes
from photoclass_plugin.errors import PhotoclassError

if TYPE_CHECKING:
    from photoclass_plugin.api import Training
    from photoclass_plugin.reports import Learning


def train(
    labels: Annotated[
        Path | None,
        typer.Argument(metavar="LABELS", help="A folder of class folders, or a CSV file."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default, among your models."),
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="A named recipe or a TOML file. [default: default]"),
    ] = None,
    roll_back: Annotated[
        bool, typer.Option("--roll-back", help="Drop what was last learnt from your answers.")
    ] = False,
) -> None:
    """Learn from your answers, or make a model from LABELS."""
    if labels is None and (output or recipe):
        raise PhotoclassError("--output and --recipe need LABELS: class folders, or a CSV file.")
    if labels and roll_back:
        raise PhotoclassError("--roll-back is for what was learnt from answers. Leave out LABELS.")
    with open_library() as library:
        if labels is None:
            say_learning(library.roll_back() if roll_back else library.learn())
        else:
            _say_training(library.train(labels, output, recipe=recipe or "default"))


def say_learning(done: "Learning") -> None:
    if not done.rounds:
        say("There are no answers yet. Give some with `photoclass review` or `photoclass label`.")
    for each in done.rounds:
        say(f"{each.facet}: {each.note}")
        if each.adopted or each.cleared or each.added or each.removed:
            effect = (
                "sent {:,} back to review" if each.cleared < 0 else "cleared {:,} from the queue"
            )
            say(
                f"  {'The new model is in use. It' if each.adopted else 'That'}"
                f" {effect.format(abs(each.cleared))}, added {counted(each.added, 'keyword')}"
                f" and removed {each.removed:,}."
            )
    say_changes(done.report)
    if any(each.adopted for each in done.rounds):
        done.report.notes.append("`photoclass train --roll-back` returns to the model before.")
    finish(done.report)


def _say_training(done: "Training") -> None:
    say_failures(done.failed)
    names = [f"{figures.facet}:{figures.class_name}" for figures in done.figures]
    width = max(len("Held out"), *map(len, names))
    show(f"{'Held out':{width}}  images  accuracy  threshold  accepted  wrong tags")
    for name, figures in zip(names, done.figures, strict=True):
        threshold = "never" if math.isinf(figures.threshold) else f"{figures.threshold:.2f}"
        show(
            f"{name:{width}}{figures.images:>8,}{figures.accuracy:>10.1%}{threshold:>11}"
            f"{figures.accepted:>10.1%}{figures.wrong_tags:>12.1%}"
        )
    say(*done.notes, f"Saved the model. Try it with: photoclass classify --model {done.file} FILE")
    raise typer.Exit(SOME_FAILED if done.failed else 0)
