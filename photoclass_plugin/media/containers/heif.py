"""The items of a HEIF or AVIF file: images, their tiles and thumbnails, and metadata."""

import struct
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import BinaryIO

from photoclass_plugin.media.containers.boxes import Fields, boxes, find
from photoclass_plugin.media.containers.parts import MAX_PART_BYTES, Part, TruncatedError, content

XMP_TYPE = b"application/rdf+xml"
IN_IDAT = 1
_MOST_EXTENTS = 2**18
# The EXIF orientation that follows from each of 1 to 8 by one more step.
_AFTER_QUARTER_TURN = (8, 5, 6, 7, 4, 1, 2, 3)  # anticlockwise
_AFTER_MIRROR = ((4, 3, 2, 1, 8, 7, 6, 5), (2, 1, 4, 3, 6, 5, 8, 7))  # top to bottom; left to right


@dataclass(eq=False)
class Item:
    file: BinaryIO
    kind: bytes = b""  # its four-letter type, or its MIME type
    encoding: bytes = b""
    extents: list[Part] = field(default_factory=list)
    properties: list[tuple[bytes, bytes]] = field(default_factory=list)
    links: dict[bytes, list["Item"]] = field(default_factory=dict)

    @property
    def data(self) -> bytes:
        data = content(self.file, *self.extents)
        if not self.encoding:
            return data
        window = -15 if self.encoding == b"deflate" else 15
        return zlib.decompressobj(window).decompress(data, MAX_PART_BYTES + 1)

    def bodies(self, kind: bytes) -> list[bytes]:
        """Its properties of one kind."""
        return [body for found, body in self.properties if found == kind]

    @property
    def size(self) -> tuple[int, int]:
        """As stored, before any crop or turn."""
        return struct.unpack_from(">II", self.bodies(b"ispe")[0], 4)

    @property
    def orientation(self) -> int:
        """Its turns and mirrors as one EXIF orientation. They overrule the EXIF's own."""
        orientation = 1
        for kind, body in self.properties:
            if kind == b"irot":
                for _ in range(body[0] & 3):
                    orientation = _AFTER_QUARTER_TURN[orientation - 1]
            elif kind == b"imir":
                orientation = _AFTER_MIRROR[body[0] & 1][orientation - 1]
        return orientation

    @property
    def profile(self) -> bytes | tuple[int, int] | None:
        """An ICC profile, or the code points of its primaries and transfer function."""
        stated = {body[:4]: body[4:] for body in self.bodies(b"colr")}
        code_points = struct.unpack_from(">HH", stated[b"nclx"]) if b"nclx" in stated else None
        return stated.get(b"prof") or stated.get(b"rICC") or code_points


class Items:
    """A bare image sequence has none."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.by_id: dict[int, Item] = defaultdict(lambda: Item(file))
        meta = next((box for box in boxes(file) if box.kind in (b"meta", b"")), None)
        if meta and not meta.kind:
            raise TruncatedError
        self.tables = {box.kind: box for box in boxes(file, meta, skip=4)} if meta else {}
        self.primary = Item(file)
        readers = {
            b"iinf": self._read_kinds,
            b"iloc": self._read_extents,
            b"iprp": self._read_properties,
            b"iref": self._read_links,
        }
        for kind, table in self.tables.items():
            if kind in readers:
                readers[kind](table)
            elif kind == b"pitm":
                self.primary = self.by_id[int.from_bytes(content(file, table)[4:])]

    @property
    def extents(self) -> list[Part]:
        return [part for item in self.by_id.values() for part in item.extents]

    def about_primary(self, link: bytes, kind: bytes) -> list[Item]:
        """Thumbnails (thmb), metadata (cdsc) or further planes (auxl) of the primary image."""
        return [
            item
            for item in self.by_id.values()
            if item.kind == kind and self.primary in item.links.get(link, ())
        ]

    @property
    def has_alpha(self) -> bool:
        planes = self.about_primary(b"auxl", b"hvc1") + self.about_primary(b"auxl", b"grid")
        roles = [body for plane in planes for body in plane.bodies(b"auxC")]
        return any(b"auxid:1\0" in role or b":alpha\0" in role for role in roles)

    def _read_kinds(self, table: Part) -> None:
        for entry in boxes(self._file, table, skip=8 if Fields(self._file, table).version else 6):
            info = Fields(self._file, entry)
            item = self.by_id[info.take(4 if info.version > 2 else 2)]
            item.kind = info.read(6)[2:]
            if item.kind == b"mime":
                _, item.kind, item.encoding, *_ = (info.read() + bytes(2)).split(b"\0")

    def _read_extents(self, table: Part) -> None:
        iloc, total = Fields(self._file, table), 0
        offset_size, length_size = divmod(iloc.take(1), 16)
        base_size, index_size = divmod(iloc.take(1), 16)
        id_size = 4 if iloc.version > 1 else 2
        for _ in range(iloc.take(id_size)):
            item = self.by_id[iloc.take(id_size)]
            method = iloc.take(2) & 15 if iloc.version else 0
            iloc.take(2)
            base, count = iloc.take(base_size), iloc.take(2)
            if method == IN_IDAT and b"idat" in self.tables:
                base += self.tables[b"idat"].start
            if (total := total + count) > _MOST_EXTENTS:
                raise ValueError("it has too many items")
            for _ in range(count):
                iloc.take(index_size if iloc.version else 0)
                extent = Part(b"item", base + iloc.take(offset_size), iloc.take(length_size))
                if method <= IN_IDAT and extent.size:
                    item.extents.append(extent)

    def _read_properties(self, table: Part) -> None:
        file = self._file
        known = [(box.kind, content(file, box)) for box in boxes(file, find(file, b"ipco", table))]
        for ipma in (Fields(file, box) for box in boxes(file, table) if box.kind == b"ipma"):
            index_size, mask = (2, 0x7FFF) if ipma.flags & 1 else (1, 0x7F)
            for _ in range(ipma.take(4)):
                item = self.by_id[ipma.take(4 if ipma.version else 2)]
                places = [ipma.take(index_size) & mask for _ in range(ipma.take(1))]
                item.properties += [known[place - 1] for place in places if place]

    def _read_links(self, table: Part) -> None:
        code = "I" if Fields(self._file, table).version else "H"
        for box in boxes(self._file, table, skip=4):
            source, count = struct.unpack_from(f">{code}H", body := content(self._file, box))
            targets = struct.unpack_from(f">{code}H{count}{code}", body)[2:]
            self.by_id[source].links.setdefault(box.kind, []).extend(self.by_id[t] for t in targets)
