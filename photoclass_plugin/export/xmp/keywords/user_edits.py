"""Tells what the user has done to our keywords in other programs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from photoclass_plugin.export.xmp import hosts
from photoclass_plugin.export.xmp.changes import LastWritten
from photoclass_plugin.export.xmp.files import atomic, sidecars
from photoclass_plugin.export.xmp.keywords.lists import (
    FLAT,
    Entry,
    Lists,
    entries,
    fold_path,
    path_of,
    read_lists,
)
from photoclass_plugin.export.xmp.keywords.ownership import (
    States,
    is_marked,
    latest_record,
    list_states,
)
from photoclass_plugin.export.xmp.keywords.vocabulary import Key, Vocabulary
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import RECORD, Record
from photoclass_plugin.media.metadata import Blocks
from photoclass_plugin.records import Host, Keyword, State, Tag, time_after


@dataclass(frozen=True)
class Edit:
    """The keyword of the class `was` was removed, or that of `now` was added, or both.

    Both is a swap, which only an exclusive facet has. Overwrites are not edits.
    """

    facet: str
    was: str | None
    now: str | None
    file_gone: bool = False
    """The user deleted the sidecar, which says nothing about the class."""
    doubtful: bool = False
    """The list went back to an earlier write a second time. Accept that, but learn nothing."""
    like_removal: bool = field(default=False, compare=False)
    """It is doubtful, but the list is just as the user's removal would have left it."""
    answered_at: float = field(default=0, compare=False)
    """The file's mtime, or just after the newest answer in the file if that is later."""


@dataclass(frozen=True)
class Reading:
    tags: Sequence[Tag]
    """What our namespace records, which is enough to rebuild a lost catalog."""
    edits: Sequence[Edit]
    """At most one for an exclusive facet, and one for each class of any other."""
    picture: str = ""
    """The `Tag.picture` of the record, if it has one."""
    blocks: Blocks | None = field(default=None, compare=False, repr=False)
    """The photo's metadata if it was read, so that planning need not read it again."""


def read_edits(
    photo: Path,
    packets: Mapping[Path, Packet],
    last_written: LastWritten,
    vocabulary: Vocabulary,
    host: Host | None,
) -> Reading:
    """Where a photo's files disagree, the newest answer wins, and a swap wins over a removal."""
    tags: list[Tag] = []
    edits: list[Edit] = []
    for file, packet in packets.items():
        record = latest_record(packet, Record.from_json(last_written.get(file)))
        claim = sidecars.claim(file, photo)
        if claim and record.extension not in ("", claim):
            continue
        tags += record.tags
        edits += _edits(file, packet, record, vocabulary, host)
    if not tags:
        for file, text in last_written.items():
            if sidecars.could_belong(file, photo) and not atomic.exists(file):
                lost = Record.from_json(text).own_tags()
                edits += [Edit(tag.facet, tag.class_name, None, file_gone=True) for tag in lost]

    def key(edit: Edit) -> Key:
        return edit.facet, None if edit.facet in vocabulary.exclusive else edit.was or edit.now

    tags.sort(key=lambda tag: (tag.answered_at, tag.state == State.CONFIRMED))
    edits.sort(key=lambda edit: (bool(edit.now), not edit.doubtful, edit.answered_at))
    newest = {vocabulary.key(tag): tag for tag in tags}
    return Reading(
        sorted(newest.values(), key=lambda tag: (tag.facet, tag.class_name or "")),
        list({key(edit): edit for edit in edits}.values()),
        next((tag.picture for tag in tags if tag.picture), ""),
    )


def _edits(
    file: Path, packet: Packet, record: Record, vocabulary: Vocabulary, host: Host | None
) -> Iterator[Edit]:
    lists = read_lists(packet)
    states = list_states(packet, lists, record, hosts.reads_tags_list(host))
    removed = {keyword for state in states.values() for keyword in state.removed}
    again = [states[name] for name in record.written_back & states.keys()]
    given_up = {keyword for state in again for keyword in state.unseen}
    is_backup = RECORD in packet and Record.of(packet).writes < record.writes if again else False
    left_out = {k for state in again if state.like_removal and not is_backup for k in state.unseen}
    added = _added(lists, record, states, vocabulary)
    # A late copy or a backup knows nothing of the answers given since.
    blind = all(state.overwritten for state in states.values()) and RECORD not in packet
    seen = max((tag.answered_at for tag in record.tags if not blind), default=0)

    def timed(edit: Edit) -> Edit:
        return replace(edit, answered_at=time_after(seen, file.stat().st_mtime))

    for tag in record.tags:
        gone = tag.keyword in removed or tag.keyword in given_up
        now = None
        if tag.facet in vocabulary.exclusive and (gone or tag.withheld):
            classes = added.pop(tag.facet, [])
            if not classes and (tag.keyword in removed or tag.withheld):
                classes = _added_flat(lists, record, vocabulary.exclusive[tag.facet])
                classes = [name for name in classes if name != tag.class_name]
            now = classes[0] if len(classes) == 1 else None
        if gone or now:
            doubtful = not now and tag.keyword not in removed
            was = None if now == tag.class_name else tag.class_name
            yield timed(Edit(tag.facet, was, now, False, doubtful, tag.keyword in left_out))
    for facet, classes in added.items():
        if len(classes) == 1 or facet not in vocabulary.exclusive:
            yield from (timed(Edit(facet, None, name)) for name in classes)


def _added(
    lists: Lists, record: Record, states: States, vocabulary: Vocabulary
) -> dict[str, list[str]]:
    """By facet, the classes whose full path has appeared since we wrote."""
    if not (record.tags or record.earlier) and is_marked(lists, vocabulary):
        return {}  # It is a write of ours that has lost its record.
    known = _paths(record.added | record.found) | set(map(fold_path, record.keywords()))
    former = {fold_path(keyword): keyword for keyword in record.former()}
    found: set[tuple[str, str]] = set()
    for name in lists.keys() - {FLAT}:
        paths = _paths(entries({name: lists[name]}))
        for path in (paths - known) & vocabulary.classes.keys():
            if path not in former or (name in states and former[path] not in states[name].returned):
                found.add(vocabulary.classes[path])
    by_facet: dict[str, list[str]] = {}
    for facet, class_name in sorted(found):
        by_facet.setdefault(facet, []).append(class_name)
    return by_facet


def _added_flat(lists: Lists, record: Record, classes: Mapping[str, Keyword]) -> list[str]:
    """Those whose flat word has appeared since we wrote, and is part of no path."""
    before = _paths(record.added | record.found)
    fresh = _paths(entries(lists)) - before
    # darktable flattens "places|indoor" too, and that says nothing about our facet.
    taken = {part for path in fresh if len(path) > 1 for part in path}
    taken |= {part for path in before for part in path}
    words = {name: fold_path(keyword)[-1] for name, keyword in classes.items()}
    return [name for name, word in words.items() if (word,) in fresh and word not in taken]


def _paths(some: Iterable[Entry]) -> set[Keyword]:
    return {fold_path(path_of(entry)) for entry in some}
