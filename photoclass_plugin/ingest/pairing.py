"""Gives each Live Photo's clip to its still, so that the two are one item."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from photoclass_plugin.catalog import outbox, pairs, photos
from photoclass_plugin.catalog.database import Catalog, Condition, Db, batched
from photoclass_plugin.catalog.pairs import Half
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.errors import FileError
from photoclass_plugin.media.exif import Exif
from photoclass_plugin.media.files import regular_file_status
from photoclass_plugin.media.formats import is_raw
from photoclass_plugin.media.metadata import Blocks
from photoclass_plugin.media.pairs import LIVE_GAP, LONGEST_LIVE, named_as_live_pair
from photoclass_plugin.media.video_time import stated_time, zone_apart


def pair_up(db: Db, photo_ids: Collection[int]) -> None:
    """Decides anew for these photos and clips."""
    if not pairs.any_video(db):
        return
    clips: dict[int, Half] = {}
    for half in pairs.halves(db, photo_ids):
        found = pairs.candidates(db, half) if half.duration is None else [half]
        clips |= {clip.id: clip for clip in found}
    for clip in clips.values():
        _settle(db, clip)


def follow_stills(catalog: Catalog, among: Condition) -> None:
    """A clip that has lost its still is a video like any other, until the still is back."""
    with catalog.read() as db:
        unsettled = pairs.unsettled(db, among)
    for batch in batched(unsettled):
        with catalog.write() as db:
            pair_up(db, batch)


def _settle(db: Db, clip: Half) -> None:
    still = _still_of(db, clip)
    presence, still_id = (Presence.PAIRED, still.id) if still else (Presence.PRESENT, None)
    if not still and clip.still_id:  # One that is away is remembered, since it returns unread.
        last = photos.by_id(db, [clip.still_id])[clip.still_id]
        still_id = None if last.presence == Presence.PRESENT else last.id
    if (presence, still_id) != (clip.presence, clip.still_id):
        photos.update_one(db, clip.id, presence=presence, still_id=still_id)
        outbox.add(db, [clip.id])


def _still_of(db: Db, clip: Half) -> Half | None:
    """Of several, the one in its folder, with its name, and not RAW."""
    fitting = []
    for still in pairs.candidates(db, clip, by_time=bool(clip.live_id)):
        beside = still.folder == clip.folder
        named = beside and named_as_live_pair(still.name, clip.name)
        if clip.live_id and (live_id := _live_id(db, still)):
            fits = live_id == clip.live_id
        else:
            fits = named and clip.duration <= LONGEST_LIVE and _same_moment(still, clip)
        if fits:
            fitting.append(((not named, not beside, is_raw(still.name), still.id), still))
    return min(fitting)[1] if fitting else None


def _live_id(db: Db, still: Half) -> str:
    """Catalog 0001 stored none."""
    if still.live_id is None and (blocks := _blocks(still)):
        pairs.save_live_id(db, still.content_id, blocks.live_id)
        return blocks.live_id
    return still.live_id or ""


def _same_moment(still: Half, clip: Half) -> bool:
    if not (still.recorded and clip.recorded):  # Then by the times of the files.
        if not (still.stamp and clip.stamp):
            return False
        first, second = (int(half.stamp.split(":")[1]) / 1e9 for half in (still, clip))
        return abs(first - second) <= LIVE_GAP.total_seconds()
    times = datetime.fromisoformat(still.recorded), datetime.fromisoformat(clip.recorded)
    if abs(times[0] - times[1]) <= LIVE_GAP:
        return True
    # Where the clip gives UTC alone, its local time was a guess.
    blocks = _blocks(clip) if zone_apart(*times, LIVE_GAP) else None
    return bool(blocks and blocks.video and not stated_time(blocks.video))


def _blocks(half: Half) -> Blocks | None:
    with suppress(FileError, OSError):
        regular_file_status(path := photos.path_of(half))
        with open(path, "rb") as file:
            return Exif(file).blocks
    return None
