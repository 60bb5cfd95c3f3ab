"""Seeds one photo's sidecars, and keeps what they copied up to date.

A sidecar hides its photo's own metadata, and perhaps an `IMG.xmp`. A value copied from those
follows them as long as nobody has changed it in the sidecar.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.changes import Draft, LastWritten
from photoclass_plugin.export.xmp.embedding.exiftool import ExifTool
from photoclass_plugin.export.xmp.files import permissions, sidecars
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.keywords.lists import (
    CATEGORIES,
    FLAT,
    HIERARCHY,
    MICROSOFT,
    SEPARATORS,
    TAGS_LIST,
    Lists,
    edit_list,
    entries,
    path_of,
    read_lists,
    translate,
)
from photoclass_plugin.export.xmp.keywords.ownership import spellings
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import Record, checksum_holds, digest
from photoclass_plugin.export.xmp.seeding import seeds
from photoclass_plugin.export.xmp.seeding.camera_values import time_taken, times_stated
from photoclass_plugin.export.xmp.seeding.seeds import KEEP_TEXTS, TEXTS, Seed
from photoclass_plugin.media.formats import is_raw
from photoclass_plugin.media.metadata import Blocks, read_blocks
from photoclass_plugin.media.sidecar_names import owns_short_name, siblings
from photoclass_plugin.records import Host

_MODE, _USUAL_MODE = "mode", 0o644
_EMPTY_SEED = digest(Packet().to_bytes())


class Seeder:
    """`own` and `shared` are as `sidecars.find` gives them."""

    def __init__(
        self,
        photo: Path,
        last_written: LastWritten,
        host: Host | None,
        tool: ExifTool,
        vocabulary: Vocabulary,
    ) -> None:
        self.photo, self.last_written, self.host, self.tool = photo, last_written, host, tool
        self.vocabulary = vocabulary
        self.own, self.shared = sidecars.find(photo)
        shorts = [each.file for each in self.own if sidecars.is_short(each.file, photo)]
        self._short = shorts[0] if shorts else self.shared

    def seed(self, file: Path) -> Seed:
        other = self._other(file)
        if other is None:
            return seeds.seed(self.blocks, self.host, self.vocabulary)
        record = self.last_written.get(other.file, "")
        theirs = seeds.from_sidecar(other.data, record, self.vocabulary, other.file != self.shared)
        return seeds.seed(self.blocks, self.host, self.vocabulary, theirs)

    def newer_seed(self, file: Path) -> Seed | None:
        try:
            return self.seed(file)
        except XmpError:
            return None  # The old seed is better than none.

    def mode(self, file: Path) -> int:
        """For a sidecar that we create."""
        hidden = [self._short] if self._short and not sidecars.is_short(file, self.photo) else []
        return permissions.mode_for(self.photo, [each for each in hidden if each.exists()])

    def new_mode(self, file: Path, draft: Draft) -> int | None:
        """For a sidecar that we created, if its sources' permissions have changed."""
        if (seeded := _seeded(draft)) is not None:
            given = _mode_in(seeded)
        else:  # Version 1 gave it the photo's.
            given = self.photo.stat().st_mode & 0o666
        return permissions.followed_mode(file, self.photo, given, self.mode(file))

    def digests(self, file: Path, seed: Seed) -> Lists:
        """For `Record.seeded`."""
        found = _digests(seed.packet)
        if (mode := self.mode(file)) != _USUAL_MODE:
            found[_MODE] = [f"{mode:o}"]
        return found

    def beneath(self, file: Path, own_lists: Lists) -> Lists:
        """The photo's keywords that show through a sidecar with these lists."""
        if not own_lists:
            return read_lists(self.seed(file).packet)
        try:
            lists = read_lists(seeds.users_packet(self.blocks, self.vocabulary))
        except XmpError:
            return {}  # Nothing that we add hides more than the sidecar's own lists do.
        higher = (TAGS_LIST, MICROSOFT, HIERARCHY)
        return {name: lists[name] for name in higher if name in lists and name not in own_lists}

    def follow(self, file: Path, draft: Draft) -> Record:
        """Brings up to date what we copied into a sidecar that others write to as well."""
        record, packet, last = draft.record, draft.packet, _seeded(draft)
        if not record.seed:
            return self._follow_started_lists(file, draft)
        if (seed := self.newer_seed(file)) is None:
            return replace(record, seeded=last)
        if last is None:
            last = self._first_digests(record, packet)
        lists = read_lists(seed.packet)
        values = {name: digests for name, digests in last.items() if name != _MODE}
        if _follow_values(packet, seed.packet, values):
            draft.reseeded()
        _follow_keywords(packet, lists, last, draft.lists, record)
        _start_tags_list(packet, lists, last)
        return replace(record, seeded=self.digests(file, seed))

    def _follow_started_lists(self, file: Path, draft: Draft) -> Record:
        """In the user's own sidecar, only the lists that we started hide anything."""
        record, packet, last = draft.record, draft.packet, _seeded(draft)
        started = record.new_lists & draft.lists.keys()
        theirs = {name: items for name, items in draft.lists.items() if name not in started}
        if record.tags and not started:
            return record
        try:
            lists = self.beneath(file, theirs)
        except XmpError:
            return replace(record, seeded=last)
        if last is not None:
            _follow_keywords(packet, lists, last, started, record)
        copied = dict(record.copied)
        for name in started:  # So that undo still knows them for copies.
            was, now = draft.lists[name], packet.items(name)
            kept = [item for item in copied.pop(name, ()) if item in now or item not in was]
            if items := kept + [item for item in now if item not in was]:
                copied[name] = items
        return replace(record, copied=copied, seeded=_list_digests(lists))

    def _first_digests(self, record: Record, packet: Packet) -> Lists:
        """Version 1 kept none. What is still as it is inside the photo, we must have copied."""
        if record.seed == _EMPTY_SEED:
            return {}
        held = _digests(packet)
        inside = _digests(seeds.users_packet(self.blocks, self.vocabulary))
        copied = {name: value for name, value in inside.items() if held.get(name) == value}
        return _digests(seeds.seed(self.blocks, self.host, self.vocabulary).packet) | copied

    def _other(self, file: Path) -> Sidecar | None:
        """Hosts look for the long name first, so only that hides the short one."""
        if self._short is None or sidecars.is_short(file, self.photo):
            return None
        other = Sidecar.load(self._short)
        # One that only we wrote says nothing of this photo.
        if checksum_holds(other.packet, other.data):
            return None
        return other if other.file != self.shared or self._is_same_shot(other.packet) else None

    def _is_same_shot(self, shared: Packet) -> bool:
        """Whether the shared `IMG.xmp` is about this picture, and not one that has its stem."""
        named, stated = shared.text(seeds.FOR_EXTENSION), times_stated(shared)
        if (taken := time_taken(self.blocks)) in stated:
            return True
        times = {}
        for sibling in siblings(self.photo):
            with suppress(XmpError, OSError):
                times[sibling] = ""
                times[sibling] = time_taken(read_blocks(sibling, self.tool.extract))
        owners = [sibling for sibling in times if owns_short_name(sibling, named)]
        if named or owners:
            return any(times[each] == taken and (taken or is_raw(each.name)) for each in owners)
        return stated.isdisjoint(times.values())  # It is as much this photo's as another's.

    @cached_property
    def blocks(self) -> Blocks:
        return read_blocks(self.photo, self.tool.extract)


def _seeded(draft: Draft) -> Lists | None:
    """A change in this alone rewrites no file, so the catalog's copy may be the newer."""
    last, record = draft.last_written, draft.record
    same_write = (last.writes, last.seed) == (record.writes, record.seed)
    return last.seeded if same_write and last.seeded is not None else record.seeded


def _mode_in(seeded: Lists) -> int:
    try:
        return int(seeded[_MODE][0], 8)
    except (LookupError, ValueError):
        return _USUAL_MODE


def _digests(packet: Packet) -> dict[str, list[str]]:
    """One for each keyword, and one for each other property, however a host lays it out."""
    values = {name: packet.leaves(name) for name in packet.names() if name not in SEPARATORS}
    found = {name: [_short(leaves)] for name, leaves in values.items() if leaves}
    return found | _list_digests(read_lists(packet))


def _list_digests(lists: Lists) -> dict[str, list[str]]:
    return {
        name: sorted({_short(path_of((name, item))) for item in items})
        for name, items in lists.items()
        if items
    }


def _follow_values(packet: Packet, seed: Packet, last: Lists) -> bool:
    """`last` has the digests of the previous seed. Says whether the packet has changed."""
    held, new = _digests(packet), _digests(seed)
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


def _follow_keywords(
    packet: Packet, new: Lists, last: Lists, names: Collection[str], record: Record
) -> None:
    """Adds to these lists what the photo has gained since `last`, and drops what it has lost."""
    ours = spellings([*record.markers(), *record.keywords()])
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


def _start_tags_list(packet: Packet, new: Lists, last: Lists) -> None:
    """For a photo that has gained one. It hides the hierarchy, so it starts with its keywords."""
    if new.get(TAGS_LIST) and TAGS_LIST not in last and TAGS_LIST not in packet:
        shown = entries({HIERARCHY: packet.items(HIERARCHY), TAGS_LIST: new[TAGS_LIST]})
        edit_list(packet, TAGS_LIST, translate(shown, TAGS_LIST))


def _short(value: object) -> str:
    return digest(ascii(value).encode())[:8]
