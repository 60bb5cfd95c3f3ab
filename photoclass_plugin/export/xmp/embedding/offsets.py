"""Finds the photos in which a new XMP packet would move data that is addressed by its offset.

ExifTool corrects the offsets that it knows. Data that no standard table lists may be addressed in
a way that it does not know, as a Samsung motion photo's video is.
"""

import re
import struct
from collections.abc import Iterable
from typing import BinaryIO

from photoclass_plugin.media.containers import jpeg, tiff
from photoclass_plugin.media.containers.boxes import boxes
from photoclass_plugin.media.containers.chunks import png_chunks
from photoclass_plugin.media.containers.heif import Items
from photoclass_plugin.media.containers.parts import Part, content, file_size, read_at
from photoclass_plugin.media.metadata import Blocks

_APP11 = b"\xeb"
_TIFF_LINKS = (tiff.SUB_IMAGES, tiff.EXIF, tiff.GPS, tiff.INTEROPERABILITY)
_PADDING_BYTES = 16  # Writers align their blocks, and do not always clear the bytes between.
_COUNTED_FROM_THE_END = re.compile(rb"MicroVideoOffset|/photos/(1\.0|dd/1\.0)/container")
_CONTAINER_ITEMS = re.compile(rb"<rdf:li\b|</rdf:Seq>")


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
