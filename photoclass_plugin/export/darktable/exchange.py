"""The script's request, and our reply.

A request starts with a line that says when darktable writes sidecars. Then each image has a line:
a number, its duplicate's index, its path and its tags. A reply has a line for each image to change:
that number, then each tag after + or -. Fields are percent-encoded, with tabs between them.
"""

import json
import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from photoclass_plugin.catalog import journal, labels
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.edits import as_tags, is_marker, read_edits, wanted_tags
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.readback import take_reading
from photoclass_plugin.export.xmp.files.moving import TARGET as XMP
from photoclass_plugin.export.xmp.record import Record
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.records import key_of

TARGET = "darktable"


@dataclass
class Image:
    number: int
    duplicate: int
    path: str
    tags: set[str]
    """With / between the levels, as in export/edits.py."""


def parse_request(request: bytes) -> tuple[bool, list[Image]]:
    """Whether darktable saves each change to the sidecar, and the images."""
    images = []
    try:
        setting, *lines = request.splitlines()
        for line in lines:
            number, duplicate, path, *names = (
                os.fsdecode(unquote_to_bytes(field)) for field in line.split(b"\t")
            )
            tags = {name.replace("|", "/") for name in names if "/" not in name}
            images.append(Image(int(number), int(duplicate), os.path.normpath(path), tags))
    except ValueError:
        raise PhotoclassError("Not a request of this script: run `photoclass darktable`.") from None
    return setting in (b"on import", b"TRUE"), images


@dataclass
class Exchange:
    catalog: Catalog
    keywords: Keywords
    run: Run
    reads_sidecars: bool
    """Edits in darktable reach us through its sidecars, where we have written to them."""

    def reply(self, images: Mapping[int, Sequence[Image]]) -> bytes:
        """`images` are by photo. The journal keeps what each had of ours, and what it was given."""
        lines, entries = list[str](), list[dict[str, object]]()

        def compare(photo_id: int, photo: PhotoLabels) -> None:
            records = list(map(Record.from_json, in_xmp[photo_id].values()))
            for image in images[photo_id]:
                text = given[photo_id].get(Path(str(image.duplicate)), "{}")
                wanted, ours = self._compare(image, photo, last := json.loads(text), records)
                if changes := _changes(wanted - image.tags, (ours & image.tags) - wanted):
                    lines.append("\t".join([str(image.number), *changes]) + "\n")
                now = {
                    "seen": sorted(wanted & image.tags),
                    "ours": sorted(ours & image.tags | wanted),
                    "time": max(map(photo.answer_time, photo.answers), default=0),
                }
                if now != last and (last or any(now.values())):
                    entries.append(_entry(photo_id, image, now))

        with self.catalog.write() as db:
            given, in_xmp = (journal.last_written(db, name, images) for name in (TARGET, XMP))
            labels.revise(db, images, compare)
            about = {"run_id": self.run.start(db)} if entries else {}
            journal.conclude(db, journal.announce(db, [about | each for each in entries]), ())
        return "".join(lines).encode()

    def _compare(
        self, image: Image, photo: PhotoLabels, last: dict, records: Collection[Record]
    ) -> tuple[set[str], set[str]]:
        """The tags that the image should have, and all that are ours to take out."""
        keywords, shown = self.keywords, image.tags
        written = {"/".join(k) for record in records for k in record.keywords()}
        ours = {*last.get("ours", ()), *written, keywords.root}
        ours |= {"/".join(k) for record in records for k in record.former()}
        held = written if records else set(last.get("ours", ()))
        wanted = wanted_tags(photo, keywords, held, shown)
        is_from_sidecar = (records and self.reads_sidecars) or (not last and keywords.root in shown)
        if is_from_sidecar or image.duplicate:
            classes = as_tags(shown, keywords) if keywords.root in shown else {}
            return wanted, ours.union(classes)
        seen, added = set(last.get("seen", ())), shown - ours - wanted
        removed = set() if seen.isdisjoint(shown) else (seen & wanted) - shown
        reading, answers = read_edits(photo, keywords, shown, removed, added, (), time.time())
        # darktable does not say when. An answer that it has not seen counts as the later one.
        newer = {key for key in photo.answers if photo.answer_time(key) > last.get("time", 0)}
        edits = [e for e in reading.edits if key_of(e.facet, e.was or e.now) not in newer]
        take_reading(photo, replace(reading, edits=edits), keywords, True, self.run.report)
        return wanted_tags(photo, keywords, held, shown), ours | answers


def _changes(attach: Iterable[str], detach: Iterable[str]) -> list[str]:
    """darktable saves after each, so the marker goes on last and comes off first."""
    signed = [("+", value) for value in sorted(attach)] + [("-", value) for value in sorted(detach)]
    signed.sort(key=lambda pair: is_marker(pair[1]) * (1 if pair[0] == "+" else -1))
    return [sign + quote(value.replace("/", "|")) for sign, value in signed]


def _entry(photo_id: int, image: Image, remembered: Mapping[str, object]) -> dict[str, object]:
    """Without changed keys, since this is no run for `undo` to pick."""
    about = {"photo_id": photo_id, "target": TARGET, "file": str(image.duplicate), "created": False}
    changes: dict[str, object] = {"added": {}, "removed": {}, "changed_keys": []}
    return {**about, **changes, "last_written": json.dumps(remembered)}
