"""The search language, shared by the commands, the Python API and the page."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from photoclass_plugin.catalog.query import (
    Confidence,
    HasState,
    InPath,
    Query,
    Suggested,
    Taken,
    Term,
    Test,
)
from photoclass_plugin.config import SEARCH_FIELDS
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.records import Facet, State
from photoclass_plugin.search.classes import facet_named, parse_class, parse_subject
from photoclass_plugin.search.phrases import read_phrases

STATES = (*State, "error", "blank", "pending", "withheld", "held", "offline", "gone")
FREE_TEXT_FIELDS = ("path", "like", "about")
MAX_TERMS = 200
UNUSABLE = (
    "[\\0\\ud800-\\udc7f\\udd00-\\udfff]"  # The other surrogates stand for a name's stray bytes.
)
DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}


def parse(words: Iterable[str], facets: Sequence[Facet]) -> Query:
    typed = list(filter(str.strip, words))
    terms, tests = read_phrases(typed, facets), 0
    query = Query(read_as=" ".join(terms) if terms != typed else "")
    for word in terms:
        body = word.removesuffix(",")
        if order := re.fullmatch(r"(path|taken|confidence)([+-])", body.lower()):
            query.sort, query.descending = order[1], order[2] == "-"
        elif body.strip():
            tests += _add_term(query, body, facets)
        if body != word:
            query.groups.append([])
        if tests > MAX_TERMS:
            raise PhotoclassError(f"A search can have at most {MAX_TERMS} terms.")
    query.groups = [group for group in query.groups if group] or [[]]
    return query


def _add_term(query: Query, word: str, facets: Sequence[Facet]) -> int:
    negated = word.startswith("^")
    word = word.removeprefix("^")
    name, colon, value = word.partition(":")
    name = name.lower()
    if colon and name in FREE_TEXT_FIELDS and (not value.strip() or re.search(UNUSABLE, value)):
        raise PhotoclassError(f"{name}: needs {'words' if name == 'about' else 'a path'} after it.")
    if colon and name in ("like", "about"):
        if negated or query.ranking:
            raise PhotoclassError("A search is ranked by one like: or about:, and not with ^.")
        query.ranking = ("like" if name == "like" else "about", value)
        return 1
    tests = [InPath(value)] if colon and name == "path" else _alternatives(word, facets)
    query.groups[-1].append(Term(tuple(tests), negated))
    return len(tests)


def _alternatives(word: str, facets: Sequence[Facet]) -> list[Test]:
    """In `scene:indoor,outdoor` the field carries over to the next value."""
    tests, name = [], ""
    for part in word.split(",", MAX_TERMS):
        if ":" in part:
            name, _, part = part.partition(":")
        tests.append(_test(name.strip().lower(), part.strip(), facets))
    return tests


def _test(name: str, value: str, facets: Sequence[Facet]) -> Test:
    if name == "state":
        if value.lower() not in STATES:
            raise PhotoclassError(unknown("state", value, STATES))
        return HasState(value.lower())
    if name == "confidence":
        low, high = _ends(value)
        return Confidence(_share(low, 0.0), _share(high, 1.0))
    if name == "taken":
        return Taken(*map(_day, _ends(value)))
    if name in FREE_TEXT_FIELDS:
        raise PhotoclassError(f"Put a space after the comma that comes before {name}:.")
    if name and not facet_named(name, facets) and name != "subject":
        if name == "suggested":
            return Suggested(parse_subject(value, facets).facet)
        fields = [*(facet.name for facet in facets), *SEARCH_FIELDS, "subject", "suggested"]
        raise PhotoclassError(unknown("search field", name, fields))
    return parse_class(f"{name}:{value}" if name else value, facets)


def _ends(value: str) -> tuple[str, str]:
    if not value:
        raise PhotoclassError("Give a value or a range, as in taken:2024-06 or confidence:0.9..")
    low, dots, high = value.partition("..")
    return low, high if dots else low


def _share(text: str, if_open: float) -> float:
    if not text:
        return if_open
    number = re.fullmatch(r"([0-9]*\.?[0-9]+)(%?)", text)
    if not number or (share := float(number[1]) / (100 if number[2] else 1)) > 1:
        raise PhotoclassError(f"{text!r} is not a confidence from 0 to 1, as in confidence:0.9..")
    return share


def _day(text: str) -> str:
    if ago := re.fullmatch(r"-([0-9]{1,3})([dwmy])", text.lower()):
        return str(date.today() - timedelta(days=int(ago[1]) * DAYS[ago[2]]))
    if not text:
        return ""
    if parts := re.fullmatch(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?", text):
        try:
            day = date(*(int(part or 1) for part in parts.groups()))
            return "-".join(day.isoformat().split("-")[: parts.lastindex])
        except ValueError:
            pass
    raise PhotoclassError(
        f"{text!r} is not a date. Put the year first, as in taken:2024, taken:2024-06-30 or"
        " taken:2023..2024-06, or count back, as in taken:-2w.."
    )
