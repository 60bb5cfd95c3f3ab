"""The item tables of HEIC and AVIF files.

This runs in the scan's own process, where libheif could crash it: a damaged item name is enough.
"""

import io
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.containers import Part, boxes, content
from photoclass_plugin.export.xmp.packet import MAX_BYTES

XMP_TYPE = b"application/rdf+xml"
_MAX_EXTENTS = 2**18


class _Fields(io.BytesIO):
    """A box's content, after its version and flags."""

    def __init__(self, file: BinaryIO, box: Part) -> None:
        super().__init__(content(file, box))
        self.version = self.number(4) >> 24

    def number(self, size: int) -> int:
        if len(data := self.read(size)) < size:
            raise XmpError("a table of its items is cut short")
        return int.from_bytes(data)


def tables(file: BinaryIO) -> dict[bytes, Part]:
    """The boxes inside `meta`, by type. A bare image sequence has none."""
    meta = next((box for box in boxes(file) if box.kind in (b"meta", b"")), None)
    if meta and not meta.kind:
        raise XmpError("its metadata is cut short")
    return {box.kind: box for box in boxes(file, meta, skip=4)} if meta else {}


def extents(file: BinaryIO, meta: dict[bytes, Part]) -> Iterator[tuple[int, Part]]:
    """Where each piece of each item lies in the file, with the item's id."""
    if b"iloc" not in meta:
        return
    table = _Fields(file, meta[b"iloc"])
    take, indexed, id_size = table.number, table.version > 0, 4 if table.version == 2 else 2
    (offset_size, length_size), (base_size, index_size) = divmod(take(1), 16), divmod(take(1), 16)
    seen = 0
    for _ in range(take(id_size)):
        item, method, _, base = take(id_size), take(2 * indexed), take(2), take(base_size)
        base += meta[b"idat"].start if method == 1 and b"idat" in meta else 0
        if (seen := seen + (count := take(2))) > _MAX_EXTENTS:
            raise XmpError("it has too many items")
        for _ in range(count):
            take(index_size * indexed)
            part = Part(b"item", base + take(offset_size), take(length_size))
            if method < 2 and part.size:
                yield item, part


def metadata(file: BinaryIO) -> dict[bytes, bytes]:
    """The primary image's metadata items, by type: `Exif`, `iptc` or XMP_TYPE."""
    meta = tables(file)
    if not meta.keys() >= {b"pitm", b"iinf", b"iref"}:
        return {}
    primary = _Fields(file, meta[b"pitm"])
    wanted = _describing(file, meta[b"iref"], primary.number(4 if primary.version else 2))
    pieces: dict[int, list[Part]] = {}
    for item, part in extents(file, meta):
        pieces.setdefault(item, []).append(part)
    found: dict[bytes, bytes] = {}
    for entry in boxes(file, meta[b"iinf"], skip=8 if _Fields(file, meta[b"iinf"]).version else 6):
        info = _Fields(file, entry)
        item, _, kind = info.number(4 if info.version > 2 else 2), info.number(2), info.read(4)
        _, mime, encoding, *_ = (info.read() + bytes(2)).split(b"\0")
        kind = mime if kind == b"mime" else kind
        if item in wanted and kind in (b"Exif", b"iptc", XMP_TYPE) and kind not in found:
            if sum(part.size for part in pieces.get(item, ())) > MAX_BYTES:
                raise XmpError(f"a block of its metadata is larger than {MAX_BYTES >> 20} MB")
            data = b"".join(content(file, part) for part in pieces.get(item, ()))
            if encoding:
                window = -15 if encoding == b"deflate" else 15
                data = zlib.decompressobj(window).decompress(data, MAX_BYTES + 1)
            found[kind] = data
    return found


def _describing(file: BinaryIO, references: Part, image: int) -> set[int]:
    size = 4 if _Fields(file, references).version else 2
    items = set()
    for box in boxes(file, references, skip=4):
        data = content(file, box)
        targets = (data[start : start + size] for start in range(size + 2, len(data), size))
        if box.kind == b"cdsc" and image in map(int.from_bytes, targets):
            items.add(int.from_bytes(data[:size]))
    return items
