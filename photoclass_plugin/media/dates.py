"""Capture times as text: in metadata, in a Google Takeout JSON, and in a file's name."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

_IN_METADATA = re.compile(
    r"\s*(\d{4})(?:[-:/]?(\d\d)(?:[-:/]?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d))?)?)?)?(?!\d)"
)
_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
    r"(?:(?:[-_ T]| \w{1,5} )?(?P<hour>[01]?\d|2[0-3])(?P<dot>[-_.:]?)(?P<minute>[0-5]\d)"
    r"(?P=dot)(?P<second>[0-5]\d)\d{0,3}(?:\s?(?P<half>[AP]M))?)?(?!\d)"
)
# Hashes and the numbers that web sites give hold digits that pass for a date.
_RANDOM_NAME = re.compile(r"(?=\d*[a-f])[0-9a-f]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}|\d{18}", re.I)
_TAKEOUT_LENGTH = 46  # Takeout cuts a name to this, before it adds any number and `.json`.
_MOST_JSON_BYTES = 1 << 20


def first_date(texts: Iterable[str | None]) -> str | None:
    """The clock's time as written, whatever zone follows. A bare year or month is its first day."""
    for found in filter(None, (_IN_METADATA.match(text or "") for text in texts)):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        with suppress(ValueError):
            if year > 1800:  # Programs write the year 0 or 1 for "unknown".
                return str(datetime(year, month or 1, day or 1, hour, minute, second))
    return None


def date_in_name(name: str) -> str | None:
    """As phones, messengers and screenshots have it: the year first."""
    for found in () if _RANDOM_NAME.search(name) else _IN_NAME.finditer(name):
        year, month, day, hour, minute, second = (
            int(found[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second")
        )
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"] == "PM")
        with suppress(ValueError):
            if (taken := datetime(year, month, day, hour, minute, second)).year <= _next_year():
                return str(taken)
    return None


def takeout_names(photo_name: str) -> list[str]:
    """The names that Google Takeout gives a photo's JSON. `a(1).jpg` has `a.jpg(1).json`."""
    stem, suffix = os.path.splitext(photo_name)
    spellings = [(photo_name, "")]
    if numbered := re.fullmatch(r"(.+)(\(\d+\))", stem):
        spellings.append((numbered[1] + suffix, numbered[2]))
    return [
        f"{(name + ending)[:_TAKEOUT_LENGTH]}{number}.json"
        for name, number in spellings
        for ending in (".supplemental-metadata", "")
    ] + [f"{photo_name}.supplemental-metadata.json", f"{photo_name}.json"]


def dating_takeout_names(photo_name: str) -> list[str]:
    """An edited version has no JSON but its original's."""
    names = takeout_names(photo_name)
    if "-edited" in photo_name:
        names += takeout_names(photo_name.replace("-edited", ""))
    return list(dict.fromkeys(names))


def date_in_takeout(photo: Path) -> str | None:
    """Takeout gives UTC and no zone, so this is the time in the computer's own zone."""
    for name in dating_takeout_names(photo.name):
        if os.path.isfile(path := os.path.join(os.path.dirname(photo), name)):
            faults = (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError)
            with suppress(*faults), open(path, "rb") as file:
                about = json.loads(file.read(_MOST_JSON_BYTES))
                if seconds := int(about["photoTakenTime"]["timestamp"]):
                    return str(datetime.fromtimestamp(seconds))
    return None


def _next_year() -> int:
    return datetime.now().year + 1
