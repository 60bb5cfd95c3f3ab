"""Puts a packet inside a photo: ExifTool writes a copy, and only a proven copy replaces it."""

import os
import shutil
from pathlib import Path

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp import containers, files, seeding, tool
from photoclass_plugin.export.xmp.blocks import Blocks, read_blocks
from photoclass_plugin.export.xmp.lists import read_lists
from photoclass_plugin.export.xmp.packet import Packet
from photoclass_plugin.export.xmp.proof import fingerprint

MAX_PHOTO_BYTES = 2**30
_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif"}
    | {".tif", ".tiff", ".png", ".dng"}
)
_FORMATS = ("jpeg", "heif", "tiff", "png")
_JPEG_ROOM = 65_400
_APP15 = b"\xef"


def suits(photo: Path) -> bool:
    """Other formats get a sidecar, and a camera's own RAW file is never written."""
    return photo.suffix.lower() in _SUFFIXES


def editable_packet(blocks: Blocks) -> Packet:
    packet = seeding.embedded_packet(blocks)
    if blocks.extensions and read_lists(seeding.extension_packet(blocks, packet)):
        raise XmpError("its keywords are in Extended XMP, which cannot be edited safely")
    return packet


def check(photo: Path) -> None:
    """Raises what is known beforehand to stop a write."""
    tool.find_program()
    status = photo.stat()
    if status.st_size > MAX_PHOTO_BYTES:
        raise XmpError(f"it is too large to embed in: the limit is {MAX_PHOTO_BYTES >> 30} GB")
    if status.st_nlink > 1:
        raise XmpError("it has several hard links, and embedding would split them")
    if not os.access(photo, os.W_OK):
        raise XmpError("it is write-protected")


def write(exiftool: tool.Tool, photo: Path, old_packet: bytes, new_packet: bytes) -> None:
    check(photo)
    stamp = _stamp(photo)
    with tool.workspace(photo) as folder:
        source, result = shutil.copyfile(photo, folder / "in"), folder / "out"
        before = read_blocks(source, exiftool.extract)
        if before.xmp != old_packet:
            raise XmpError(files.CHANGED)
        if before.format not in _FORMATS:
            raise XmpError("its content is not of the format that its name says")
        if before.format == "jpeg" and len(new_packet) > _JPEG_ROOM:
            raise XmpError("its XMP would outgrow the 64 KB that JPEG allows")
        expected = fingerprint(exiftool, source, before)
        packet = folder / "packet"
        packet.write_bytes(_wrapped(new_packet))
        if before.extensions:
            _mark_extensions(source, containers.APP1, _APP15)
        # Without the group, "XMP" also means Canon's trailer, and ExifTool rebuilds the EXIF.
        exiftool.run(f"-XMP:XMP<={packet}" if new_packet else "-XMP:XMP=", "-o", result, source)
        if before.extensions:
            _mark_extensions(result, _APP15, containers.APP1)
        after = read_blocks(result, exiftool.extract)
        wanted = Packet(new_packet) if new_packet else Packet()
        if seeding.embedded_packet(after).values() != wanted.values():
            raise XmpError("ExifTool did not store the keywords as given; the photo is unchanged")
        found = fingerprint(exiftool, result, after)
        if altered := [name for name in expected | found if expected.get(name) != found.get(name)]:
            raise XmpError(f"embedding would alter its {altered[0]}; the photo is unchanged")
        with result.open("rb") as content:
            files.replace(photo, content, lambda: _stamp(photo) == stamp, exact=True)


def tidy(file: Path) -> None:
    if suits(file):
        tool.remove_workspaces(file)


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


def _mark_extensions(jpeg: Path, old: bytes, new: bytes) -> None:
    """ExifTool deletes Extended XMP when given a whole packet, but keeps it under another marker.

    Writing tag by tag keeps it too, but then ExifTool rebuilds the packet and alters values.
    """
    signature = containers.EXTENSION_SIGNATURE
    with jpeg.open("r+b") as file:
        for part in list(containers.jpeg_segments(file)):
            if part.kind == old and containers.content(file, part).startswith(signature):
                file.seek(part.start - 3)
                file.write(new)
