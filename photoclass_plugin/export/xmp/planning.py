"""Chooses the files that carry one photo's keywords, and plans the change to each."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from photoclass_plugin.errors import NoSidecarError, XmpError
from photoclass_plugin.export.xmp import hosts
from photoclass_plugin.export.xmp.changes import Change, Draft, difference, merge_tags, to_remember
from photoclass_plugin.export.xmp.embedding import embedder
from photoclass_plugin.export.xmp.files import atomic, sidecars
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.keywords.lists import FLAT, HIERARCHY, Lists, by_list, read_lists
from photoclass_plugin.export.xmp.keywords.tagging import check_keyword, make_way, retag
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import RECORD, Record, checksum_holds, digest, holds
from photoclass_plugin.export.xmp.seeding import seeds
from photoclass_plugin.export.xmp.seeding.seeder import Seeder
from photoclass_plugin.export.xmp.seeding.seeds import Seed
from photoclass_plugin.media.sidecar_names import long_names, owns_short_name, short_names
from photoclass_plugin.records import State, Tag


class Planner:
    def __init__(self, seeder: Seeder, overrule: Collection[str], undo: bool) -> None:
        self._seeder, self._photo, self._last_written = seeder, seeder.photo, seeder.last_written
        self._vocabulary, self._overrule, self._undo = seeder.vocabulary, overrule, undo
        self._tags_list_ranks = hosts.reads_tags_list(seeder.host)
        self._refusals: list[tuple[Path, XmpError]] = []

    def plan(self, tags: Sequence[Tag], embed: bool) -> list[Change]:
        """Existing sidecars are kept up to date, even if the keywords go inside the photo."""
        photo, last_written, own = self._photo, self._last_written, self._seeder.own
        embedded = bool(Record.from_json(last_written.get(photo)).tags)
        inside = embed and embedder.is_safe(self._seeder.tool, photo, embedded)
        for tag in tags:
            check_keyword(tag.keyword or ())
        if self._seeder.host == "lightroom" and tags and not (embed and embedder.suits(photo)):
            adobe = any(sidecars.is_short(sidecar.file, photo) for sidecar in own)
            if obstacle := hosts.lightroom_obstacle(photo, adobe):
                raise XmpError(obstacle)
        changes = [self._update(sidecar, tags) for sidecar in own]
        if not tags:  # Only undo reaches what was embedded earlier, if embedding is now off.
            inside = photo.exists() and (inside or (self._undo and (embedded or self._is_inside())))
        if inside:
            changes.append(self._update_inside(tags))
        elif not own and _worth_a_new_packet(tags):
            changes.append(self._create(tags))
        planned = {photo, *(change.file for change in changes)}
        for file in sorted(last_written.keys() - planned):
            if not tags or sidecars.could_belong(file, photo):
                changes.append(self._release(file, planned))
        changes = [to_remember(each, tags, last_written.get(each.file, "")) for each in changes]
        return self._due(changes)

    def _is_inside(self) -> bool:
        with suppress(XmpError):
            return embedder.suits(self._photo) and embedder.has_our_record(self._seeder.blocks)
        return False

    def _due(self, changes: Sequence[Change]) -> list[Change]:
        """The changes that do anything. A refusal comes last, so that it holds up no other file."""
        due, refusals = [], list(self._refusals)
        for change in changes:
            last = self._last_written.get(change.file, "")
            existing = change.writes and not (change.created or change.embedded)
            if existing and (reason := atomic.protection(change.file, change.mode)):
                refusals.append(
                    (change.file, XmpError(f"{change.file.name} was left alone: {reason}"))
                )
                change = Change(change.file, mode=change.mode, last_written=last)
            if change.writes or change.mode is not None or change.last_written != last:
                due.append(change)
        if not refusals:
            return due
        file, error = refusals[-1]
        if not due:
            raise error
        known = {**self._last_written, **{change.file: change.last_written for change in due}}
        return [*due, Change(file, refusal=error, last_written=known.get(file, ""))]

    def _create(self, tags: Sequence[Tag]) -> Change:
        photo, seeder = self._photo, self._seeder
        short = self._seeder.host == "captureone" and not seeder.shared and owns_short_name(photo)
        file = photo.with_name((short_names if short else long_names)(photo.name)[0])
        if (seed := seeder.seed(file)).obstacle:
            raise NoSidecarError(seed.obstacle)
        change = Change(file, created=True, photo=photo, mode=seeder.mode(file))
        return self._start(change, seed, Record.from_json(self._last_written.get(file)), tags)

    def _start(self, change: Change, seed: Seed, old: Record, tags: Sequence[Tag]) -> Change:
        """Makes a sidecar afresh."""
        packet, seeded = seed.packet, self._seeder.digests(change.file, seed)
        start = replace(old.history(), seed=digest(packet.to_bytes()), seeded=seeded)
        if extension := sidecars.claim(change.file, self._photo):
            packet.set_text(seeds.FOR_EXTENSION, self._photo.suffix[1:])
        draft = Draft(packet)
        new = self._retag(packet, replace(start, extension=extension), tags, dict)
        return draft.complete(change, new, checksum=True)

    def _update(self, sidecar: Sidecar, tags: Sequence[Tag]) -> Change:
        file, seeder = sidecar.file, self._seeder
        draft = Draft(sidecar.packet, self._last_written.get(file, ""))
        old, tags = draft.record, self._merged(draft, tags)
        change = Change(file, before=old.tags, photo=self._photo, old_packet=sidecar.data)
        # Our copies outlast our keywords, since the sidecar would hide the photo's own values.
        has_copies = old.seed and sidecar in seeder.own and self._photo.exists()
        if has_copies and (RECORD in draft.packet or not old.tags):
            change = replace(change, mode=seeder.new_mode(file, draft))
        only_ours = checksum_holds(sidecar.packet, sidecar.data) and not file.is_symlink()
        seed = seeder.newer_seed(file) if only_ours and tags else None
        if seed and seed.obstacle and len(seeder.own) == 1:
            self._refusals.append((file, NoSidecarError(seed.obstacle)))
        if only_ours and (not tags or (seed and seed.obstacle)):
            return replace(change, deleted=True, removed=by_list(sorted(old.added)))
        if seed and digest(seed.packet.to_bytes()) != old.seed:
            change, lists = self._start(change, seed, old, tags), read_lists(seed.packet)
            added, removed = difference(draft.lists, lists), difference(lists, draft.lists)
            return replace(change, added=added, removed=removed)
        if seed:
            old = replace(old, seeded=seeder.digests(file, seed))
        elif (tags or has_copies) and not only_ours:
            old = seeder.follow(file, draft)
        new = self._retag(sidecar.packet, old, tags, lambda: seeder.beneath(file, draft.lists))
        new = replace(new, extension=sidecars.claim(file, self._photo))
        return draft.complete(change, new, checksum=only_ours)

    def _update_inside(self, tags: Sequence[Tag]) -> Change:
        photo, blocks = self._photo, self._seeder.blocks
        draft = Draft(embedder.editable_packet(blocks), self._last_written.get(photo, ""))
        old, tags = draft.record, self._merged(draft, tags)
        if not blocks.xmp:
            old = replace(old, seed=digest(b""))
            tags = tags if _worth_a_new_packet(tags) else []

        def outside() -> Lists:
            return dict.fromkeys((FLAT, HIERARCHY), seeds.keywords_outside_xmp(blocks))

        change = Change(photo, embedded=True, before=old.tags, photo=photo, old_packet=blocks.xmp)
        new = self._retag(draft.packet, old, tags, outside)
        change = draft.complete(change, new, checksum=False)
        if change.writes:
            embedder.check(photo)
            if old.seed and not draft.packet.names():
                return replace(change, new_packet=b"")
        return change

    def _release(self, file: Path, planned: Collection[Path]) -> Change:
        """Takes our part out of a file that is no longer this photo's, if it has our record."""
        if file.is_file() and not any(other.exists() and file.samefile(other) for other in planned):
            with suppress(XmpError):  # Its own photo reports what is wrong with it.
                sidecar = Sidecar.load(file)
                if holds(sidecar.packet, self._last_written[file]):
                    return self._update(sidecar, [])
        return Change(file, photo=self._photo)

    def _merged(self, draft: Draft, tags: Sequence[Tag]) -> Sequence[Tag]:
        # Another catalog's keywords are not ours to write back: it may have undone them.
        if not tags and (self._undo or RECORD not in draft.packet):
            return []
        return merge_tags(tags, draft, self._vocabulary, self._overrule, self._tags_list_ranks)

    def _retag(
        self, packet: Packet, old: Record, tags: Sequence[Tag], beneath: Callable[[], Lists]
    ) -> Record:
        if not (old.tags or old.earlier):
            make_way(packet, tags, self._vocabulary)
        return retag(packet, old, tags, self._vocabulary, self._tags_list_ranks, beneath)


def _worth_a_new_packet(tags: Sequence[Tag]) -> bool:
    """A sidecar that the owner deleted is not made again only to note that it was."""
    return any(not tag.withheld or tag.state == State.CONFIRMED for tag in tags)
