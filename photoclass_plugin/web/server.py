"""Serving the page from background threads, alone or beside the daemon."""

import html
import logging
import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.server import create_server

from photoclass_plugin.api import Library
from photoclass_plugin.errors import PhotoclassError, cause_of
from photoclass_plugin.web.app import create_app
from photoclass_plugin.web.guard import Guard
from photoclass_plugin.web.session import Session

THREADS = 12  # A browser opens six connections, and most of them wait for thumbnails.
MAX_REQUEST_BYTES = 8 << 20


class Page:
    def __init__(self, address: str, cleanup: ExitStack) -> None:
        self.address = address
        self._cleanup = cleanup

    def open_browser(self) -> None:
        """Goes through a private file, because any local user can read a command line."""
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="photoclass-"))
        file, target = Path(folder, "open.html"), html.escape(self.address)
        file.touch(mode=0o600)
        file.write_text(
            f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;{target}">'
            f'<title>photoclass</title><a href="{target}">Open photoclass</a>',
            encoding="utf-8",
        )
        webbrowser.open(file.as_uri())


@contextmanager
def serving(library: Library, listen: str = "127.0.0.1", port: int = 0) -> Iterator[Page]:
    """Port 0 takes a free one."""
    library.search_terms()  # A wrong config or catalog is reported here, not on the page.
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(_listener(listen, port))
        host, port = listener.getsockname()[:2]
        bound, secret = ip_address(host), secrets.token_urlsafe(24)
        session = cleanup.enter_context(closing(Session(library)))
        app = Guard(create_app(session), secret, listen, bound.is_loopback)
        cleanup.enter_context(_running(app, listener))
        name = socket.gethostname() if bound.is_unspecified else host
        yield Page(f"http://{f'[{name}]' if ':' in name else name}:{port}/{secret}/", cleanup)


def _listener(listen: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(listen.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda way: way[0])  # IPv4, if the name has both.
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        cause = os.strerror(number) if type(error) is OSError and number else cause_of(error)
        raise PhotoclassError(
            f"Cannot listen on {listen!r}, port {port}: {cause}. Try another --listen or --port."
        ) from None


@contextmanager
def _running(app: WSGIApplication, listener: socket.socket) -> Iterator[None]:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of each busy moment.
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app, channels, sockets=[listener], threads=THREADS, max_request_body_size=MAX_REQUEST_BYTES
    )
    thread = threading.Thread(target=server.run, name="review page", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        # Waitress has no call to stop it: its loop ends once the last channel is closed.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join()
