"""Finds the XMP, IPTC and EXIF inside an image of any format, without decoding its pixels."""

import io
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp import containers, heif, legacy
from photoclass_plugin.export.xmp.containers import Part, Tiff, boxes, content, read_at
from photoclass_plugin.export.xmp.packet import MAX_BYTES
from photoclass_plugin.media.formats import is_raw

PNG_XMP_KEY = b"XML:com.adobe.xmp"
TIFF_XMP, TIFF_EXIF = 700, 34665
_TIFF_IPTC, _TIFF_PHOTOSHOP, _TIFF_GPS, _PANASONIC_JPEG = 33723, 34377, 34853, 46
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"IIRO", b"IIRS", b"MMOR", b"IIU\0")
_PNG_PROFILES = (b"xmp", b"exif", b"APP1", b"iptc", b"8bim")
_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_DAMAGE = (ValueError, OverflowError, struct.error, zlib.error)


@dataclass
class Blocks:
    format: str
    xmp: bytes = b""
    extensions: dict[bytes, dict[int, bytes]] = field(default_factory=dict)
    """A JPEG's Extended XMP: by GUID, its pieces by offset."""
    iptc: bytes = b""
    exif: dict[int, bytes] = field(default_factory=dict)
    """The short values of the first and the EXIF directory, and any of legacy.EXIF_TAGS."""
    gps: dict[int, bytes] = field(default_factory=dict)
    comment: bytes = b""
    """A JPEG's comment segment."""


def read_blocks(photo: Path, extract: Callable[[Path], bytes]) -> Blocks:
    """`extract` gives the metadata of a RAW format unknown here, as JPEG segments."""
    with photo.open("rb") as file:
        head = file.read(16)
        name, reader = _identify(head)
        blocks = Blocks(name)
        try:
            if reader:
                reader(file, blocks)
            elif is_raw(photo.name) and (segments := extract(photo)):
                _jpeg(io.BytesIO(segments), blocks)
            elif is_raw(photo.name):
                _search_for_xmp(file, blocks)
            else:
                raise XmpError("its format is not known")
        except (XmpError, *_DAMAGE) as error:
            raise XmpError(f"the photo's metadata cannot be read: {error}") from error
    return blocks


def _identify(head: bytes) -> tuple[str, Callable[[BinaryIO, Blocks], None] | None]:
    if head.startswith(b"\xff\xd8"):
        return "jpeg", _jpeg
    if head.startswith(b"\x89PNG"):
        return "png", _png
    if head.startswith(_TIFF_MAGIC):
        return "tiff", _tiff
    if head.startswith(b"RIFF"):
        return "webp", _webp
    if head.startswith(b"GIF8"):
        return "gif", _gif
    if head.startswith(b"FUJIFILM"):
        return "raf", lambda file, blocks: _jpeg(file, blocks, int.from_bytes(read_at(file, 84, 4)))
    if head.startswith((b"BM", b"\xff\x0a")):  # BMP and bare JPEG XL have no room for metadata.
        return "bare", lambda file, blocks: None
    if head[4:8] == b"JXL ":
        return "jxl", _jxl
    if head[4:12] == b"ftypcrx ":
        return "cr3", _cr3
    return ("heif", _heif) if head[4:8] == b"ftyp" else ("other", None)


def _search_for_xmp(file: BinaryIO, blocks: Blocks) -> None:
    """A packet is made to be found in a file of unknown structure."""
    file.seek(0)
    data = file.read()
    end = data.rfind(b"</x:xmpmeta>")
    if (start := data.rfind(b"<x:xmpmeta", 0, max(end, 0))) >= 0:
        blocks.xmp = data[start:end] + b"</x:xmpmeta>"


def _jpeg(file: BinaryIO, blocks: Blocks, start: int = 0) -> None:
    photoshop = []
    for part in containers.jpeg_segments(file, start):
        if part.kind == b"\xfe":
            blocks.comment = blocks.comment or content(file, part)
        if part.kind not in (containers.APP1, containers.APP13):
            continue
        signature, _, data = content(file, part).partition(b"\0")
        if signature == b"Exif":
            _exif(data, blocks)
        elif signature == b"Photoshop 3.0":
            photoshop.append(data)
        elif signature + b"\0" == containers.XMP_SIGNATURE:
            blocks.xmp = blocks.xmp or data
        elif signature + b"\0" == containers.EXTENSION_SIGNATURE:
            blocks.extensions.setdefault(data[:32], {})[int.from_bytes(data[36:40])] = data[40:]
    blocks.iptc = legacy.iptc_in_resources(b"".join(photoshop)) or blocks.iptc


def _exif(data: bytes, blocks: Blocks) -> None:
    """Broken EXIF is common, and what no host can read is nothing that we could hide."""
    starts = [start for magic in _TIFF_MAGIC[:2] if (start := data.find(magic, 0, 32)) >= 0]
    if starts:
        inner = Blocks("exif")
        with suppress(XmpError, *_DAMAGE):
            _tiff(io.BytesIO(data[min(starts) :]), inner)
        blocks.exif, blocks.gps = inner.exif | blocks.exif, inner.gps | blocks.gps
        blocks.iptc = blocks.iptc or inner.iptc


def _tiff(file: BinaryIO, blocks: Blocks) -> None:
    tiff = Tiff(file)
    values, _ = tiff.directory(tiff.first)
    with suppress(XmpError, IndexError):
        if TIFF_EXIF in values:
            values = tiff.directory(tiff.numbers(values[TIFF_EXIF])[0])[0] | values
    with suppress(XmpError, LookupError):
        gps = tiff.directory(tiff.numbers(values[_TIFF_GPS])[0])[0]
        blocks.gps = {tag: content(file, part) for tag, part in gps.items()}
    for tag, part in values.items():
        if part.size > 256 and tag not in legacy.EXIF_TAGS:
            continue
        with suppress(XmpError):
            numbers = tiff.numbers(part)[:1] if part.kind in b"Hh" else None
            blocks.exif[tag] = b"%d" % numbers[0] if numbers else content(file, part)
    if TIFF_XMP in values:
        blocks.xmp = content(file, values[TIFF_XMP])
    if _TIFF_IPTC in values:
        blocks.iptc = content(file, values[_TIFF_IPTC])
    elif _TIFF_PHOTOSHOP in values:
        blocks.iptc = legacy.iptc_in_resources(content(file, values[_TIFF_PHOTOSHOP]))
    if _PANASONIC_JPEG in values and blocks.format == "tiff":
        _jpeg(file, blocks, values[_PANASONIC_JPEG].start)


def _png(file: BinaryIO, blocks: Blocks) -> None:
    for part in containers.png_chunks(file):
        if part.kind == b"eXIf":
            _exif(content(file, part), blocks)
        if part.kind not in (b"tEXt", b"zTXt", b"iTXt"):
            continue
        key = read_at(file, part.start, min(part.size, 80)).partition(b"\0")[0]
        if key == PNG_XMP_KEY:
            blocks.xmp = _png_text(file, part)
        elif (profile := key.removeprefix(b"Raw profile type ")) in _PNG_PROFILES:
            # ImageMagick's convention: a name, a length, and the bytes in hexadecimal.
            data = bytes.fromhex(_png_text(file, part).split(b"\n", 3)[-1].decode())
            if profile == b"xmp":
                blocks.xmp = blocks.xmp or data
            elif profile in (b"exif", b"APP1"):
                _exif(data, blocks)
            else:
                blocks.iptc = legacy.iptc_in_resources(data) or blocks.iptc or data


def _png_text(file: BinaryIO, part: Part) -> bytes:
    text = content(file, part).partition(b"\0")[2]
    if part.kind == b"iTXt":
        compressed, text = text[:1] != b"\0", text[2:].split(b"\0", 2)[-1]
    else:
        compressed = part.kind == b"zTXt"
        text = text[compressed:]
    return zlib.decompressobj().decompress(text, MAX_BYTES + 1) if compressed else text


def _webp(file: BinaryIO, blocks: Blocks) -> None:
    for part in containers.riff_chunks(file):
        if part.kind == b"XMP ":
            blocks.xmp = content(file, part)
        elif part.kind == b"EXIF":
            _exif(content(file, part), blocks)


def _gif(file: BinaryIO, blocks: Blocks) -> None:
    def skip_palette(flags: int) -> None:
        file.seek(3 * 2 ** ((flags & 7) + 1) if flags & 0x80 else 0, io.SEEK_CUR)

    skip_palette(read_at(file, 10, 3)[0])
    while (kind := file.read(1)) in (b"!", b","):
        start = file.tell()
        if kind == b",":
            skip_palette(read_at(file, start, 9)[8])
        file.read(1)
        first = file.tell()
        is_xmp = kind == b"!" and file.read(12) == b"\x0bXMP DataXMP"
        file.seek(first)
        while size := int.from_bytes(file.read(1)):
            file.seek(size, io.SEEK_CUR)
        if is_xmp:
            # The packet is stored raw, and then a ramp of bytes that leads decoders past it.
            blocks.xmp = read_at(file, first + 12, file.tell() - first - 12).split(b"\x01\xff")[0]
            return


def _jxl(file: BinaryIO, blocks: Blocks) -> None:
    for box in boxes(file):
        kind = read_at(file, box.start, 4) if box.kind == b"brob" else box.kind
        if kind in (b"xml ", b"Exif"):
            data = content(file, box)
            data = _unbrotli(data[4:]) if box.kind == b"brob" else data
            if kind == b"Exif":
                _exif(data, blocks)
            else:
                blocks.xmp = data


def _unbrotli(data: bytes) -> bytes:
    try:
        import brotli  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError:
        raise XmpError('it is compressed: run `pip install ".[jxl]"` in the checkout') from None
    try:
        return brotli.Decompressor().process(data, output_buffer_limit=MAX_BYTES + 1)
    except brotli.error as error:
        raise XmpError(str(error)) from error


def _cr3(file: BinaryIO, blocks: Blocks) -> None:
    for top in boxes(file):
        for box in boxes(file, top) if top.kind == b"moov" else [top]:
            uuid = read_at(file, box.start, 16) if box.kind == b"uuid" else None
            if uuid == _XMP_UUID:
                blocks.xmp = content(file, box)[16:]
            elif uuid == _CANON_UUID:
                for inner in boxes(file, box, skip=16):
                    if inner.kind in (b"CMT1", b"CMT2"):
                        _exif(content(file, inner), blocks)
                    elif inner.kind == b"CMT4":
                        _exif(content(file, inner), gps := Blocks("exif"))
                        blocks.gps = gps.exif


def _heif(file: BinaryIO, blocks: Blocks) -> None:
    items = heif.metadata(file)
    blocks.xmp, blocks.iptc = items.get(heif.XMP_TYPE, b""), items.get(b"iptc", b"")
    _exif(items.get(b"Exif", b""), blocks)
