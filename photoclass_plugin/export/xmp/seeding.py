"""Starts a sidecar from what hosts show of a photo, since a sidecar hides what the photo embeds."""

import re

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp import legacy
from photoclass_plugin.export.xmp.lists import (
    FLAT,
    HIERARCHY,
    TAGS_LIST,
    Lists,
    by_list,
    edit_list,
    entries,
    read_lists,
    translate,
)
from photoclass_plugin.export.xmp.packet import Packet
from photoclass_plugin.export.xmp.tagging import strip
from photoclass_plugin.media.metadata import Blocks

FOR_EXTENSION = "photoshop:SidecarForExtension"

_ABOUT_THE_BYTES = (
    "xmp:Thumbnails",
    "xmpNote:HasExtendedXMP",
    FOR_EXTENSION,
    "{http://ns.google.com/photos/1.0/camera/",  # Motion photos.
    "{http://ns.google.com/photos/1.0/container/",
    "{http://ns.google.com/photos/1.0/depthmap/",
    "{http://ns.google.com/photos/1.0/image/",
    "{http://ns.google.com/photos/1.0/audio/",
    "{http://ns.google.com/photos/dd/",
    "{http://ns.adobe.com/hdr-gain-map/",
    "{http://ns.apple.com/HDRGainMap/",
    "{http://ns.apple.com/pixeldatainfo/",
    "{http://ns.apple.com/depthData/",
)
_TAKEN, _MADE = (
    (legacy.DATE_TAKEN,),
    (legacy.DATE_TAKEN, legacy.DATE_DIGITIZED, legacy.DATE_MODIFIED),
)
_EXIF_DATES = {
    "exif:DateTimeOriginal": _TAKEN,
    "photoshop:DateCreated": _TAKEN,
    "exif:DateTimeDigitized": _MADE,
    "xmp:CreateDate": _MADE,
    "xmp:ModifyDate": _MADE,
    "tiff:DateTime": _MADE,
}
_DESCRIPTIVE = legacy.FIELDS | {"xmp:Label", "darktable:colorlabels", "xmpRights:UsageTerms"}


def embedded_packet(blocks: Blocks) -> Packet:
    """The photo's main packet, or an empty one."""
    # Writers pad the space for a packet with NULs, and leave old bytes after its end.
    data = re.sub(rb"(?s)(<\?xpacket end=[^>]*>).*", rb"\1", blocks.xmp).strip(b"\0 \t\r\n")
    try:
        return Packet(data) if data else Packet()
    except XmpError as error:
        raise XmpError(f"the photo's metadata cannot be read: {error}") from error


def extension_packet(blocks: Blocks, main: Packet) -> Packet:
    """What did not fit in a JPEG's main packet."""
    pieces = blocks.extensions.get((main.text("xmpNote:HasExtendedXMP") or "").encode())
    joined = b"".join(piece for _, piece in sorted((pieces or {}).items()))
    return embedded_packet(Blocks(blocks.format, joined))


def seed(blocks: Blocks, shared: Packet | None) -> Packet:
    """`shared` is another photo's `IMG.xmp`, which hosts were applying to this one too."""
    packet = Packet()
    if blocks.xmp:
        main = embedded_packet(blocks)
        strip(main)
        for source in (extension_packet(blocks, main), main):
            packet.copy_from(source, [n for n in source.names() if _travels(n, source, blocks)])
    older = legacy.fields(blocks.iptc, blocks.exif)
    for name, texts in older.items():
        if name != FLAT and packet.is_blank(name):
            if kind := legacy.ARRAY_KINDS.get(name):
                packet.set_array(name, kind, texts if kind == "Seq" else texts[:1])
            else:
                packet.set_text(name, texts[0])
    lists = read_lists(packet)
    keywords = entries(lists) + entries({FLAT: _legacy_keywords(older.get(FLAT, []), lists)})
    if shared is not None:
        strip(shared)
        packet.copy_from(shared, [name for name in shared.names() if name in _DESCRIPTIVE])
        keywords += entries(read_lists(shared))
    for name in (FLAT, HIERARCHY, *{TAGS_LIST} & by_list(keywords).keys()):
        present = set(lists.get(name, ()))
        if missing := [item for item in translate(keywords, name) if item not in present]:
            edit_list(packet, name, missing)
    return packet


def keywords_outside_xmp(blocks: Blocks) -> list[str]:
    texts = legacy.fields(blocks.iptc, blocks.exif).get(FLAT, [])
    return _legacy_keywords(texts, read_lists(embedded_packet(blocks)))


def _legacy_keywords(texts: list[str], lists: Lists) -> list[str]:
    """Without those that are only an XMP keyword cut to IPTC's length."""
    size = legacy.IPTC_KEYWORD_BYTES
    cut = {item.encode()[:size].decode(errors="ignore").strip() for item in lists.get(FLAT, ())}
    return [text for text in texts if text not in cut]


def _travels(name: str, source: Packet, blocks: Blocks) -> bool:
    """Whether an embedded property belongs in the sidecar."""
    if name.startswith("darktable:"):
        # An export carries the history that made it, which a sidecar would apply a second time.
        return name in _DESCRIPTIVE
    if name == "tiff:Orientation":
        return legacy.ORIENTATION not in blocks.exif
    if name in _EXIF_DATES:
        # For Immich, one date in a sidecar discards all the photo's own, and its time zone.
        digits = re.sub(r"\D", "", re.sub(r"(?<=\d\d:\d\d)[+-].*", "", source.text(name) or ""))
        dates = [re.sub(rb"\D", b"", blocks.exif.get(tag, b"")) for tag in _EXIF_DATES[name]]
        return not any(date and date.startswith(digits[:14].encode()) for date in dates)
    return not name.startswith(_ABOUT_THE_BYTES)
