"""One resident ExifTool, made safe to share between threads and unable to hang its caller."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.embedding.exiftool_process import Process, Refused
from photoclass_plugin.export.xmp.files.atomic import name_digest

INSTALL = (
    "ExifTool is needed and was not found. Install it: `apt install libimage-exiftool-perl` "
    "(Debian, Ubuntu), `dnf install perl-Image-ExifTool` (Fedora), `brew install exiftool` (macOS) "
    "or `winget install OliverBetz.ExifTool` (Windows)"
)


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
        self._lock = threading.Lock()
        self._owner: ThreadPoolExecutor | None = None
        self._process: Process | None = None

    def run(self, *arguments: str | Path) -> bytes:
        """The command's output. XmpError with ExifTool's own words if it fails."""
        with self._lock:
            # On Linux the child dies with the thread that started it, so that thread is ours.
            self._owner = self._owner or ThreadPoolExecutor(1, "exiftool")
            job = self._owner.submit(self._run, arguments)
        return job.result()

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
        with self._lock:
            if self._owner:
                self._owner.submit(self._stop)
                self._owner.shutdown()
                self._owner = None

    def _run(self, arguments: tuple[str | Path, ...]) -> bytes:
        if not (self._process and self._process.alive):
            self._stop()
            self._process = Process(find_program())
        return self._process.command(arguments)

    def _stop(self) -> None:
        if self._process:
            self._process.stop()
            self._process = None
