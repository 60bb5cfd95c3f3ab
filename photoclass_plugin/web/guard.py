"""Lets through only requests that know the secret, and that no other site has sent."""

import hmac
import socket
from collections.abc import Iterable
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
]


class Guard:
    """WSGI middleware. The secret is the address's first folder.

    A cookie would not do: browsers send it to every port of a host, and so to other local users.
    """

    def __init__(self, app: WSGIApplication, secret: str, listen: str, loopback: bool) -> None:
        self._app, self._secret, self._loopback = app, secret, loopback
        self._names = {"localhost", listen.lower()}
        if not loopback:
            own = socket.gethostname().lower()
            self._names |= {own, own.partition(".")[0], own.partition(".")[0] + ".local"}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            return start_response(status, headers + HEADERS, error)

        given, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if refusal := self._refusal(environ, given):
            start("403 Forbidden", [("Content-Type", "text/plain; charset=utf-8")])
            return [refusal.encode()]
        if not slash:
            start("307 Temporary Redirect", [("Location", f"/{self._secret}/")])
            return []
        return self._app(environ | {"SCRIPT_NAME": f"/{given}", "PATH_INFO": f"/{rest}"}, start)

    def _refusal(self, environ: WSGIEnvironment, secret: str) -> str | None:
        host = environ.get("HTTP_HOST", "")
        if not self._is_ours(host):
            return "This page does not answer to that name. Use the computer's numeric address."
        if not hmac.compare_digest(secret.encode(), self._secret.encode()):
            return "Open the whole address that photoclass printed. It is new at every start."
        origin = environ.get("HTTP_ORIGIN")
        reads = environ["REQUEST_METHOD"] in ("GET", "HEAD")
        if origin != f"http://{host}" and not (reads and origin is None):
            return "Only the page itself may send this request."
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this computer, but it cannot own a number."""
        name = ""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return ip_address(name).is_loopback or not self._loopback
        except ValueError:
            return name in self._names
