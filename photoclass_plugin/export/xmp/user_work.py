"""What someone has put into a photo's metadata and sidecars, and would lose with them.

A value counts unless it is known to be a program's bookkeeping, or to come from the pixels.
"""

import hashlib
import json
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from photoclass_plugin.errors import FileError
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.keywords.lists import SEPARATORS
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import Record
from photoclass_plugin.export.xmp.seeding import camera_values, iptc_exif, seeds
from photoclass_plugin.export.xmp.user_metadata import read_user_metadata, users_keywords
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.records import DateSource, State

_BOOKKEEPING = (
    *SEPARATORS,  # Keywords count one by one.
    *camera_values.DATES,
    *camera_values.NAMESPACES,
    *("photoclass:", "xmpMM:", "xmpNote:", "xmp:CreatorTool", "xmp:Thumbnails", "dc:format"),
    *("photoshop:ColorMode", "photoshop:ICCProfile", "photoshop:DocumentAncestors"),
    *("photoshop:LegacyIPTCDigest", "photoshop:EmbeddedXMPDigest", seeds.FOR_EXTENSION),
    *("darktable:xmp_version", "darktable:raw_params", "darktable:auto_presets_applied"),
    *("darktable:history_basic_hash", "darktable:history_auto_hash", "darktable:iop_order"),
    *("darktable:history_current_hash", "crs:RawFileName", "MicrosoftPhoto:LensManufacturer"),
)
_PLACE = ("exif:GPSLatitude", "exif:GPSLongitude")
_TYPED = ("exif:UserComment", "tiff:ImageDescription", "tiff:Artist", "tiff:Copyright", *_PLACE)
_UNDATED = (DateSource.NAME, DateSource.NOWHERE)
_IN_TAKEOUT = ("description", "people", "favorited")


def user_work(files: Iterable[str]) -> set[Hashable]:
    """Of photos and sidecars. Raises OSError."""
    return set[Hashable]().union(*(_work_in(Path(file)) for file in files))


def has_better_date(photo: str, other: str) -> bool:
    """Whether someone corrected its date, or only it has one. A name tells when it was sent."""
    own, theirs = (_date(Path(each)) for each in (photo, other))
    if own[1] in _UNDATED or own[0] == theirs[0]:
        return False
    return own[1] == DateSource.SIDECAR or theirs[1] in _UNDATED


def _date(photo: Path) -> tuple[str | None, DateSource]:
    with photo.open("rb") as file:
        taken = Exif(file).taken
    found = read_user_metadata(photo, str(taken.replace(microsecond=0)) if taken else None)
    return found.taken, found.taken_from


def _work_in(file: Path) -> set[Hashable]:
    with suppress(FileError, ValueError, TypeError, LookupError, RecursionError):
        if is_image(file.name):
            return _in_photo(file)
        if file.suffix.lower() == ".xmp":
            return _in_sidecar(Sidecar.load(file).packet)
        if file.suffix == ".json":
            return _in_takeout(file)
    with file.open("rb") as opened:  # What is not understood counts as a whole.
        return {hashlib.file_digest(opened, "sha256").digest()}


def _in_photo(photo: Path) -> set[Hashable]:
    with photo.open("rb") as file:
        blocks = Exif(file).blocks
    main = seeds.embedded_packet(blocks)
    found = _in_packet(main) | _in_packet(seeds.extension_packet(blocks, main))
    found |= {("keyword", (word,)) for word in seeds.keywords_outside_xmp(blocks)}
    for name, texts in iptc_exif.fields(blocks.iptc, blocks.exif).items():
        found |= _value(name, texts)
    return found | ({"place"} if camera_values.has_position(blocks) else set())


def _in_sidecar(packet: Packet) -> set[Hashable]:
    turn = packet.text("tiff:Orientation")
    return _in_packet(packet) | ({("turn", turn)} if turn not in (None, "1") else set())


def _in_packet(packet: Packet) -> set[Hashable]:
    found: set[Hashable] = {("keyword", path) for path in users_keywords([packet])}
    for tag in Record.of(packet).tags:
        if tag.state == State.CONFIRMED:
            found.add(("answer", tag.facet, tag.class_name))
    for name in packet.names():
        if name in _TYPED or not (name.startswith(_BOOKKEEPING) or name.endswith("_timestamp")):
            found |= _value(name, [text for _, text in packet.leaves(name)])
    return found | ({"place"} if _PLACE[0] in packet else set())


def _value(name: str, texts: list[str]) -> set[Hashable]:
    """Programs write 0 for no stars, no label and no edit."""
    return {(name, *sorted(texts))} if texts not in ([], ["0"]) else set()


def _in_takeout(file: Path) -> set[Hashable]:
    """The counts and links differ between the albums that hold one photo."""
    about = dict(json.loads(file.read_bytes()))
    if "photoTakenTime" not in about:
        raise ValueError("not from Takeout")
    found: set[Hashable] = {(key, json.dumps(about[key])) for key in _IN_TAKEOUT if about.get(key)}
    return found | ({"place"} if dict(about.get("geoData", {})).get("latitude") else set())
