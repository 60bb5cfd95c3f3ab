"""Turns what people type, such as "dogs on a beach in june 2019", into search terms."""

import re
from collections import deque
from collections.abc import Sequence

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.records import SUBJECT, Facet
from photoclass_plugin.search.classes import find_class
from photoclass_plugin.vocabulary import fold

FILLERS = frozenset(
    [
        "a",
        "an",
        "the",
        "my",
        "our",
        "some",
        "any",
        "all",
        "and",
        "with",
        "of",
        "on",
        "in",
        "at",
        "by",
        "near",
        "from",
        "to",
        "under",
        "over",
        "during",
        "photos",
        "photograph",
        "photographs",
        "picture",
        "pictures",
        "pic",
        "pics",
        "image",
        "images",
        "shot",
        "shots",
        "taken",
        "show",
        "me",
    ]
)
NEGATIONS = frozenset(("not", "no", "without"))
MONTHS = "january february march april may june july august september october november december"
LONGEST_NAME = 3  # In words, as "jack o lantern" is.
MAX_WORDS = 1000

_PLAIN = re.compile(r"[^:,^]+")
_DATE = re.compile(r"(?:18|19|20)\d\d(?:-\d\d?){0,2}(?:\.\.(?:\d{4}(?:-\d\d?){0,2})?)?")


def read_phrases(typed: Sequence[str], facets: Sequence[Facet]) -> list[str]:
    """Terms with a field, and words that it cannot place, are left as they are."""
    words: deque[str] = deque()
    for text in typed:
        # A shell hands over a quoted phrase as one term, and so it does a name with a space.
        is_phrase = not (re.search(r"[:^]|,\S", text) or find_class(text.rstrip(","), facets))
        words += text.split() if is_phrase else [text]
        if len(words) > MAX_WORDS:
            return list(typed)
    terms, negation = list[str](), ""
    while words:
        first, comma = words[0].lower().rstrip(","), "," * words[0].endswith(",")
        if term := _take_date(words, facets) or _take_name(words, facets):
            terms.append(negation + term)
            negation = ""
        elif first in NEGATIONS and len(words) > 1:
            negation = "^"
            words.popleft()
        elif first in FILLERS or first == "or":
            terms += [","] if comma or first == "or" else []
            words.popleft()
        else:
            terms.append(negation + words.popleft())
            negation = ""
    if negation or (typed != terms and not set(terms) - {","}):
        raise PhotoclassError(f"{' '.join(typed)!r} does not say what to look for.")
    return terms


def _take_name(words: deque[str], facets: Sequence[Facet]) -> str | None:
    """The longest run of words that names a class, so that a hot dog is no dog."""
    for length in range(min(LONGEST_NAME, len(words)), 0, -1):
        text = " ".join(words[at] for at in range(length))
        name = text.removesuffix(",")
        if not (_PLAIN.fullmatch(name) and (found := find_class(name, facets))):
            continue
        as_typed = fold(name) == fold(found.class_name or "") and length == 1
        if name.lower() in FILLERS and not as_typed:
            return None
        for _ in range(length):
            words.popleft()
        field = "" if found.facet.startswith(SUBJECT) else f"{found.facet}:"
        return text if as_typed else f"{field}{found.class_name}{text[len(name) :]}"
    return None


def _take_date(words: deque[str], facets: Sequence[Facet]) -> str | None:
    first, months = words[0].lower(), MONTHS.split()
    month = next((at for at, name in enumerate(months, 1) if first in (name, name[:3])), 0)
    if month and len(words) > 1 and re.fullmatch(r"\d{4},?", words[1]):
        words.popleft()
        year = words.popleft()
        return f"taken:{year[:4]}-{month:02}{year[4:]}"
    if _DATE.fullmatch(first.removesuffix(",")) and not find_class(first.rstrip(","), facets):
        return f"taken:{words.popleft()}"
    return None
