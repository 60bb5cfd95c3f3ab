"""Finds the photos in which a new XMP packet would move data that is addressed by its offset.

ExifTool corrects the offsets that it knows. Data that no standard table lists may be addressed in
a way that it does not know, as a Samsung motion photo's video is.
"""

import io
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp import containers, heif
from photoclass_plugin.export.xmp.blocks import Blocks
from photoclass_plugin.export.xmp.containers import Part, Tiff, content, read_at

_APP2, _APP11, _MP_ENTRIES = b"\xe2", b"\xeb", 0xB002
_PADDING_BYTES = 16  # Writers align their blocks, and do not always clear the bytes between.
_COUNTED_FROM_THE_END = re.compile(rb"MicroVideoOffset|/photos/(1\.0|dd/1\.0)/container")
_CONTAINER_ITEMS = re.compile(rb"<rdf:li\b|</rdf:Seq>")


def can_move(file: BinaryIO, blocks: Blocks) -> bool:
    """Whether all that follows the XMP packet is still found after the packet changes size."""
    if blocks.format == "heif":
        return _is_plain_heif(file) and not _COUNTED_FROM_THE_END.search(blocks.xmp)
    if blocks.format == "tiff":
        return not _unlisted(file, Tiff(file).parts())
    if blocks.format == "png":
        chunks = list(containers.png_chunks(file))
        signed = any(chunk.kind == b"caBX" for chunk in chunks)
        return not signed and _trailer_can_move(file, [Part(b"", 0, chunks[-1].start + 4)], blocks)
    if any(
        s.kind == _APP11 and b"c2pa" in content(file, s) for s in containers.jpeg_segments(file)
    ):
        return False  # Content Credentials sign the file's bytes by their offsets.
    return _trailer_can_move(file, [Part(b"", 0, jpeg_end(file)), *_mpf_images(file)], blocks)


def jpeg_end(file: BinaryIO) -> int:
    """Where the first image ends."""
    *_, scans = containers.jpeg_segments(file)
    file.seek(scans.start)
    found = file.read().find(b"\xff\xd9")
    return scans.start + (found + 2 if found >= 0 else scans.size)


def mend_mpf_size(before: BinaryIO, after: BinaryIO) -> None:
    """The MPF index states the first image's size, XMP included. ExifTool leaves it as it was."""
    old, new = _mpf_index(before), _mpf_index(after)
    if old and new and (stated := old[2][0][1]) not in (0, jpeg_end(after)):
        after_size = max(0, stated + jpeg_end(after) - jpeg_end(before))
        after.seek(new[3] + 4)
        after.write(struct.pack(new[1] + "I", after_size))


def _mpf_index(file: BinaryIO) -> tuple[int, str, list[tuple[int, ...]], int] | None:
    """The start of the index, its byte order, its entries, and where they are in the file."""
    for segment in containers.jpeg_segments(file):
        if segment.kind == _APP2 and (data := content(file, segment)).startswith(b"MPF\0"):
            with suppress(XmpError, KeyError, struct.error):
                index = Tiff(stream := io.BytesIO(data[4:]))
                table = index.directory(index.first)[0][_MP_ENTRIES]
                entries = list(struct.iter_unpack(index.order + "4I", content(stream, table)))
                start = segment.start + 4
                return (start, index.order, entries, start + table.start) if entries else None
    return None


def _mpf_images(file: BinaryIO) -> list[Part]:
    start, _, entries, _ = _mpf_index(file) or (0, "", [], 0)
    return [Part(b"image", start + offset, size) for _, size, offset, _ in entries[1:]]


def _trailer_can_move(file: BinaryIO, images: list[Part], blocks: Blocks) -> bool:
    for item in _CONTAINER_ITEMS.split(blocks.xmp):
        if re.search(rb"Semantic\W+Primary", item) and re.search(rb":Length\W+[1-9]", item):
            return False  # That length includes the packet itself.
    if not _unlisted(file, images):
        return True
    end = containers.length(file)
    tail = read_at(file, max(0, end - 4096), min(end, 4096))
    if b"MotionPhoto_Datampv2" in tail:  # Samsung's pointer, counted from the start of the file.
        return False
    return tail.endswith(b"SEFT") or bool(_COUNTED_FROM_THE_END.search(blocks.xmp))


def _is_plain_heif(file: BinaryIO) -> bool:
    """ExifTool moves the image data behind all other boxes."""
    listed = [part for _, part in heif.extents(file, heif.tables(file))]
    for box in containers.boxes(file):
        if box.kind in (b"ftyp", b"meta", b"free", b"skip"):
            listed.append(box)
    return not _unlisted(file, listed)


def _unlisted(file: BinaryIO, listed: Iterable[Part]) -> bool:
    """Whether the file holds more than these parts and padding."""
    position, end = 0, containers.length(file)
    for part in sorted([*listed, Part(b"", end, 0)], key=lambda part: part.start):
        if (gap := min(part.start, end) - position) > _PADDING_BYTES:
            file.seek(position)
            if len(file.read(gap).translate(None, b"\0\xff")) > _PADDING_BYTES:
                return True
        position = max(position, part.start + part.size)
    return False
