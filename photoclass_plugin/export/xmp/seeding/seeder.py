"""What a sidecar stands in front of: its photo's own metadata, and perhaps an `IMG.xmp`."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.changes import Draft, LastWritten
from photoclass_plugin.export.xmp.embedding.exiftool import ExifTool
from photoclass_plugin.export.xmp.files import permissions, sidecars
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.keywords.lists import (
    HIERARCHY,
    MICROSOFT,
    TAGS_LIST,
    Entry,
    Lists,
    read_lists,
)
from photoclass_plugin.export.xmp.keywords.ownership import spellings
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import Record, checksum_holds, digest
from photoclass_plugin.export.xmp.seeding import refreshing, seeds
from photoclass_plugin.export.xmp.seeding.seeds import Seed
from photoclass_plugin.media.metadata import Blocks, read_blocks
from photoclass_plugin.records import Host

_MODE, _USUAL_MODE = "mode", 0o644
_EMPTY_SEED = digest(Packet().to_bytes())


class Seeder:
    def __init__(self, photo: Path, last_written: LastWritten, host: Host | None, tool: ExifTool):
        self._photo, self._last_written, self._host, self._tool = photo, last_written, host, tool
        self.own, self.shared = sidecars.find(photo)
        shorts = [each.file for each in self.own if sidecars.is_short(each.file, photo)]
        self._short = shorts[0] if shorts else self.shared

    def seed(self, file: Path) -> Seed:
        other = self._other(file)
        if other is None:
            return seeds.seed(self._blocks, self._host)
        record = self._last_written.get(other.file, "")
        theirs = seeds.from_sidecar(other.data, record, own=other.file != self.shared)
        return seeds.seed(self._blocks, self._host, theirs)

    def newer_seed(self, file: Path) -> Seed | None:
        try:
            return self.seed(file)
        except XmpError:
            return None  # The old seed is better than none.

    def mode(self, file: Path) -> int:
        """For a sidecar that we create."""
        hidden = [self._short] if self._short and not sidecars.is_short(file, self._photo) else []
        return permissions.mode_for(self._photo, [each for each in hidden if each.exists()])

    def new_mode(self, file: Path, draft: Draft) -> int | None:
        """For a sidecar that we created, if its sources' permissions have changed."""
        if (seeded := _seeded(draft)) is not None:
            given = _mode_in(seeded)
        else:  # Version 1 gave it the photo's.
            given = self._photo.stat().st_mode & 0o666
        return permissions.followed_mode(file, self._photo, given, self.mode(file))

    def digests(self, file: Path, seed: Seed) -> Lists:
        """For `Record.seeded`."""
        found = refreshing.digests(seed.packet)
        if (mode := self.mode(file)) != _USUAL_MODE:
            found[_MODE] = [f"{mode:o}"]
        return found

    def beneath(self, file: Path, own_lists: Lists) -> Lists:
        """The photo's keywords that show through a sidecar with these lists."""
        if not own_lists:
            return read_lists(self.seed(file).packet)
        try:
            lists = read_lists(seeds.users_packet(self._blocks))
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
        if refreshing.follow_values(packet, seed.packet, values):
            draft.reseeded()
        refreshing.follow_keywords(packet, lists, last, draft.lists, _ours(record))
        refreshing.start_tags_list(packet, lists, last)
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
            refreshing.follow_keywords(packet, lists, last, started, _ours(record))
        copied = dict(record.copied)
        for name in started:  # So that undo still knows them for copies.
            was, now = draft.lists[name], packet.items(name)
            kept = [item for item in copied.pop(name, ()) if item in now or item not in was]
            if items := kept + [item for item in now if item not in was]:
                copied[name] = items
        return replace(record, copied=copied, seeded=refreshing.list_digests(lists))

    def _first_digests(self, record: Record, packet: Packet) -> Lists:
        """Version 1 kept none. What is still as it is inside the photo, we must have copied."""
        if record.seed == _EMPTY_SEED:
            return {}
        held = refreshing.digests(packet)
        inside = refreshing.digests(seeds.users_packet(self._blocks))
        copied = {name: value for name, value in inside.items() if held.get(name) == value}
        return refreshing.digests(seeds.seed(self._blocks, self._host).packet) | copied

    def _other(self, file: Path) -> Sidecar | None:
        """Hosts look for the long name first, so only that hides the short one."""
        if self._short is None or sidecars.is_short(file, self._photo):
            return None
        other = Sidecar.load(self._short)
        # One that only we wrote says nothing of this photo.
        return None if checksum_holds(other.packet, other.data) else other

    @cached_property
    def _blocks(self) -> Blocks:
        return read_blocks(self._photo, self._tool.extract)


def _seeded(draft: Draft) -> Lists | None:
    """A change in this alone rewrites no file, so the catalog's copy may be the newer."""
    last, record = draft.last_written, draft.record
    same_write = (last.writes, last.seed) == (record.writes, record.seed)
    return last.seeded if same_write and last.seeded is not None else record.seeded


def _ours(record: Record) -> set[Entry]:
    return spellings([*record.markers(), *record.keywords()])


def _mode_in(seeded: Lists) -> int:
    try:
        return int(seeded[_MODE][0], 8)
    except (LookupError, ValueError):
        return _USUAL_MODE
