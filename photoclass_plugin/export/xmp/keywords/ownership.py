"""Which entries of a packet's keyword lists are ours to take out."""

from collections.abc import Iterable, Sequence

from photoclass_plugin.export.xmp.keywords.lists import (
    FLAT,
    SEPARATORS,
    Entry,
    Lists,
    entries,
    fold,
    fold_path,
    path_of,
    spell,
)
from photoclass_plugin.export.xmp.keywords.overwrites import States
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.record import Record
from photoclass_plugin.records import Keyword, State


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


def _paths(some: Iterable[Entry]) -> set[Keyword]:
    return {path_of(entry) for entry in some if entry[0] != FLAT}
