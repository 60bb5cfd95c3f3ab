"""Options, output and progress that are alike across the commands."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from photoclass_plugin.errors import PhotoclassError

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from photoclass_plugin.api import Library

SOME_FAILED, COULD_NOT_RUN = 1, 2

ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME|PATH", help="default, pictorial, or a model file."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
FilesArgument = Annotated[
    list[Path], typer.Argument(metavar="FILE", readable=False, help="Pictures.")
]
FoldersArgument = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FOLDER", readable=False, help="Without any, those named before."),
]


def complete_term(incomplete: str) -> list[str]:
    # Bash cuts `state:r` into three words, and asks about the last.
    words = os.environ.get("COMP_WORDS", "").split()[: int(os.environ.get("COMP_CWORD", 0))]
    field = "".join(words[-2:]) if words[-1:] == [":"] else ""
    with suppress(PhotoclassError), open_library() as library:
        terms = library.search_terms()
        return [term.removeprefix(field) for term in terms if term.startswith(field + incomplete)]
    return []


TermsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="TERM", help="Such as outdoor, or state:review.", autocompletion=complete_term
    ),
]


@contextmanager
def open_library(model: str | None = None) -> Iterator["Library"]:
    from photoclass_plugin.api import Library

    try:
        with Library(model=model, progress=progress) as library:
            yield library
    except KeyboardInterrupt:
        say("Stopped. Nothing is lost: run the command again to finish.")
        raise
    except BrokenPipeError:  # A reader such as `head` has had enough.
        raise typer.Exit from None
    finally:
        progress.clear()


def say(*lines: str) -> None:
    """Messages go to standard error, so that results can be piped."""
    progress.clear()
    for line in lines:
        print(*map(printable, line.split("\n")), sep="\n", file=sys.stderr)


def show(*lines: str) -> None:
    """Results for people to read."""
    progress.clear()
    for line in lines:
        print(printable(line))


def show_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def say_failures(failures: Iterable[tuple[Path, str]]) -> None:
    say(*(printable(f"{path}: {cause}") for path, cause in failures))


def show_each(results: Iterable[Any], as_json: bool, lines: Callable[..., Iterable[str]]) -> None:
    """One result for each file, and then the exit status that says whether any has failed."""
    failed = False
    for result in results:
        if result.error:
            failed = True
            say_failures([(result.path, result.error)])
        if as_json:
            show_json(result.as_json())
        elif not result.error:
            show(*lines(result))
    if failed:
        raise typer.Exit(SOME_FAILED)


def printable(text: str) -> str:
    """Keeps a file's name from steering the terminal."""
    return re.sub(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class _Progress:
    """A bar on a terminal. In a log, a line now and then."""

    LOG_EVERY = 30.0
    SHOW_AFTER = 0.3

    def __init__(self) -> None:
        self._bar: Bar | None = None
        self._task, self._since = "", 0.0

    def __call__(self, task: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if task != self._task or done == total:
            self.clear()
            self._task, self._since = task, now
        elif self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        elif now - self._since > self.SHOW_AFTER and sys.stderr.isatty():
            self._bar = _new_bar()
            self._bar.add_task(task, completed=done, total=total)
            self._bar.start()
        elif now - self._since > self.LOG_EVERY:
            self._since = now
            print(f"{task}: {done:,}" + (f" of {total:,}" if total else ""), file=sys.stderr)

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._task = None, ""


def _new_bar() -> "Bar":
    from rich import console, progress

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    return progress.Progress(
        "{task.description}",
        *columns,
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )


progress = _Progress()
