"""Times every feature through the command line, the Python API and the page.

It makes its own libraries in a temporary folder, and prints Markdown tables.
Run it while nothing else runs. The page needs Chromium on the PATH.
"""

import argparse
import tempfile
from pathlib import Path

import at_scale
import daemon
import duplicates
import first_scan
import upgrade
from libraries import large_library
from timing import table

PARTS = ("scan", "catalog", "page", "daemon", "settings", "upgrade", "duplicates")
MOST_FILES = 100_000  # A larger library is rows alone, without files.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="real JPEG, HEIC and RAW files to scan")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--words", action="store_true", help="time search by words too")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args()
    if "scan" in arguments.only:
        first_scan.report(arguments.photos, 400, arguments.words)
    if "upgrade" in arguments.only:
        upgrade.report(max(arguments.sizes))
    if "duplicates" in arguments.only:
        duplicates.report(arguments.sizes)
    for size in arguments.sizes if set(arguments.only) - {"scan", "upgrade", "duplicates"} else ():
        with tempfile.TemporaryDirectory() as scratch:
            _catalogued(Path(scratch).resolve(), size, arguments.words, arguments.only)


def _catalogued(folder: Path, size: int, words: bool, parts: list[str]) -> None:
    files = size <= MOST_FILES
    home = large_library(folder, size, files, words and files)
    if "catalog" in parts:
        at_scale.report(home, size, files, words and files)
    if files and "page" in parts:
        import page

        table(f"The page at {size:,} photos", ["", "s"], page.measure(home).items())
    if size == MOST_FILES and "daemon" in parts:
        (home / "config.toml").write_text("")  # Tagging alone.
        daemon.report(home, 10_000)
    if files and "settings" in parts:
        at_scale.report_new_settings(home, size)


if __name__ == "__main__":
    main()
