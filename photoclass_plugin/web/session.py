"""What the requests of one served page share."""

import threading
from collections.abc import Callable
from typing import Any

from flask import current_app

from photoclass_plugin.api import Library
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.reports import Receipt
from photoclass_plugin.web.jobs import Jobs

UNDOABLE_LABELS = 20_000


class Session:
    def __init__(self, library: Library) -> None:
        self.library, self._jobs = library, Jobs()
        self._undo_entries: dict[str, Receipt] = {}
        self._lock = threading.Lock()

    def run(self, key: str, work: Callable[[Library], dict[str, Any]]) -> dict[str, Any]:
        """As a job, whose progress the page can ask for."""
        return self._jobs.run(key, lambda progress: work(self.library.reporting_to(progress)))

    def remember(self, key: str, receipt: Receipt) -> None:
        """The newest answer can always be undone, and older ones as far as they are small."""
        with self._lock:
            room = UNDOABLE_LABELS
            for old in reversed(list(self._undo_entries)):
                if (room := room - 1 - len(self._undo_entries[old].earlier)) < 0:
                    del self._undo_entries[old]
            self._undo_entries[key] = receipt

    def recall(self, key: str) -> Receipt:
        if receipt := self._undo_entries.get(key):
            return receipt
        raise PhotoclassError("That is too long ago to undo. Relabel the photos in Browse.")

    def close(self) -> None:
        self._jobs.close()


def session() -> Session:
    """That of the request being served."""
    return current_app.extensions["session"]
