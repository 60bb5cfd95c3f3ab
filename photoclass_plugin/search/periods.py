"""Reads dates in words, such as "june 2019", "last year" or "from 2018 to 2020"."""

import re
from datetime import date, timedelta

MONTHS = "january february march april may june july august september october november december"
_MONTHS = {
    spelt: number
    for number, name in enumerate(MONTHS.split(), 1)
    for spelt in (name, name[:3], name[:4])
}
_YEAR = r"(?:18|19|20)[0-9]{2}"
_MONTH = f"({'|'.join(_MONTHS)})"
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th)?"


def is_month(word: str) -> bool:
    return word.lower() in MONTHS.split()


def read_period(text: str, today: date) -> str | None:
    """The value for `taken:`, or None if the text is anything but one period."""
    text = text.lower()
    try:
        if single := _single(text, today):
            return single
        if open_ended := re.fullmatch(r"(since|after|before|until) (.+)", text):
            return _open_ended(open_ended[1], _single(open_ended[2], today))
        ends = re.fullmatch(r"between (.+) and (.+)", text) or re.fullmatch(
            rf"(.+?)(?: to | until | [-\u2013] |\.\.|[-\u2013](?={_YEAR}$))(.*)", text
        )
        return _between(ends[1], ends[2], today) if ends else None
    except ValueError:  # No such day.
        return None


def _single(text: str, today: date) -> str | None:
    """A year, a month or a day, as the start of YYYY-MM-DD."""
    relative = {
        "today": str(today),
        "yesterday": str(today - timedelta(days=1)),
        "this month": str(today)[:7],
        "last month": str(today - timedelta(days=today.day))[:7],
        "this year": str(today.year),
        "last year": str(today.year - 1),
    }
    if text in relative:
        return relative[text]
    if found := re.fullmatch(rf"({_YEAR})(?:[-/.]([0-9]{{1,2}})(?:[-/.]([0-9]{{1,2}}))?)?", text):
        return _prefix(*found.groups())
    if found := re.fullmatch(rf"([0-9]{{1,2}})[/.]({_YEAR})", text):
        return _prefix(found[2], found[1])
    if found := re.fullmatch(rf"(?:{_DAY} (?:of )?)?{_MONTH}(?: {_DAY}| of)?,? ({_YEAR})", text):
        return _prefix(found[4], str(_MONTHS[found[2]]), found[1] or found[3])
    return None


def _prefix(*parts: str | None) -> str:
    given = [int(part) for part in parts if part]
    day = date(*[*given, 1, 1][:3])
    return "-".join(str(day).split("-")[: len(given)])


def _between(first: str, last: str, today: date) -> str | None:
    end = _single(last, today) if last else ""
    start = _single(f"{first} {end[:4]}" if first in _MONTHS and end else first, today)
    return f"{start}..{end}" if start and end is not None else None


def _open_ended(word: str, period: str | None) -> str | None:
    if not period:
        return None
    if word in ("before", "after"):  # These leave the period itself out.
        period = _shifted(period, 1 if word == "after" else -1)
    return f"{period}.." if word in ("since", "after") else f"..{period}"


def _shifted(period: str, steps: int) -> str:
    match [int(part) for part in period.split("-")]:
        case [year]:
            return str(year + steps)
        case [year, month]:
            years, month = divmod(month - 1 + steps, 12)
            return f"{year + years}-{month + 1:02}"
    return str(date.fromisoformat(period) + timedelta(days=steps))
