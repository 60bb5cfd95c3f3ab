import getpass
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from photoclass_plugin.cli.shared import SOME_FAILED, counted, open_library, say, show
from photoclass_plugin.cli.summary import say_trouble


def immich(
    address: Annotated[
        str | None,
        typer.Argument(metavar="ADDRESS", help="Such as http://nas:2283. Asks for an API key."),
    ] = None,
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FOLDER", readable=False, help="Immich's upload folder, and external libraries."
        ),
    ] = None,
) -> None:
    """Connect to an Immich server, or check the connection."""
    if address and (re.match(r"[/~.]|\w:\\", address) or Path(address).is_dir()):
        folders, address = [Path(address), *(folders or ())], None
    key = _ask_for_key() if address else None
    with open_library() as library:
        found = library.connect_immich(address, key, folders or ())
    show(f"Connected to Immich at {found.address} as {found.user}.")
    for theirs, (ours, count) in found.paths.items():
        show(f"  {theirs} is {ours}: {counted(count, 'asset')}")
    say(*found.notes, *found.problems)
    if found.problems:
        raise typer.Exit(SOME_FAILED)
    say("Next: `photoclass watch` tags them, and then each new photo.")


def darktable(
    config_dir: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="darktable's, if it is not the usual one.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the script out again.")] = False,
    answer: Annotated[bool, typer.Option("--answer", hidden=True)] = False,
) -> None:
    """Install the script that attaches our tags inside darktable."""
    with open_library() as library:
        if answer:
            reply, report = library.answer_darktable(sys.stdin.buffer.read())
            sys.stdout.buffer.write(reply)
            say_trouble(report)
            return
        script = library.install_darktable(config_dir, remove=remove)
    if remove:
        say(f"Removed {script}. The tags stay.")
    else:
        say(
            f"Installed {script}. From darktable's next start, it tags what you import.",
            "For photos that it has already, press `photoclass tags` in the module for selected",
            "images, or set a key in Preferences > Shortcuts > lua scripts > photoclass.",
        )


def _ask_for_key() -> str | None:
    """Never an argument, as any local user can read a command line. None keeps the saved one."""
    typed = getpass.getpass("API key: ") if sys.stdin.isatty() else sys.stdin.readline()
    return typed.strip() or None
