"""Brings every target up to date with the catalog.

A photo stays in a target's outbox until its latest change is there, so any later run can finish
what a killed one began.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from photoclass_plugin.catalog import journal, outbox
from photoclass_plugin.catalog.database import Catalog, Db, batched
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.records import Progress
from photoclass_plugin.reports import Report

BATCH = 64

Imagine = Callable[[int, PhotoLabels], None]
"""Edits a photo's labels for a preview, without storing them."""
Strays = Mapping[str, Mapping[str, str]]
"""The stamps of sidecars that have no unchanged photo, by name without `.xmp` and folder."""


@dataclass
class Run:
    """One command's exporting, which `undo` can take back as a whole."""

    command: str
    report: Report = field(default_factory=Report)
    preview: bool = False
    """Changes are planned and counted, and none is made."""
    id: int | None = None
    superseded: set[int] = field(default_factory=set)
    """The contents that changed files had before."""

    def start(self, db: Db) -> int:
        self.id = self.id or journal.start_run(db, self.command)
        return self.id


class Target(Protocol):
    name: str

    def apply_settings(self) -> None:
        """Puts every photo in the outbox if the settings for this target have changed."""

    def export(
        self, photo_ids: Collection[int], imagine: Imagine | None, just_answered: bool
    ) -> None:
        """Takes in the edits made there, makes the changes, and settles the outbox."""

    def follow_moves(self, strays: Strays) -> None:
        """Called once a scan knows of every photo that has moved."""

    def finish(self, everything: bool) -> None:
        """Waits for the changes that `export` has only begun, or for all in the outbox."""


@dataclass
class Exporter:
    catalog: Catalog
    targets: Sequence[Target]
    run: Run
    progress: Progress

    def export(
        self, photo_ids: Iterable[int], imagine: Imagine | None = None, just_answered: bool = False
    ) -> None:
        for batch in batched(photo_ids, BATCH):
            for target in self.targets:
                target.export(batch, imagine, just_answered)

    def export_pending(self) -> None:
        """All that waits and has not failed."""
        for target in self.targets:
            (total, pages), done = outbox.due(self.catalog, target.name, BATCH), 0
            for page in pages:
                target.export(page, None, False)
                self.progress("Writing keywords", done := done + len(page), max(done, total))
            target.finish(everything=True)

    def finish(self) -> None:
        for target in self.targets:
            target.finish(everything=False)

    def apply_settings(self) -> None:
        with self.catalog.write() as db:
            outbox.keep_targets(db, [target.name for target in self.targets])
        for target in self.targets:
            target.apply_settings()

    def follow_moves(self, strays: Strays) -> None:
        for target in self.targets:
            target.follow_moves(strays)
