"""What a sidecar must hold for every host to show the same with it as without it."""

from collections.abc import Collection
from dataclasses import dataclass

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp import hosts
from photoclass_plugin.export.xmp.keywords.lists import (
    FLAT,
    HIERARCHY,
    MICROSOFT,
    SEPARATORS,
    TAGS_LIST,
    Entry,
    Lists,
    entries,
    path_of,
    read_lists,
    translate,
)
from photoclass_plugin.export.xmp.keywords.tagging import strip
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.packets import salvaging
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import RECORD
from photoclass_plugin.export.xmp.seeding import camera_values, iptc_exif
from photoclass_plugin.media.metadata import Blocks
from photoclass_plugin.records import Host

FOR_EXTENSION = "photoshop:SidecarForExtension"
KEEP_TEXTS = "darktable:print_timestamp"
"""darktable keeps the texts inside the photo if a sidecar has its namespace but no version."""
TEXTS = ("dc:title", "dc:description", "dc:creator", "dc:publisher", "dc:rights", "acdsee:notes")

# An export carries the settings that made it, which a sidecar would apply a second time.
_DEVELOPING = ("darktable:", "crs:")
_ABOUT_THE_FILE = (
    FOR_EXTENSION,
    "xmp:Thumbnails",
    "xmpMM:",
    "xmpNote:",
    "photoshop:DocumentAncestors",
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
_DYNAMIC_MEDIA = "{http://ns.adobe.com/xmp/1.0/DynamicMedia/"  # Length, frame rate and edits.
_FACES = ("mwg-rs:Regions", "MP:RegionInfo")
_CAPTIONS = ("dc:description", "exif:UserComment", "tiff:ImageDescription", "acdsee:notes")
_DARKTABLE_ITEMS = 9  # It cannot save to a sidecar with a longer list of structures.


@dataclass(frozen=True)
class Seed:
    packet: Packet
    obstacle: str = ""
    """Why even this sidecar would get in some host's way, if it would."""


def embedded_packet(blocks: Blocks) -> Packet:
    """What can be read of the photo's main packet."""
    try:
        return salvaging.readable(blocks.xmp) if blocks.xmp else Packet()
    except XmpError as error:
        raise XmpError(f"the photo's metadata cannot be read: {error}") from error


def extension_packet(blocks: Blocks, main: Packet) -> Packet:
    """What did not fit in a JPEG's main packet."""
    pieces = blocks.extensions.get((main.text("xmpNote:HasExtendedXMP") or "").encode())
    joined = b"".join(piece for _, piece in sorted((pieces or {}).items()))
    return embedded_packet(Blocks(blocks.format, joined))


def users_packet(blocks: Blocks, vocabulary: Vocabulary) -> Packet:
    """All the XMP inside the photo, without ours."""
    main = embedded_packet(blocks)
    if blocks.xmp:
        strip(main, vocabulary)
        extension = extension_packet(blocks, main)
        main.copy_from(extension, [name for name in extension.names() if name not in main])
    return main


def seed(
    blocks: Blocks, host: Host | None, vocabulary: Vocabulary, other: Packet | None = None
) -> Seed:
    """`other` is what `from_sidecar` takes of an `IMG.xmp` that hosts would read but for ours."""
    source, packet = users_packet(blocks, vocabulary), Packet()
    for_digikam = host == "digikam"
    packet.copy_from(source, [n for n in source.names() if _is_copied(n, blocks, for_digikam)])
    texts = camera_values.dates(source, blocks, for_digikam) | camera_values.lens(source, blocks)
    for name, text in texts.items():
        packet.set_text(name, text)
    older = iptc_exif.fields(_iptc(blocks), blocks.exif)
    _fill_from_iptc_exif(packet, older, blocks)
    in_darktable, in_digikam, everywhere = _keywords(read_lists(source), blocks)
    if other is not None:
        _overlay(packet, other)
        more = read_lists(other)
        in_darktable += _first_list(more)
        in_digikam += _first_list(more)
        everywhere += entries(more)
    lists = {FLAT: translate(everywhere, FLAT), HIERARCHY: translate(in_darktable, HIERARCHY)}
    differ = set(translate(in_digikam, HIERARCHY)) != set(lists[HIERARCHY])
    if hosts.reads_tags_list(host) and (differ or TAGS_LIST in source or MICROSOFT in source):
        lists[TAGS_LIST] = translate(in_digikam, TAGS_LIST)
    for name, items in lists.items():
        if items:
            packet.set_array(name, "Seq" if name == TAGS_LIST else "Bag", items)
    if other is None and _hosts_differ_on_texts(source, older, blocks):
        packet.set_text(KEEP_TEXTS, "-1")
    crowded = [name for name in packet.names() if packet.most_structures(name) > _DARKTABLE_ITEMS]
    for name in crowded:
        if not (for_digikam and name in _FACES):
            packet.remove(name)
    obstacle = hosts.crowd_obstacle(host) if set(crowded) & set(_FACES) else ""
    in_iptc = iptc_exif.keywords(_iptc(blocks), {})[0]
    return Seed(packet, obstacle or hosts.comma_obstacle(host, in_iptc))


def from_sidecar(data: bytes, last_written: str, vocabulary: Vocabulary, own: bool) -> Packet:
    """What hosts show of an `IMG.xmp`. Unless it is the photo's `own`, it is a sibling's."""
    packet = salvaging.readable(data)
    if RECORD not in packet:
        packet.set_text(RECORD, last_written)
    strip(packet, vocabulary)
    for name in packet.names():
        # The camera may have turned a JPEG, and not the RAW beside it.
        if not _describes(name) or (not own and name.startswith(("{", "tiff:Orientation"))):
            packet.remove(name)
    return packet


def keywords_outside_xmp(blocks: Blocks) -> list[str]:
    iptc, windows = iptc_exif.keywords(blocks.iptc, blocks.exif)
    return _uncut(iptc + windows, read_lists(embedded_packet(blocks)))


def _describes(name: str) -> bool:
    return name == "darktable:colorlabels" or not name.startswith(_DEVELOPING + _ABOUT_THE_FILE)


def _is_copied(name: str, blocks: Blocks, for_digikam: bool) -> bool:
    if name in camera_values.DATES or name in (FLAT, HIERARCHY, TAGS_LIST):
        return False
    if name.startswith(camera_values.NAMESPACES):
        return camera_values.may_repeat(name, blocks, for_digikam)
    return _describes(name) and not (blocks.video and name.startswith(_DYNAMIC_MEDIA))


def _fill_from_iptc_exif(packet: Packet, older: Lists, blocks: Blocks) -> None:
    """digiKam drops the IPTC and EXIF texts that a sidecar lacks."""
    comment = blocks.format == "jpeg" and blocks.comment.strip(b"\0 \r\n")
    outranked: Collection[str] = ()
    if comment or not all(map(packet.is_blank, _CAPTIONS)):
        outranked = _CAPTIONS
    elif "exif:UserComment" in older:
        outranked = ("dc:description",)
    for name, texts in older.items():
        kind, held = iptc_exif.ARRAY_KINDS.get(name), (packet.text(name) or "").strip()
        if name in outranked or (held and (kind or name.endswith("Rating"))):
            continue
        if kind:
            packet.set_array(name, kind, texts[:1] if kind == "Alt" else texts)
        elif not held.startswith(texts[0]):  # In plain fields it prefers IPTC, if not cut short.
            packet.set_text(name, texts[0])


def _hosts_differ_on_texts(source: Packet, older: Lists, blocks: Blocks) -> bool:
    """Outside XMP, darktable and digiKam look for a title, a caption and an author differently."""
    outside = {
        "dc:title": "dc:title" in older,
        "dc:description": "dc:description" in older or "exif:UserComment" in older,
        "dc:creator": iptc_exif.has_other_author(_iptc(blocks), blocks.exif),
    }
    return any(found and source.is_blank(name) for name, found in outside.items())


def _iptc(blocks: Blocks) -> bytes:
    return b"" if blocks.format == "heif" else blocks.iptc  # No host reads it there.


def _keywords(lists: Lists, blocks: Blocks) -> tuple[list[Entry], list[Entry], list[Entry]]:
    """Those that darktable shows, those that digiKam and Immich show, and all."""
    iptc, windows = iptc_exif.keywords(_iptc(blocks), blocks.exif)
    if blocks.video and (text := blocks.video.texts.get("keywords")):
        iptc = [text]  # Immich shows it as one keyword, commas and all.
    older = [(FLAT, text) for text in _uncut(iptc, lists)]
    oldest = [(FLAT, text) for text in windows]
    in_darktable = _first_list({name: lists.get(name, ()) for name in (HIERARCHY, FLAT)})
    shown = {path_of(entry) for entry in in_darktable}
    in_darktable += [(HIERARCHY, text) for _, text in older if (text,) not in shown]
    in_digikam = _first_list(lists) or older or oldest
    return in_darktable, list(in_digikam), entries(lists) + older + oldest


def _first_list(lists: Lists) -> list[Entry]:
    """Hosts show only the highest-ranked list that they find."""
    return next((entries({name: lists[name]}) for name in SEPARATORS if lists.get(name)), [])


def _uncut(texts: list[str], lists: Lists) -> list[str]:
    """Without those that are only an XMP keyword cut to IPTC's length."""
    size = iptc_exif.IPTC_KEYWORD_BYTES
    long = (item.encode() for item in lists.get(FLAT, ()) if len(item.encode()) > size)
    cut = {item[:size].decode(errors="ignore").strip() for item in long}
    return [text for text in texts if text not in cut]


def _overlay(packet: Packet, other: Packet) -> None:
    """A date or a position is replaced as a whole."""
    for group in (camera_values.DATES, ("exif:GPS",)):
        if any(name.startswith(group) for name in other.names()):
            for name in packet.names():
                if name.startswith(group):
                    packet.remove(name)
    packet.copy_from(other, [name for name in other.names() if name not in SEPARATORS])
