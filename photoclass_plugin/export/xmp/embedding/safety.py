"""Checks that embedding harms nothing: `can_move` before it, and `summary` before and after.

A new packet moves the data behind it, and ExifTool corrects the offsets that it knows. Data that no
standard table lists may be addressed in another way, as a Samsung motion photo's video is.
"""

import hashlib
import json
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.export.xmp.embedding.exiftool import ExifTool
from photoclass_plugin.media.containers import jpeg, tiff
from photoclass_plugin.media.containers.boxes import boxes
from photoclass_plugin.media.containers.chunks import png_chunks
from photoclass_plugin.media.containers.heif import Items
from photoclass_plugin.media.containers.parts import Part, content, file_size, read_at, starts_with
from photoclass_plugin.media.metadata import PNG_XMP_KEY, Blocks

_APP11 = b"\xeb"
_TIFF_LINKS = (tiff.SUB_IMAGES, tiff.EXIF, tiff.GPS, tiff.INTEROPERABILITY)
_PADDING_BYTES = 16  # Writers align their blocks, and do not always clear the bytes between.
_COUNTED_FROM_THE_END = re.compile(rb"MicroVideoOffset|/photos/(1\.0|dd/1\.0)/container")
_CONTAINER_ITEMS = re.compile(rb"<rdf:li\b|</rdf:Seq>")
_POSITION = re.compile(r"(Offsets?|Start|:MediaData|:MediaDataSize|:XMP|^SourceFile)$")


def can_move(file: BinaryIO, blocks: Blocks) -> bool:
    """Whether all that follows the XMP packet is still found after the packet changes size."""
    if blocks.format == "heif":  # ExifTool moves the image data behind all other boxes.
        listed = [box for box in boxes(file) if box.kind in (b"ftyp", b"meta", b"free", b"skip")]
        listed += Items(file).extents
        return not _unlisted(file, listed) and not _COUNTED_FROM_THE_END.search(blocks.xmp)
    if blocks.format == "tiff":
        found = tiff.directories(file, _TIFF_LINKS)
        listed = [part for d in found for part in (d.own_bytes, *d.values.values(), *d.data())]
        return not _unlisted(file, listed)
    if blocks.format == "png":
        chunks = list(png_chunks(file))
        signed = any(chunk.kind == b"caBX" for chunk in chunks)
        return not signed and _trailer_can_move(file, [Part(b"", 0, chunks[-1].start + 4)], blocks)
    if any(s.kind == _APP11 and b"c2pa" in content(file, s) for s in jpeg.segments(file)):
        return False  # Content Credentials sign the file's bytes by their offsets.
    further = [image.part for image in jpeg.mpf_images(file)[1:]]
    return _trailer_can_move(file, [Part(b"", 0, jpeg_end(file)), *further], blocks)


def jpeg_end(file: BinaryIO) -> int:
    """Where the first image ends."""
    *_, scans = jpeg.segments(file)
    file.seek(scans.start)
    found = file.read().find(b"\xff\xd9")
    return scans.start + (found + 2 if found >= 0 else scans.size)


def mend_mpf_size(before: BinaryIO, after: BinaryIO) -> None:
    """The MPF index states the first image's size, XMP included. ExifTool leaves it as it was."""
    for _, stated, field in jpeg.mpf_images(after)[:1]:
        if stated.size not in (0, end := jpeg_end(after)):
            size = struct.pack(field.kind, max(0, stated.size + end - jpeg_end(before)))
            after.seek(field.start)
            after.write(size)


def _trailer_can_move(file: BinaryIO, images: list[Part], blocks: Blocks) -> bool:
    for item in _CONTAINER_ITEMS.split(blocks.xmp):
        if re.search(rb"Semantic\W+Primary", item) and re.search(rb":Length\W+[1-9]", item):
            return False  # That length includes the packet itself.
    if not _unlisted(file, images):
        return True
    end = file_size(file)
    tail = read_at(file, max(0, end - 4096), min(end, 4096))
    if b"MotionPhoto_Datampv2" in tail:  # Samsung's pointer, counted from the start of the file.
        return False
    return tail.endswith(b"SEFT") or bool(_COUNTED_FROM_THE_END.search(blocks.xmp))


def _unlisted(file: BinaryIO, listed: Iterable[Part]) -> bool:
    """Whether the file holds more than these parts and padding."""
    position, end = 0, file_size(file)
    for part in sorted([*listed, Part(b"", end, 0)], key=lambda part: part.start):
        if (gap := min(part.start, end) - position) > _PADDING_BYTES:
            file.seek(position)
            if len(file.read(gap).translate(None, b"\0\xff")) > _PADDING_BYTES:
                return True
        position = max(position, part.end)
    return False


def summary(tool: ExifTool, photo: Path, blocks: Blocks) -> dict[str, object]:
    """All but the packet: each tag as ExifTool reads it, and our own digest of the image data."""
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
