"""What photoclass notes in its own namespace, so that a file alone says what is ours in it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.lists import SEPARATORS, Entry, Lists, by_list, entries
from photoclass_plugin.export.xmp.packet import Packet
from photoclass_plugin.records import Keyword, State, Tag

VERSION = 1
RECORD = "photoclass:Record"
CHECKSUM = "photoclass:Seal"
_BLANK_CHECKSUM = "0" * 32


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
    former: frozenset[Keyword] = frozenset()
    """Keywords that we have replaced, and that darktable may yet write back."""
    seed: str = ""
    """If we created the sidecar or the embedded packet, a digest of what it started with."""
    extension: str = ""
    """In an `IMG.xmp`, which of the photos with that stem the record is about."""

    def keywords(self) -> list[Keyword]:
        return [tag.keyword for tag in self.tags if tag.keyword and not tag.withheld]

    def former_after(self, tags: Sequence[Tag]) -> frozenset[Keyword]:
        """`former` once these tags are written. What the owner removed, no host will write back."""
        withheld = {tag.facet for tag in tags if tag.withheld}
        retired = {tag.keyword for tag in self.tags if tag.keyword and tag.facet not in withheld}
        return (self.former | retired) - {tag.keyword for tag in tags}

    def to_json(self) -> str:
        """The same text for the same record, and "" when nothing of ours is left."""
        if not self.tags:
            return ""
        fields = {
            "version": VERSION,
            "labels": [_label(tag) for tag in self.tags],
            "added": by_list(sorted(self.added)),
            "found": by_list(sorted(self.found)),
            "copied": dict(sorted(self.copied.items())),
            "new_lists": sorted(self.new_lists),
            "former": sorted(self.former),
            "seed": self.seed,
            "extension": self.extension,
        }
        return json.dumps({key: value for key, value in fields.items() if value})

    @classmethod
    def from_json(cls, text: str | None) -> "Record":
        if not text:
            return cls()
        try:
            fields = json.loads(text)
            if fields["version"] > VERSION:
                raise XmpError("a newer photoclass wrote these keywords: upgrade to change them")
            return cls(
                tags=tuple(map(_tag, fields["labels"])),
                added=frozenset(entries(_lists(fields.get("added", {})))),
                found=frozenset(entries(_lists(fields.get("found", {})))),
                copied=_lists(fields.get("copied", {})),
                new_lists=frozenset(_texts(fields.get("new_lists", []))),
                former=frozenset(map(_keyword, fields.get("former", []))),
                seed=_typed(fields.get("seed", ""), str),
                extension=_typed(fields.get("extension", ""), str),
            )
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise XmpError(f"{RECORD} is damaged: remove that property to go on") from error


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
    checksum = packet.text(CHECKSUM)
    return bool(
        checksum and checksum == digest(data.replace(checksum.encode(), _BLANK_CHECKSUM.encode()))
    )


def _label(tag: Tag) -> dict[str, object]:
    return {
        "facet": tag.facet,
        "class": tag.class_name,
        "confidence": round(float(tag.confidence), 4),
        "state": tag.state,
        "model": tag.model,
        "keyword": tag.keyword,
        "withheld": bool(tag.withheld),
    }


def _tag(label: Any) -> Tag:
    if not 0 <= label["confidence"] <= 1:
        raise ValueError("confidence")
    return Tag(
        facet=_typed(label["facet"], str),
        class_name=_typed(label["class"], str | None),
        confidence=float(label["confidence"]),
        state=State(label["state"]),
        model=_typed(label["model"], str),
        keyword=None if label["keyword"] is None else _keyword(label["keyword"]),
        withheld=_typed(label["withheld"], bool),
    )


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value


def _texts(values: Any) -> list[str]:
    return [_typed(value, str) for value in _typed(values, list)]


def _keyword(parts: Any) -> Keyword:
    if not parts:
        raise ValueError("keyword")
    return tuple(_texts(parts))


def _lists(lists: Any) -> dict[str, list[str]]:
    if not _typed(lists, dict).keys() <= SEPARATORS.keys():
        raise ValueError("list")
    return {name: _texts(items) for name, items in lists.items()}
