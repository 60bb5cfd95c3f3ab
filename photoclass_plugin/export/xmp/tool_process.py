"""PyExifTool with a read loop of our own: its own has no timeout, spins when the child dies, and
deadlocks on a long error output.
"""

import os
import queue
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import exiftool

from photoclass_plugin.errors import XmpError

TIMEOUT_SECONDS = 120.0
_READY = re.compile(rb"\{ready(\d*)\}\r?\n\Z")
_Replies = queue.SimpleQueue[tuple[bytes, bytes] | None]


class Process(exiftool.ExifTool):
    def __init__(self, program: str) -> None:
        # No config file: the user's own could change what a command does.
        super().__init__(program, ["-charset", "filename=utf8"], config_file="", encoding="utf-8")
        self._replies: list[_Replies] = []
        try:
            self.run()
        except (RuntimeError, exiftool.exceptions.ExifToolException) as error:
            raise XmpError(f"ExifTool could not be started: {error}") from error

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def execute(self, *arguments: str) -> str:
        """PyExifTool calls this to learn the version."""
        return self.command(arguments).decode()

    def command(self, arguments: Sequence[str | Path]) -> bytes:
        lines = [*map(os.fsencode, arguments), b"-echo4", b"{ready${status}}", b"-execute", b""]
        if any(b"\n" in line for line in lines):
            raise XmpError(
                "ExifTool cannot work in a temporary folder with a line break in its name"
            )
        child = self._process
        self._replies = self._replies or [_listen(child.stdout), _listen(child.stderr)]
        try:
            child.stdin.write(b"\n".join(lines))
            child.stdin.flush()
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
            raise XmpError(f"ExifTool refused: {reason.rpartition(' - ')[0] or reason}")
        return output[0]

    def stop(self) -> None:
        """Killing it is safe, since it works on copies only."""
        if child := self._process:
            child.kill()
            child.wait()
            with suppress(OSError):
                child.stdin.close()
            self._flag_running_false()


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
