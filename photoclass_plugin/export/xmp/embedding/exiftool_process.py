"""An ExifTool that stays open between commands, with a time limit on each."""

import ctypes
import os
import queue
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from photoclass_plugin.errors import XmpError

TIMEOUT_SECONDS = 120.0
_READY = re.compile(rb"\{ready(\d*)\}\r?\n\Z")
_PR_SET_PDEATHSIG = 1
_Replies = queue.SimpleQueue[tuple[bytes, bytes] | None]


class Refused(XmpError):
    """ExifTool ran, and would not do that to this file."""


class Process:
    def __init__(self, program: str) -> None:
        # No config file: the user's own could change what a command does.
        options = ["-config", "", "-stay_open", "True", "-@", "-"]
        try:
            self.child: Any = subprocess.Popen(
                [program, *options, "-common_args", "-charset", "filename=utf8"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                preexec_fn=_end_with_parent(),
            )
        except OSError as error:
            raise XmpError(f"ExifTool could not be started: {error}") from error
        pipes: list[Any] = [self.child.stdout, self.child.stderr]
        self._replies = [_listen(pipe) for pipe in pipes]

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def command(self, arguments: Sequence[str | Path]) -> bytes:
        lines = [*map(os.fsencode, arguments), b"-echo4", b"{ready${status}}", b"-execute", b""]
        if any(b"\n" in line for line in lines):
            raise XmpError(
                "ExifTool cannot work in a temporary folder with a line break in its name"
            )
        try:
            self.child.stdin.write(b"\n".join(lines))
            self.child.stdin.flush()
            output, errors = (each.get(timeout=TIMEOUT_SECONDS) for each in self._replies)
        except queue.Empty:
            self.stop()
            raise XmpError(f"ExifTool gave no answer in {TIMEOUT_SECONDS:g} s") from None
        except OSError:
            output = errors = None
        if output is None or errors is None:
            self.stop()
            raise XmpError("ExifTool stopped unexpectedly")
        if errors[1] != b"0":
            reason = errors[0].decode(errors="replace").strip().rpartition("\n")[2]
            raise Refused(f"ExifTool refused: {reason.rpartition(' - ')[0] or reason}")
        return output[0]

    def stop(self) -> None:
        """Killing it is safe, since it works on copies only."""
        self.child.kill()
        self.child.wait()
        with suppress(OSError):
            self.child.stdin.close()


def _end_with_parent() -> Callable[[], object] | None:
    """ExifTool waits for ever on a closed input, so it would outlive a killed run."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _listen(pipe: IO[bytes]) -> _Replies:
    """Drains a pipe into replies, each with the number in its end mark, and then None."""
    replies = _Replies()

    def drain() -> None:
        pending = bytearray()
        with pipe:
            while data := os.read(pipe.fileno(), 1 << 16):
                pending += data
                if mark := _READY.search(bytes(pending[-16:])):
                    replies.put((bytes(pending[: -len(mark[0])]), mark[1]))
                    pending.clear()
        replies.put(None)

    threading.Thread(target=drain, name="exiftool-pipe", daemon=True).start()
    return replies
