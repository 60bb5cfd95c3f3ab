"""Tells what another program has done to the keywords that we wrote."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from photoclass_plugin.export.xmp import files, hosts, sidecars
from photoclass_plugin.export.xmp.changes import LastWritten
from photoclass_plugin.export.xmp.lists import (
    TAGS_LIST,
    Entry,
    Lists,
    entries,
    fold,
    path_of,
    read_lists,
    spell,
)
from photoclass_plugin.export.xmp.packet import Packet
from photoclass_plugin.export.xmp.record import RECORD, Record
from photoclass_plugin.records import Host, Keyword, State, Tag

Vocabulary = Mapping[str, Mapping[str, Keyword]]
"""The keyword of each class of each facet."""


@dataclass(frozen=True)
class Edit:
    """Our keyword for the class `was` was removed, or swapped for that of the sibling `now`."""

    facet: str
    was: str | None
    now: str | None
    file_gone: bool


@dataclass(frozen=True)
class Reading:
    tags: Sequence[Tag]
    """What our namespace records, which is enough to rebuild a lost catalog."""
    edits: Sequence[Edit]


def read_carriers(
    photo: Path,
    packets: Mapping[Path, Packet],
    last_written: LastWritten,
    vocabulary: Vocabulary,
    host: Host | None,
) -> Reading:
    """Where a photo's files disagree, the owner's word wins, and a swap wins over a removal."""
    tags: dict[str, Tag] = {}
    edits: dict[str, Edit] = {}
    for file, packet in packets.items():
        record = Record.from_json(packet.text(RECORD) or last_written.get(file))
        claim = sidecars.claim(file, photo)
        if claim and record.extension not in ("", claim):
            continue
        lists = read_lists(packet)
        for tag in record.tags:
            if tag.facet not in tags or tags[tag.facet].state != State.CONFIRMED == tag.state:
                tags[tag.facet] = tag
            written = _is_written(tag)
            if tag.withheld or (
                written and _is_removed(tag, lists, record, RECORD in packet, host)
            ):
                siblings = vocabulary.get(tag.facet, {}).items()
                now = _newcomer(lists, record, {n: k for n, k in siblings if n != tag.class_name})
                if now or (written and tag.facet not in edits):
                    edits[tag.facet] = Edit(tag.facet, tag.class_name, now, file_gone=False)
    for file, text in last_written.items():
        if sidecars.could_belong(file, photo) and not files.exists(file):
            for tag in Record.from_json(text).tags:
                if _is_written(tag) and tag.facet not in tags:
                    edits[tag.facet] = Edit(tag.facet, tag.class_name, None, file_gone=True)
    return Reading(list(tags.values()), list(edits.values()))


def _is_written(tag: Tag) -> bool:
    return bool(tag.keyword) and not tag.withheld


def _is_removed(
    tag: Tag, lists: Lists, record: Record, kept_record: bool, host: Host | None
) -> bool:
    """Each host edits the lists that it knows, so a removal from any one of ours is a removal."""
    keyword = tag.keyword or ()
    watched = {name for name, item in record.added | record.found if item == spell(name, keyword)}
    if not kept_record:
        watched &= lists.keys()  # A program that drops our namespace drops others it does not know.
    if TAGS_LIST in lists and hosts.reads_tags_list(host):
        watched.add(TAGS_LIST)
    return not watched or not all(_holds(lists, name, keyword) for name in watched)


def _holds(lists: Lists, name: str, keyword: Keyword) -> bool:
    return fold(spell(name, keyword)) in map(fold, lists.get(name, ()))


def _paths(some: Iterable[Entry]) -> set[Keyword]:
    return {tuple(map(fold, path_of(entry))) for entry in some}


def _newcomer(lists: Lists, record: Record, siblings: Mapping[str, Keyword]) -> str | None:
    """The one sibling class whose keyword has appeared since we wrote, as a path or else flat."""
    before = _paths(record.added | record.found)
    fresh = _paths(entries(lists)) - before
    old_words = {part for path in before for part in path}
    # darktable flattens "places|indoor" too, and that says nothing about our facet.
    old_words |= {part for path in fresh if len(path) > 1 for part in path}
    folded = {name: tuple(map(fold, keyword)) for name, keyword in siblings.items()}
    classes = [name for name, path in folded.items() if path in fresh] or [
        name for name, path in folded.items() if path[-1:] in fresh and path[-1] not in old_words
    ]
    return classes[0] if len(classes) == 1 else None
