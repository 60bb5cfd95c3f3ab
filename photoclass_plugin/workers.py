"""Worker processes in which a crash or a hang costs one job.

ProcessPoolExecutor fails every job when one worker dies, has no timeout, and re-imports the
caller's script. Here each thread of a thread pool owns one process instead.
"""

import contextlib
import gc
import io
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any, TypeVar

from photoclass_plugin.errors import FileError

Job = TypeVar("Job")
Result = TypeVar("Result")

JOB_TIMEOUT = 180.0
IDLE_SECONDS = 20.0
MEMORY_PER_WORKER = 400 << 20
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_V1_QUOTA = ("cpu.cfs_quota_us", "cpu.cfs_period_us")
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
    "1",
)


class Workers(Executor):
    """Runs importable functions in single-threaded processes, which live while they are needed."""

    def __init__(self, count: int | None = None, timeout: float = JOB_TIMEOUT) -> None:
        self.count = count or affordable_workers()
        self._timeout = timeout
        self._threads = ThreadPoolExecutor(self.count)
        self._idle: LifoQueue[_Process] = LifoQueue()
        self._all: set[_Process] = set()
        self._used_at, self._closed = time.monotonic(), threading.Event()
        threading.Thread(target=self._look_after, daemon=True).start()

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return self._threads.submit(self._run, (fn, args, kwargs))

    def stream(
        self, fn: Callable[[Job], Result], jobs: Iterable[Job], ahead: int = 8
    ) -> Iterator[tuple[Job, Future[Result]]]:
        """Each job with its future, in order, never more than `ahead` jobs a worker in front."""
        return stream(self, fn, jobs, ahead * self.count)

    def warm_up(self, fn: Callable[[], None]) -> None:
        """Has the first processes start and run `fn`, while the caller does other things."""
        for _ in range(min(self.count, 4)):
            self.submit(fn)

    def release(self) -> None:
        """Ends the idle processes. Later jobs start new ones."""
        with contextlib.suppress(Empty):
            while True:
                self._end(self._idle.get_nowait())

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stops at once: workers are pure, so a job cut short leaves nothing behind."""
        self._closed.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._all):
            process.kill()
        self._threads.shutdown(wait=wait)
        self.release()

    def _run(self, call: object) -> Any:
        process = self._take()
        try:
            failed, result = process.call(call, self._timeout)
        except BaseException:
            self._end(process)
            raise
        self._used_at = time.monotonic()
        self._idle.put(process)
        if failed:
            raise result
        return result

    def _take(self) -> "_Process":
        with contextlib.suppress(Empty):
            while (process := self._idle.get_nowait()).poll() is not None:
                self._end(process)  # It died while idle, which is not the next file's fault.
            return process
        self._all.add(process := _Process())
        return process

    def _look_after(self) -> None:
        while not self._closed.wait(min(IDLE_SECONDS, self._timeout) / 10):
            for process in list(self._all):
                if time.monotonic() > process.deadline:
                    process.kill()
            if time.monotonic() > self._used_at + IDLE_SECONDS:
                self.release()

    def _end(self, process: "_Process") -> None:
        self._all.discard(process)
        with contextlib.suppress(OSError), process:
            process.kill()


def stream(
    executor: Executor, fn: Callable[[Job], Result], jobs: Iterable[Job], ahead: int
) -> Generator[tuple[Job, Future[Result]], None, None]:
    """Unlike Executor.map, this reads `jobs` lazily and lets each one fail alone."""
    queued: deque[tuple[Job, Future[Result]]] = deque()
    try:
        for job in jobs:
            queued.append((job, executor.submit(fn, job)))
            if len(queued) > ahead:
                yield queued.popleft()
        while queued:
            yield queued.popleft()
    finally:
        for _, future in queued:
            future.cancel()


class _Process(subprocess.Popen[bytes]):
    deadline = math.inf

    def __init__(self) -> None:
        super().__init__(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Codecs print there; their errors also come as exceptions.
            env=child_environment() | ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )

    def call(self, call: object, timeout: float) -> tuple[bool, Any]:
        assert self.stdin and self.stdout
        self.deadline = time.monotonic() + timeout
        try:
            pickle.dump(call, self.stdin)
            self.stdin.flush()
            return pickle.load(self.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            what = f"hung for {timeout:g} s" if time.monotonic() > self.deadline else "crashed"
            raise FileError(f"the decoder {what} on this file") from None
        finally:
            self.deadline = math.inf


def affordable_workers() -> int:
    """As many workers as the cores and memory allow, a container's limits included."""
    import psutil

    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    memory = psutil.virtual_memory().available
    for quota, period in _limits("", "cpu.max") + _limits("cpu", *_V1_QUOTA):
        cores = min(cores, -(-quota // period))
    for (limit,) in _limits("", "memory.max") + _limits("memory", "memory.limit_in_bytes"):
        memory = min(memory, limit - MEMORY_PER_WORKER)
    return max(1, min(cores, memory // MEMORY_PER_WORKER))


def _limits(controller: str, *names: str) -> list[list[int]]:
    """The numbers in these files, for our cgroup and each one above it that sets a limit.

    Version 2 has no named controllers. Many NAS systems still run version 1.
    """
    own, found = Path(), []
    with contextlib.suppress(OSError, ValueError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/")) if controller in controllers.split(",") else own
    for group in (own, *own.parents):  # A container may see its own as the top one.
        with contextlib.suppress(OSError, ValueError):  # No such file, or the word "max".
            texts = ((CGROUPS / controller / group / name).read_text() for name in names)
            found.append([int(word) for text in texts for word in text.split()])
    return [numbers for numbers in found if min(numbers, default=0) > 0]


def child_environment() -> dict[str, str]:
    """For `python -P`, which keeps the working folder, often a photo folder, off the path."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def _serve() -> None:
    """Ends when the parent closes the pipe, so a killed parent leaves no worker behind."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(20_000)  # Imports make many objects and no garbage.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not reach the pipe.
    calls = io.BufferedReader(io.FileIO(sys.stdin.fileno()))
    while calls.peek(1):
        try:
            fn, args, kwargs = pickle.load(calls)
            reply = pickle.dumps((False, fn(*args, **kwargs)))
        except Exception as error:
            reply = pickle.dumps((True, error))
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    _serve()
