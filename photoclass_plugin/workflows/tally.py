"""Counts what a run has tagged or followed, and a Live Photo once."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from photoclass_plugin.catalog import labels, pairs, photos
from photoclass_plugin.catalog.database import Db, batched
from photoclass_plugin.ingest.identity import Arrival
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.reports import Report


@dataclass
class Tally:
    report: Report
    models: ActiveModels
    _videos: list[int] = field(default_factory=list)
    _moved_stills: set[int] = field(default_factory=set)

    def add(self, photo_id: int, arrival: Arrival, photo: PhotoLabels, blank: bool) -> None:
        if arrival.moved or arrival.touched:
            return
        if arrival.video:  # A still may yet claim it.
            self._videos.append(photo_id)
        else:
            self._classified(photo, blank)

    def add_moves(self, db: Db, arrivals: Mapping[int, Arrival]) -> None:
        if moved := [at for at, how in arrivals.items() if how.moved]:
            stills = pairs.stills_of(db, moved)
            self.report.moved += len({stills.get(at, at) for at in moved} - self._moved_stills)
            self.report.gone = max(0, self.report.gone - len(moved))
            self._moved_stills.update(stills.values())

    def finish(self, db: Db) -> None:
        for some in batched(self._videos):
            stored = labels.load(db, some)
            for video in photos.find(db, photos.with_id(some) & photos.IS_PRESENT):
                self._classified(stored[video.id], video.blank)

    def _classified(self, photo: PhotoLabels, blank: bool) -> None:
        self.report.classified += 1
        self.report.blank += blank
        self.report.count_labels(photo.resolve(self.models.facets))
