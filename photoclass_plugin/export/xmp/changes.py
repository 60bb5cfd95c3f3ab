"""Works out one file's new XMP, and proves that nothing else in it changes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.keywords.lists import Lists, by_list, entries, read_lists
from photoclass_plugin.export.xmp.keywords.ownership import latest_record, list_states, spellings
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import CHECKSUM, RECORD, Record, bytes_with_checksum
from photoclass_plugin.records import Keyword, Tag

LastWritten = Mapping[Path, str]
"""For each file with one photo's keywords, the `last_written` of the last Change applied to it.

It outlives our keywords and the file itself, since a host may bring either back.
"""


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
    mode: int | None = None
    """The sidecar's permission bits, if they change."""
    refusal: XmpError | None = None
    """Why the file cannot have its keywords. The photo's other changes are made first."""

    @property
    def writes(self) -> bool:
        """False when the file is right already, and only `last_written` is out of date."""
        return self.deleted or self.new_packet is not None


class Draft:
    """A packet on its way to a file, and what it held at the start."""

    def __init__(self, packet: Packet, last_written: str = "") -> None:
        self.packet = packet
        self.last_written = Record.from_json(last_written)
        self.record = latest_record(packet, self.last_written)
        self._stored = Record.of(packet)
        self.lists = read_lists(packet)
        self._values = _users_values(packet, self.lists)
        self._reseeded = False

    def reseeded(self) -> None:
        """Takes note that values copied from the photo have changed on purpose."""
        self._values, self._reseeded = _users_values(self.packet, read_lists(self.packet)), True

    def complete(self, change: Change, new: Record, *, checksum: bool) -> Change:
        """The change that stores the packet as it now is, with this record."""
        lists, stored = read_lists(self.packet), self._stored
        added, removed = difference(self.lists, lists), difference(lists, self.lists)
        # Files of version 1 get their marker with the next real change, and not all at once.
        spared = set() if stored.writes else spellings(new.markers())
        same_lists = lists.keys() == self.lists.keys() and not (removed or self._reseeded)
        if same_lists and spared.issuperset(entries(added)) and _says_the_same(stored, new):
            known = stored if stored.tags else replace(self.last_written, seed=new.seed)
            known = replace(known, seeded=new.seeded)
            return replace(change, after=stored.tags, last_written=known.to_json())
        new = replace(new, writes=new.writes + bool(new.tags), asked=None)
        return replace(
            change,
            added=added,
            removed=removed,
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


def to_remember(change: Change, asked: Sequence[Tag], last_written: str) -> Change:
    """Adds to `last_written` what only this catalog needs to know of the file."""
    if not change.after:
        last = Record.from_json(change.last_written or last_written)
        history = replace(last.with_tags(change.before or last.tags).history(), found=last.found)
        if change.last_written and last.seed and last.seeded is not None:  # Its copies stay.
            history = replace(history, seed=last.seed, seeded=last.seeded)
        return replace(change, last_written=history.to_json())
    if _essences(change.after) == _essences(asked) and (
        not change.after[0].picture or change.after[0].picture == asked[0].picture
    ):
        return change
    record = replace(Record.from_json(change.last_written), asked=tuple(asked))
    return replace(change, last_written=record.to_json())


def _essence(tag: Tag | None) -> object:
    """The part of a tag whose change is worth a rewrite. A new confidence or model is not."""
    return tag and (
        (tag.facet, tag.class_name, tag.state, tag.keyword),
        (tag.withheld, tag.negative, tag.answered_at),
    )


def _essences(tags: Sequence[Tag]) -> set[object]:
    return set(map(_essence, tags))


def _says_the_same(stored: Record, new: Record) -> bool:
    return _essences(stored.tags) == _essences(new.tags) and (
        not new.tags or (stored.extension == new.extension and stored.picture in ("", new.picture))
    )


def merge_tags(
    tags: Sequence[Tag],
    draft: Draft,
    vocabulary: Vocabulary,
    overrule: Collection[str],
    tags_list_ranks: bool,
) -> list[Tag]:
    """Lets catalogs share a file: each writes its own changes, and the others' stand.

    It is a three-way merge, whose base is what this catalog asked for last time.
    """
    asked, latest = draft.last_written.own_tags(), draft.record
    ours, base, theirs = (
        {vocabulary.key(t): t for t in each} for each in (tags, asked, latest.tags)
    )

    @cache
    def removed() -> set[Keyword]:
        states = list_states(draft.packet, draft.lists, latest, tags_list_ranks)
        return {keyword for state in states.values() for keyword in state.removed}

    merged = []
    for key in ours | theirs:
        tag, other = ours.get(key), theirs.get(key)
        stands = (
            _essence(tag) == _essence(base.get(key)) != _essence(other) and key[0] not in overrule
        )
        if stands and not (tag and tag.answered_at > (other.answered_at if other else 0)):
            tag = other
            if tag and tag.keyword in removed():
                tag = replace(tag, keyword=None, withheld=True)
        if tag:
            merged.append(tag)
    picture = tags[0].picture if tags else ""
    if not picture or (asked and asked[0].picture == picture and not overrule):
        picture = latest.picture or picture
    return [tag if tag.picture == picture else replace(tag, picture=picture) for tag in merged]
