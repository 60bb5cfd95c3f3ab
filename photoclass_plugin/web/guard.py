"""Lets through only requests that know the secret, and that no other site has sent."""

import hmac
import socket
from collections.abc import Callable, Iterable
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
IS_LOCAL = "photoclass.local"
"""In the environ: whether the page that sent this was opened at this computer's own address."""


class Guard:
    """WSGI middleware. The secret is the address's first folder.

    A cookie would not do: browsers send it to every port of a host, and so to other local users.
    """

    def __init__(
        self,
        app: WSGIApplication,
        secret: str | Callable[[], str],
        listen: str,
        loopback: bool,
        page_url: str | None = None,
    ) -> None:
        """`page_url` is a proxy's. No header is trusted to say that a request came through it."""
        self._app, self._secret, self._loopback = app, secret, loopback
        proxy = urlsplit(page_url or "")
        self._proxy_origin = page_url and f"{proxy.scheme}://{proxy.netloc}"
        self._proxy_folder = proxy.path + "/"
        self._proxy_name = proxy.hostname
        self._names = {"localhost", listen.lower()}
        if not loopback:
            own = socket.gethostname().lower()
            self._names |= {own, own.partition(".")[0], own.partition(".")[0] + ".local"}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            return start_response(status, headers + HEADERS, error)

        path = environ["PATH_INFO"].removeprefix(self._proxy_folder)  # A proxy may leave it on.
        given, slash, rest = path.removeprefix("/").partition("/")
        if refusal := self._refusal(environ, given):
            start("403 Forbidden", [("Content-Type", "text/plain; charset=utf-8")])
            return [refusal.encode()]
        if not slash:
            start("307 Temporary Redirect", [("Location", f"{given}/")])
            return []
        # What a proxy passes on comes from this computer too, and may claim any origin.
        is_direct = self._loopback and not self._proxy_origin
        is_local = is_direct and environ.get("HTTP_ORIGIN") == f"http://{environ['HTTP_HOST']}"
        added = {"SCRIPT_NAME": f"/{given}", "PATH_INFO": f"/{rest}", IS_LOCAL: is_local}
        return self._app(environ | added, start)

    def _refusal(self, environ: WSGIEnvironment, given: str) -> str | None:
        host = environ.get("HTTP_HOST", "")
        if not self._is_ours(host):
            return (
                "This page does not answer to that name. Use the computer's numeric address, or"
                " set page_url in the config."
            )
        secret = self._secret() if callable(self._secret) else self._secret
        if not hmac.compare_digest(given.encode(), secret.encode()):
            return "Open the whole address, which `photoclass review --address` prints."
        if (origin := environ.get("HTTP_ORIGIN")) is None:
            is_allowed = environ["REQUEST_METHOD"] in ("GET", "HEAD")
        else:
            is_allowed = origin in (f"http://{host}", self._proxy_origin)
        return None if is_allowed else "Only the page itself may send this request."

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this computer, but it cannot own a number."""
        name = ""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name == self._proxy_name or ip_address(name).is_loopback or not self._loopback
        except ValueError:
            return name in self._names
