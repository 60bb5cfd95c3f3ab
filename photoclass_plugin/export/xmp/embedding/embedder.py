"""Puts a packet inside a photo: ExifTool writes a copy, and only a verified copy replaces it."""

import os
import re
import shutil
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.embedding import exiftool, safety
from photoclass_plugin.export.xmp.embedding.exiftool import Refused
from photoclass_plugin.export.xmp.files import atomic
from photoclass_plugin.export.xmp.keywords.lists import read_lists
from photoclass_plugin.export.xmp.packets.namespaces import URIS
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import Record, digest
from photoclass_plugin.export.xmp.seeding import seeds
from photoclass_plugin.media.containers import jpeg
from photoclass_plugin.media.containers.parts import content, file_size, read_at, starts_with
from photoclass_plugin.media.metadata import DAMAGE, Blocks, read_blocks

MAX_PHOTO_BYTES = 2**30
_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif"}
    | {".tif", ".tiff", ".png", ".dng"}
)
_FORMATS = ("jpeg", "heif", "tiff", "png")
_JPEG_ROOM = 65_400
_ROOM_FOR_KEYWORDS = 4_000
_USUAL_SEGMENTS = frozenset(
    {b"JFIF", b"Exif", jpeg.XMP_SIGNATURE[:-1], b"ICC_PROFILE", b"Photoshop 3.0", b"Adobe"}
)
_APP15 = b"\xef"


class Unsafe(XmpError):
    """This photo cannot take a packet without harm."""


def suits(photo: Path) -> bool:
    """Other formats get a sidecar, and a camera's own RAW file is never written."""
    return photo.suffix.lower() in _SUFFIXES


def has_our_record(blocks: Blocks) -> bool:
    """Whether we embedded one. A host's export may hold a copy of a sidecar's, which is not it."""
    if URIS["photoclass"].encode() not in blocks.xmp:
        return False
    record = Record.of(seeds.embedded_packet(blocks))
    return bool(record.tags) and record.seeded is None and record.seed in ("", digest(b""))


def is_safe(tool: exiftool.ExifTool, photo: Path, embedded_before: bool) -> bool:
    """Whether keywords can go inside this photo. If not, it gets a sidecar.

    Anything but a plain JPEG is tried on a copy first, unless it has taken our keywords before.
    """
    if not suits(photo) or not photo.exists() or photo.stat().st_size > MAX_PHOTO_BYTES:
        return False
    blocks = read_blocks(photo, tool.extract)
    try:
        packet = editable_packet(blocks).to_bytes()
        with photo.open("rb") as file:
            if blocks.format not in _FORMATS or not safety.can_move(file, blocks):
                return False
            plain = blocks.format == "jpeg" and _is_plain_jpeg(file)
    except DAMAGE:
        return False
    if embedded_before:
        return True
    if blocks.format == "jpeg" and len(packet) + _ROOM_FOR_KEYWORDS > _JPEG_ROOM:
        return False
    try:
        if not plain:
            with exiftool.workspace(photo) as folder:
                _verified_copy(tool, photo, folder, blocks.xmp, packet + b"\n")
    except (Unsafe, Refused):
        return False
    return True


def editable_packet(blocks: Blocks) -> Packet:
    """Strict, since writing back a packet that was read in part would lose the rest."""
    # Writers pad the space for a packet with NULs, and leave old bytes after its end.
    data = re.sub(rb"(?s)(<\?xpacket end=[^>]*>).*", rb"\1", blocks.xmp).strip(b"\0 \t\r\n")
    packet = Packet(data) if data else Packet()
    read_lists(packet)  # It raises for a list of unknown shape.
    if blocks.extensions and read_lists(seeds.extension_packet(blocks, packet)):
        raise XmpError("its keywords are in Extended XMP, which cannot be edited safely")
    return packet


def check(photo: Path) -> None:
    """Raises what is known beforehand to stop a write."""
    exiftool.find_program()
    if photo.stat().st_nlink > 1:
        raise XmpError("it has several hard links, and embedding would split them")
    if not os.access(photo, os.W_OK):
        raise XmpError("it is write-protected")


def write(tool: exiftool.ExifTool, photo: Path, old_packet: bytes, new_packet: bytes) -> None:
    check(photo)
    stamp = _stamp(photo)
    with exiftool.workspace(photo) as folder:
        result = _verified_copy(tool, photo, folder, old_packet, new_packet)
        with result.open("rb") as stream:
            atomic.replace(photo, stream, lambda: _stamp(photo) == stamp, exact=True)


def _verified_copy(
    tool: exiftool.ExifTool, photo: Path, folder: Path, old_packet: bytes, new_packet: bytes
) -> Path:
    source, result = shutil.copyfile(photo, folder / "in"), folder / "out"
    before = read_blocks(source, tool.extract)
    if before.xmp != old_packet:
        raise XmpError(atomic.CHANGED)
    if before.format not in _FORMATS:
        raise Unsafe("its content is not of the format that its name says")
    if before.format == "jpeg" and len(new_packet) > _JPEG_ROOM:
        raise Unsafe("its XMP would outgrow the 64 KB that JPEG allows")
    expected = safety.summary(tool, source, before)
    packet = folder / "packet"
    packet.write_bytes(_wrapped(new_packet))
    if before.extensions:
        _mark_extensions(source, jpeg.APP1, _APP15)
    # Without the group, "XMP" also means Canon's trailer, and ExifTool rebuilds the EXIF.
    tool.run(f"-XMP:XMP<={packet}" if new_packet else "-XMP:XMP=", "-o", result, source)
    if before.extensions:
        _mark_extensions(result, _APP15, jpeg.APP1)
    after = read_blocks(result, tool.extract)
    wanted = Packet(new_packet) if new_packet else Packet()
    if editable_packet(after).values() != wanted.values():
        raise Unsafe("ExifTool did not store the keywords as given; the photo is unchanged")
    found = safety.summary(tool, result, after)
    if altered := [name for name in expected | found if expected.get(name) != found.get(name)]:
        raise Unsafe(f"embedding would alter its {altered[0]}; the photo is unchanged")
    if before.format == "jpeg":
        with source.open("rb") as old, result.open("r+b") as new:
            safety.mend_mpf_size(old, new)
    return result


def _is_plain_jpeg(file: BinaryIO) -> bool:
    """One image with nothing after it, no stray bytes, and only the usual segments, once each."""
    *segments, scans = jpeg.segments(file)
    names = [content(file, s).partition(b"\0")[0] for s in segments if s.kind[0] >= 0xE0]
    return (
        scans.start == 2 + sum(4 + segment.size for segment in segments)
        and sorted(names) == sorted(_USUAL_SEGMENTS.intersection(names))
        and safety.jpeg_end(file) == file_size(file)
        and read_at(file, scans.end - 2, 2) == b"\xff\xd9"
    )


def _stamp(photo: Path) -> tuple[int, ...]:
    status = photo.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _wrapped(packet: bytes) -> bytes:
    """Inside a file, a packet goes between two marks and has no XML declaration."""
    if packet.startswith(b"<?xml "):
        packet = packet.partition(b"\n")[2]
    if packet.startswith(b"<?xpacket"):
        return packet.rstrip()
    begin = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'.encode()
    return begin + packet + b'<?xpacket end="w"?>'


def _mark_extensions(photo: Path, old: bytes, new: bytes) -> None:
    """ExifTool deletes Extended XMP when given a whole packet, but keeps it under another marker.

    Writing tag by tag keeps it too, but then ExifTool rebuilds the packet and alters values.
    """
    with photo.open("r+b") as file:
        for part in list(jpeg.segments(file)):
            if part.kind == old and starts_with(file, part, jpeg.EXTENSION_SIGNATURE):
                file.seek(part.start - 3)
                file.write(new)
