"""The segments of a JPEG's header, and its index of further images (MPF)."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO, NamedTuple

from photoclass_plugin.errors import ImageError
from photoclass_plugin.media.containers.parts import Part, content, file_size, read_at, starts_with
from photoclass_plugin.media.containers.tiff import Directory

APP1, APP2, APP13, COMMENT = b"\xe1", b"\xe2", b"\xed", b"\xfe"
XMP_SIGNATURE = b"http://ns.adobe.com/xap/1.0/\0"
EXTENSION_SIGNATURE = b"http://ns.adobe.com/xmp/extension/\0"
_START_OF_SCAN, _END_OF_IMAGE = b"\xda", b"\xd9"
_MOST_PADDING = 2**17
_MPF_ENTRIES = 0xB002


class MpfImage(NamedTuple):
    role: int  # 1 for a preview
    part: Part
    size_field: Part  # where the index states its size; the kind is that number's struct format


def segments(file: BinaryIO, start: int = 0) -> Iterator[Part]:
    """The header's segments, and then all the rest of the file as one part."""
    position, padding = start + 2, 0
    while padding < _MOST_PADDING:
        marker = read_at(file, position, 2)
        if marker[0] != 0xFF or marker[1] in (0, 0xFF):
            position, padding = position + 1, padding + 1  # Decoders skip such bytes too.
        elif marker[1:] in (_START_OF_SCAN, _END_OF_IMAGE):
            yield Part(marker[1:], position, file_size(file) - position)
            return
        elif marker[1] == 1 or 0xD0 <= marker[1] <= 0xD8:  # These have no length.
            position += 2
        else:
            size = int.from_bytes(read_at(file, position + 2, 2))
            yield Part(marker[1:], position + 4, size - 2)
            position += 2 + size
    raise ImageError("its JPEG header is damaged")


def mpf_images(file: BinaryIO) -> list[MpfImage]:
    """The first is the main picture. Empty if there is no index, or a broken one."""
    images = []
    with suppress(ImageError, KeyError, struct.error, StopIteration):
        found = next(s for s in segments(file) if s.kind == APP2 and starts_with(file, s, b"MPF\0"))
        index, base = Directory(BytesIO(content(file, found)[4:])), found.start + 4
        entries = struct.iter_unpack(index.order + "4I", index.raw(_MPF_ENTRIES))
        for place, (attributes, size, offset, _) in enumerate(entries):
            size_at = base + index.values[_MPF_ENTRIES].start + 16 * place + 4
            part = Part(b"image", base + offset if place else 0, size)
            size_field = Part(f"{index.order}I".encode(), size_at, 4)
            images.append(MpfImage(attributes >> 16 & 0xFF, part, size_field))
    return images
