"""Keeps the XMP target away from photos whose files are not ours to write."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from photoclass_plugin.catalog import journal, labels, outbox, photos
from photoclass_plugin.catalog.database import Catalog, Db
from photoclass_plugin.export.exporter import Imagine, Run, Strays, Target
from photoclass_plugin.media.sidecar_names import sidecar_stamp

LeftOut = Callable[[Db, Collection[photos.Photo]], set[int]]


@dataclass
class Restricted:
    """`undo` still takes back what was written earlier."""

    catalog: Catalog
    target: Target
    run: Run
    left_out: LeftOut | None
    """None leaves out every photo."""

    def __post_init__(self) -> None:
        self.name = self.target.name

    def apply_settings(self) -> None:
        if self.left_out:
            self.target.apply_settings()
        else:
            with self.catalog.write() as db:
                outbox.apply_settings(db, self.name, "off")

    def follow_moves(self, strays: Strays) -> None:
        if self.left_out:
            self.target.follow_moves(strays)

    def finish(self, everything: bool) -> None:
        self.target.finish(everything)

    def export(
        self, photo_ids: Collection[int], imagine: Imagine | None, just_answered: bool
    ) -> None:
        with self.catalog.read() as db:
            found = photos.by_id(db, photo_ids)
            skipped = self.left_out(db, found.values()) if self.left_out else set(found)
            if self.run.command == "undo":
                written = journal.last_written(db, self.name, skipped)
                skipped = {at for at in skipped if not written[at]}
        if skipped and not imagine:
            # With their stamps noted, the next scan does not take these for edited.
            stamps = {at: sidecar_stamp(found[at].folder, found[at].name) for at in skipped}
            with self.catalog.write() as db:
                waiting = outbox.entries(db, self.name, skipped).values()
                outbox.conclude(db, [(entry, None) for entry in waiting])
                photos.update_each(db, "sidecar_stamp", stamps)
                edited = [at for at in skipped if stamps[at] != found[at].sidecar_stamp]
                photos.mark_metadata_due(db, edited)
                labels.end_forcing(db, skipped)
        if ours := [at for at in photo_ids if at not in skipped]:
            self.target.export(ours, imagine, just_answered)
