"""One ExifTool that stays open between commands. Threads may share it, and it cannot hang them."""

import ctypes
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.files.atomic import name_digest

INSTALL = (
    "ExifTool is needed and was not found. Install it: `apt install libimage-exiftool-perl` "
    "(Debian, Ubuntu), `dnf install perl-Image-ExifTool` (Fedora), `brew install exiftool` (macOS) "
    "or `winget install OliverBetz.ExifTool` (Windows)"
)
TIMEOUT_SECONDS = 120.0
_READY = re.compile(rb"\{ready(\d*)\}\r?\n\Z")
_PR_SET_PDEATHSIG = 1
_Replies = queue.SimpleQueue[tuple[bytes, bytes] | None]


def find_program() -> str:
    if program := shutil.which("exiftool"):
        return program
    raise XmpError(INSTALL)


@contextmanager
def workspace(photo: Path) -> Iterator[Path]:
    """A private folder for copies under plain names: ExifTool misreads many real ones."""
    with tempfile.TemporaryDirectory(prefix=_prefix(photo)) as folder:
        yield Path(folder)


def remove_workspaces(photo: Path) -> None:
    for folder in Path(tempfile.gettempdir()).glob(_prefix(photo) + "*"):
        shutil.rmtree(folder, ignore_errors=True)


def _prefix(photo: Path) -> str:
    return f"photoclass-{name_digest(photo)}-"


class ExifTool:
    """Starts ExifTool at the first command, and again after it has died or hung."""

    def __init__(self) -> None:
        # On Linux the child dies with the thread that started it, so that thread is our own.
        self._thread = ThreadPoolExecutor(1, "exiftool")
        self._process: Process | None = None

    def run(self, *arguments: str | Path) -> bytes:
        """The command's output. XmpError with ExifTool's own words if it fails."""
        return self._thread.submit(self._run, arguments).result()

    def extract(self, photo: Path) -> bytes:
        """The photo's XMP, IPTC and EXIF, as JPEG segments. Empty if ExifTool can't tell."""
        if not shutil.which("exiftool"):
            return b""
        with workspace(photo) as folder, suppress(Refused):
            source, target = shutil.copyfile(photo, folder / "in"), folder / "out.exv"
            # The made-up comment is there because ExifTool refuses to write an empty file.
            wanted = ("-XMP", "-IPTC", "-EXIF:all", "-EXIF:OwnerName<OwnerName")
            self.run("-tagsFromFile", source, *wanted, "-Comment=-", target)
            return target.read_bytes().removeprefix(b"\xff\x01Exi")
        return b""

    def close(self) -> None:
        self._thread.shutdown()
        if self._process:
            self._process.stop()

    def _run(self, arguments: tuple[str | Path, ...]) -> bytes:
        if self._process and self._process.child.poll() is not None:
            self._process.stop()
            self._process = None
        self._process = self._process or Process(find_program())
        return self._process.command(arguments)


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

    def command(self, arguments: Sequence[str | Path]) -> bytes:
        lines = [*map(os.fsencode, arguments), b"-echo4", b"{ready${status}}", b"-execute", b""]
        if any(b"\n" in line for line in lines):
            raise XmpError("ExifTool cannot use a temporary folder with a line break in its name")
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
