"""Ways to see what the product did, apart from its own code."""

import os
import subprocess
import sys
import time
from pathlib import Path

from lxml import etree

COMMAND = [sys.executable, "-m", "photoclass_plugin"]
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
EMPTY = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}">'
    '<rdf:Description rdf:about=""/></rdf:RDF></x:xmpmeta>'
)
LISTS = {
    "subject": "http://purl.org/dc/elements/1.1/",
    "hierarchicalSubject": "http://ns.adobe.com/lightroom/1.0/",
    "TagsList": "http://www.digikam.org/ns/1.0/",
}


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


def save_lists(photo, **lists):
    """Sets lists by their local names, as a program does that saves from its own database."""
    root = etree.fromstring(sidecar(photo).read_bytes() if sidecar(photo).exists() else EMPTY)
    for name, items in lists.items():
        etree.strip_elements(root, f"{{*}}{name}")
        element = etree.SubElement(root.find(".//{*}Description"), f"{{{LISTS[name]}}}{name}")
        bag = etree.SubElement(element, f"{{{RDF}}}Bag")
        for item in items:
            etree.SubElement(bag, f"{{{RDF}}}li").text = item
    sidecar(photo).write_bytes(etree.tostring(root))


def add_keyword(photo, path):
    """As a program does that has read the sidecar."""
    tree, flat = (keywords(photo, name, marker=None) for name in ("hierarchicalSubject", "subject"))
    save_lists(photo, hierarchicalSubject={*tree, path}, subject={*flat, path.split("|")[-1]})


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
