"""Serving the page from background threads, alone or beside the daemon."""

import html
import logging
import os
import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.server import create_server

from photoclass_plugin.api import Library
from photoclass_plugin.errors import PhotoclassError, cause_of
from photoclass_plugin.web.app import create_app
from photoclass_plugin.web.guard import Guard
from photoclass_plugin.web.session import Session

if TYPE_CHECKING:
    from photoclass_plugin.api import PageAccess

LOOPBACK = "127.0.0.1"
STEADY_PORTS = range(10_240, 32_768)  # Below those that systems lend to outgoing connections.
THREADS = 12  # A browser opens six connections, and most of them wait for thumbnails.
MAX_REQUEST_BYTES = 8 << 20
SNAPS = ("/snap/bin", "/var/lib/snapd/snap/bin")
OPENING_SECONDS = 120  # The private file is removed after this.


class Page:
    def __init__(self, address: str, cleanup: ExitStack) -> None:
        self.address = address
        self._cleanup = cleanup

    def open_browser(self) -> None:
        """Goes through a private file, because any local user can read a command line."""
        # A Snap has a temporary folder of its own, and can read only what is visible in the home.
        place = (
            Path.home()
            if any(map(os.path.isdir, SNAPS)) and os.access(Path.home(), os.W_OK)
            else None
        )
        folder = tempfile.TemporaryDirectory(prefix="photoclass-", dir=place)
        self._cleanup.callback(folder.cleanup)
        self._cleanup.callback((tidying := threading.Timer(OPENING_SECONDS, folder.cleanup)).cancel)
        tidying.start()
        file, target = Path(folder.name, "open.html"), html.escape(self.address)
        file.touch(mode=0o600)
        file.write_text(
            f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;{target}">'
            f'<title>photoclass</title><a href="{target}">Open photoclass</a>',
            encoding="utf-8",
        )
        webbrowser.open(file.as_uri())


@contextmanager
def serving(library: Library, listen: str = LOOPBACK, port: int = 0) -> Iterator[Page]:
    """Port 0 is the last one, or else a free one."""
    library.search_terms()  # A wrong config or catalog is reported here, not on the page.
    access = library.page_access()
    with ExitStack() as cleanup:
        is_first = cleanup.enter_context(access.as_first_page())
        listener = _usual_listener(access, listen) if is_first and not port else None
        listener = cleanup.enter_context(listener or _listener(listen, port))
        host, port = listener.getsockname()[:2]
        if is_first:
            access.remember(_name_of(host), port)
        session = cleanup.enter_context(closing(Session(library)))
        is_loopback = ip_address(host).is_loopback
        app = Guard(create_app(session), access.secret, listen, is_loopback, access.page_url)
        cleanup.enter_context(_running(app, listener))
        yield Page(access.address(_name_of(host), port, through_proxy=is_first), cleanup)


def address_of(library: Library, listen: str = LOOPBACK, port: int = 0) -> str:
    """That of the page that runs or ran last, unless `listen` or `port` says otherwise."""
    access = library.page_access()
    if not access.port():
        with _listener(listen, port) if port else _usual_listener(access, listen) as listener:
            host, port = listener.getsockname()[:2]
        access.remember(_name_of(host), port)
    return access.address(None if listen == LOOPBACK else _name_of(listen.strip("[]")), port)


def _name_of(host: str) -> str:
    return socket.gethostname() if host in ("0.0.0.0", "::") else host


def _usual_listener(access: "PageAccess", listen: str) -> socket.socket:
    if last := access.port():
        with suppress(PhotoclassError):
            return _listener(listen, last)
        _listener(listen, 0).close()  # A wrong `listen` is no reason to give up the address.
        access.renew()  # Whoever has our port now is sent the secret by every bookmark.
    with suppress(PhotoclassError):
        return _listener(listen, secrets.choice(STEADY_PORTS))
    return _listener(listen, 0)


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
    logging.getLogger("waitress").addFilter(_without_secret)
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


def _without_secret(record: logging.LogRecord) -> bool:
    """Waitress logs the path of a request that fails."""
    record.msg, record.args = re.sub(r"/[\w-]{32}(?![\w-])", "/…", record.getMessage()), ()
    return True
