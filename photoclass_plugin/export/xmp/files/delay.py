"""Lets the user's own sidecar arrive first: `cp -u` and `rsync -u` would skip it after ours."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from photoclass_plugin.paths import folder_of

DELAY = 30.0
LONGEST_DELAY = 300.0


class SidecarDelay:
    """Where no arrival is noted, as in a plain scan, nothing waits."""

    def __init__(self) -> None:
        self._last_arrival: dict[str, float] = {}
        self._waiting_since: dict[str, float] = {}

    def note_arrival(self, path: str) -> None:
        """Another program is putting a file there."""
        self._last_arrival[os.path.dirname(path)] = time.monotonic()

    def must_wait(self, photo: str) -> bool:
        """Whether it is too early to create its sidecar."""
        self._waiting_since.setdefault(photo, time.monotonic())
        if due := self._is_due(photo):
            del self._waiting_since[photo]
        return not due

    def is_waiting(self, photo: str) -> bool:
        return photo in self._waiting_since and not self._is_due(photo)

    def any(self) -> bool:
        return bool(self._waiting_since)

    def due_folders(self) -> set[str]:
        return {folder_of(p) for p in self._waiting_since if self._is_due(p)}

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around a scan. Forgets due photos that it skips: they have gone, or have a sidecar."""
        due = list(filter(self._is_due, self._waiting_since))
        try:
            yield
        finally:
            for photo in due:
                if photo in self._waiting_since and self._is_due(photo):
                    del self._waiting_since[photo]

    def _is_due(self, photo: str) -> bool:
        quiet = self._last_arrival.get(os.path.dirname(photo), -math.inf) + DELAY
        return time.monotonic() >= min(quiet, self._waiting_since[photo] + LONGEST_DELAY)
