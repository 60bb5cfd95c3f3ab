"""The images of listed_images.csv: snapshots, screenshots, notes and pages of papers.

A row names a list of public images and the start of a git blob's id, or a Debian package and a page
of one of its PDFs. `by` says whether a model labelled it, or it has the class of its whole list.
"""

import csv
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from generate_images import Row

ID_LENGTH = 10
PACKAGES = "r-cran-"


def listed(photos: Path, work: Path) -> Iterator[Row]:
    """`photos` holds the lists' images as LIST/BLOB.jpg. Pages are rendered into `work`."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            source = row["list"]
            if source.startswith(PACKAGES):
                path = _page(work.resolve() / source, row["id"])
            elif not (path := _by_id(photos.resolve() / source).get(row["id"])):
                sys.exit(f"{photos / source} has no image {row['id']}*.jpg")
            everyday = row["by"] == "model" and row["scene"]
            yield row | {
                "path": str(path),
                "source": source,
                "set": "everyday" if everyday else "collection",
            }


@cache
def _by_id(folder: Path) -> dict[str, Path]:
    return {file.name[:ID_LENGTH]: file for file in folder.glob("*.jpg")}


def _page(folder: Path, name: str) -> Path:
    """`folder` is named after a Debian package, and `name` is PDF-PAGE."""
    page = folder / f"{name}.jpg"
    if not page.exists():
        if not (folder / "usr").exists():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["apt-get", "download", folder.name], cwd=folder, check=True)
            subprocess.run(["dpkg", "-x", next(folder.glob("*.deb")), folder], check=True)
        paper, _, number = name.rpartition("-")
        pdf = next(folder.rglob(f"doc/{paper}.pdf"))
        options = ["-f", number, "-l", number, "-singlefile", "-scale-to", "640", "-jpeg"]
        subprocess.run(["pdftoppm", *options, pdf, folder / name], check=True)
    return page
