"""Keeps what a sidecar copied from its photo up to date, once another program has saved to it.

A value follows the photo as long as nobody has changed it in the sidecar.
"""

from collections.abc import Collection

from photoclass_plugin.export.xmp.keywords.lists import (
    CATEGORIES,
    FLAT,
    HIERARCHY,
    SEPARATORS,
    TAGS_LIST,
    Entry,
    Lists,
    edit_list,
    entries,
    path_of,
    read_lists,
    translate,
)
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import digest
from photoclass_plugin.export.xmp.seeding.seeds import KEEP_TEXTS, TEXTS


def digests(packet: Packet) -> dict[str, list[str]]:
    """One for each keyword, and one for each other property, however a host lays it out."""
    values = {name: packet.leaves(name) for name in packet.names() if name not in SEPARATORS}
    found = {name: [_short(leaves)] for name, leaves in values.items() if leaves}
    return found | list_digests(read_lists(packet))


def list_digests(lists: Lists) -> dict[str, list[str]]:
    return {
        name: sorted({_short(path_of((name, item))) for item in items})
        for name, items in lists.items()
        if items
    }


def follow_values(packet: Packet, seed: Packet, last: Lists) -> bool:
    """`last` has the digests of the previous seed. Says whether the packet has changed."""
    held, new = digests(packet), digests(seed)
    if any(held.get(name) not in (last.get(name), new.get(name)) for name in TEXTS):
        new.pop(KEEP_TEXTS, None)  # darktable must read the text that someone has put here.
        last = {**last, KEEP_TEXTS: held.get(KEEP_TEXTS, [])}
    names = [name for name in dict.fromkeys((*new, *last)) if name not in SEPARATORS]
    if "darktable:xmp_version" in packet and KEEP_TEXTS in names:
        names.remove(KEEP_TEXTS)
    stale = [name for name in names if held.get(name) == last.get(name) != new.get(name)]
    for name in stale:
        packet.remove(name)
        if name in new:
            packet.copy_from(seed, [name])
    if KEEP_TEXTS in stale:
        packet.undeclare("darktable")
    return bool(stale)


def follow_keywords(
    packet: Packet, new: Lists, last: Lists, names: Collection[str], ours: Collection[Entry]
) -> None:
    """Adds to these lists what the photo has gained since `last`, and drops what it has lost."""
    for name in (name for name in names if name != CATEGORIES):
        like = name if name == FLAT else HIERARCHY  # In place of a list that the photo lacks.
        wanted = new.get(name) or translate(entries({like: new.get(like, ())}), name)
        before = set(last.get(name) or last.get(like, ()))
        lost = before - {_short(path_of((name, item))) for item in wanted}
        held = packet.items(name)
        drop = [i for i in held if _short(path_of((name, i))) in lost and (name, i) not in ours]
        add = [i for i in wanted if _short(path_of((name, i))) not in before and i not in held]
        if add or drop:
            edit_list(packet, name, add, drop)


def start_tags_list(packet: Packet, new: Lists, last: Lists) -> None:
    """For a photo that has gained one. It hides the hierarchy, so it starts with its keywords."""
    if new.get(TAGS_LIST) and TAGS_LIST not in last and TAGS_LIST not in packet:
        shown = entries({HIERARCHY: packet.items(HIERARCHY), TAGS_LIST: new[TAGS_LIST]})
        edit_list(packet, TAGS_LIST, translate(shown, TAGS_LIST))


def _short(value: object) -> str:
    return digest(ascii(value).encode())[:8]
