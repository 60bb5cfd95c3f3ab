"""Ways to see what the product did, apart from its own code."""

import os
import subprocess
import sys
import time
from pathlib import Path

from lxml import etree

COMMAND = [sys.executable, "-m", "photoclass_plugin"]


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)


def sidecar(photo):
    return Path(f"{photo}.xmp")


def keywords(photo, name="hierarchicalSubject", marker="photoclass"):
    """Without the marker that stands beside ours."""
    if not sidecar(photo).exists():
        return []
    root = etree.fromstring(sidecar(photo).read_bytes())
    items = root.iterfind(f".//{{*}}{name}/*/{{*}}li")
    return sorted(item.text for item in items if item.text != marker)


def edit(photo, old, new):
    """Replaces the items that end in `old`, as another program would. None removes them."""
    root = etree.fromstring(sidecar(photo).read_bytes())
    for item in root.findall(".//{*}li"):
        if item.text.endswith(old):
            if new is None:
                item.getparent().remove(item)
            else:
                item.text = item.text.removesuffix(old) + new
    sidecar(photo).write_bytes(etree.tostring(root))


def snapshot(folder, times=False):
    """Every file below the folder, hidden ones too."""
    files = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return {
        str(file.relative_to(folder)): (file.read_bytes(), times and file.stat().st_mtime_ns)
        for file in files
    }


def names(library, terms=()):
    return [result.path.name for result in library.search(terms)]


def labels(library, photo):
    (result,) = library.search([f"path:{photo}"])
    return {facet: (label.class_name, label.state) for facet, label in result.labels.items()}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
