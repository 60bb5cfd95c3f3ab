"""Finds the XMP, IPTC and EXIF inside an image or video, without decoding its pixels."""

import io
import re
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from photoclass_plugin.errors import FileError, XmpError
from photoclass_plugin.media.containers import heif, jpeg, parts, tiff
from photoclass_plugin.media.containers.boxes import CANON_UUID, XMP_UUID, boxes
from photoclass_plugin.media.containers.chunks import gif_blocks, png_chunks, riff_chunks
from photoclass_plugin.media.containers.parts import Part, content, file_size, read_at
from photoclass_plugin.media.formats import VIDEO_SIGNATURES, identify, is_raw
from photoclass_plugin.media.video_metadata import VideoTags, read_tags

PNG_XMP_KEY = b"XML:com.adobe.xmp"
DAMAGE = (FileError, ValueError, IndexError, TypeError, OverflowError, struct.error, zlib.error)
"""What reading a damaged container may raise."""

_IPTC, _PHOTOSHOP, _PANASONIC_JPEG, _THUMBNAIL = 33723, 34377, 46, 513
OWNER, _MAKE, _MAKER_NOTE, _CANON_OWNER = 0xA430, 0x10F, 0x927C, 9
_APPLE_NOTE, _APPLE_LIVE_ID = b"Apple iOS\0", 0x11
_LONG_TEXTS = {0x10E, 0x13B, 0x8298, 0x9286, *range(0x9C9B, 0x9CA0)}  # captions, names, keywords
_PNG_PROFILES = (b"xmp", b"exif", b"APP1", b"iptc", b"8bim")
_LARGEST_GIF = 400 << 20  # No larger one is decoded.
_GIF_XMP = b"\x0bXMP DataXMP"


@dataclass
class Blocks:
    format: str
    xmp: bytes = b""
    extensions: dict[bytes, dict[int, bytes]] = field(default_factory=dict)
    """A JPEG's Extended XMP: by GUID, its pieces by offset."""
    iptc: bytes = b""
    exif: dict[int, bytes] = field(default_factory=dict)
    """Texts and short values of the first and the EXIF directory. A SHORT is given in decimal."""
    numbers: dict[int, float] = field(default_factory=dict)
    """The first number of each numeric value in `exif`."""
    thumbnail: bytes = b""
    gps: dict[int, bytes] = field(default_factory=dict)
    comment: bytes = b""
    """A JPEG's comment segment."""
    live_id: str = ""
    """Apple's content identifier, which both halves of a Live Photo carry."""
    video: VideoTags | None = None


def read_blocks(photo: Path, extract: Callable[[Path], bytes]) -> Blocks:
    """`extract` gives the metadata of a RAW format unknown here, as JPEG segments."""
    with photo.open("rb") as file:
        blocks = Blocks(identify(file))
        try:
            if blocks.format in READERS:
                READERS[blocks.format](file, blocks)
            elif is_raw(photo.name) and (segments := extract(photo)):
                _jpeg(io.BytesIO(segments), blocks)
            elif is_raw(photo.name):
                _search_for_xmp(file, blocks)
            else:
                raise XmpError("its format is not known")
        except DAMAGE as error:
            raise XmpError(f"the photo's metadata cannot be read: {error}") from error
    return blocks


def _search_for_xmp(file: BinaryIO, blocks: Blocks) -> None:
    """A packet is made to be found in a file of unknown structure."""
    file.seek(0)
    data = file.read()
    end = data.rfind(b"</x:xmpmeta>")
    if (start := data.rfind(b"<x:xmpmeta", 0, max(end, 0))) >= 0:
        blocks.xmp = data[start:end] + b"</x:xmpmeta>"


def _jpeg(file: BinaryIO, blocks: Blocks, start: int = 0) -> None:
    photoshop = []
    for part in jpeg.segments(file, start):
        if part.kind == jpeg.COMMENT:
            blocks.comment = blocks.comment or content(file, part)
        if part.kind not in (jpeg.APP1, jpeg.APP13):
            continue
        signature, _, data = content(file, part).partition(b"\0")
        if signature == b"Exif":
            _exif(data, blocks)
        elif signature == b"Photoshop 3.0":
            photoshop.append(data)
        elif signature + b"\0" == jpeg.XMP_SIGNATURE:
            blocks.xmp = blocks.xmp or data
        elif signature + b"\0" == jpeg.EXTENSION_SIGNATURE:
            blocks.extensions.setdefault(data[:32], {})[int.from_bytes(data[36:40])] = data[40:]
    blocks.iptc = _iptc_in_resources(b"".join(photoshop)) or blocks.iptc


def _exif(data: bytes, blocks: Blocks) -> None:
    """Broken EXIF is common and never an error, since no photo program can show it either."""
    if header := re.search(rb"II\*\0|MM\0\*", data[:32]):
        with suppress(*DAMAGE):
            first = tiff.Directory(io.BytesIO(data := data[header.start() :]))
            _read_tags(first, blocks)
            if first.next and (start := tiff.Directory(first.file, first.next).number(_THUMBNAIL)):
                blocks.thumbnail = blocks.thumbnail or data[start:]
        with suppress(*DAMAGE):
            blocks.iptc = blocks.iptc or _iptc_in_tiff(tiff.Directory(io.BytesIO(data)))


def _tiff(file: BinaryIO, blocks: Blocks) -> None:
    _read_tags(first := tiff.Directory(file), blocks)
    blocks.xmp, blocks.iptc = first.raw(tiff.XMP), _iptc_in_tiff(first)
    if _PANASONIC_JPEG in first:
        _jpeg(file, blocks, first.values[_PANASONIC_JPEG].start)


def _read_tags(directory: tiff.Directory, blocks: Blocks, links: int = 2) -> None:
    """Follows the links to the EXIF directory and on. Of two values for a tag, the first counts."""
    for tag, part in directory.values.items():
        if tag not in blocks.exif and (part.size <= 256 or tag in _LONG_TEXTS):
            with suppress(FileError):
                for number in directory.numbers(tag)[:1]:
                    blocks.numbers[tag] = number
                is_short = part.kind in (b"H", b"h") and part.size
                blocks.exif[tag] = b"%d" % blocks.numbers[tag] if is_short else directory.raw(tag)
    if _MAKER_NOTE in directory and blocks.exif.get(_MAKE, b"").startswith(b"Canon"):
        with suppress(*DAMAGE):  # Older models keep the owner's name only there.
            note = tiff.Directory(directory.file, directory.values[_MAKER_NOTE].start)
            blocks.exif.setdefault(OWNER, note.raw(_CANON_OWNER))
    if _MAKER_NOTE in directory:
        with suppress(*DAMAGE):
            blocks.live_id = blocks.live_id or _live_id(directory)
    for tag in (tiff.EXIF, tiff.INTEROPERABILITY, tiff.GPS):
        with suppress(*DAMAGE):
            if links and (start := directory.number(tag)):
                linked = tiff.Directory(directory.file, start)
                if tag == tiff.GPS:
                    blocks.gps = {each: linked.raw(each) for each in linked.values} | blocks.gps
                else:
                    _read_tags(linked, blocks, links - 1)


def _live_id(directory: tiff.Directory) -> str:
    """Apple's maker note has a byte order of its own, and counts offsets from its own start."""
    if not parts.starts_with(directory.file, directory.values[_MAKER_NOTE], _APPLE_NOTE):
        return ""
    note = directory.raw(_MAKER_NOTE)
    found = tiff.Directory(io.BytesIO(note[12:14] + note[2:]), 14).raw(_APPLE_LIVE_ID)
    return found.strip(b"\0").decode(errors="replace")


def _iptc_in_tiff(first: tiff.Directory) -> bytes:
    return first.raw(_IPTC) or _iptc_in_resources(first.raw(_PHOTOSHOP))


def _iptc_in_resources(data: bytes) -> bytes:
    """The IPTC block among Photoshop's image resources."""
    position = data.find(b"8BIM", 0, 32)
    while position >= 0 and position + 12 <= len(data):
        start = position + 6 + (data[position + 6] + 2) // 2 * 2 + 4
        size = int.from_bytes(data[start - 4 : start])
        if data[position : position + 6] == b"8BIM\x04\x04":
            return data[start : start + size]
        position = start + size + size % 2
    return b""


def _png(file: BinaryIO, blocks: Blocks) -> None:
    for part in png_chunks(file):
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
                blocks.iptc = _iptc_in_resources(data) or blocks.iptc or data


def _png_text(file: BinaryIO, part: Part) -> bytes:
    text = content(file, part).partition(b"\0")[2]
    if part.kind == b"iTXt":
        compressed, text = text[:1] != b"\0", text[2:].split(b"\0", 2)[-1]
    else:
        compressed = part.kind == b"zTXt"
        text = text[compressed:]
    return zlib.decompressobj().decompress(text, parts.MAX_PART_BYTES + 1) if compressed else text


def _webp(file: BinaryIO, blocks: Blocks) -> None:
    for part in riff_chunks(file):
        if part.kind == b"XMP ":
            blocks.xmp = content(file, part)
        elif part.kind == b"EXIF":
            _exif(content(file, part), blocks)


def _gif(file: BinaryIO, blocks: Blocks) -> None:
    data = read_at(file, 0, min(file_size(file), _LARGEST_GIF))
    for part in gif_blocks(data) if _GIF_XMP in data else ():
        if data.startswith(_GIF_XMP, part.start):
            # The packet is stored raw, and then a ramp of bytes that leads decoders past it.
            blocks.xmp = data[part.start + len(_GIF_XMP) : part.end].split(b"\x01\xff")[0]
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
        return brotli.Decompressor().process(data, output_buffer_limit=parts.MAX_PART_BYTES + 1)
    except brotli.error as error:
        raise XmpError(str(error)) from error


def _cr3(file: BinaryIO, blocks: Blocks) -> None:
    for top in boxes(file):
        for box in boxes(file, top) if top.kind == b"moov" else [top]:
            uuid = read_at(file, box.start, 16) if box.kind == b"uuid" else None
            if uuid == XMP_UUID:
                blocks.xmp = content(file, box)[16:]
            elif uuid == CANON_UUID:
                for inner in boxes(file, box, skip=16):
                    if inner.kind in (b"CMT1", b"CMT2"):
                        _exif(content(file, inner), blocks)
                    elif inner.kind == b"CMT4":
                        _exif(content(file, inner), gps := Blocks("exif"))
                        blocks.gps = gps.exif


def _heif(file: BinaryIO, blocks: Blocks) -> None:
    items = heif.Items(file)

    def first(kind: bytes) -> bytes:
        return next((item.data for item in items.about_primary(b"cdsc", kind)), b"")

    _exif(first(b"Exif"), blocks)
    blocks.xmp, blocks.iptc = first(heif.XMP_TYPE), first(b"iptc") or blocks.iptc


def _video(file: BinaryIO, blocks: Blocks) -> None:
    blocks.video = tags = VideoTags()
    with suppress(*DAMAGE):  # A broken tag hides no picture, and those before it are kept.
        read_tags(file, blocks.format, tags)
    blocks.xmp, blocks.live_id = tags.xmp, tags.texts.get("live_id", "")
    _exif(tags.exif, blocks)


READERS: dict[str, Callable[[BinaryIO, Blocks], None]] = {
    "jpeg": _jpeg,
    "png": _png,
    "webp": _webp,
    "gif": _gif,
    "bmp": lambda file, blocks: None,
    "jxl": _jxl,
    "cr3": _cr3,
    "raf": lambda file, blocks: _jpeg(file, blocks, int.from_bytes(read_at(file, 84, 4))),
    "raw-tiff": _tiff,
    "tiff": _tiff,
    "avif": _heif,
    "heif": _heif,
    **dict.fromkeys(VIDEO_SIGNATURES, _video),
}
