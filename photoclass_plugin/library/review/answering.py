"""The owner's decisions. They go to the catalog and to XMP at once, and no model overrides them."""

import os
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field

from sqlalchemy import select

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog.database import batched, pages
from photoclass_plugin.catalog.labels import Verdict, Verdicts, Wish
from photoclass_plugin.catalog.query import HasClass, parse_class
from photoclass_plugin.catalog.schema import Presence, photos
from photoclass_plugin.catalog.search import real_path
from photoclass_plugin.library.judge.verdicts import answer_time, clear_answer, give_answer, revise
from photoclass_plugin.library.reports import Report
from photoclass_plugin.library.scan.roots import Paths, spelt_as_on_disk, without_sidecars
from photoclass_plugin.library.scan.scanning import Pass, apply_settings, classify_files
from photoclass_plugin.library.search.searching import Terms, selection
from photoclass_plugin.library.sync.writing import Sync
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.records import NONE, Progress, State, stamp_of


@dataclass
class Receipt:
    """What it takes to withdraw an answer."""

    earlier: dict[int, Verdicts] = field(default_factory=dict)
    """By photo, the rows that the answer changed, as they were."""
    report: Report = field(default_factory=Report)


def label(space: Workspace, text: str, files: Paths, progress: Progress) -> Report:
    """Files that the catalog does not know as they are now are classified first."""
    wanted = parse_class(text, space.facets())
    with Sync(space, "label", Report()) as sync:
        _answer(space, wanted, _photos_at(space, files, sync, progress), sync)
    return sync.report


def unlabel(space: Workspace, facet: str, files: Paths, progress: Progress) -> Report:
    """Hands the facet back to the model, for these files and their copies."""
    facet = parse_class(f"{facet.partition(':')[0]}:{NONE}", space.facets()).facet

    def clear(_: int, verdicts: Verdicts) -> None:
        if (row := verdicts.get(facet)) and (row.answered or row.doubted):
            clear_answer(verdicts, facet, answer_time(verdicts)).wish = row.wish or Wish.WANTED

    with Sync(space, "label", Report()) as sync:
        photo_ids = _photos_at(space, files, sync, progress)
        sync.write(photo_ids)  # The answer to clear may have been given elsewhere.
        _revise_copies(space, photo_ids, clear, sync)
    return sync.report


def _photos_at(space: Workspace, files: Paths, sync: Sync, progress: Progress) -> list[int]:
    paths, report = [], sync.report
    for path in dict.fromkeys(map(real_path, without_sidecars(files))):
        if is_image(os.path.basename(path)):
            paths.append(path)
        else:
            report.unreadable.add(path, "not named like a picture that photoclass reads")
    if unknown := _not_current(space, paths):
        spelt = {path: spelt_as_on_disk(path) for path in unknown}
        paths = [spelt.get(path, path) for path in paths]
        _catalogue(space, _not_current(space, spelt.values()), sync, progress)
    with space.catalog.read() as db:
        found = {path: rows.photo_at(db, path) for path in paths}
    for path in paths:
        if not os.path.lexists(path):
            report.unreadable.add(path, "No such file or directory")
    usable = (row for path, row in found.items() if row and os.path.lexists(path))
    return [row.id for row in usable if not row.error]


def answer(space: Workspace, text: str, photo_ids: Iterable[int]) -> Receipt:
    """`text` is FACET:CLASS, or FACET:none."""
    wanted = parse_class(text, space.facets())
    with Sync(space, "review", Report()) as sync:
        return _answer(space, wanted, photo_ids, sync)


def matching_ids(space: Workspace, terms: Terms) -> list[int]:
    query = select(photos.c.id).where(selection(space, terms), rows.IS_PRESENT)
    return [row.id for page in pages(space.catalog, query, 5000) for row in page]


def withdraw(space: Workspace, receipt: Receipt) -> Report:
    def put_back(photo_id: int, verdicts: Verdicts) -> None:
        now = answer_time(verdicts)
        for facet, earlier in receipt.earlier[photo_id].items():
            row = verdicts[facet]
            row.answered, row.answer = earlier.answered, earlier.answer
            row.doubted, row.wish = earlier.doubted, earlier.wish or Wish.WANTED
            # A slip on a photo under review should leave no sidecar behind.
            unwritten = earlier.state in (None, State.REVIEW) and not earlier.answered_at
            row.answered_at = 0 if unwritten else now

    with space.catalog.write() as db:
        revise(db, receipt.earlier, put_back)
    with Sync(space, "review", Report()) as sync:
        sync.write(receipt.earlier, just_answered=True)
    return sync.report


def _answer(space: Workspace, wanted: HasClass, photo_ids: Iterable[int], sync: Sync) -> Receipt:
    receipt, facets = Receipt(report=sync.report), space.facets()
    only_for = next(facet.only_for for facet in facets if facet.name == wanted.facet)

    def give(photo_id: int, verdicts: Verdicts) -> None:
        answers = {wanted.facet: wanted.class_name}
        parent = verdicts.get(only_for[0]) if only_for and wanted.class_name else None
        if only_for and parent and parent.answered and parent.answer != only_for[1]:
            # The later word counts: whoever names a scene no longer holds it to be a graphic.
            answers[only_for[0]] = only_for[1]
        earlier = {facet: copy(verdicts.get(facet, Verdict())) for facet in answers}
        receipt.earlier.setdefault(photo_id, earlier)
        now = answer_time(verdicts)
        for facet, class_name in answers.items():
            row = earlier[facet]
            repeated = row.answered and row.answer == class_name and row.answered_at
            give_answer(verdicts, facet, class_name, repeated or now).wish = Wish.WANTED

    _revise_copies(space, photo_ids, give, sync)
    return receipt


def _revise_copies(
    space: Workspace, photo_ids: Iterable[int], change: Callable[[int, Verdicts], None], sync: Sync
) -> None:
    """The owner's word covers byte-identical copies too."""
    to_write: dict[int, None] = {}
    for batch in batched(photo_ids):
        contents = select(photos.c.content_id).where(photos.c.id.in_(batch)).correlate(None)
        with space.catalog.write() as db:
            query = select(photos.c.id, photos.c.presence).where(photos.c.content_id.in_(contents))
            copies = dict(db.execute(query).all())
            revise(db, copies, change)
        to_write |= {at: None for at, presence in copies.items() if presence == Presence.PRESENT}
    sync.report.relabelled += len(to_write)
    sync.write(to_write, just_answered=True)


def _not_current(space: Workspace, paths: Iterable[str]) -> list[str]:
    def is_current(photo: rows.Photo | None, path: str) -> bool:
        try:
            unchanged = photo and photo.stamp == stamp_of(os.stat(path))
        except OSError:
            return False
        return bool(photo and unchanged and photo.presence == Presence.PRESENT)

    with space.catalog.read() as db:
        there = (path for path in paths if os.path.lexists(path))
        return [path for path in there if not is_current(rows.photo_at(db, path), path)]


def _catalogue(space: Workspace, paths: list[str], sync: Sync, progress: Progress) -> None:
    for path in paths:
        if not os.path.isfile(path):
            sync.report.unreadable.add(path, "not a file")
    if files := [path for path in paths if os.path.isfile(path)]:
        with space.turn_to_scan(progress):
            panel = space.last_panel()
            apply_settings(space, panel, sync.report)
            classify_files(space, panel, files, len(files), sync, Pass("label", progress))
