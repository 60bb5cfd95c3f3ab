"""The items of a HEIF or AVIF file: images, their tiles and thumbnails, and metadata."""

import struct
from collections import defaultdict
from dataclasses import dataclass, field

from photoclass_plugin.media.boxes import Box, Fields, box, boxes, exif_block, find
from photoclass_plugin.media.colour import CodePoints, Profile
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.limits import TruncatedError, require_not_zeros
from photoclass_plugin.media.shrink import Size

_CODED_IMAGES = (b"hvc1", b"av01")
_IN_IDAT = 1
# The EXIF orientation that follows from each of 1 to 8 by one more step.
_AFTER_QUARTER_TURN = (8, 5, 6, 7, 4, 1, 2, 3)  # anticlockwise
_AFTER_MIRROR = ((4, 3, 2, 1, 8, 7, 6, 5), (2, 1, 4, 3, 6, 5, 8, 7))  # top to bottom; left to right


@dataclass(eq=False)
class Item:
    kind: bytes = b""
    extents: list[memoryview] = field(default_factory=list)
    properties: list[Box] = field(default_factory=list)
    links: dict[bytes, list["Item"]] = field(default_factory=dict)

    @property
    def data(self) -> bytes:
        return b"".join(self.extents)

    @property
    def length(self) -> int:
        return sum(map(len, self.extents))

    def bodies(self, kind: bytes) -> list[memoryview]:
        return [found.body for found in self.properties if found.kind == kind]

    @property
    def size(self) -> Size:
        """As stored, before any crop or turn."""
        return struct.unpack_from(">II", self.bodies(b"ispe")[0], 4)

    @property
    def orientation(self) -> int:
        """Its turns and mirrors as one EXIF orientation. They overrule the EXIF's own."""
        orientation = 1
        for kind, body, _ in self.properties:
            if kind == b"irot":
                for _ in range(body[0] & 3):
                    orientation = _AFTER_QUARTER_TURN[orientation - 1]
            elif kind == b"imir":
                orientation = _AFTER_MIRROR[body[0] & 1][orientation - 1]
        return orientation

    @property
    def profile(self) -> Profile | None:
        stated = {bytes(body[:4]): body[4:] for body in self.bodies(b"colr")}
        if icc := stated.get(b"prof") or stated.get(b"rICC"):
            return bytes(icc)
        return (
            CodePoints(*struct.unpack_from(">HH", stated[b"nclx"])) if b"nclx" in stated else None
        )

    def as_file(self) -> bytes:
        """A HEIC file of this HEVC image alone, as stored: libheif's binding opens no other way."""
        kept = [found for found in self.properties if found.kind not in (b"irot", b"imir")]
        data, version = self.data, bytes(4)
        places = bytes(range(1, len(kept) + 1))
        return box(b"ftyp", b"heic", version, b"mif1heic") + box(
            b"meta",
            version,
            box(b"hdlr", version, bytes(4), b"pict", bytes(13)),
            box(b"pitm", version, b"\0\1"),
            box(b"iinf", version, b"\0\1", box(b"infe", b"\2\0\0\0", b"\0\1\0\0hvc1\0")),
            box(
                b"iloc", b"\1\0\0\0\x44\0", struct.pack(">5H2I", 1, 1, _IN_IDAT, 0, 1, 0, len(data))
            ),
            box(
                b"iprp",
                box(b"ipco", *map(bytes, kept)),
                box(b"ipma", version, struct.pack(">IHB", 1, 1, len(kept)), places),
            ),
            box(b"idat", data),
        )


class Items:
    """Raises TruncatedError unless every item is all there."""

    def __init__(self, data: bytes) -> None:
        meta = find(data, b"meta")
        self.meta_end = meta.end
        parts = {found.kind: found.body for found in boxes(meta.body[4:])}
        if not parts.keys() >= {b"iinf", b"iloc", b"iprp", b"pitm"}:
            raise TruncatedError
        self._items: dict[int, Item] = defaultdict(Item)
        self._read_kinds(Fields(parts[b"iinf"]))
        self._read_extents(Fields(parts[b"iloc"]), memoryview(data), parts.get(b"idat"))
        self._read_properties(parts[b"iprp"])
        if b"iref" in parts:
            self._read_links(Fields(parts[b"iref"]))
        self.primary = self._items[int.from_bytes(parts[b"pitm"][4:])]

    def about_primary(self, link: bytes, kind: bytes) -> list[Item]:
        """Thumbnails (thmb) or metadata (cdsc) of the primary image."""
        return [
            item
            for item in self._items.values()
            if item.kind == kind and self.primary in item.links.get(link, ())
        ]

    @property
    def has_alpha(self) -> bool:
        planes = self.about_primary(b"auxl", b"hvc1") + self.about_primary(b"auxl", b"grid")
        roles = [bytes(body) for plane in planes for body in plane.bodies(b"auxC")]
        return any(b"auxid:1\0" in role or b":alpha\0" in role for role in roles)

    @property
    def exif(self) -> Exif:
        found = self.about_primary(b"cdsc", b"Exif")
        return Exif.parse(exif_block(found[0].data) if found else None)

    @property
    def xmp(self) -> bytes:
        return b"".join(item.data for item in self.about_primary(b"cdsc", b"mime"))

    def _read_kinds(self, iinf: Fields) -> None:
        iinf.take(4 if iinf.version else 2)
        for entry in boxes(iinf.rest()):
            infe = Fields(entry.body)
            item = self._items[infe.take(4 if infe.version > 2 else 2)]
            item.kind = bytes(infe.rest()[2:6])

    def _read_extents(self, iloc: Fields, file: memoryview, idat: memoryview | None) -> None:
        offset_size, length_size = divmod(iloc.take(1), 16)
        base_size, index_size = divmod(iloc.take(1), 16)
        id_size = 4 if iloc.version > 1 else 2
        for _ in range(iloc.take(id_size)):
            item = self._items[iloc.take(id_size)]
            source = idat if iloc.version and iloc.take(2) & 15 == _IN_IDAT else file
            iloc.take(2)
            base = iloc.take(base_size)
            for _ in range(min(iloc.take(2), len(iloc.rest()) + 1)):
                iloc.take(index_size if iloc.version else 0)
                start, length = base + iloc.take(offset_size), iloc.take(length_size)
                if source is None or start + length > len(source):
                    raise TruncatedError
                item.extents.append(source[start : start + length if length else None])
            if item.length > len(file):
                raise ValueError("an item is larger than its file")
            if item.kind in _CODED_IMAGES and item.extents:
                require_not_zeros(item.extents[-1])

    def _read_properties(self, iprp: memoryview) -> None:
        properties = list(boxes(find(iprp, b"ipco").body))
        for ipma in (Fields(found.body) for found in boxes(iprp) if found.kind == b"ipma"):
            index_size, mask = (2, 0x7FFF) if ipma.flags & 1 else (1, 0x7F)
            for _ in range(ipma.take(4)):
                item = self._items[ipma.take(4 if ipma.version else 2)]
                places = [ipma.take(index_size) & mask for _ in range(ipma.take(1))]
                item.properties += [properties[place - 1] for place in places if place]

    def _read_links(self, iref: Fields) -> None:
        code = "I" if iref.version else "H"
        for kind, body, _ in boxes(iref.rest()):
            source, count = struct.unpack_from(f">{code}H", body)
            targets = struct.unpack_from(f">{code}H{count}{code}", body)[2:]
            self._items[source].links.setdefault(kind, []).extend(self._items[t] for t in targets)
