import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from photoclass_plugin.cli.shared import open_library, say
from photoclass_plugin.errors import PhotoclassError

if TYPE_CHECKING:
    from photoclass_plugin.api import Library
    from photoclass_plugin.web.server import Page

PortOption = Annotated[
    int,
    typer.Option(
        metavar="N", min=0, max=65535, show_default=False, help="By default, the last one."
    ),
]
ListenOption = Annotated[
    str, typer.Option(metavar="ADDRESS", help="For a headless NAS: its address, or 0.0.0.0.")
]


def review(
    port: PortOption = 0,
    listen: ListenOption = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    address: Annotated[
        bool, typer.Option("--address", help="Print the page's address, and serve nothing.")
    ] = False,
    renew: Annotated[
        bool, typer.Option("--renew", help="Give the address a new secret, and print it.")
    ] = False,
) -> None:
    """Open the page for reviewing and browsing."""
    if address or renew:
        _print_address(listen, port, renew)
        return
    with (
        open_library() as library,
        suppress(KeyboardInterrupt),
        serve_page(library, listen, port) as page,
    ):
        say("The page is at the address above, for as long as this runs. Ctrl-C stops.")
        if not no_browser:
            page.open_browser()
        while True:
            _pass_answers_on(library)


def _print_address(listen: str, port: int, renew: bool) -> None:
    from photoclass_plugin.web.server import address_of

    with open_library() as library:
        if renew:
            library.page_access().renew()
            say("The old address no longer works.")
        print(address_of(library, listen, port))


def _pass_answers_on(library: "Library") -> None:
    """To Immich, if there is one. `status` has the reason for whatever stays pending."""
    is_busy = False
    with suppress(PhotoclassError, OSError):
        is_busy = library.sync_immich().unfinished
    time.sleep(0.5 if is_busy else 5)


@contextmanager
def serve_page(library: "Library", listen: str, port: int, tell: bool = True) -> Iterator["Page"]:
    from photoclass_plugin.web.server import serving

    with serving(library, listen, port) as page:
        if tell and not _goes_to_journal():
            print(page.address, flush=True)
        else:
            say("The page is up. `photoclass review --address` prints its address.")
        yield page


def _goes_to_journal() -> bool:
    """As systemd.exec(5) says to find out, for units that people have written themselves."""
    with suppress(OSError, ValueError):
        status = os.fstat(sys.stdout.fileno())
        return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"
    return False
