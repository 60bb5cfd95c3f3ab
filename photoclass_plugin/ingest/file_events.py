"""From file events to folders worth a look, and the wait until a file has stopped changing."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from watchdog import events
from watchdog.observers import Observer

from photoclass_plugin.errors import cause_of
from photoclass_plugin.ingest.skipping import Skipper
from photoclass_plugin.media.formats import is_image, is_video, states_no_length
from photoclass_plugin.paths import Scope, as_folder, as_path, folder_of

QUIET = 0.6
LONG_QUIET = 60.0
PATIENCE = 8.0  # A copy may stall this long before what it has written counts as a broken file.
# Large copies stall for longer, and half an MPEG stream or a WebM can pass for a whole one.
VIDEO_PATIENCE, STREAM_QUIET = 30.0, 10.0

# Leaving out opening and closing keeps our own reads from filling the kernel's queue.
WANTED: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileAttribEvent),
    *(events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
    events.EventsLostEvent,
]


class FileEvents(events.FileSystemEventHandler):
    def __init__(self, on_arrival: Callable[[str], None]) -> None:
        self._on_arrival, self._skipper = on_arrival, Skipper(())
        self._guard = threading.Lock()
        self._folders: dict[str, bool] = {}
        self._lost = False
        if sys.platform == "linux":
            from photoclass_plugin.ingest.inotify import pruning_observer

            self._observer = pruning_observer(lambda path: self._skipper.folder(path))
        else:
            self._observer = Observer()
        self._warned: set[str] = set()

    def __enter__(self) -> Self:
        self._observer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    def observe(self, roots: Iterable[str], skipper: Skipper) -> list[str]:
        """Starts afresh, as a watch dies with its mount. Returns warnings not given before."""
        self._observer.unschedule_all()
        self._skipper = skipper
        warnings = set()
        for root in sorted(roots):
            if os.path.isdir(root):
                try:
                    self._observer.schedule(
                        self, as_path(root), recursive=True, event_filter=WANTED
                    )
                except OSError as error:
                    warnings.add(
                        f"{as_path(root)} cannot be watched ({cause_of(error)}), so new photos"
                        " there wait for the next rescan: see rescan_minutes in the config."
                    )
        new, self._warned = warnings - self._warned, warnings
        return sorted(new)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        with self._guard:
            if isinstance(event, events.EventsLostEvent):
                self._lost = True
                return
            if _is_arrival(event):
                self._on_arrival(os.fsdecode(event.dest_path or event.src_path))
            for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
                folder, name = os.path.split(path)
                # Windows cannot tell whether what was deleted was a folder.
                if is_image(name) or name.lower().endswith(".xmp"):
                    self._folders.setdefault(as_folder(folder), False)
                elif not name.startswith(".") and (event.is_directory or os.name == "nt"):
                    self._folders[as_folder(path)] = True

    def any(self) -> bool:
        return bool(self._folders) or self._lost

    def take(self) -> dict[str, bool]:
        with self._guard:
            folders, self._folders = self._folders, {}
        return folders

    def take_lost(self) -> bool:
        with self._guard:
            lost, self._lost = self._lost, False
        return lost


def _is_arrival(event: events.FileSystemEvent) -> bool:
    """Sidecars are left to the scan, which can tell the user's from ours."""
    names = [os.path.basename(os.fsdecode(path)) for path in (event.src_path, event.dest_path)]
    ours = any(name.startswith(".photoclass-") or name.lower().endswith(".xmp") for name in names)
    return event.event_type in ("created", "modified", "moved") and not ours


class _Wait(NamedTuple):
    stamp: str
    until: float
    stalled: bool = False


class Settling:
    """A file has settled once two looks, a moment apart, find the same size and time.

    Our own clock times the pause, because a server's may be off.
    """

    def __init__(self, on_arrival: Callable[[str], None]) -> None:
        self._on_arrival = on_arrival
        self._waits: dict[str, _Wait] = {}
        self._earlier: dict[str, _Wait] = {}

    @contextmanager
    def looking_at(self, scope: Scope) -> Iterator[None]:
        """Around a scan. Forgets the files in it that it skips: they have gone, or are done."""
        trees = tuple(folder for folder, deep in scope.items() if deep)
        inside = [p for p in self._waits if p.startswith(trees) or folder_of(p) in scope]
        self._earlier = {path: self._waits.pop(path) for path in inside}
        yield
        self._earlier = {}

    def is_settled(self, path: str, stamp: str) -> bool:
        wait = self._earlier.get(path)
        if wait is None or wait.stamp != stamp:
            is_sidecar = stamp.startswith("xmp")
            if not is_sidecar and _long_untouched(path):
                return True
            self._on_arrival(path)
            quiet = STREAM_QUIET if states_no_length(path) and not is_sidecar else QUIET
            wait = _Wait(stamp, time.monotonic() + quiet)
        if time.monotonic() >= wait.until:
            return True
        self._waits[path] = wait
        return False

    def may_be_partial(self, path: str) -> bool:
        """For a file that has just arrived and cannot be read: True once, to try it again later."""
        wait = self._earlier.get(path)
        if wait is None or wait.stalled:
            return False
        patience = VIDEO_PATIENCE if is_video(path) else PATIENCE
        self._waits[path] = _Wait(wait.stamp, time.monotonic() + patience, stalled=True)
        return True

    def due_folders(self) -> set[str]:
        now = time.monotonic()
        return {folder_of(path) for path, wait in self._waits.items() if wait.until <= now}


def _long_untouched(path: str) -> bool:
    """A copy may carry an old mtime, but never an old ctime."""
    try:
        status = os.stat(path)
    except OSError:
        return False
    return time.time() - max(status.st_mtime, status.st_ctime) > LONG_QUIET
