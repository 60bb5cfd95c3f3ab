"""What keeps the page's address the same through a restart, so that it can be bookmarked."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from filelock import FileLock, Timeout

from photoclass_plugin.folders import private_folder, write_secret
from photoclass_plugin.workflows.workspace import Workspace

SECRET_BYTES = 24


def _new_secret() -> str:
    return secrets.token_urlsafe(SECRET_BYTES)


@dataclass(frozen=True)
class _Saved:
    secret: str = field(default_factory=_new_secret)
    host: str = ""
    port: int = 0


class PageAccess:
    def __init__(self, space: Workspace) -> None:
        self._space, self._file = space, space.home.page_file
        self.page_url = space.config.page_url
        """Where a proxy shows the page."""

    def secret(self) -> str:
        """Read anew each time, so that a running page stops taking one that was renewed."""
        return (self._read() or self._update()).secret

    def port(self) -> int:
        """The last one, or 0."""
        return (self._read() or _Saved()).port

    def address(self, host: str | None = None, port: int = 0, through_proxy: bool = True) -> str:
        """By default, that of the last start."""
        saved = self._read() or self._update()
        host, port = host or saved.host, port or saved.port
        direct = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        return f"{(through_proxy and self.page_url) or direct}/{saved.secret}/"

    def renew(self) -> None:
        self._update(secret=_new_secret())

    def remember(self, host: str, port: int) -> None:
        self._update(host=host, port=port)

    @contextmanager
    def as_first_page(self) -> Iterator[bool]:
        """Whether no other page of this catalog is running. A second one is not remembered."""
        lock = FileLock(private_folder(self._file.parent) / "page.lock", thread_local=False)
        try:
            with suppress(Timeout):
                lock.acquire(blocking=False)
            yield lock.is_locked
        finally:
            lock.release()

    def _read(self) -> _Saved | None:
        """A damaged file is replaced, and never stands for an empty secret."""
        with suppress(FileNotFoundError, ValueError, TypeError, KeyError):
            given = json.loads(self._file.read_bytes())
            saved = _Saved(str(given["secret"]), str(given["host"]), int(given["port"]))
            return saved if len(saved.secret) >= SECRET_BYTES else None
        return None

    def _update(self, **changes: Any) -> _Saved:
        with self._space.lock("page-file"):
            saved = replace(self._read() or _Saved(), **changes)
            write_secret(self._file, json.dumps(asdict(saved)))
        return saved
