"""Which photo a file is: one that was here before, one that has moved here, or a new one."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection

from photoclass_plugin.catalog import photos as rows
from photoclass_plugin.catalog import vectors as stored
from photoclass_plugin.catalog.labels import WITHHELD, Verdict, Verdicts, Wish, load_verdicts
from photoclass_plugin.catalog.photos import Photo
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.library.judge.verdicts import give_answer, insist
from photoclass_plugin.library.scan.describing import hash_file
from photoclass_plugin.library.scan.examining import Finding
from photoclass_plugin.library.scan.likeness import fingerprint_of
from photoclass_plugin.library.scan.walking import xmp_stamp_now
from photoclass_plugin.media.fingerprint import Fingerprint, same_picture, same_pixels
from photoclass_plugin.records import is_unchanged, stamp_of, without_ctime

ABSENT = [Presence.GONE, Presence.OFFLINE, Presence.REPLACED]


@dataclass
class Arrival:
    photo: Photo | None = None
    """The row that the file continues."""
    moved: bool = False
    displaces: bool = False
    """Another photo had its path."""
    touched: bool = False
    """Only its times, owner or permissions have changed."""
    original: Verdicts = field(default_factory=dict)
    """The rows of a byte-identical copy. What the owner decided there holds here too."""
    overrules_xmp: bool = False
    """The sidecar here is another picture's, or went missing along with the photo."""
    stale_facets: list[str] = field(default_factory=list)

    def apply_to(self, verdicts: Verdicts) -> None:
        for facet, row in self.original.items():
            if row.answered:
                give_answer(verdicts, facet, row.answer, row.answered_at)
            if row.wish in WITHHELD:
                verdicts.setdefault(facet, Verdict()).wish = row.wish
        for facet in self.stale_facets:
            verdicts.setdefault(facet, Verdict(wish=Wish.WANTED))
        if self.overrules_xmp:
            insist(verdicts)


def identify(db: Connection, finding: Finding, content_id: int, bytes_are_new: bool) -> Arrival:
    """A photo that loses its path keeps its row and its answers, in case it turns up again."""
    here = rows.photo_at(db, finding.path)
    was_gone = bool(here and here.presence == Presence.GONE)
    has_sidecar = bool(here and xmp_stamp_now(here.folder, here.name))
    if here and here.content_id == content_id:
        touched = not (finding.description or here.error)
        return Arrival(here, touched=touched, overrules_xmp=was_gone and not has_sidecar)

    copies = [] if bytes_are_new else _copies(db, content_id)
    left = [copy for copy in copies if _has_left(db, copy, finding.path, here)]
    if not left and (here or not copies):
        new = _fingerprint(db, content_id, finding)
        old = _fingerprint(db, here.content_id) if here and here.content_id else None
        if not (copies or (old and same_pixels(old, new))):
            left = [
                photo
                for photo in _with_same_pixels(db, new)
                if _has_left(db, photo, finding.path, here)
            ]
        if here and old and not left and _was_edited(db, here.content_id, old, new, finding):
            return Arrival(here, overrules_xmp=was_gone)
    if left:
        mover = max(left, key=lambda photo: _shared_ending(rows.path_of(photo), finding.path))
        arrival = Arrival(mover, moved=True)
    else:
        original = load_verdicts(db, [copies[0].id])[copies[0].id] if copies else {}
        arrival = Arrival(here if here and not here.content_id else None, original=original)

    if here and arrival.photo is not here:
        arrival.displaces = True
        rows.update_photo(db, here.id, presence=Presence.REPLACED, pending=False)
        stamps = {xmp_stamp_now(here.folder, here.name), here.xmp_stamp}
        came_along = arrival.moved and len(set(map(without_ctime, stamps))) > 1
        if not came_along:
            arrival.stale_facets = list(load_verdicts(db, [here.id])[here.id])
            arrival.overrules_xmp = bool(arrival.stale_facets)
    return arrival


def _copies(db: Connection, content_id: int) -> list[Photo]:
    """Capped, or thousands of copies of one file would each be compared with all the others."""
    return rows.twins(db, content_id, ABSENT, 50) + rows.twins(
        db, content_id, [Presence.PRESENT], 8
    )


def _has_left(db: Connection, photo: Photo, new_path: str, here: Photo | None) -> bool:
    """`here` is the photo that had the new path."""
    old_path = rows.path_of(photo)
    if photo.presence == Presence.REPLACED or not os.path.lexists(old_path):
        return True
    with suppress(OSError):
        # After a rename in letter case, both names may open the file.
        if photo.presence == Presence.GONE and os.path.samefile(old_path, new_path):
            return True
        # In a renumbered folder, another file has its path.
        if here and not is_unchanged(photo.stamp, stamp_of(os.stat(old_path))):
            content = stored.contents_by_id(db, [photo.content_id])[photo.content_id]
            return hash_file(old_path) != content.sha256
    return False


def _fingerprint(db: Connection, content_id: int, finding: Finding | None = None) -> Fingerprint:
    if finding and finding.description:
        return finding.description.fingerprint
    return fingerprint_of(stored.contents_by_id(db, [content_id])[content_id])


def _with_same_pixels(db: Connection, new: Fingerprint) -> list[Photo]:
    """Photos from catalog 0001 have no digest, and are looked for by their time."""
    found = rows.photos_with_pixels(db, new.pixel_digest) + rows.gone_photos(db, new.taken)
    if not found:
        return []
    contents = stored.contents_by_id(db, [photo.content_id for photo in found])
    return [p for p in found if same_pixels(fingerprint_of(contents[p.content_id]), new)]


def _shared_ending(one: str, other: str) -> int:
    pairs = zip(one.split(os.sep)[::-1], other.split(os.sep)[::-1], strict=False)
    return sum(a == b for a, b in pairs)


def _was_edited(
    db: Connection, old_id: int, old: Fingerprint, new: Fingerprint, finding: Finding
) -> bool:
    source = finding.description.source if finding.description else None
    return same_picture(old, new, not source or stored.sources_of(db, old_id) <= {source})
