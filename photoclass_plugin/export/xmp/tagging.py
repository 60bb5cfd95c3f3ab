"""Puts our keywords into a packet's lists and takes them out, without harm to the user's."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.lists import (
    FLAT,
    HIERARCHY,
    MICROSOFT,
    SEPARATORS,
    TAGS_LIST,
    Entry,
    Lists,
    by_list,
    edit_list,
    entries,
    fold,
    path_of,
    read_lists,
    spell,
    translate,
)
from photoclass_plugin.export.xmp.packet import Packet
from photoclass_plugin.export.xmp.record import CHECKSUM, RECORD, Record
from photoclass_plugin.records import Keyword, State, Tag

_UNFIT = re.compile(r"[,|/\x00-\x1f\ud800-\udfff\ufffe\uffff]|^\s|\s$|^$")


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
    *,
    words: Collection[str] = (),
    tags_list_ranks: bool = False,
    beneath: Callable[[], Lists] = dict,
) -> Record:
    """Makes the packet's lists carry `tags` in place of `old.tags`, and returns the new record.

    `words` are the flat keywords of every class. `beneath` gives the keywords that hosts show
    only as long as the packet has no list of its own.
    """
    in_order = tuple(sorted(tags, key=lambda tag: tag.facet))
    new = replace(old, tags=in_order, former=old.former_after(tags))
    wanted = new.keywords()
    lists = read_lists(packet)
    ours = _ours(entries(lists), old)
    stay = {entry for keyword in wanted for entry in _traces(keyword)}
    leaving = (ours - stay) | _overruled(lists, old, new)
    for name, items in by_list(sorted(leaving)).items():
        edit_list(packet, name, [], items)
    telling = [*words, *(part for keyword in (*wanted, *new.former) for part in keyword)]
    if not wanted:
        _drop_carrier_lists(packet, old, {name for name, _ in leaving})
        found = _mentions(read_lists(packet), telling)
        return replace(new, added=frozenset(), found=found, copied={}, new_lists=frozenset())

    gone = ours | leaving
    theirs = [entry for entry in entries(lists) if entry not in gone]
    hidden = {} if TAGS_LIST in lists or (lists and old.keywords() == wanted) else beneath()
    names = [FLAT, HIERARCHY]
    if TAGS_LIST in lists or (tags_list_ranks and {TAGS_LIST, MICROSOFT} & {*lists, *hidden}):
        names.append(TAGS_LIST)
    copied, added = dict(old.copied), set(old.added & ours & stay)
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


def strip(packet: Packet) -> None:
    """Takes out all that is ours, going by the packet's own record."""
    retag(packet, Record.from_json(packet.text(RECORD)), [])
    packet.remove(RECORD)
    packet.remove(CHECKSUM)


def _traces(keyword: Keyword) -> set[Entry]:
    """Every entry that we, or a host that copies our keyword, may write for it."""
    parents = [keyword[:length] for length in range(1, len(keyword) + 1)]
    return {(name, spell(name, path)) for name in SEPARATORS for path in parents}


def _mentions(lists: Lists, words: Iterable[str]) -> frozenset[Entry]:
    folded = set(map(fold, words))
    return frozenset(e for e in entries(lists) if not folded.isdisjoint(map(fold, path_of(e))))


def _has_path(some: Iterable[Entry], keyword: Keyword) -> bool:
    return any(entry[0] != FLAT and path_of(entry) == keyword for entry in some)


def _ours(present: Sequence[Entry], record: Record) -> set[Entry]:
    """The entries that we added, and the copies that hosts have made of them."""
    written_back = [keyword for keyword in record.former if _has_path(present, keyword)]
    ours = set(record.added)
    for keyword in [*record.keywords(), *written_back]:
        if not _has_path(record.found, keyword):
            # A host that flattens the path writes the root too. Without it, "scene" is the user's.
            flattened = (FLAT, keyword[0]) in present
            parents = set() if flattened else {(FLAT, part) for part in keyword[:-1]}
            ours |= _traces(keyword) - parents
    # A keyword that the user had in one list is still theirs when a host copies it to another.
    had = {path_of(entry) for entry in record.found}
    ours = {entry for entry in ours if entry in record.added or path_of(entry) not in had}
    # A flat keyword is the user's too, once they have filed the same word in a hierarchy.
    newer = [entry for entry in set(present) - ours - record.found if entry[0] != FLAT]
    claimed = {(FLAT, part) for entry in newer for part in path_of(entry)}
    return (ours - claimed) & set(present)


def _overruled(lists: Lists, old: Record, new: Record) -> set[Entry]:
    """Our path for a class that the owner chose in a host, and has since changed their mind on."""
    chosen = {tag.facet: tag.class_name for tag in new.tags if tag.state == State.CONFIRMED}
    paths = {
        tag.keyword
        for tag in old.tags
        if tag.state == State.CONFIRMED and chosen.get(tag.facet, tag.class_name) != tag.class_name
    }
    return {entry for entry in entries(lists) if entry[0] != FLAT and path_of(entry) in paths}


def _drop_carrier_lists(packet: Packet, record: Record, edited: set[str]) -> None:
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
