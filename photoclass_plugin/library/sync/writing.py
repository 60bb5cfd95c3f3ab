"""Step four of a scan: make XMP agree with the catalog, reading before writing.

Each change is in the journal before it is made, and a photo stays pending until its current
revision is written. So any later run can finish what a killed one began.
"""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from filelock import Timeout
from sqlalchemy import Connection, select, true

from photoclass_plugin.catalog import journal
from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.database import batched, pages
from photoclass_plugin.catalog.labels import Verdicts, grant_wishes, load_verdicts
from photoclass_plugin.catalog.schema import photos
from photoclass_plugin.catalog.vectors import (
    Content,
    clone_content,
    contents_by_id,
    drop_unused_contents,
)
from photoclass_plugin.errors import FileError, XmpError, cause_of
from photoclass_plugin.export.xmp.editor import Change, Editor, Reading
from photoclass_plugin.export.xmp.files import CHANGED
from photoclass_plugin.export.xmp.sidecars import is_short
from photoclass_plugin.library.judge.verdicts import revise
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.scan.describing import hash_file
from photoclass_plugin.library.scan.sidecar_delay import SidecarDelay
from photoclass_plugin.library.scan.walking import xmp_stamp_now
from photoclass_plugin.library.sync.catching_up import finish_interrupted, summary
from photoclass_plugin.library.sync.following import Strays, follow_moves, untangle
from photoclass_plugin.library.sync.keywords import Keywords, overruling
from photoclass_plugin.library.sync.pictures import own_part, with_picture
from photoclass_plugin.library.sync.readback import absorb, outdate
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.records import Progress, Tag, is_unchanged, stamp_of

BATCH = 64
WRITERS = 4  # Their time goes into waiting for the disk.


@dataclass
class _Job:
    """One photo's way through a batch."""

    photo: rows.Photo
    history: list[journal.Entry]
    content: Content | None
    xmp_stamp: str = ""
    """Taken before reading and again after writing, so that no edit in between counts as seen."""
    reading: Reading | None = None
    foreign_facets: set[str] = field(default_factory=set)
    """Those in which the file's record is about another picture."""
    changes: list[Change] = field(default_factory=list)
    entries: list[int] = field(default_factory=list)
    made: int = 0
    rewritten: tuple[os.stat_result, bytes] | None = None
    error: str | None = None

    @property
    def path(self) -> Path:
        return Path(rows.path_of(self.photo))

    @property
    def last_written(self) -> dict[Path, str]:
        return journal.last_written(self.history)


class Sync:
    """One run's writing. In a preview, changes are planned and counted, and no file is touched."""

    def __init__(self, space: Workspace, command: str, report: Report, preview: bool = False):
        self._space, self._command, self._preview = space, command, preview
        self.report = report
        self.run_id: int | None = None
        self.delay = SidecarDelay()
        self.superseded: set[int] = set()
        config = space.config
        self._keywords = Keywords(config, space.facets())
        self._editor = Editor(config.host, config.embed, self._keywords.vocabulary)
        self._writers = ThreadPoolExecutor(WRITERS)

    def __enter__(self) -> Self:
        self._editor.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._writers.shutdown(cancel_futures=True)
        self._editor.__exit__(*error)
        if not (any(error) or self._preview):
            with self._space.catalog.write() as db:
                if run_id := journal.open_run(db, self._command):
                    journal.finish_run(db, run_id)
            if self.superseded:  # A scan under way may be counting on one of them.
                with (
                    suppress(Timeout),
                    self._space.lock("scan").acquire(blocking=False),
                    self._space.catalog.write() as db,
                ):
                    drop_unused_contents(db, self.superseded)

    def untangle_moves(self, strays: Strays) -> None:
        """Before anything is written for photos that have moved."""
        if not self._preview:
            with self._space.lock("xmp"):
                finish_interrupted(self._space.catalog, self._editor)
                untangle(self._space.catalog, strays)

    def write_pending(self, progress: Progress) -> None:
        """Writes what is pending and has not failed."""
        due = (photos.c.pending == true(), photos.c.xmp_error.is_(None), rows.IS_PRESENT)
        with self._space.catalog.read() as db:
            total, done = rows.count_photos(db, *due), 0
        for page in pages(self._space.catalog, select(photos.c.id).where(*due), BATCH):
            self.write([row.id for row in page])
            progress("Writing keywords", done := done + len(page), max(done, total))

    def write(
        self,
        photo_ids: Iterable[int],
        imagine: Callable[[int, Verdicts], None] | None = None,
        just_answered: bool = False,
    ) -> None:
        """`imagine` edits the labels for a preview, without storing them."""
        for batch in batched(photo_ids, BATCH):
            with self._space.lock("xmp"):
                if not self._preview:
                    finish_interrupted(self._space.catalog, self._editor)
                    follow_moves(self._space.catalog, batch)
                jobs = [job for job in self._load(batch) if not self._still_waits(job)]
                if not imagine:
                    self._read_back(jobs, just_answered)
                self._plan(jobs, imagine)
                jobs = [job for job in jobs if not self._is_early(job)]
                if not self._preview:
                    self._make_changes(jobs)
                if not imagine:
                    self._conclude(jobs)
            self._count(jobs)

    def _load(self, photo_ids: Collection[int]) -> list[_Job]:
        with self._space.catalog.read() as db:
            histories = journal.histories(db, photo_ids)
            found = rows.photos_by_id(db, photo_ids).values()
            contents = contents_by_id(db, [row.content_id for row in found])
        return [_Job(row, histories[row.id], contents.get(row.content_id)) for row in found]

    def _read_back(self, jobs: Sequence[_Job], just_answered: bool) -> None:
        for job in jobs:
            job.xmp_stamp = xmp_stamp_now(job.photo.folder, job.photo.name)
            if os.path.exists(job.path):
                job.reading = _attempt(job, self._editor.read, job.path, job.last_written)
            if job.reading and job.content:
                job.reading, job.foreign_facets = own_part(
                    job.reading, job.content, job.last_written
                )
        told = {j.photo.id: j for j in jobs if j.reading and (j.reading.tags or j.reading.edits)}

        def learn(photo_id: int, verdicts: Verdicts) -> None:
            job = told[photo_id]
            assert job.reading
            if just_answered:
                outdate(verdicts, job.reading)
            written_before = bool(job.last_written)
            absorb(verdicts, job.reading, self._keywords.implies, written_before, self.report)

        if told:
            with self._space.catalog.write() as db:
                revise(db, told, learn)
                for photo_id, photo in rows.photos_by_id(db, told).items():
                    told[photo_id].photo = photo

    def _plan(self, jobs: Sequence[_Job], imagine: Callable[[int, Verdicts], None] | None) -> None:
        with self._space.catalog.read() as db:
            verdicts = load_verdicts(db, [job.photo.id for job in jobs])
        for job in jobs:
            if imagine:
                imagine(job.photo.id, verdicts[job.photo.id])
            tags = self._keywords.tags(verdicts[job.photo.id])
            if tags and not (imagine or job.reading or job.error):
                job.error = "the photo is not there"
            if not job.error:
                job.changes = _attempt(job, self._changes, job, tags, verdicts[job.photo.id]) or []

    def _changes(self, job: _Job, tags: Sequence[Tag], verdicts: Verdicts) -> list[Change]:
        undo = self._command == "undo"
        overrule = overruling(verdicts, undo)
        if job.foreign_facets:
            overrule |= job.foreign_facets | {tag.facet for tag in tags}
        if job.content:
            tags = with_picture(tags, job.content, job.reading)
        changes = self._editor.plan(job.path, tags, job.last_written, overrule=overrule, undo=undo)
        # An edit made since we read would pass for our own, or be written over.
        rewrites = job.reading and any(change.old_packet for change in changes)
        if rewrites and xmp_stamp_now(job.photo.folder, job.photo.name) != job.xmp_stamp:
            raise XmpError(CHANGED)
        return changes

    def _is_early(self, job: _Job) -> bool:
        """Such a photo stays pending."""
        return any(change.created for change in job.changes) and self.delay.must_wait(str(job.path))

    def _still_waits(self, job: _Job) -> bool:
        """Spares planning it again each time that a file arrives."""
        folder, name = job.photo.folder, job.photo.name
        return self.delay.is_waiting(folder + name) and not xmp_stamp_now(folder, name)

    def _make_changes(self, jobs: Sequence[_Job]) -> None:
        if not (busy := [job for job in jobs if job.changes]):
            return
        with self._space.catalog.write() as db:
            self.run_id = self.run_id or journal.start_run(db, self._command)
            entries = [self._entry(job, change) for job in busy for change in job.changes]
            ids = iter(journal.announce(db, entries))
        for job in busy:
            job.entries = [next(ids) for _ in job.changes]
        list(self._writers.map(lambda job: _attempt(job, self._apply, job), busy))

    def _entry(self, job: _Job, change: Change) -> dict[str, Any]:
        before, after = summary(change.before), summary(change.after)
        restored = {tag.facet for tag in change.after if tag.keyword} - {
            tag.facet for tag in change.before if tag.keyword
        }
        return {
            "run_id": self.run_id,
            "photo_id": job.photo.id,
            "file": str(change.file),
            "created": change.created,
            "added": change.added,
            "removed": change.removed,
            "tags": after,
            "facets": [
                f for f in after if change.writes and (after[f] != before.get(f) or f in restored)
            ],
            "memory": change.last_written,
        }

    def _apply(self, job: _Job) -> None:
        for change in job.changes:
            as_catalogued = (
                change.embedded
                and change.writes
                and is_unchanged(job.photo.stamp, stamp_of(os.stat(job.path)))
            )
            self._editor.apply(change)
            job.made += 1
            if change.writes:
                job.xmp_stamp = xmp_stamp_now(job.photo.folder, job.photo.name)
            if as_catalogued:  # The picture is the same, so its vectors need not be made again.
                job.rewritten = os.stat(job.path), hash_file(job.path)

    def _conclude(self, jobs: Sequence[_Job]) -> None:
        with self._space.catalog.write() as db:
            made = [entry for job in jobs for entry in job.entries[: job.made]]
            journal.conclude(db, made, [e for job in jobs for e in job.entries[job.made :]])
            tried = (
                job for job in jobs if job.reading or job.error
            )  # A missing photo stays pending.
            rows.note_writes(db, [(job.photo, job.xmp_stamp, job.error) for job in tried])
            grant_wishes(db, [job.photo.id for job in jobs])
            for job in jobs:
                self._keep_vectors(db, job)
                if any(change.writes and is_short(change.file, job.path) for change in job.changes):
                    rivals = select(photos.c.id).where(rows.with_stem_of(job.photo))
                    rows.mark_pending(db, set(db.scalars(rivals)) - {job.photo.id})

    def _keep_vectors(self, db: Connection, job: _Job) -> None:
        if job.rewritten:
            status, sha256 = job.rewritten
            photo = rows.photos_by_id(db, [job.photo.id])[job.photo.id]
            if photo.content_id == job.photo.content_id:
                clone = clone_content(db, photo.content_id, sha256, status.st_size)
                rows.update_photo(db, photo.id, content_id=clone, stamp=stamp_of(status))
                self.superseded.add(photo.content_id)

    def _count(self, jobs: Sequence[_Job]) -> None:
        for job in jobs:
            if job.error:
                self.report.unwritten.add(job.path, job.error)
            for change in job.changes if self._preview else job.changes[: job.made]:
                self.report.written += change.writes
                self.report.deleted += change.deleted
                kept = {tag.keyword for tag in change.after}
                lost = (tag.keyword for tag in change.before if tag.keyword not in kept)
                self.report.removed.update("|".join(keyword) for keyword in lost if keyword)


def _attempt(job: _Job, action: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return action(*arguments)
    except (FileError, OSError) as error:
        job.error = cause_of(error)
        return None
