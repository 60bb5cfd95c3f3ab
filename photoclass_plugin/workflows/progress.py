"""A running scan's progress, kept in a file so that the page can show it from any process."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from photoclass_plugin.folders import replacing
from photoclass_plugin.workflows.workspace import Workspace

PAUSE = 0.25  # Seconds between writes for one task.


@contextmanager
def scanning(space: Workspace) -> Iterator[Workspace]:
    """Holds the scan lock, and gives a workspace whose progress is published."""
    last_task, due = "", 0.0

    def publish(task: str, done: int, total: int | None) -> None:
        nonlocal last_task, due
        if task != last_task or time.monotonic() >= due:
            last_task, due = task, time.monotonic() + PAUSE
            with suppress(OSError), replacing(_file(space), durable=False) as file:
                file.write(json.dumps({"task": task, "done": done, "total": total}).encode())
        space.progress(task, done, total)

    with space.scan_lock():
        try:
            yield space.reporting_to(publish)
        finally:
            with suppress(OSError):
                _file(space).unlink()


def published(space: Workspace) -> dict[str, Any] | None:
    """None while nothing runs. Learning holds the same lock, and publishes nothing."""
    if not space.is_scanning():
        return None
    with suppress(OSError, ValueError):
        return json.loads(_file(space).read_bytes())
    return {"task": "Scanning or learning", "done": 0, "total": None}


def _file(space: Workspace) -> Path:
    return space.home.data / "scan.progress"
