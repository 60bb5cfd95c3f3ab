"""What the requests of one served page share: the library, running jobs, and undo entries."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import dropwhile
from typing import Any

from flask import current_app

from photoclass_plugin.api import Library
from photoclass_plugin.errors import PhotoclassError, brief
from photoclass_plugin.reports import Receipt

UNDOABLE_LABELS = 20_000
Work = Callable[[Library], dict[str, Any]]

PATIENCE = 0.5  # Seconds that a request waits for its job.
KEPT = 500  # Finished jobs whose results are kept.
GRACE = 5.0  # Seconds that closing waits for all jobs, and a job for the page to ask again.
CHOICES = 16


class Session:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._jobs: dict[str, _Job] = {}
        self._undo_entries: dict[str, Receipt] = {}
        self._choices: dict[str, Any] = {}
        self._lock, self._closing = threading.Lock(), threading.Event()

    def run(
        self, key: str, work: Work, while_awaited: bool = False, at_once: bool = False
    ) -> dict[str, Any]:
        """Does the work on a thread of its own. The result, or after a short wait the progress.

        The page sends a request again, with the same key, until it has the result. So a request
        whose reply was lost is not carried out twice. One that failed is tried anew.
        With `while_awaited`, the work ends once the page stops asking. `at_once` waits less.
        """
        with self._lock:
            if key not in self._jobs:
                for old in [old for old, job in self._jobs.items() if not job.is_alive()][:-KEPT]:
                    del self._jobs[old]
                self._jobs[key] = _Job(work, self.library, self._closing)
                self._jobs[key].start()
            job = self._jobs[key]
        job.deadline = time.monotonic() + GRACE if while_awaited else math.inf
        job.join(PATIENCE / 5 if at_once else PATIENCE)
        if job.is_alive():
            return {"running": job.progress}
        if job.result is None:
            with self._lock:
                self._jobs.pop(key, None)
            raise PhotoclassError(job.error)
        return job.result

    def remember(self, key: str, receipt: Receipt) -> None:
        """The newest answer can always be undone, and older ones as far as they are small."""
        with self._lock:
            room = UNDOABLE_LABELS
            for old in reversed(list(self._undo_entries)):
                if (room := room - 1 - len(self._undo_entries[old].earlier)) < 0:
                    del self._undo_entries[old]
            self._undo_entries[key] = receipt

    @contextmanager
    def withdrawing(self, key: str) -> Iterator[Receipt]:
        """The answer's receipt, less what any tab has answered since."""
        with self._lock:
            if key not in self._undo_entries:
                raise PhotoclassError("That is too long ago to undo. Relabel the photos in Browse.")
            receipt, *later = (
                r for _, r in dropwhile(lambda e: e[0] != key, self._undo_entries.items())
            )
        for other in later:
            receipt.yield_to(other)
        yield receipt
        with self._lock:
            self._undo_entries.pop(key, None)

    def keep(self, key: str, value: Any) -> Any:
        """Holds a choice, such as the photos of a download, for the requests that follow.

        Returns what is held under the key, which is the first value given for it.
        """
        with self._lock:
            value = self._choices.pop(key, value)
            self._choices = dict([*self._choices.items(), (key, value)][-CHOICES:])
        return value

    def kept(self, key: str) -> Any:
        if (value := self._choices.get(key)) is None:
            raise PhotoclassError("That choice is too long ago. Make it again.")
        return value

    def close(self) -> None:
        """A job that is cut short loses nothing: the next scan finishes its writes."""
        self._closing.set()
        deadline = time.monotonic() + GRACE
        for job in list(self._jobs.values()):
            job.join(max(0, deadline - time.monotonic()))


def session() -> Session:
    """That of the request being served."""
    return current_app.extensions["session"]


class _Job(threading.Thread):
    def __init__(self, work: Work, library: Library, closing: threading.Event) -> None:
        super().__init__(daemon=True)
        self._work, self._library, self._closing = work, library, closing
        self.progress: dict[str, Any] = {}
        self.result: dict[str, Any] | None = None
        self.error, self.deadline = "", math.inf

    def run(self) -> None:
        try:
            self.result = self._work(self._library.reporting_to(self._advance))
        except (PhotoclassError, OSError) as error:
            self.error = brief(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A job of the review page failed")
            self.error = f"photoclass met a fault, and printed its details: {error}"

    def _advance(self, task: str, done: int, total: int | None) -> None:
        if self._closing.is_set():
            raise PhotoclassError("photoclass is stopping.")
        if time.monotonic() > self.deadline:
            raise PhotoclassError("The page stopped waiting.")
        self.progress = {"task": task, "done": done, "total": total}
