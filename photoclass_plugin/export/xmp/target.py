"""Makes XMP agree with the catalog, reading before writing. Each change is journalled first."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from photoclass_plugin.catalog import contents, journal, labels, outbox, photos
from photoclass_plugin.catalog.database import Catalog, Db
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.config import Config
from photoclass_plugin.errors import FileError, NoSidecarError, XmpError, cause_of
from photoclass_plugin.export.exporter import Imagine, Run, Strays
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.readback import date_after, take_reading, take_return
from photoclass_plugin.export.xmp.changes import Change
from photoclass_plugin.export.xmp.editor import Editor
from photoclass_plugin.export.xmp.files.atomic import CHANGED
from photoclass_plugin.export.xmp.files.delay import SidecarDelay
from photoclass_plugin.export.xmp.files.moving import TARGET, carry_sidecars, untangle
from photoclass_plugin.export.xmp.files.sidecars import is_short
from photoclass_plugin.export.xmp.keywords.user_edits import Reading
from photoclass_plugin.export.xmp.record import Record
from photoclass_plugin.export.xmp.same_picture import copies_left, own_part, with_picture
from photoclass_plugin.labels import PhotoLabels
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.media.sidecar_names import sidecar_stamp
from photoclass_plugin.records import Tag, digest, inode_of, is_unchanged, stamp_of

WRITERS = 4  # Their time goes into waiting for the disk.


@dataclass
class _Job:
    """One photo's way through a batch."""

    photo: photos.Photo
    last_written: dict[Path, str]
    content: contents.Content | None
    stamp: str = ""
    """Taken before reading and again after writing, so that no edit in between counts as seen."""
    sidecar_changed: bool = False
    reading: Reading | None = None
    foreign_facets: set[str] = field(default_factory=set)
    """Those in which the file's record is about another picture."""
    changes: list[Change] = field(default_factory=list)
    entries: list[int] = field(default_factory=list)
    made: int = 0
    rewritten: tuple[os.stat_result, bytes] | None = None
    error: str | None = None
    declined: bool = False

    @property
    def path(self) -> Path:
        return Path(photos.path_of(self.photo))

    @property
    def gained_sidecar(self) -> bool:
        now, before = (s.replace("/", " ").split() for s in (self.stamp, self.photo.sidecar_stamp))
        return len(now) > len(before)

    def stamp_now(self) -> str:
        return sidecar_stamp(self.photo.folder, self.photo.name)

    def attempt(self, action: Callable[..., Any], *arguments: Any) -> None:
        try:
            action(self, *arguments)
        except (FileError, OSError) as error:
            self.error, self.declined = cause_of(error), isinstance(error, NoSidecarError)


@dataclass
class XmpTarget:
    catalog: Catalog
    config: Config
    keywords: Keywords
    editor: Editor
    run: Run
    lock: AbstractContextManager[Any]
    delay: SidecarDelay
    name: str = TARGET

    def apply_settings(self) -> None:
        config, mark = self.config, " embed"
        settings = digest((config.host, config.embed, config.review_keyword, config.keywords))
        with self.catalog.write() as db:
            last = outbox.apply_settings(db, TARGET, settings + mark * config.embed)
        if last.endswith(mark) and not config.embed:
            self.run.report.notes.append(
                "Keywords already embedded in photos stay, and will not be kept up to date. To"
                " move them to sidecars: `photoclass undo --all --yes`, then"
                " `photoclass scan --restore`."
            )

    def follow_moves(self, strays: Strays) -> None:
        if not self.run.preview:
            with self.lock:
                self._finish_interrupted()
                untangle(self.catalog, strays)

    def finish(self, everything: bool) -> None:
        """`export` leaves nothing under way."""

    def export(
        self, photo_ids: Collection[int], imagine: Imagine | None, just_answered: bool
    ) -> None:
        with self.lock:
            if not self.run.preview:
                self._finish_interrupted()
                carry_sidecars(self.catalog, photo_ids)
            jobs = [job for job in self._load(photo_ids) if not self._still_waits(job)]
            if not imagine:
                self._read_back(jobs, just_answered)
            with self.catalog.read() as db:
                waiting = outbox.entries(
                    db, TARGET, photo_ids
                )  # First, so no later change is lost.
                known = labels.load(db, photo_ids)
            for job in jobs:
                if not job.error:
                    job.attempt(self._plan, known[job.photo.id], imagine)
            jobs = [job for job in jobs if not self._is_early(job)]
            if not self.run.preview:
                self._make_changes([job for job in jobs if job.changes])
            if not imagine:
                self._conclude(jobs, waiting)
        self._count(jobs)

    def _finish_interrupted(self) -> None:
        """Finds out whether the changes that a killed run announced were made, and tidies up."""
        with self.catalog.read() as db:
            entries = journal.unfinished(db, TARGET)
        made, not_made = list[int](), list[int]()
        for entry in entries:
            with suppress(FileError, OSError):
                os.stat(os.path.dirname(entry.file))  # While it is offline, there is no telling.
                self.editor.tidy(Path(entry.file))
                was_made = self.editor.was_made(Path(entry.file), entry.last_written)
                (made if was_made else not_made).append(entry.id)
        if made or not_made:
            with self.catalog.write() as db:
                journal.conclude(db, made, not_made)

    def _load(self, photo_ids: Collection[int]) -> list[_Job]:
        with self.catalog.read() as db:
            written = journal.last_written(db, TARGET, photo_ids)
            found = photos.by_id(db, photo_ids).values()
            stored = contents.by_id(db, [photo.content_id for photo in found])
            written |= copies_left(db, TARGET, [photo for photo in found if not written[photo.id]])
        return [_Job(photo, written[photo.id], stored.get(photo.content_id)) for photo in found]

    def _read_back(self, jobs: Sequence[_Job], just_answered: bool) -> None:
        def take(photo_id: int, photo: PhotoLabels) -> None:
            reading, job = told[photo_id]
            written_before = bool(job.last_written)
            if written_before and job.gained_sidecar and self.run.command != "undo":
                take_return(photo, reading, self.keywords)
            if just_answered:
                date_after(photo, reading)
            take_reading(photo, reading, self.keywords, written_before, self.run.report)

        told: dict[int, tuple[Reading, _Job]] = {}
        for job in jobs:
            job.attempt(self._read)
            if job.reading and (job.reading.tags or job.reading.edits):
                told[job.photo.id] = job.reading, job
        if told:
            with self.catalog.write() as db:
                labels.revise(db, told, take)

    def _read(self, job: _Job) -> None:
        job.stamp = job.stamp_now()
        job.sidecar_changed = job.stamp != job.photo.sidecar_stamp
        if os.path.exists(job.path):
            job.reading = reading = self.editor.read(job.path, job.last_written)
            if job.content:
                job.reading, job.foreign_facets = own_part(reading, job.content, job.last_written)

    def _plan(self, job: _Job, photo: PhotoLabels, imagine: Imagine | None) -> None:
        if imagine:
            imagine(job.photo.id, photo)
        last = (t for text in job.last_written.values() for t in Record.from_json(text).own_tags())
        tags, undo = self.keywords.tags(photo, last), self.run.command == "undo"
        if job.photo.presence == Presence.PAIRED:  # A Live Photo's keywords go with its still.
            tags = []
        if tags and not (imagine or job.reading):
            raise FileError("the photo is not there")
        overrule = self.keywords.overruling(photo, undo)
        if job.foreign_facets:
            overrule |= job.foreign_facets | {tag.facet for tag in tags}
        if job.content:
            tags = with_picture(tags, job.content, job.reading)
        blocks = job.reading.blocks if job.reading else None
        changes = self.editor.plan(
            job.path, tags, job.last_written, overrule=overrule, undo=undo, blocks=blocks
        )
        # An edit made since we read would pass for our own, or be written over.
        if (
            job.reading
            and any(each.old_packet for each in changes)
            and job.stamp_now() != job.stamp
        ):
            raise XmpError(CHANGED)
        job.changes = changes

    def _is_early(self, job: _Job) -> bool:
        """Such a photo stays pending."""
        return any(change.created for change in job.changes) and self.delay.must_wait(str(job.path))

    def _still_waits(self, job: _Job) -> bool:
        """Spares planning it again each time that a file arrives."""
        return self.delay.is_waiting(photos.path_of(job.photo)) and not job.stamp_now()

    def _make_changes(self, jobs: Sequence[_Job]) -> None:
        if not jobs:
            return
        with self.catalog.write() as db:
            for job in jobs:
                about = {"run_id": self.run.start(db), "photo_id": job.photo.id, "target": TARGET}
                job.entries = journal.announce(db, [about | _entry(each) for each in job.changes])
        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(lambda job: job.attempt(self._apply), jobs))

    def _apply(self, job: _Job) -> None:
        for change in job.changes:
            rewrites = change.embedded and change.writes
            as_catalogued = rewrites and is_unchanged(job.photo.stamp, stamp_of(os.stat(job.path)))
            self.editor.apply(change)
            job.made += 1
            if change.writes:
                job.stamp = job.stamp_now()
            if as_catalogued:  # The picture is the same, so its vectors need not be made again.
                job.rewritten = os.stat(job.path), hash_file(job.path)

    def _conclude(self, jobs: Sequence[_Job], waiting: dict[int, outbox.Entry]) -> None:
        tried = {job.photo.id: job for job in jobs if job.reading or job.error}  # The missing wait.
        with self.catalog.write() as db:
            made = [entry for job in jobs for entry in job.entries[: job.made]]
            journal.conclude(db, made, [e for job in jobs for e in job.entries[job.made :]])
            if failed := [at for at, job in tried.items() if job.error and at not in waiting]:
                outbox.add(db, failed)
                waiting |= outbox.entries(db, TARGET, failed)
            outbox.conclude(db, [(waiting[at], tried[at].error) for at in tried.keys() & waiting])
            photos.update_each(db, "sidecar_stamp", {at: job.stamp for at, job in tried.items()})
            photos.mark_metadata_due(db, [at for at, job in tried.items() if job.sidecar_changed])
            labels.end_forcing(db, [job.photo.id for job in jobs])
            for job in jobs:
                self._keep_vectors(db, job)
                if any(change.writes and is_short(change.file, job.path) for change in job.changes):
                    rivals = photos.find(db, photos.with_stem_of(job.photo))
                    outbox.add(db, {rival.id for rival in rivals} - {job.photo.id})

    def _keep_vectors(self, db: Db, job: _Job) -> None:
        if job.rewritten:
            (status, sha256), old = job.rewritten, job.photo.content_id
            if photos.by_id(db, [job.photo.id])[job.photo.id].content_id == old:
                clone = contents.clone(db, old, sha256, status.st_size)
                file = {"stamp": stamp_of(status), "inode": inode_of(status)}
                photos.update_one(db, job.photo.id, content_id=clone, **file)
                self.run.superseded.add(old)

    def _count(self, jobs: Sequence[_Job]) -> None:
        report = self.run.report
        for job in jobs:
            if job.error:
                (report.declined if job.declined else report.unwritten).add(job.path, job.error)
            for change in job.changes if self.run.preview else job.changes[: job.made]:
                report.written += change.writes
                report.deleted += change.deleted
                kept = {tag.keyword for tag in change.after}
                lost = (tag.keyword for tag in change.before if tag.keyword not in kept)
                report.removed.update("|".join(keyword) for keyword in lost if keyword)
                had = {tag.keyword for tag in change.before} | {None}
                report.added_by_facet.update(t.key for t in change.after if t.keyword not in had)
                gone = had - kept - {None}
                report.removed_by_facet.update(t.key for t in change.before if t.keyword in gone)


def _entry(change: Change) -> dict[str, Any]:
    def essence(tags: Iterable[Tag]) -> set[tuple[Any, ...]]:
        return {(tag.key, tag.class_name, tag.state, bool(tag.keyword)) for tag in tags}

    old = essence(change.before)
    old |= {(*each[:3], False) for each in old}  # Taking a keyword out is not writing one.
    return {
        "file": str(change.file),
        "created": change.created,
        "added": change.added,
        "removed": change.removed,
        "changed_keys": sorted(each[0] for each in essence(change.after) - old if change.writes),
        "last_written": change.last_written,
    }
