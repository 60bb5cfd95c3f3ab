"""Which photo a file is: one that was here before, one that has moved here, or a new one."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from photoclass_plugin.catalog import contents, labels, outbox, photos
from photoclass_plugin.catalog.contents import fingerprint_of
from photoclass_plugin.catalog.database import Db
from photoclass_plugin.catalog.photos import Photo
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.ingest.extracting import PhotoFile
from photoclass_plugin.labels import WITHHELD, PhotoLabels
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.media.fingerprint import Fingerprint, same_picture, same_pixels
from photoclass_plugin.media.sidecar_names import sidecar_stamp
from photoclass_plugin.paths import folder_of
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
    video: bool = False
    old_content_id: int | None = None
    """If its bytes have changed."""
    original: PhotoLabels = field(default_factory=PhotoLabels)
    """Those of a byte-identical copy. What the owner decided there holds here too."""
    overrules_xmp: bool = False
    """The sidecar here is another picture's, or went missing along with the photo."""
    stale_keys: set[str] = field(default_factory=set)
    """Those of the photo that had its path."""

    def inherit(self, photo: PhotoLabels) -> None:
        for key, answer in self.original.answers.items():
            if not answer.cleared:
                photo.answer(key, answer)
        photo.exports |= {
            k: state for k, state in self.original.exports.items() if state in WITHHELD
        }
        if self.overrules_xmp:
            photo.force(photo.all_keys() | self.stale_keys)


def identify(db: Db, file: PhotoFile, content_id: int, bytes_are_new: bool) -> Arrival:
    """A photo that loses its path keeps its row and its answers, in case it turns up again."""
    here = photos.at(db, file.path)
    was_gone = bool(here and here.presence == Presence.GONE)
    has_sidecar = bool(here and sidecar_stamp(here.folder, here.name))
    if here and here.content_id == content_id:
        touched = not (file.extracted or here.error)
        return Arrival(here, touched=touched, overrules_xmp=was_gone and not has_sidecar)

    copies = [] if bytes_are_new else _copies(db, content_id)
    left = [copy for copy in copies if _has_left(db, copy, file.path, here)]
    staying = [copy for copy in copies if copy not in left]
    if left and staying and not sidecar_stamp(folder_of(file.path), os.path.basename(file.path)):
        # It may be a new copy of one that stays, which must not take a deleted twin's sidecar.
        to_beat = any(_likeness(copy, file) for copy in staying)
        left = [p for p in left if _likeness(p, file) > to_beat or not p.sidecar_stamp]
    if not left and (here or not copies):
        new = _fingerprint(db, content_id, file)
        old = _fingerprint(db, here.content_id) if here and here.content_id else None
        if not (copies or (old and same_pixels(old, new))):
            left = [
                photo
                for photo in _with_same_pixels(db, new, file)
                if _has_left(db, photo, file.path, here)
            ]
        if here and old and not left and _was_edited(db, here.content_id, old, new, file):
            return Arrival(here, overrules_xmp=was_gone)
    if left:
        mover = max(left, key=lambda p: (_likeness(p, file), _shared_ending(p, file)))
        arrival = Arrival(mover, moved=True)
    else:
        original = labels.load(db, [copies[0].id])[copies[0].id] if copies else PhotoLabels()
        arrival = Arrival(here if here and not here.content_id else None, original=original)

    if here and arrival.photo is not here:
        arrival.displaces = True
        photos.update_one(db, here.id, presence=Presence.REPLACED)
        outbox.drop(db, here.id)
        stamps = {sidecar_stamp(here.folder, here.name), here.sidecar_stamp}
        came_along = arrival.moved and len(set(map(without_ctime, stamps))) > 1
        if not came_along:
            arrival.stale_keys = labels.load(db, [here.id])[here.id].all_keys()
            arrival.overrules_xmp = bool(arrival.stale_keys)
    return arrival


def _copies(db: Db, content_id: int) -> list[Photo]:
    """Capped, or thousands of copies of one file would each be compared with all the others."""
    return photos.copies(db, content_id, ABSENT, 50) + photos.copies(
        db, content_id, [Presence.PRESENT, Presence.PAIRED], 8
    )


def _has_left(db: Db, photo: Photo, new_path: str, here: Photo | None) -> bool:
    """`here` is the photo that had the new path."""
    old_path = photos.path_of(photo)
    if photo.presence == Presence.REPLACED or not os.path.lexists(old_path):
        return True
    with suppress(OSError):
        # After a rename in letter case, both names may open the file.
        if photo.presence == Presence.GONE and os.path.samefile(old_path, new_path):
            return True
        # In a renumbered folder, another file has its path.
        changed = not is_unchanged(photo.stamp, stamp_of(os.stat(old_path)))
        if changed and (here or outbox.has_moved_from(db, new_path)):
            content = contents.by_id(db, [photo.content_id])[photo.content_id]
            return hash_file(old_path) != content.sha256
    return False


def _fingerprint(db: Db, content_id: int, file: PhotoFile | None = None) -> Fingerprint:
    if file and file.extracted:
        return file.extracted.fingerprint
    return fingerprint_of(contents.by_id(db, [content_id])[content_id])


def _with_same_pixels(db: Db, new: Fingerprint, file: PhotoFile) -> list[Photo]:
    """Photos from catalog 0001 have no digest, and are looked for by their time."""
    found = photos.with_pixels(db, new.pixel_digest) + photos.gone(db, new.taken)
    if not found:
        return []
    stored = contents.by_id(db, [photo.content_id for photo in found])

    def was_rewritten(photo: Photo) -> bool:
        """A copy for sharing has lost metadata, and must not take the original's sidecar."""
        old = stored[photo.content_id]
        in_place = new.taken and folder_of(file.path) == photo.folder
        stripped = (old.taken and not new.taken) or (file.size < old.size and not in_place)
        return not stripped and same_pixels(fingerprint_of(old), new)

    return list(filter(was_rewritten, found))


def _likeness(photo: Photo, file: PhotoFile) -> int:
    """2 for the very file, and 1 if it only has its mtime, as after a move to another disk."""
    same_mtime = without_ctime(photo.stamp) == without_ctime(file.stamp)
    return same_mtime + (same_mtime and photo.inode in (None, file.inode))


def _shared_ending(photo: Photo, file: PhotoFile) -> int:
    one, other = photos.path_of(photo), file.path
    pairs = zip(one.split(os.sep)[::-1], other.split(os.sep)[::-1], strict=False)
    return sum(a == b for a, b in pairs)


def _was_edited(db: Db, old_id: int, old: Fingerprint, new: Fingerprint, file: PhotoFile) -> bool:
    source = file.extracted.source if file.extracted else None
    return same_picture(old, new, not source or contents.sources_of(db, old_id) <= {source})
