import os
import sys
from contextlib import ExitStack, suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli.review import ListenOption, PortOption, serve_page
from photoclass_plugin.cli.shared import FoldersArgument, ModelOption, open_library, say
from photoclass_plugin.cli.summary import say_changes, say_trouble
from photoclass_plugin.errors import PhotoclassError

if TYPE_CHECKING:
    from photoclass_plugin.reports import Report


def watch(
    folders: FoldersArgument = None,
    model: ModelOption = None,
    review: Annotated[bool, typer.Option("--review", help="Serve the review page too.")] = False,
    port: PortOption = 0,
    listen: ListenOption = "127.0.0.1",
    no_address: Annotated[
        bool, typer.Option("--no-address", help="Keep the page's address out of a log.")
    ] = False,
) -> None:
    """Scan, then keep tagging new photos until stopped."""
    started = False

    def tell(report: "Report") -> None:
        nonlocal started
        say_changes(report)
        say_trouble(report)
        if not started:
            say("Watching for new photos. Ctrl-C stops.")
            started = True

    _give_way_to_other_programs()
    with open_library(model) as library, suppress(KeyboardInterrupt), ExitStack() as page:
        if review:
            page.enter_context(serve_page(library, listen, port, tell=not no_address))
        library.watch(folders or (), on_report=tell)
    say("Stopped.")


class System(StrEnum):
    systemd = "systemd"
    launchd = "launchd"


def service(
    folders: FoldersArgument = None,
    system: Annotated[System | None, typer.Option(help="By default, this computer's.")] = None,
    review: Annotated[bool, typer.Option("--review", help="Serve the review page too.")] = False,
    port: PortOption = 0,
    listen: ListenOption = "127.0.0.1",
) -> None:
    """Print a systemd or launchd unit that keeps `watch` running."""
    if system is None and os.name == "nt":
        raise PhotoclassError("On Windows, have Task Scheduler run `photoclass watch` at log-on.")
    chosen = system or (System.launchd if sys.platform == "darwin" else System.systemd)
    options = ["--port", str(port)] if port else []
    options += ["--listen", listen] if listen != "127.0.0.1" else []
    if options and not review:
        raise PhotoclassError("--port and --listen are for the page: add --review.")
    with open_library() as library:
        page = ["--review", "--no-address", *options] if review else []
        unit, steps = library.service(chosen.value, folders or (), page)
    print(unit, end="", flush=True)
    say(steps, *["Once it runs, `photoclass review --address` prints the page's address."] * review)


def _give_way_to_other_programs() -> None:
    """Workers inherit the priority."""
    import psutil

    with suppress(psutil.AccessDenied):  # It is lower already.
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
