"""Puts our keywords into a packet's lists and takes them out, without harm to the user's."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.keywords import ownership
from photoclass_plugin.export.xmp.keywords.lists import (
    FLAT,
    HIERARCHY,
    MICROSOFT,
    TAGS_LIST,
    Entry,
    Lists,
    by_list,
    edit_list,
    entries,
    fold,
    fold_path,
    path_of,
    read_lists,
    spell,
    translate,
)
from photoclass_plugin.export.xmp.keywords.ownership import States, list_states
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import CHECKSUM, RECORD, Record
from photoclass_plugin.records import Keyword, State, Tag

_UNFIT = re.compile(r"[,|/\x00-\x1f\ud800-\udfff\ufffe\uffff]|^\s|\s$|^$")
_NO_VOCABULARY = Vocabulary({})


def check_keyword(keyword: Keyword) -> None:
    for part in keyword:
        if _UNFIT.search(part):
            raise XmpError(
                f"{part!r} cannot be a keyword: photo programs split keywords at commas, slashes "
                "and bars, and drop control characters and outer spaces"
            )


def retag(
    packet: Packet,
    old: Record,
    tags: Sequence[Tag],
    vocabulary: Vocabulary = _NO_VOCABULARY,
    tags_list_ranks: bool = False,
    beneath: Callable[[], Lists] = dict,
) -> Record:
    """Makes the packet's lists carry `tags` in place of `old.tags`, and returns the new record.

    `beneath` gives the keywords that hosts show only as long as the packet has no list of its own.
    """
    lists = read_lists(packet)
    states = list_states(packet, lists, old, tags_list_ranks)
    old = _without_overwritten(old, states, packet)
    new = _noting_edits(old, old.with_tags(tags), states)
    wanted = [*new.markers(), *new.keywords()]
    ours = ownership.ours(entries(lists), old, states)
    stay = ownership.staying(old, new, states)
    ruled_out = ownership.overruled(lists, new, vocabulary)
    leaving = (ours | ruled_out | ownership.retired(lists, old, vocabulary)) - stay
    for name, items in by_list(sorted(leaving)).items():
        edit_list(packet, name, [], items)
    telling = vocabulary.telling_words | {
        fold(part) for keyword in (*wanted, *new.former()) for part in keyword
    }
    if not wanted:
        _drop_started_lists(packet, old, {name for name, _ in leaving})
        found = _mentions(read_lists(packet), telling) - ours
        return replace(new, added=frozenset(), found=found, copied={}, new_lists=frozenset())

    gone = ours | leaving
    theirs = [entry for entry in entries(lists) if entry not in gone]
    unchanged = lists and old.keywords() == new.keywords()
    hidden = {} if TAGS_LIST in lists or unchanged else beneath()
    names = [FLAT, HIERARCHY]
    if TAGS_LIST in lists or (tags_list_ranks and {TAGS_LIST, MICROSOFT} & {*lists, *hidden}):
        names.append(TAGS_LIST)
    # The flat copies that a host made are noted, since later nothing may show that they are ours.
    added = {entry for entry in ours & stay if entry in old.added or entry[0] == FLAT}
    copied = dict(old.copied)
    for name in names:
        copies = []
        if not lists.get(name):
            shown = [entry for entry in entries(hidden) if not lists or entry[0] == name]
            copied[name] = copies = translate(theirs + shown, name)
        held = {item for item in lists.get(name) or copies if (name, item) not in leaving}
        spelled = dict.fromkeys(spell(name, keyword) for keyword in wanted)
        missing = [item for item in spelled if item not in held]
        added |= {(name, item) for item in missing}
        if copies or missing:
            edit_list(packet, name, copies + missing)

    new_lists = old.new_lists | {name for name in names if name not in lists}
    return replace(
        new,
        added=frozenset(added),
        found=_mentions(read_lists(packet), telling) - ours - added,
        copied={name: items for name, items in copied.items() if items or name not in new_lists},
        new_lists=new_lists,
    )


def strip(packet: Packet, vocabulary: Vocabulary) -> None:
    """Takes out all that is ours, going by the packet's own record or else by the words."""
    record = Record.of(packet)
    retag(packet, record if record.tags else _unrecorded(read_lists(packet), vocabulary), [])
    packet.remove(RECORD)
    packet.remove(CHECKSUM)


def make_way(packet: Packet, tags: Sequence[Tag], vocabulary: Vocabulary) -> None:
    """If a write of ours has lost its record, takes out the keywords that these tags replace."""
    if ownership.is_marked(lists := read_lists(packet), vocabulary):
        keys = {vocabulary.key(tag) for tag in tags if tag.keyword}
        replaced = [t for t in _unrecorded(lists, vocabulary).tags if vocabulary.key(t) in keys]
        retag(packet, Record(tuple(replaced), writes=1), [])


def _unrecorded(lists: Lists, vocabulary: Vocabulary) -> Record:
    """A record for our paths where there is none, as in a photo that a host has exported."""
    paths = dict.fromkeys(map(path_of, entries(lists)))
    known = ((path, vocabulary.classes.get(fold_path(path))) for path in paths)
    return Record(
        tuple(Tag(*of, 0, State.ACCEPTED, "", path) for path, of in known if of), writes=1
    )


def _without_overwritten(record: Record, states: States, packet: Packet) -> Record:
    """Whatever an overwritten list holds is the user's, even a word that we had added."""
    lost = {name for name, state in states.items() if state.overwritten}
    if not (lost and record.tags):
        return record
    record = replace(record, added=frozenset(e for e in record.added if e[0] not in lost))
    if RECORD in packet or not packet.names() or lost != states.keys():
        return record
    # Another program has replaced the whole file.
    return replace(record, copied={}, new_lists=frozenset(), seed="", seeded=None)


def _noting_edits(old: Record, new: Record, states: States) -> Record:
    wanted = new.keywords()
    removed = old.removed | {(n, spell(n, k)) for n, state in states.items() for k in state.removed}
    # A subject that has left search comes back when the user adds it again.
    unlisted = {tag.key for tag in new.tags if tag.withheld and tag.negative}
    removed |= ownership.spellings(t.keyword for t in old.tags if t.keyword and t.key in unlisted)
    written_back = old.written_back | {name for name, state in states.items() if state.gone_back}
    return replace(
        new,
        removed=removed - ownership.spellings(wanted),
        written_back=written_back if set(wanted) <= set(old.keywords()) else frozenset(),
    )


def _mentions(lists: Lists, words: set[str]) -> frozenset[Entry]:
    return frozenset(e for e in entries(lists) if not words.isdisjoint(fold_path(path_of(e))))


def _drop_started_lists(packet: Packet, record: Record, edited: set[str]) -> None:
    """Removes the lists that were there only for our keywords, unless someone has used them."""
    lists = read_lists(packet)
    # Hosts start lists of their own for nothing but our keyword.
    started = record.new_lists | (edited - {FLAT, HIERARCHY, *record.copied})
    untouched = {
        name
        for name in lists.keys() & {*started, *record.copied}
        if set(lists[name]) == set(record.copied.get(name, ()))
    }
    # If the list that we copied from has been emptied since, the copy is all that is left.
    source_lost = FLAT not in untouched and not any(map(lists.get, lists.keys() - untouched))
    for name in untouched:
        if lists[name] and source_lost:
            continue
        if name in started:
            packet.remove(name)
        else:
            edit_list(packet, name, [], lists[name])
