"""Which of a photo's dates, positions and camera values its sidecar may repeat.

Immich lets any value in a sidecar beat the photo's EXIF, and any date there discard the photo's
zone. digiKam reads a sidecar in place of the photo's XMP. darktable reads both.
"""

import re
from collections import Counter
from collections.abc import Mapping

from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.seeding import iptc_exif
from photoclass_plugin.media.metadata import Blocks

TAKEN = ("exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate")
_ONLY_FOR_DIGIKAM = ("tiff:DateTime", "xmp:MetadataDate", "exif:DateTimeDigitized")
DATES = (*TAKEN, *_ONLY_FOR_DIGIKAM, "xmp:ModifyDate", "exif:GPSTimeStamp")
NAMESPACES = ("exif:", "exifEX:", "tiff:", "aux:")
_MAKE, _MODEL, _LENS, _ZONE = 0x10F, 0x110, 0xA434, 0x9011
_LATITUDE = 2
_SHOWN = {
    "tiff:Make": _MAKE,
    "tiff:Model": _MODEL,
    "exif:ExposureTime": 0x829A,
    "exif:FNumber": 0x829D,
    "exif:ExposureProgram": 0x8822,
    "exif:ISOSpeedRatings": 0x8827,
    "exifEX:PhotographicSensitivity": 0x8827,
    "exif:ShutterSpeedValue": 0x9201,
    "exif:ApertureValue": 0x9202,
    "exif:SubjectDistance": 0x9206,
    "exif:MeteringMode": 0x9207,
    "exif:Flash": 0x9209,
    "exif:FocalLength": 0x920A,
    "exif:ExposureMode": 0xA402,
    "exif:WhiteBalance": 0xA403,
    "exif:FocalLengthIn35mmFilm": 0xA405,
    "exif:SubjectDistanceRange": 0xA40C,
    "exifEX:LensModel": _LENS,
    "exif:UserComment": None,
    "tiff:ImageDescription": iptc_exif.DESCRIPTION,
}


def may_repeat(name: str, blocks: Blocks, for_digikam: bool) -> bool:
    """For a property in `NAMESPACES` that is no date."""
    if name.startswith("exif:GPS"):
        return for_digikam or not has_position(blocks)
    if name == "tiff:Orientation":  # digiKam looks for one only in a photo that has EXIF.
        return bool(blocks.exif) and iptc_exif.ORIENTATION not in blocks.exif
    if name.startswith(("aux:", "exifEX:Lens")):
        return not _names_camera(blocks)
    if blocks.video and name not in ("exif:UserComment", "tiff:ImageDescription"):
        return False
    return name in _SHOWN and _SHOWN[name] not in blocks.exif


def has_position(blocks: Blocks) -> bool:
    if blocks.video and "location" in blocks.video.texts:
        return True
    latitude = blocks.gps.get(_LATITUDE, b"")
    return any(latitude[:4] + latitude[8:12] + latitude[16:20])  # The numerators.


def lens(source: Packet, blocks: Blocks) -> dict[str, str]:
    """Under a name that only digiKam reads. Immich works out its own from the camera's data."""
    name = source.text("aux:Lens")
    needed = _names_camera(blocks) and _LENS not in blocks.exif
    return {"MicrosoftPhoto:LensManufacturer": name} if name and needed else {}


def dates(source: Packet, blocks: Blocks, for_digikam: bool) -> dict[str, str]:
    """The date properties with which every host keeps the date that it shows."""
    if blocks.video:  # Immich would prefer any of them to the clip's own time and zone.
        return {}
    older = iptc_exif.dates(blocks.iptc, blocks.exif)
    inside = {name: source.text(name) or "" for name in DATES[:-1]}
    inside = {name: text for name, text in inside.items() if _clock(text)}
    if not inside or (_clock(older.get("DateTimeOriginal", "")) and not for_digikam):
        return {}
    shown = _digikams_date(older | inside)
    taken = {name: inside[name] for name in TAKEN if name in inside}
    # Exiv2 turns the last two into EXIF, in this computer's zone.
    zoned = any(re.search(r"T.*[Z+-]", taken.get(name, "")) for name in TAKEN[1:])
    alone = older.keys() <= {"DateTime"} and _ZONE not in blocks.exif and not has_position(blocks)
    kept = taken if alone and not zoned and set(map(_clock, taken.values())) == {shown} else {}
    for name in _ONLY_FOR_DIGIKAM:
        if _digikams_date(older | kept) != shown:
            kept[name] = next((text for text in inside.values() if _clock(text) == shown), shown)
    return kept


def times_stated(packet: Packet) -> set[str]:
    return {_clock(packet.text(name) or "") for name in TAKEN} - {""}


def time_taken(blocks: Blocks) -> str:
    """By the camera's clock, or empty."""
    return _clock(iptc_exif.dates(b"", blocks.exif).get("DateTimeOriginal", ""))


def _digikams_date(texts: Mapping[str, str]) -> str:
    """The date that most fields give, or the earliest of those. DateTimeOriginal counts twice."""
    votes = Counter[str]()
    for name, text in texts.items():
        if clock := _clock(text):
            votes[clock] += 2 if name.endswith("DateTimeOriginal") else 1
            if votes[clock] > 2:
                return clock
    return min(votes, key=lambda clock: (-votes[clock], clock), default="")


def _clock(text: str) -> str:
    """As 2020-01-02T03:04:05, without a zone. Empty for a year or a month, which no host reads."""
    pattern = r"\s*([12]\d{3})\D?(\d\d)\D?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d))?)?"
    parts = re.match(pattern, text)
    return "{}-{}-{}T{}:{}:{}".format(*parts.groups("00")) if parts else ""


def _names_camera(blocks: Blocks) -> bool:
    return bool(blocks.video) or not blocks.exif.keys().isdisjoint((_MAKE, _MODEL, _LENS))
