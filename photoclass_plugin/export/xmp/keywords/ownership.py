"""What has become of our keywords in a packet's lists, and which entries are ours to take out.

The user's removal of a keyword differs from an overwrite, which is a save by a program that had
never read it. Only the first keeps the marker: our root keyword, which stands beside the others.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from photoclass_plugin.export.xmp.keywords.lists import (
    FLAT,
    HIERARCHY,
    SEPARATORS,
    TAGS_LIST,
    Entry,
    Lists,
    entries,
    fold,
    fold_path,
    path_of,
    spell,
)
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import RECORD, Record
from photoclass_plugin.records import Keyword, State


@dataclass(frozen=True)
class ListState:
    """What has happened to our keywords in one list since we wrote them."""

    overwritten: bool = False
    removed: frozenset[Keyword] = frozenset()
    """Taken out by the user."""
    unseen: frozenset[Keyword] = frozenset()
    """Missing, because the list has gone back to an earlier write."""
    returned: frozenset[Keyword] = frozenset()
    """Those of that earlier write which we had taken out."""
    like_removal: bool = False
    """Whether taking out the unseen keywords would have left the list just so."""

    @property
    def gone_back(self) -> bool:
        return bool(self.unseen or self.returned)


States = dict[str, ListState]
"""By list."""


def latest_record(packet: Packet, last_written: Record) -> Record:
    """The packet's own record, unless it has lost it or is a backup from before our last write."""
    if RECORD not in packet:
        return last_written
    stored = Record.of(packet)
    if not _is_backup(stored, last_written):
        return stored
    return replace(
        stored,
        tags=last_written.tags,
        writes=last_written.writes,
        earlier=last_written.earlier,
        unmarked=last_written.unmarked,
        written_back=last_written.written_back,
        removed=frozenset(),
    )


def _is_backup(stored: Record, last: Record) -> bool:
    def newest_answer(record: Record) -> float:
        return max((tag.answered_at for tag in record.tags), default=0)

    # Another catalog's write counts on from ours, or else has started the file anew.
    if not last.tags or newest_answer(stored) > newest_answer(last):
        return False
    keywords = set(stored.keywords())
    if not last.writes:
        return not stored.writes and keywords in last.earlier
    return stored.writes < last.writes and keywords in (*last.earlier, set(last.keywords()), set())


def list_states(packet: Packet, lists: Lists, record: Record, tags_list_ranks: bool) -> States:
    """Each list by itself, since a host rewrites only those that it knows."""
    if not (record.tags or record.earlier):
        return {}
    names = [HIERARCHY, FLAT]
    if (tags_list_ranks and TAGS_LIST in lists) or TAGS_LIST in dict(record.added):
        names.append(TAGS_LIST)
    states = {name: _list_state(name, lists, record) for name in names}
    tree, flat = states[HIERARCHY], states[FLAT]

    # A flat word does not show whose it is, so the hierarchy settles what is in doubt.
    parts = {part for item in lists.get(HIERARCHY, ()) for part in path_of((HIERARCHY, item))}
    unfiled = {FLAT: [word for word in lists.get(FLAT, ()) if word not in parts]}
    if tree.overwritten and record.writes and not _has_marker(FLAT, unfiled, record):
        states[FLAT] = ListState(overwritten=True)
    elif flat.removed:
        words = {fold(keyword[-1]) for keyword in tree.unseen | tree.removed}
        states[FLAT] = replace(
            flat, removed=frozenset(k for k in flat.removed if fold(k[-1]) not in words)
        )

    if not record.writes and RECORD in packet and len(record.keywords()) == 1:
        # Version 1 has no marker. Only darktable and Immich save without reading first.
        by_darktable = any(name.startswith("darktable:") for name in packet.names())
        for name, state in states.items():
            blind = not tree.overwritten if name == TAGS_LIST else by_darktable
            if state.overwritten and not blind:
                states[name] = ListState(removed=_missing(name, lists, record))
    return states


def _list_state(name: str, lists: Lists, record: Record) -> ListState:
    current, former = set(record.keywords()), record.former()
    items = set(map(fold, lists.get(name, ())))
    held = {keyword for keyword in current | former if fold(spell(name, keyword)) in items}
    held -= {keyword for keyword in former if (name, spell(name, keyword)) in record.removed}
    theirs = {fold(item) for source, item in record.found if source == name}
    if name == FLAT:  # darktable flattens the user's paths too.
        roots = {keyword[0] for keyword in current | former}
        paths = (path_of(entry) for entry in entries(lists) if entry[0] != FLAT)
        theirs |= {fold(part) for path in paths if path[0] not in roots for part in path}
    ours = {keyword for keyword in held if fold(spell(name, keyword)) not in theirs}
    # Each write of ours had the marker. Once we have none here, a path without it is the user's.
    if not _has_marker(name, lists, record) and (not ours or (record.writes and not current)):
        return ListState(overwritten=True)

    missing, returned = frozenset(current - held), frozenset(ours - current)
    # A list with the marker has not gone back to a write that had none. Hosts flatten paths, so
    # in the flat list only the hierarchy can tell.
    is_new = _has_marker(HIERARCHY if name == FLAT else name, lists, record) and not returned
    possible = (write for write in record.earlier if not (is_new and write in record.unmarked))
    base = next((write for write in possible if ours <= write <= held), None)
    if base is None and returned and name != FLAT:  # The user has changed that earlier write too.
        base = min((write for write in record.earlier if ours <= write), key=len, default=None)
        base = base or frozenset(ours)
    if base is None or (name == FLAT and not missing):
        return ListState(removed=missing)
    return ListState(False, missing & base, missing - base, returned, like_removal=is_new)


def _missing(name: str, lists: Lists, record: Record) -> frozenset[Keyword]:
    items = set(map(fold, lists.get(name, ())))
    return frozenset(k for k in record.keywords() if fold(spell(name, k)) not in items)


def _has_marker(name: str, lists: Lists, record: Record) -> bool:
    roots = {fold(keyword[0]) for keyword in (*record.keywords(), *record.former())}
    # A root that the user had as a keyword before us outlasts an overwrite.
    roots -= {fold(item) for source, item in record.found if source in (name, HIERARCHY)}
    # In version 1, a flat root is only what a host made of our path.
    return bool(record.writes) and not roots.isdisjoint(map(fold, lists.get(name, ())))


def is_marked(lists: Lists, vocabulary: Vocabulary) -> bool:
    """Whether a hierarchy has the marker, for a packet of which there is no record."""
    return any(name != FLAT and fold(item) in vocabulary.roots for name, item in entries(lists))


def spellings(keywords: Iterable[Keyword]) -> set[Entry]:
    return {(name, spell(name, keyword)) for keyword in keywords for name in SEPARATORS}


def _traces(keywords: Iterable[Keyword]) -> set[Entry]:
    """Every entry that we, or a host that copies our keywords, may write for them."""
    return spellings({each[:end] for each in keywords for end in range(1, len(each) + 1)})


def ours(present: Sequence[Entry], record: Record, states: States) -> set[Entry]:
    """The entries that we added, and the copies that hosts have made of them."""
    if not (record.tags or record.earlier):
        return set()
    current, former = record.keywords(), record.former()
    paths = _paths(present)
    returned = (former & paths).union(*(state.returned for state in states.values()))
    keywords = {*current, *returned} - _paths(record.found)
    roots = {keyword[0] for keyword in (*current, *former)}
    flattened = _flattened([item for name, item in present if name == FLAT], paths & keywords)
    copies = {entry for entry in _traces(keywords) if flattened or entry[0] != FLAT}
    copies |= spellings(keywords | {(root,) for root in roots})
    # A keyword that the user had in one list is still theirs when a host copies it to another.
    had = {path_of(entry) for entry in record.found}
    copies = {entry for entry in copies if path_of(entry) not in had}
    lost = {name for name, state in states.items() if state.overwritten}
    found = {entry for entry in record.added | copies if entry[0] not in lost} & set(present)
    # A flat keyword is the user's too, once they have filed the same word in a hierarchy.
    newer = _paths(set(present) - found - record.found)
    return found - {(FLAT, part) for path in newer if path[0] not in roots for part in path}


def _flattened(flat: list[str], keywords: set[Keyword]) -> bool:
    """Whether a host has put every part of our paths in the flat list, and not the user "scene"."""
    places = {item: at for at, item in enumerate(flat)}
    if not all(part in places for keyword in keywords for part in keyword):
        return False
    # A host makes the list anew. What the user types comes after the root and word that we wrote.
    appended = all(places[k[0]] < places[k[-1]] <= places[k[1]] for k in keywords if k[1:])
    return not appended or flat in (sorted(flat), sorted(flat, key=fold))


def staying(old: Record, new: Record, states: States) -> set[Entry]:
    """The entries that may stay under the new record, if they are there."""
    keywords = set(new.keywords())
    for name in old.written_back & new.written_back & states.keys():
        if new.tags and keywords.isdisjoint(states[name].unseen):
            keywords |= states[name].returned  # We have put this list right once, and now give in.
    dropped = set(old.keywords()) - keywords
    return (_traces(keywords) - spellings(dropped)) | spellings(keywords)


def overruled(lists: Lists, new: Record, vocabulary: Vocabulary) -> set[Entry]:
    """Our paths, whoever added them, for the classes that the owner's last answer rules out."""
    answers = [t for t in new.tags if t.answered_at or t.state == State.CONFIRMED]
    chosen = {tag.facet: tag.class_name for tag in answers if not tag.withheld}
    denied = {(tag.facet, tag.class_name) for tag in answers if not (tag.keyword or tag.withheld)}

    def is_ruled_out(facet: str, name: str) -> bool:
        if facet in vocabulary.exclusive:
            return chosen.get(facet, name) != name
        return (facet, name) in denied

    return {
        entry
        for entry in (entries(lists) if answers else ())
        if (known := vocabulary.classes.get(fold_path(path_of(entry)))) and is_ruled_out(*known)
    }


def retired(lists: Lists, old: Record, vocabulary: Vocabulary) -> set[Entry]:
    """Our paths, whoever added them, for the classes that have been renamed or removed."""
    gone = set(map(fold_path, old.keywords())) - vocabulary.classes.keys()
    paths = entries(lists) if gone and vocabulary.classes else ()
    return {entry for entry in paths if entry[0] != FLAT and fold_path(path_of(entry)) in gone}


def _paths(some: Iterable[Entry]) -> set[Keyword]:
    return {path_of(entry) for entry in some if entry[0] != FLAT}
