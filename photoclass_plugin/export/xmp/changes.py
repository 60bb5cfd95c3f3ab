"""Works out one file's new XMP, and proves that nothing else in it changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.lists import Lists, by_list, entries, read_lists
from photoclass_plugin.export.xmp.packet import Packet
from photoclass_plugin.export.xmp.record import CHECKSUM, RECORD, Record, bytes_with_checksum
from photoclass_plugin.records import Tag

LastWritten = Mapping[Path, str]
"""For each of one photo's carrier files, the `last_written` of the last Change applied to it."""


@dataclass(frozen=True)
class Change:
    """One file's planned rewrite, creation or deletion."""

    file: Path
    created: bool = False
    deleted: bool = False
    embedded: bool = False
    added: Mapping[str, Sequence[str]] = field(default_factory=dict)
    removed: Mapping[str, Sequence[str]] = field(default_factory=dict)
    before: Sequence[Tag] = ()
    after: Sequence[Tag] = ()
    last_written: str = ""
    photo: Path = field(default=Path(), repr=False)
    old_packet: bytes = field(default=b"", repr=False)
    new_packet: bytes | None = field(default=None, repr=False)
    """Empty to take the packet out of a photo."""

    @property
    def writes(self) -> bool:
        """False when the file is right already, and only `last_written` is out of date."""
        return self.deleted or self.new_packet is not None


class Draft:
    """A packet on its way to a file, and what it held at the start."""

    def __init__(self, packet: Packet, remembered: str = "") -> None:
        self.packet = packet
        self._has_record = RECORD in packet
        self.record = Record.from_json(packet.text(RECORD) or remembered)
        self.lists = read_lists(packet)
        self._values = _users_values(packet, self.lists)

    def complete(self, change: Change, new: Record, *, checksum: bool) -> Change:
        """The change that stores the packet as it now is, with this record."""
        lists = read_lists(self.packet)
        stored = self.record if self._has_record else Record()
        if lists == self.lists and _essence(stored) == _essence(new):
            return replace(change, after=stored.tags, last_written=stored.to_json())
        return replace(
            change,
            added=difference(self.lists, lists),
            removed=difference(lists, self.lists),
            after=new.tags,
            last_written=new.to_json(),
            new_packet=self._verified_bytes(new, lists, checksum),
        )

    def _verified_bytes(self, new: Record, lists: Lists, checksum: bool) -> bytes:
        """Reads the new bytes back, to see that they hold every old value."""
        self.packet.remove(CHECKSUM)
        if new.tags:
            self.packet.set_text(RECORD, new.to_json())
        else:
            self.packet.remove(RECORD)
            self.packet.undeclare("photoclass")
        data = bytes_with_checksum(self.packet) if checksum else self.packet.to_bytes()
        written = Packet(data)
        if read_lists(written) != lists or _users_values(written, lists) != self._values:
            raise XmpError("the XMP could not be rewritten without changing other values")
        return data


def difference(before: Lists, after: Lists) -> dict[str, list[str]]:
    """The entries of `after` that `before` lacks."""
    known = set(entries(before))
    return by_list(entry for entry in entries(after) if entry not in known)


def _users_values(packet: Packet, lists: Lists) -> dict[str, object]:
    return {n: value for n, value in packet.values().items() if n not in (RECORD, CHECKSUM, *lists)}


def _essence(record: Record) -> object:
    """What is worth a rewrite. A new confidence or model is not."""
    tags = [replace(tag, confidence=0, model="") for tag in record.tags]
    return tags, record.extension if tags else ""
