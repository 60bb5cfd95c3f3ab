"""Sums up everything in a photo but its XMP packet, to prove that embedding changed no more."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp import containers, heif
from photoclass_plugin.export.xmp.blocks import PNG_XMP_KEY, TIFF_XMP, Blocks
from photoclass_plugin.export.xmp.containers import Part, Tiff, boxes, read_at
from photoclass_plugin.export.xmp.tool import Tool

_POSITION = re.compile(r"(Offsets?|Start|:MediaData|:MediaDataSize|:XMP|^SourceFile)$")
_SUB_DIRECTORIES = 330


def fingerprint(exiftool: Tool, photo: Path, blocks: Blocks) -> dict[str, object]:
    """Every tag as ExifTool reads it, and a digest of the image data made without ExifTool."""
    groups = ["--XMP:all", "--System:all", "--ExifTool:all"]
    listing = exiftool.run("-json", "-a", "-u", "-n", "-b", "-G1:4", *groups, photo)
    tags = json.loads(listing, parse_int=str, parse_float=str)[0]
    summary = {name: value for name, value in tags.items() if not _POSITION.search(name)}
    with photo.open("rb") as file:
        parts = list(_WALKS[blocks.format](file))
        if blocks.xmp and blocks.format in ("jpeg", "heif"):
            # Only one: a gain map or a second view has a packet of its own, which must stay.
            start = containers.XMP_SIGNATURE * (blocks.format == "jpeg") + blocks.xmp
            packets = [part for part in parts if _starts(file, part, start)]
            parts = [part for part in parts if part not in packets[:1]]
        summary["image data"] = [(part.kind, _digest(file, part)) for part in parts]
    return summary


def _digest(file: BinaryIO, part: Part) -> bytes:
    digest, left = hashlib.sha256(), part.size
    file.seek(part.start)
    while left > 0 and (data := file.read(min(left, 1 << 20))):
        digest.update(data)
        left -= len(data)
    return digest.digest()


def _starts(file: BinaryIO, part: Part, signature: bytes) -> bool:
    return read_at(file, part.start, min(part.size, len(signature))) == signature


def _png(file: BinaryIO) -> Iterable[Part]:
    """ExifTool moves text ahead of the pixels, so only the order within a type counts."""
    parts = [part for part in containers.png_chunks(file) if not _starts(file, part, PNG_XMP_KEY)]
    for apple in [part for part in parts if part.kind == b"iDOT"]:  # offsets to the pixels
        pixels = next(part for part in parts if part.kind == b"IDAT")
        parts.append(Part(b"span", apple.start, pixels.start - apple.start))
    return sorted(parts, key=lambda part: part.kind)


def _tiff(file: BinaryIO) -> Iterator[Part]:
    tiff = Tiff(file)
    waiting, seen = [tiff.first], {0}
    while waiting:
        if (start := waiting.pop()) in seen:
            continue
        seen.add(start)
        values, following = tiff.directory(start)
        waiting.append(following)
        if start != tiff.first and TIFF_XMP in values:
            yield values[TIFF_XMP]
        if _SUB_DIRECTORIES in values:
            waiting += tiff.numbers(values[_SUB_DIRECTORIES])
        for offsets, sizes in containers.TIFF_DATA.items():
            if offsets in values and sizes in values:
                pairs = zip(
                    tiff.numbers(values[offsets]), tiff.numbers(values[sizes]), strict=False
                )
                yield from (Part(b"data", offset, size) for offset, size in pairs)


def _heif(file: BinaryIO) -> Iterator[Part]:
    """Each item's bytes, found through the table that a rewrite must adjust, and the trailers."""
    for box in boxes(file):
        if box.kind == b"moov":
            raise XmpError("embedding in an image sequence cannot be verified")
        if box.kind not in (b"meta", b"mdat"):
            yield box
    meta = heif.tables(file)
    yield from (meta[kind] for kind in (b"pitm", b"iprp") if kind in meta)
    yield from (part for _, part in heif.extents(file, meta))


_WALKS: dict[str, Callable[[BinaryIO], Iterable[Part]]] = {
    "jpeg": containers.jpeg_segments,  # Its last part holds any second image, gain map or video.
    "png": _png,
    "tiff": _tiff,
    "heif": _heif,
}
