"""A Linux observer that spends none of the user's few inotify watches on skipped folders.

watchdog has no option for this, and a watch for each folder would take a thread for each. So this
overrides its private methods, and test_watch.py fails if they change.
"""

import os
from collections.abc import Callable
from typing import Any

from watchdog.observers.inotify import InotifyEmitter, InotifyObserver, InotifyWatchGroup


def pruning_observer(is_skipped: Callable[[str], Any]) -> InotifyObserver:
    class Watches(InotifyWatchGroup):
        def _add_all_callbacks(self, path: bytes) -> None:
            if path != self.path and is_skipped(os.fsdecode(path)):
                return
            for folder, subfolders, _ in os.walk(path):
                self._add_callback(folder)
                paths = {name: os.fsdecode(os.path.join(folder, name)) for name in subfolders}
                subfolders[:] = [name for name in paths if not is_skipped(paths[name])]

    class Emitter(InotifyEmitter):
        def on_thread_start(self) -> None:
            path, mask = os.fsencode(self.watch.path), self.get_event_mask_from_filter()
            self._inotify = Watches(self._inotify_fd, path, mask, is_recursive=True)

    observer = InotifyObserver()
    observer._emitter_class = Emitter
    return observer
