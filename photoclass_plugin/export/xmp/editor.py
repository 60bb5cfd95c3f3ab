"""Reads, plans and writes the keywords of photos. The library's one way into XMP."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.changes import Change, LastWritten
from photoclass_plugin.export.xmp.embedding import embedder, exiftool
from photoclass_plugin.export.xmp.files import atomic, sidecars
from photoclass_plugin.export.xmp.keywords.user_edits import Reading, read_edits
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.planning import Planner
from photoclass_plugin.export.xmp.record import RECORD, Record, holds
from photoclass_plugin.export.xmp.seeding import seeds
from photoclass_plugin.export.xmp.seeding.seeder import Seeder
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.media.metadata import Blocks, read_blocks
from photoclass_plugin.records import Host, Tag


class Editor:
    """Different photos may be planned and applied on different threads at once."""

    def __init__(self, host: Host | None, embed: bool, vocabulary: Vocabulary) -> None:
        self._host, self._embed, self._vocabulary = host, embed, vocabulary
        self._tool = exiftool.ExifTool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._tool.close()

    def read(self, photo: Path, last_written: LastWritten) -> Reading:
        """What our namespace records, and what other programs have done to our keywords."""
        with _reporting_memory_errors():
            packets = {sidecar.file: sidecar.packet for sidecar in sidecars.find(photo)[0]}
            blocks = None
            if self._embed and embedder.suits(photo):
                packets[photo] = self._embedded(photo)
            elif not last_written and embedder.suits(photo):  # A lost catalog may have embedded.
                with suppress(XmpError, OSError):
                    blocks = read_blocks(photo, self._tool.extract)
                    if embedder.has_our_record(blocks):
                        packets = {photo: seeds.embedded_packet(blocks)} | packets
            reading = read_edits(photo, packets, last_written, self._vocabulary, self._host)
            return replace(reading, blocks=blocks)

    def plan(
        self,
        photo: Path,
        tags: Sequence[Tag],
        last_written: LastWritten,
        *,
        overrule: Collection[str] = (),
        undo: bool = False,
        blocks: Blocks | None = None,
    ) -> list[Change]:
        """The changes that make the photo's XMP carry these tags.

        What another catalog wrote stands, unless our tag has changed since our last plan, is the
        newer answer, or is of a facet in `overrule`. With `undo` and no tags, everything goes,
        from inside the photo too.
        """
        with _reporting_memory_errors():
            seeder = Seeder(photo, last_written, self._host, self._tool, self._vocabulary)
            if blocks:
                seeder.blocks = blocks
            return Planner(seeder, overrule, undo).plan(tags, self._embed)

    def apply(self, change: Change) -> None:
        """Atomic. Fails, with nothing changed, if the file is no longer as `plan` found it."""
        file, data = change.file, change.new_packet

        def unchanged() -> bool:
            return atomic.read_sidecar(file) == change.old_packet

        if change.refusal:
            raise change.refusal
        if change.mode is not None and not change.created:
            file.chmod(change.mode)
        if change.deleted:
            atomic.delete(file, unchanged)
        elif data is None:
            return
        elif change.embedded:
            embedder.write(self._tool, file, change.old_packet, data)
        elif change.created:
            if sidecars.find(change.photo)[0]:
                raise XmpError(atomic.CHANGED)
            atomic.create(file, data, like=change.photo, mode=change.mode)
            atomic.backdate(file, data, change.photo)
        else:
            atomic.replace(file, io.BytesIO(data), unchanged, exact=False)

    def was_made(self, file: Path, last_written: str) -> bool:
        """Whether a Change with this `file` and `last_written` was applied before a kill."""
        tagless = not Record.from_json(last_written).tags
        if not atomic.exists(file):
            return tagless
        packet = self._embedded(file) if is_image(file.name) else sidecars.Sidecar.load(file).packet
        return RECORD not in packet if tagless else holds(packet, last_written)

    def tidy(self, file: Path) -> None:
        """Removes the temporary files that a killed `apply` on this file left."""
        atomic.tidy(file)
        if embedder.suits(file):
            exiftool.remove_workspaces(file)

    def _embedded(self, photo: Path) -> Packet:
        return seeds.embedded_packet(read_blocks(photo, self._tool.extract))


@contextmanager
def _reporting_memory_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise XmpError("its XMP is too large for the memory that is free") from None
