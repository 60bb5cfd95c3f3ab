"""What photoclass notes in its own namespace, so that a file alone says what is ours in it."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.keywords.lists import (
    SEPARATORS,
    Entry,
    Lists,
    by_list,
    entries,
    spell,
)
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.records import Keyword, State, Tag

VERSION = 2
RECORD = "photoclass:Record"
CHECKSUM = "photoclass:Seal"
MAX_EARLIER = 12
_BLANK_CHECKSUM = "0" * 32
_REPEATED = ("facet", "state", "model")  # A label leaves these out if the one before has the same.


@dataclass(frozen=True)
class Record:
    tags: tuple[Tag, ...] = ()
    added: frozenset[Entry] = frozenset()
    """The entries that we put in for the tags."""
    found: frozenset[Entry] = frozenset()
    """The user's entries that could be mistaken for ours, or for a correction of ours."""
    copied: Lists = field(default_factory=dict)
    """For each list that was missing or empty, the user's keywords that we copied into it."""
    new_lists: frozenset[str] = frozenset()
    writes: int = 0
    """How often the record was written. Version 1, which had no marker keyword, counts as 0."""
    earlier: tuple[frozenset[Keyword], ...] = ()
    """The keywords of our earlier writes, which a host or a backup may yet bring back."""
    unmarked: frozenset[frozenset[Keyword]] = frozenset()
    """Those of the earlier writes that only version 1 made, and so without the marker."""
    written_back: frozenset[str] = frozenset()
    """The lists that went back to an earlier write, and that we have put right once."""
    removed: frozenset[Entry] = frozenset()
    """Our entries that the user took out. If one returns, they have changed their mind."""
    seed: str = ""
    """If we created the sidecar or the embedded packet, a digest of what it started with."""
    seeded: Lists | None = field(default=None, compare=False)
    """What the photo last gave the sidecar: each list's keywords, and a digest of other values."""
    extension: str = ""
    """In an `IMG.xmp`, which of the photos with that stem the record is about."""
    asked: tuple[Tag, ...] | None = field(default=None, compare=False)
    """Never in a file: this catalog's own tags, where it has let another catalog's stand."""

    @property
    def picture(self) -> str:
        return self.tags[0].picture if self.tags else ""

    def own_tags(self) -> tuple[Tag, ...]:
        return self.tags if self.asked is None else self.asked

    def keywords(self) -> list[Keyword]:
        return [tag.keyword for tag in self.tags if tag.keyword and not tag.withheld]

    def markers(self) -> list[Keyword]:
        """The root keyword that stands beside ours. A list that keeps it was not overwritten."""
        return sorted({keyword[:1] for keyword in self.keywords()})

    def former(self) -> set[Keyword]:
        return set[Keyword]().union(*self.earlier) - set(self.keywords())

    def with_tags(self, tags: Sequence[Tag]) -> "Record":
        """The record once these tags have taken the place of its own."""
        new = replace(self, tags=tuple(sorted(tags, key=lambda t: (t.facet, t.class_name or ""))))
        writes = dict.fromkeys((*self.earlier, frozenset(self.keywords())))
        earlier = [write for write in writes if write and write != set(new.keywords())]
        earlier = earlier[-MAX_EARLIER:]
        unmarked = (self.unmarked if self.writes else frozenset(writes)).intersection(earlier)
        return replace(new, earlier=tuple(earlier), unmarked=unmarked)

    def history(self) -> "Record":
        """What is still worth knowing when the file holds nothing of ours."""
        return Record(writes=self.writes, earlier=self.with_tags([]).earlier)

    def to_json(self) -> str:
        """The same text for the same record, and "" when there is nothing to say."""
        if not (self.tags or self.earlier or (self.seed and self.seeded)):
            return ""
        lists, now = sorted({name for name, _ in self.added}), frozenset(self.keywords())
        fields = {
            "version": VERSION,
            "picture": self.picture,
            "labels": _labels(self.tags),
            "lists": lists,
            "except": by_list(sorted(self.added ^ self._entries_in(lists))),
            "found": by_list(sorted(self.found)),
            "copied": dict(sorted(self.copied.items())),
            "new_lists": sorted(self.new_lists),
            "writes": self.writes,
            "earlier": [sorted(map("|".join, write ^ now)) for write in self.earlier],
            "unmarked": [at for at, write in enumerate(self.earlier) if write in self.unmarked],
            "written_back": sorted(self.written_back),
            "removed": by_list(sorted(self.removed)),
            "seed": self.seed,
            "extension": self.extension,
        }
        fields = {key: value for key, value in fields.items() if value}
        if self.seeded is not None:
            fields["seeded"] = dict(sorted(self.seeded.items()))
        if self.asked is not None:
            picture = self.asked[0].picture if self.asked else ""
            fields["asked"] = {"picture": picture, "labels": _labels(self.asked)}
        return json.dumps(fields)

    @classmethod
    def of(cls, packet: Packet) -> "Record":
        return cls.from_json(packet.text(RECORD))

    @classmethod
    def from_json(cls, text: str | None) -> "Record":
        if not text:
            return cls()
        try:
            fields = json.loads(text)
            if fields["version"] > VERSION:
                raise XmpError("a newer photoclass wrote these keywords: upgrade to change them")
            record = cls(
                tags=_tags(fields),
                found=_entries(fields.get("found", {})),
                copied=_lists(fields.get("copied", {})),
                new_lists=frozenset(_texts(fields.get("new_lists", []))),
                writes=_typed(fields.get("writes", 0), int),
                written_back=frozenset(_texts(fields.get("written_back", []))),
                removed=_entries(fields.get("removed", {})),
                seed=_typed(fields.get("seed", ""), str),
                seeded=_texts_by_name(fields["seeded"]) if "seeded" in fields else None,
                extension=_typed(fields.get("extension", ""), str),
                asked=_tags(fields["asked"]) if "asked" in fields else None,
            )
            now = frozenset(record.keywords())
            if fields["version"] == 1:
                added = _entries(fields.get("added", {}))
                former = map(_keyword, fields.get("former", []))
                earlier = [
                    frozenset({old, *(k for k in now if k[:-1] != old[:-1])}) for old in former
                ]
            else:
                added = record._entries_in(_texts(fields.get("lists", [])))
                added ^= _entries(fields.get("except", {}))
                earlier = [now ^ set(map(_keyword, _texts(e))) for e in fields.get("earlier", [])]
            unmarked = frozenset(earlier[at] for at in fields.get("unmarked", []))
            return replace(record, added=added, earlier=tuple(earlier), unmarked=unmarked)
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            raise XmpError(f"{RECORD} is damaged: remove that property to go on") from error

    def _entries_in(self, lists: Iterable[str]) -> frozenset[Entry]:
        keywords = [*self.markers(), *self.keywords()]
        return frozenset((name, spell(name, keyword)) for name in lists for keyword in keywords)


def holds(packet: Packet, last_written: str) -> bool:
    """Whether the packet has the very record that we last wrote."""
    return RECORD in packet and Record.of(packet) == Record.from_json(last_written)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[: len(_BLANK_CHECKSUM)]


def bytes_with_checksum(packet: Packet) -> bytes:
    """The packet with a digest of its own bytes, which a change by anyone else will break."""
    packet.set_text(CHECKSUM, _BLANK_CHECKSUM)
    head, _, tail = (data := packet.to_bytes()).rpartition(_BLANK_CHECKSUM.encode())
    packet.set_text(CHECKSUM, checksum := digest(data))
    return head + checksum.encode() + tail


def checksum_holds(packet: Packet, data: bytes) -> bool:
    """Whether nobody but photoclass has ever written these bytes."""
    stated = packet.text(CHECKSUM) or ""
    blanked = data.replace(stated.encode(), _BLANK_CHECKSUM.encode()) if stated else b""
    return stated == digest(blanked)


def _labels(tags: Sequence[Tag]) -> list[dict[str, object]]:
    labels, previous = [], dict[str, object]()
    for tag in tags:
        label: dict[str, object] = {
            "facet": tag.facet,
            "class": tag.class_name,
            "confidence": round(float(tag.confidence), 4),
            "state": tag.state,
            "model": tag.model,
        }
        optional = {
            "keyword": "|".join(tag.keyword or ()),
            "withheld": bool(tag.withheld),
            "negative": bool(tag.negative),
            "answered_at": tag.answered_at,
        }
        new = {key: value for key, value in label.items() if (key, value) not in previous.items()}
        labels.append(new | {key: value for key, value in optional.items() if value})
        previous = {key: label[key] for key in _REPEATED}
    return labels


def _tags(fields: Any) -> tuple[Tag, ...]:
    picture = _typed(_typed(fields, dict).get("picture", ""), str)
    tags, previous = [], dict[str, object]()
    for label in _typed(fields.get("labels", []), list):
        tags.append(_tag(label := previous | label, picture))
        previous = {key: label[key] for key in _REPEATED}
    return tuple(tags)


def _tag(label: Mapping[str, Any], picture: str) -> Tag:
    if not (0 <= label["confidence"] <= 1 and 0 <= label.get("answered_at", 0) < 2**40):
        raise ValueError("range")
    return Tag(
        facet=_typed(label["facet"], str),
        class_name=_typed(label["class"], str | None),
        confidence=float(label["confidence"]),
        state=State(label["state"]),
        model=_typed(label["model"], str),
        keyword=None if label.get("keyword") is None else _keyword(label["keyword"]),
        withheld=_typed(label.get("withheld", False), bool),
        negative=_typed(label.get("negative", False), bool),
        answered_at=label.get("answered_at", 0),
        picture=picture,
    )


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value


def _texts(values: Any) -> list[str]:
    return [_typed(value, str) for value in _typed(values, list)]


def _keyword(path: Any) -> Keyword:
    """Version 1 has the parts in a list."""
    if not path:
        raise ValueError("keyword")
    return tuple(path.split("|") if isinstance(path, str) else _texts(path))


def _lists(lists: Any) -> dict[str, list[str]]:
    if not _typed(lists, dict).keys() <= SEPARATORS.keys():
        raise ValueError("list")
    return _texts_by_name(lists)


def _texts_by_name(values: Any) -> dict[str, list[str]]:
    return {name: _texts(items) for name, items in _typed(values, dict).items()}


def _entries(lists: Any) -> frozenset[Entry]:
    return frozenset(entries(_lists(lists)))
