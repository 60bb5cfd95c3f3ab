"""Sums up everything in a photo but its XMP packet, to prove that embedding changed no more."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.export.xmp.embedding.exiftool import ExifTool
from photoclass_plugin.media.containers import jpeg, tiff
from photoclass_plugin.media.containers.boxes import boxes
from photoclass_plugin.media.containers.chunks import png_chunks
from photoclass_plugin.media.containers.heif import Items
from photoclass_plugin.media.containers.parts import Part, starts_with
from photoclass_plugin.media.metadata import PNG_XMP_KEY, Blocks

_POSITION = re.compile(r"(Offsets?|Start|:MediaData|:MediaDataSize|:XMP|^SourceFile)$")


def summary(tool: ExifTool, photo: Path, blocks: Blocks) -> dict[str, object]:
    """Every tag as ExifTool reads it, and a digest of the image data made without ExifTool."""
    groups = ["--XMP:all", "--System:all", "--ExifTool:all"]
    listing = tool.run("-json", "-a", "-u", "-n", "-b", "-G1:4", *groups, photo)
    tags = json.loads(listing, parse_int=str, parse_float=str)[0]
    found = {name: value for name, value in tags.items() if not _POSITION.search(name)}
    with photo.open("rb") as file:
        parts = list(_WALKS[blocks.format](file))
        if blocks.xmp and blocks.format in ("jpeg", "heif"):
            # Only one: a gain map or a second view has a packet of its own, which must stay.
            start = jpeg.XMP_SIGNATURE * (blocks.format == "jpeg") + blocks.xmp
            packets = [part for part in parts if starts_with(file, part, start)]
            parts = [part for part in parts if part not in packets[:1]]
        found["image data"] = [(part.kind, _digest(file, part)) for part in parts]
    return found


def _digest(file: BinaryIO, part: Part) -> bytes:
    digest, left = hashlib.sha256(), part.size
    file.seek(part.start)
    while left > 0 and (data := file.read(min(left, 1 << 20))):
        digest.update(data)
        left -= len(data)
    return digest.digest()


def _png(file: BinaryIO) -> Iterable[Part]:
    """ExifTool moves text ahead of the pixels, so only the order within a type counts."""
    parts = [part for part in png_chunks(file) if not starts_with(file, part, PNG_XMP_KEY)]
    for apple in [part for part in parts if part.kind == b"iDOT"]:  # offsets to the pixels
        pixels = next(part for part in parts if part.kind == b"IDAT")
        parts.append(Part(b"span", apple.start, pixels.start - apple.start))
    return sorted(parts, key=lambda part: part.kind)


def _tiff(file: BinaryIO) -> Iterator[Part]:
    for number, directory in enumerate(tiff.directories(file)):
        yield from directory.data()
        if number and tiff.XMP in directory:
            yield directory.values[tiff.XMP]


def _heif(file: BinaryIO) -> Iterator[Part]:
    """Each item's bytes, found through the table that a rewrite must adjust, and the trailers."""
    yield from (box for box in boxes(file) if box.kind not in (b"meta", b"mdat"))
    items = Items(file)
    yield from (items.tables[kind] for kind in (b"pitm", b"iprp") if kind in items.tables)
    yield from items.extents


_WALKS: dict[str, Callable[[BinaryIO], Iterable[Part]]] = {
    "jpeg": jpeg.segments,  # Its last part holds any second image, gain map or video.
    "png": _png,
    "tiff": _tiff,
    "heif": _heif,
}
