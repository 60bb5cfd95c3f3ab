"""The local time at which a video was recorded."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from photoclass_plugin.media.dates import date_in_name, first_date
from photoclass_plugin.media.video_metadata import VideoTags

_POSITION = re.compile(r"([+-]\d{1,2}(?:\.\d*)?)([+-]\d{1,3}(?:\.\d*)?)(?!\d)")
_ZONE_STEP, _FARTHEST_ZONE = timedelta(minutes=15), timedelta(hours=14)
_AVI_CLOCKS = ("%a %b %d %H:%M:%S %Y", "%Y/%m/%d/%H:%M", "%Y/%m/%d %I:%M%p")  # Two are Casio's.
_SAVING = timedelta(seconds=10)


def local_time(tags: VideoTags, name: str = "", seconds: float = 0) -> datetime | None:
    """`name` is the file's, and `seconds` its length. Where nothing tells the zone, it is ours."""
    if stated := stated_time(tags):
        return stated
    if utc := _utc(tags):
        with suppress(OverflowError, OSError, ValueError):
            return _time_in_name(name, utc, seconds) or utc.astimezone().replace(tzinfo=None)
    return _clock(tags.texts.get("date", ""))


def stated_time(tags: VideoTags) -> datetime | None:
    """The local time, if the file itself settles it."""
    for text in _times(tags):
        if not text.endswith("Z") and (clock := _clock(text)):
            return clock
    utc = _utc(tags)
    if utc and utc.tzinfo and (zone := _zone(tags)):
        with suppress(OverflowError):
            return utc.astimezone(zone).replace(tzinfo=None)
    return None if utc and utc.tzinfo else utc


def zone_apart(one: datetime, other: datetime, slack: timedelta) -> bool:
    """Whether two clocks could show one moment in two zones."""
    gap = abs(one - other)
    return gap <= _FARTHEST_ZONE + slack and (gap + slack) % _ZONE_STEP <= 2 * slack


def _times(tags: VideoTags) -> list[str]:
    """The tags that give a time of day."""
    texts = (tags.texts.get(name, "") for name in ("recorded", "date"))
    return [text for text in texts if len(text) > len("2020-01-02")]


def _utc(tags: VideoTags) -> datetime | None:
    clocks = (_clock(text) for text in _times(tags) if text.endswith("Z"))
    return next((clock.replace(tzinfo=UTC) for clock in clocks if clock), tags.created)


def _clock(text: str) -> datetime | None:
    text = " ".join(text.split())
    for layout in _AVI_CLOCKS:
        with suppress(ValueError):
            return datetime.strptime(text.replace("/ ", "/"), layout)
    date = first_date([text])
    return datetime.fromisoformat(date) if date else None


def _zone(tags: VideoTags) -> tzinfo | None:
    with suppress(ValueError):
        return datetime.strptime(tags.texts.get("offset", ""), "%z").tzinfo
    if found := _POSITION.match(tags.texts.get("location", "")):
        latitude, longitude = map(float, found.groups())
        if latitude or longitude:  # A phone without a fix writes zeros.
            from tzfpy import get_tz

            with suppress(ValueError, KeyError, OSError):
                return ZoneInfo(get_tz(longitude, latitude))
    return None


def _time_in_name(name: str, utc: datetime, seconds: float) -> datetime | None:
    """Android names a clip by the local time of its start, and stores the UTC of its end.

    A Pixel's names are in UTC.
    """
    date = None if name.startswith("PXL_") else date_in_name(name)
    if not date or date.endswith("00:00:00"):
        return None
    named, stored = datetime.fromisoformat(date), utc.replace(tzinfo=None)
    for length in (timedelta(0), timedelta(seconds=seconds)):
        if zone_apart(named + length, stored, _SAVING):
            return stored + _ZONE_STEP * round((named + length - stored) / _ZONE_STEP)
    return None
