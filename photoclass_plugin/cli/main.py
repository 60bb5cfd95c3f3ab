"""The `photoclass` command."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from photoclass_plugin.cli import (
    classify,
    duplicates,
    evaluate,
    explain,
    facets,
    hosts,
    label,
    review,
    scan,
    search,
    status,
    train,
    undo,
    watch,
)
from photoclass_plugin.cli.shared import COULD_NOT_RUN, say
from photoclass_plugin.cli.streams import flush_output, guard_streams
from photoclass_plugin.errors import PhotoclassError, cause_of

app = typer.Typer(
    name="photoclass",
    help="Tags a photo library, and asks when it is unsure. Start with: photoclass scan FOLDER",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(scan.scan, watch.watch, review.review, search.search, duplicates.duplicates),
    *(label.label, status.status),
    *(undo.undo, scan.forget, watch.service, classify.classify, classify.features, explain.explain),
    *(facets.facets, train.train, evaluate.evaluate, evaluate.experiments),
    *(hosts.immich, hosts.darktable),
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("photoclass", version("photoclass-plugin"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The cores are for the workers.
    guard_streams()
    try:
        try:
            app(prog_name="photoclass")
        finally:
            flush_output()
    except PhotoclassError as error:
        say(str(error))
        sys.exit(COULD_NOT_RUN)
    except OSError as error:
        say(f"{error.filename}: {cause_of(error)}" if error.filename else cause_of(error))
        sys.exit(COULD_NOT_RUN)
    finally:
        gc.freeze()  # Spares the exit a last collection.
