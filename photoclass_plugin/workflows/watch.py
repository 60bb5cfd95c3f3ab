"""The daemon. A file event only says which folder to scan, and a timer scans them all."""

import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from filelock import Timeout

from photoclass_plugin.catalog import labels, roots, training
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.export.xmp.files.delay import SidecarDelay
from photoclass_plugin.ingest.file_events import QUIET, FileEvents, Settling
from photoclass_plugin.ingest.roots import choose_roots
from photoclass_plugin.ingest.skipping import Skipper
from photoclass_plugin.paths import Paths, Scope, folder_of
from photoclass_plugin.reports import Failures, Report
from photoclass_plugin.workflows.exporting import sync_immich
from photoclass_plugin.workflows.retrain import learn
from photoclass_plugin.workflows.scan import Options, remarks, scan_scope
from photoclass_plugin.workflows.workspace import Workspace

TICK = 0.25
IDLE_AFTER = 20.0
LEARN_EVERY = 30.0
LOOK_AROUND_EVERY = 2.0
FIRST_RETRY = 2.0
AFTER_A_FAULT = 60.0
ASK_IMMICH_EVERY = 5.0


class _Stopped(Exception):
    pass


def watch(
    space: Workspace, folders: Paths, stop: threading.Event, on_report: Callable[[Report], None]
) -> None:
    _ = space.catalog  # An upgrade needs the same lock.
    lock = space.lock("watch")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise PhotoclassError("Another `photoclass watch` is running on this catalog.") from None
    try:
        space.models()
        named = list(folders)
        with space.catalog.write() as db:
            chosen = choose_roots(db, named)
        with suppress(_Stopped):
            _Daemon(space, chosen if named else None, stop, on_report).run()
    finally:
        lock.release()


class _Daemon:
    def __init__(
        self,
        space: Workspace,
        named_roots: list[str] | None,
        stop: threading.Event,
        on_report: Callable[[Report], None],
    ) -> None:
        self._space, self._named_roots = space.reporting_to(self._progress), named_roots
        self._stop, self._on_report, self._show_progress = stop, on_report, space.progress
        self._delay = SidecarDelay()
        self._events = FileEvents(self._delay.note_arrival)
        self._settling = Settling(self._delay.note_arrival)
        self._options = Options(
            settled=self._settling.is_settled,
            may_be_partial=self._settling.may_be_partial,
            photos_wait=self._photos_wait,
            examine=True,
            delay=self._delay,
        )
        self._run = Run("watch")
        self._rescan_at = self._learn_at = self._sync_at = 0.0
        self._retry: dict[str, bool] = {}
        self._retry_at, self._retry_delay = math.inf, FIRST_RETRY
        self._busy_at = time.monotonic()
        self._counts_seen: object = None
        self._counts_learnt: object = None
        self._surroundings, self._look_around_at = self._look_around(), 0.0
        self._told: set[object] = set()
        self._immich_notes: set[str] = set()
        self._immich_down_until = 0.0

    def run(self) -> None:
        with self._events:
            self._rescan(first=True)
            self._options.retry_unreadable = False
            while not self._stop.wait(TICK):
                try:
                    self._step(time.monotonic())
                except (PhotoclassError, OSError) as error:
                    # Such as a mistyped config or a full disk: say so, and try again later.
                    self._on_report(Report(notes=[str(error)]))
                    later = time.monotonic() + AFTER_A_FAULT
                    self._rescan_at = self._learn_at = self._sync_at = later

    def _step(self, now: float) -> None:
        if now >= self._look_around_at:
            self._look_around_at = now + LOOK_AROUND_EVERY
            if self._surroundings != (surroundings := self._look_around()):
                self._surroundings, self._rescan_at = surroundings, 0.0
        if self._events.take_lost() or now >= self._rescan_at:
            self._rescan()
            return
        if now >= self._sync_at:
            self._sync()
        scope = dict.fromkeys(self._settling.due_folders() | self._delay.due_folders(), False)
        if now >= self._retry_at:
            scope, self._retry, self._retry_at = scope | self._retry, {}, math.inf
        if scope := scope | self._events.take():
            self._scan(scope)
        elif now >= max(self._busy_at + IDLE_AFTER, self._learn_at) and not self._delay.any():
            self._learn()  # Not while sidecars are delayed: learning would write them.

    def _roots(self) -> list[str]:
        with self._space.catalog.read() as db:
            known = roots.known(db)
        return [root for root in known if root in (self._named_roots or known)]

    def _look_around(self) -> object:
        """Differs once the config is edited, or a root is added, mounted, unmounted or replaced."""
        identities = {}
        for root in self._roots():
            with suppress(OSError):
                status = os.stat(root)
                identities[root] = status.st_dev, status.st_ino
        return self._space.config_stamp(), identities

    def _rescan(self, first: bool = False) -> None:
        """Also finds what sent no event, such as other computers' changes to a share."""
        folders = self._roots()
        notes = self._events.observe(folders, Skipper(self._space.config.exclude))
        notes += remarks(self._space) if first else []
        self._events.take()
        report = self._scan(dict.fromkeys(folders, True), notes, always_report=first)
        pause = 0 if report.unfinished else 60 * self._space.config.rescan_minutes
        self._rescan_at = time.monotonic() + pause + QUIET * 3

    def _scan(
        self, scope: Scope, notes: list[str] | None = None, always_report: bool = False
    ) -> Report:
        with self._settling.looking_at(scope), self._delay.writing():
            self._run.report = Report()
            report = scan_scope(self._space, scope, self._run, self._options)
        report.notes += notes or []
        if report.eventful:
            self._sync_at = min(self._sync_at, self._immich_down_until)
        return self._tell(report, scope, always_report)

    def _sync(self) -> None:
        """Immich sends no events, so it is asked: for edits, and whether our changes have held."""
        self._run.report, began = Report(), time.monotonic()
        report = sync_immich(self._space, self._run, self._delay)
        # A server that hangs gets a tenth of our time at most.
        pause = max(ASK_IMMICH_EVERY, 10 * (time.monotonic() - began))
        self._sync_at = time.monotonic() + (TICK if report.unfinished else pause)
        self._immich_down_until = self._sync_at if report.failed or report.notes else 0.0
        is_known = set(report.notes) <= self._immich_notes
        self._immich_notes = set(report.notes)
        report.notes = [] if is_known else report.notes
        self._tell(report, {})

    def _tell(self, report: Report, scope: Scope, always_report: bool = False) -> Report:
        troubles = {*report.unreadable.listed, *report.unwritten.listed, *report.offline}
        is_news, self._told = not troubles <= self._told, self._told | troubles
        self._plan_retry(report, is_news)
        if not is_news:  # A lasting fault is logged once.
            report.unreadable, report.unwritten, report.offline = Failures(), Failures(), []
        if scope and scope.keys() >= set(self._roots()) and all(scope.values()):
            self._told = troubles
        if report.eventful:
            self._busy_at = time.monotonic()
        if report.eventful or is_news or always_report:
            self._on_report(report)
        return report

    def _plan_retry(self, report: Report, is_news: bool) -> None:
        """For a file that another program holds open. The pause doubles while the fault lasts."""
        failed = [path for path, _ in report.unreadable.listed + report.unwritten.listed]
        if is_news:
            self._retry_delay = FIRST_RETRY
        if failed:
            self._retry |= {folder_of(path): False for path in failed}
            self._retry_at = min(self._retry_at, time.monotonic() + self._retry_delay)
            self._retry_delay = min(2 * self._retry_delay, 60 * self._space.config.rescan_minutes)

    def _learn(self) -> None:
        self._learn_at = time.monotonic() + LEARN_EVERY
        with self._space.catalog.read() as db:
            counts = labels.counts(db), training.answers_stamp(db)
        # Waits until the counts have held still, so as not to change the queue under the owner.
        earlier, self._counts_seen = self._counts_seen, counts
        if counts == earlier != self._counts_learnt:
            self._counts_learnt = counts
            done = learn(self._space)
            done.report.notes += [
                f"{each.facet}: {each.note} Keywords: {each.added} added, {each.removed} removed."
                for each in done.rounds
            ]
            if done.report.eventful:
                self._on_report(done.report)

    def _photos_wait(self) -> bool:
        return self._events.any() or bool(self._settling.due_folders() | self._delay.due_folders())

    def _progress(self, task: str, done: int, total: int | None) -> None:
        if self._stop.is_set():
            raise _Stopped
        self._show_progress(task, done, total)
