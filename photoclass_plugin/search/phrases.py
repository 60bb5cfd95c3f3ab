"""Turns what people type, such as "dogs on a beach in june 2019", into search terms."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.records import SUBJECT, Facet
from photoclass_plugin.search.classes import find_class
from photoclass_plugin.search.periods import is_month, read_period
from photoclass_plugin.vocabulary import fold

FILLERS = frozenset(
    re.findall(
        r"\S+",
        """a an the my our some any all and & + but with of on in at by near from to under over
        during photos photograph photographs picture pictures pic pics image images shot shots
        taken show find me""",
    )
)
NEGATIONS = frozenset(("not", "no", "without", "except"))
VIDEOS = frozenset(("video", "videos", "clip", "clips", "movie", "movies"))
SCENES = {"inside": "indoor", "outside": "outdoor"}
LONGEST_NAME = 3  # In words, as "jack o lantern" is.
LONGEST_PERIOD = 8  # As "between 1 june 2019 and 9 june 2019" is.
MAX_WORDS = 1000

_PLAIN = re.compile(r"[^:,^]+")


@dataclass(frozen=True)
class _Term:
    text: str
    field: str = ""
    """That of a class or period which was recognised, even if `text` leaves it out."""
    negated: bool = False
    comma: bool = False

    def __str__(self) -> str:
        return "^" * self.negated + self.text + "," * self.comma

    @property
    def is_date(self) -> bool:
        return self.field == "taken"


def read_phrases(typed: Sequence[str], facets: Sequence[Facet]) -> list[str]:
    """Terms with a field, and words that it cannot place, are left as they are."""
    words: deque[str] = deque()
    for text in typed:
        # A shell hands over a quoted phrase as one term, and so it does a name with a space.
        is_phrase = not (re.search(r"[:^]|,\S", text) or _is_name(text.rstrip(","), facets))
        words += (_tidied(word, facets) for word in text.split()) if is_phrase else [text]
        if len(words) > MAX_WORDS:
            return list(typed)
    parts = list(_parts(words, facets))
    terms = [str(term) for term in _joined([part for part in parts if part])]
    if words or (typed != terms and not set(terms) - {","}):
        raise PhotoclassError(f"{' '.join(typed)!r} does not say what to look for.")
    return terms


def _is_name(text: str, facets: Sequence[Facet]) -> bool:
    """Names are matched without their hyphens, but `-cat` is no cat."""
    found = find_class(text, facets)
    return bool(found and (not text.startswith("-") or text == found.class_name))


def _tidied(word: str, facets: Sequence[Facet]) -> str:
    if _is_name(word.rstrip(","), facets):
        return word
    if word.startswith("-") and _is_name(word[1:].rstrip(","), facets):
        return "^" + word[1:]
    return re.sub(r"^#|(?<=\w)(['\u2019]s)?[.?!;]?$", "", word) or word


def _parts(words: deque[str], facets: Sequence[Facet]) -> Iterator[list[_Term]]:
    """The terms between one "or" and the next. A negation of nothing is left in `words`."""
    terms, negated = list[_Term](), False
    while words:
        first, comma = words[0].lower().rstrip(","), words[0].endswith(",")
        if term := _take_date(words, facets) or _take_name(words, facets):
            terms.append(replace(term, negated=negated))
            negated = False
            continue
        word = words.popleft()
        if first in NEGATIONS and words:
            negated = True
        elif first == "or":
            yield terms
            terms = []
        elif first in FILLERS:
            terms += [_Term(",")] * comma
        elif is_month(first):
            raise PhotoclassError(f"Give {word!r} a year, as in {first} {date.today().year}.")
        else:
            is_video = first in VIDEOS
            terms.append(
                _Term("type:video", "type", negated, comma)
                if is_video
                else _Term(word, "", negated)
            )
            negated = False
    words += ["not"] * negated
    yield terms


def _joined(parts: list[list[_Term]]) -> list[_Term]:
    terms, before = list[_Term](), list[_Term]()
    for part in parts:
        if terms and _is_between_neighbours(before, part):
            left, right = terms.pop(), part[0]
            needs_field = ":" in left.text and ":" not in right.text  # Or it takes the left's.
            text = f"{left.text},{f'{right.field}:' * needs_field}{right.text}"
            terms += [replace(right, text=text, negated=left.negated), *part[1:]]
        else:
            terms += [_Term(","), *part] if terms else part
        before = part
    return terms


def _is_between_neighbours(before: list[_Term], after: list[_Term]) -> bool:
    """As the "or" of `cats or dogs on a beach` is, but not of `cat in a box or dog on a beach`."""
    left, right = before[-1], after[0]
    is_like = left.field and right.field and left.is_date == right.is_date
    if not is_like or left.comma or right.negated:
        return False
    things = (sum(not term.is_date for term in part) for part in (before, after))
    return left.is_date or min(things) == 1


def _take_name(words: deque[str], facets: Sequence[Facet]) -> _Term | None:
    """The longest run of words that names a class, so that a hot dog is no dog."""
    for run in _runs(words, LONGEST_NAME):
        name = " ".join(run).removesuffix(",")
        if len(run) > 1 and all(_is_class(word, facets) for word in run):
            continue
        found = find_class(name, facets) if _PLAIN.fullmatch(name) else None
        if not found and _is_class(scene := SCENES.get(name.lower(), ""), facets):
            found = find_class(scene, facets)
        if not found:
            continue
        as_typed = fold(name) == fold(found.class_name or "") and len(run) == 1
        if name.lower() in FILLERS and not as_typed:
            return None
        field, is_subject = found.facet.partition(":")[0], found.facet.startswith(SUBJECT)
        text = name if as_typed else f"{f'{field}:' * (not is_subject)}{found.class_name}"
        return _Term(text, field, comma=_drop(words, run))
    return None


def _take_date(words: deque[str], facets: Sequence[Facet]) -> _Term | None:
    for run in () if _is_class(words[0], facets) else _runs(words, LONGEST_PERIOD):
        if period := read_period(" ".join(run).removesuffix(","), date.today()):
            return _Term(f"taken:{period}", "taken", comma=_drop(words, run))
    return None


def _is_class(word: str, facets: Sequence[Facet]) -> bool:
    """Whether a facet has just this word, which then means nothing else."""
    return fold(word.rstrip(",")) in (fold(name) for facet in facets for name in facet.classes)


def _runs(words: deque[str], longest: int) -> Iterator[list[str]]:
    start = list(islice(words, longest))
    return (start[:length] for length in range(len(start), 0, -1))


def _drop(words: deque[str], run: list[str]) -> bool:
    """Returns whether a comma ended them."""
    for _ in run:
        words.popleft()
    return run[-1].endswith(",")
