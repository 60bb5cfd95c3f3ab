"""The date and the user's own keywords that a photo program shows for a photo."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from photoclass_plugin.errors import FileError
from photoclass_plugin.export.xmp.files import sidecars
from photoclass_plugin.export.xmp.keywords.lists import FLAT, entries, path_of, read_lists
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import Record
from photoclass_plugin.export.xmp.seeding import iptc_exif, seeds
from photoclass_plugin.media import dates
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.files import regular_file_status
from photoclass_plugin.media.metadata import Blocks
from photoclass_plugin.records import DateSource, Keyword

_TAKEN = ("exif:DateTimeOriginal", "photoshop:DateCreated")
_DIGITISED = ("exif:DateTimeDigitized", "xmp:CreateDate")


@dataclass(frozen=True)
class UserMetadata:
    taken: str | None
    taken_from: DateSource
    keywords: set[Keyword]


def read_user_metadata(photo: Path, exif_taken: str | None) -> UserMetadata:
    """Decodes nothing. XMP that is damaged counts as absent. Raises if the photo can't be read."""
    regular_file_status(str(photo))
    with photo.open("rb") as file:
        blocks = Exif(file).blocks
    inside, beside = list[Packet](), list[Packet]()
    with suppress(FileError):
        inside = [seeds.embedded_packet(blocks)] if blocks.xmp else []
    with suppress(FileError, OSError):
        beside = [sidecar.packet for sidecar in sidecars.find(photo)[0]]
    found = (
        (taken, at) for taken, at in _dates(photo, exif_taken, blocks, inside, beside) if taken
    )
    keywords = users_keywords(beside)
    listed = blocks.video.texts.get("keywords", "") if blocks.video else ""
    if not keywords:
        older = iptc_exif.keywords(blocks.iptc, blocks.exif)
        keywords = users_keywords(inside) | {(word,) for words in older for word in words}
        keywords |= {(listed,)} if listed else set()
    if (listed,) in keywords:
        keywords |= {(word.strip(),) for word in listed.split(",") if word.strip()}
    taken, source = next(found, (None, DateSource.NOWHERE))
    return UserMetadata(taken, source, keywords)


def _dates(
    photo: Path, exif: str | None, blocks: Blocks, inside: list[Packet], beside: list[Packet]
) -> Iterator[tuple[str | None, DateSource]]:
    """In order of precedence, each read only if those before it gave nothing."""
    its_day = exif and exif[:10] + " 00:00:00"  # A bare day corrects nothing.
    if (corrected := _date_in(beside, _TAKEN)) != its_day:
        yield corrected, DateSource.SIDECAR
    # A video has no EXIF to correct, so ExifTool puts the correction in its XMP.
    if blocks.video and (corrected := _date_in(inside, _TAKEN[:1])) != its_day:
        yield corrected, DateSource.INSIDE
    yield exif, DateSource.INSIDE
    iptc = iptc_exif.dates(blocks.iptc, {})
    yield _date_in(inside, _TAKEN) or dates.first_date([iptc.get("DateCreated")]), DateSource.INSIDE
    yield _date_in(beside, _DIGITISED), DateSource.SIDECAR
    yield _date_in(inside, _DIGITISED) or dates.first_date(iptc.values()), DateSource.INSIDE
    yield dates.date_in_takeout(photo), DateSource.TAKEOUT
    yield dates.date_in_name(photo.name), DateSource.NAME


def _date_in(packets: Sequence[Packet], names: Sequence[str]) -> str | None:
    return dates.first_date(packet.text(name) for packet in packets for name in names)


def users_keywords(packets: Sequence[Packet]) -> set[Keyword]:
    """Without ours, which hosts also copy to other lists, and whose parents they make flat."""
    found = set()
    for packet in packets:
        with suppress(FileError):
            record = Record.of(packet)
            ours = {*record.keywords(), *record.former()}
            roots, parts = {path[0] for path in ours}, {part for path in ours for part in path}
            users = record.found | set(entries(record.copied))
            for entry in entries(read_lists(packet)):
                path = path_of(entry)
                if entry in users or path[0] not in (parts if entry[0] == FLAT else roots):
                    found.add(path)
    return {path for path in found if path[0] != "darktable"}  # Its notes to itself.
