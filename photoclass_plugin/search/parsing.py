"""The search language, shared by the commands, the Python API and the page."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from math import inf

from photoclass_plugin.catalog.query import (
    Confidence,
    HasKeyword,
    HasState,
    InPath,
    Named,
    OfType,
    Query,
    Suggested,
    Taken,
    Term,
    Test,
    Undated,
)
from photoclass_plugin.config import SEARCH_FIELDS
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.records import NONE, Facet, State
from photoclass_plugin.search.classes import facet_named, parse_class, parse_subject
from photoclass_plugin.search.phrases import read_phrases
from photoclass_plugin.wildcards import has_wildcard

STATES = (*State, "error", "blank", "pending", "withheld", "held", "offline", "gone")
FREE_TEXT_FIELDS = ("path", "like", "about")
# A facet may have one of these names, and then the term is about that facet.
UNRESERVED_FIELDS = ("subject", "suggested", "name", "tag", "type", "match", "not")
TYPES = ("video", "image", "live")
ORDER = re.compile(r"(path|taken|confidence)([+-])")
MAX_TERMS = 200
UNUSABLE = (
    "[\\0\\ud800-\\udc7f\\udd00-\\udfff]"  # The other surrogates stand for a name's stray bytes.
)
DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}


def parse(words: Iterable[str], facets: Sequence[Facet]) -> Query:
    typed = list(filter(str.strip, words))
    terms, tests = read_phrases(typed, facets), 0
    sought = (term for term in terms if not ORDER.fullmatch(term))
    query = Query(read_as=" ".join(sought) if terms != typed else "")
    for word in terms:
        body = word.removesuffix(",")
        if order := ORDER.fullmatch(body.lower()):
            query.sort, query.descending = order[1], order[2] == "-"
        elif body.strip():
            tests += _add_term(query, body, facets)
        if body != word:
            query.groups.append([])
        if tests > MAX_TERMS:
            raise PhotoclassError(f"A search can have at most {MAX_TERMS} terms.")
    query.groups = [group for group in query.groups if group] or [[]]
    if query.match and (not query.ranking or len(query.groups) > 1):
        raise PhotoclassError(
            "match: narrows a like: or about: search without alternatives, as in"
            " like:a.jpg match:0.8.."
        )
    return query


def _add_term(query: Query, word: str, facets: Sequence[Facet]) -> int:
    negated = word.startswith("^")
    word = word.removeprefix("^")
    if word.lower().startswith("not:") and not facet_named("not", facets):
        negated, word = not negated, word[4:]
    name, colon, value = word.partition(":")
    name = name.lower()
    if colon and name == "match" and not facet_named(name, facets):
        if negated or query.match:
            raise PhotoclassError("A search takes one match:, and not with ^.")
        low, high = _ends(value)
        query.match = _share(low, -inf, name), _share(high if ".." in value else "", inf, name)
        return 1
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
    field = word.partition(":")[0].lower()
    is_text = field in ("name", "tag") and not facet_named(field, facets)  # As tag:"Smith, Ann".
    for part in re.split(r",(?! )" if is_text else ",", word, maxsplit=MAX_TERMS):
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
        return Undated() if value.lower() == NONE else Taken(*map(_day, _ends(value)))
    if name in FREE_TEXT_FIELDS:
        raise PhotoclassError(f"Put a space after the comma that comes before {name}:.")
    if name and not facet_named(name, facets) and name != "subject":
        if name == "suggested":
            return Suggested(parse_subject(value, facets).facet)
        if name in ("name", "tag"):
            return _pattern(name, value)
        if name == "type":
            media = {"photo": "image"}.get(value.lower(), value.lower())
            if media not in TYPES:
                raise PhotoclassError(unknown("type", value, TYPES))
            return OfType(media)
        if name in ("match", "not"):
            raise PhotoclassError(f"{name}: has to start its term.")
        fields = [*(facet.name for facet in facets), *SEARCH_FIELDS, *UNRESERVED_FIELDS]
        raise PhotoclassError(unknown("search field", name, fields))
    return parse_class(f"{name}:{value}" if name else value, facets)


def _pattern(field: str, text: str) -> Test:
    """A part of a file's name is enough, unless it has a wildcard or is a whole name."""
    if not text or re.search(UNUSABLE, text):
        raise PhotoclassError(f"{field}: needs a name after it. * stands for any letters.")
    if field == "tag":
        return HasKeyword(text)
    is_whole = has_wildcard(text) or (is_image(text) and not text.startswith("."))
    return Named(text if is_whole else f"*{text}*")


def _ends(value: str) -> tuple[str, str]:
    if not value:
        raise PhotoclassError("Give a value or a range, as in taken:2024-06 or confidence:0.9..")
    low, dots, high = value.partition("..")
    return low, high if dots else low


def _share(text: str, if_open: float, field: str = "confidence") -> float:
    if not text:
        return if_open
    number = re.fullmatch(r"([0-9]*\.?[0-9]+)(%?)", text)
    if not number or (share := float(number[1]) / (100 if number[2] else 1)) > 1:
        raise PhotoclassError(f"{text!r} is not a {field} from 0 to 1, as in {field}:0.9..")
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
