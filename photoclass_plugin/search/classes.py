"""Finding the class or subject that a typed name stands for."""

from collections.abc import Sequence
from difflib import get_close_matches

from photoclass_plugin.catalog.query import HasClass
from photoclass_plugin.errors import PhotoclassError, did_you_mean, unknown
from photoclass_plugin.records import NONE, SUBJECT, Facet
from photoclass_plugin.vocabulary import fold, vocabulary, word_for


def parse_class(text: str, facets: Sequence[Facet]) -> HasClass:
    """Reads FACET:CLASS, a class that only one facet has, or else a subject."""
    name, colon, wanted = (part.strip() for part in text.rpartition(":"))
    if not colon:
        if found := find_class(wanted, facets):
            return found
        classes = dict.fromkeys(each for facet in facets for each in facet.classes)
        raise PhotoclassError(
            f"Unknown class {wanted!r}.{_nearest(wanted, list(classes))}",
            f"Choose from: {', '.join(classes)}, or the subjects that"
            " `photoclass facets subject` lists."
            f' tag:"{wanted}" finds a keyword of your own.'
            f' To search by any words, as in about:"{wanted}", run `pip install ".[words]"` in the'
            " photoclass checkout and put `enabled = true` under [words] in the config.",
        )
    if facet := facet_named(name, facets):
        if wanted.casefold() == NONE:
            return HasClass(facet.name, None)
        if found := _named_class(wanted, [facet]):
            return found
    if fold(name) == "subject":  # A facet of the user's by that name has had its turn.
        return parse_subject(wanted, facets)
    if facet:
        raise PhotoclassError(unknown("class", wanted, facet.classes))
    names = (each.name for each in facets if not each.is_subject)
    raise PhotoclassError(unknown("facet", name, [*names, "subject"]))


def find_class(typed: str, facets: Sequence[Facet]) -> HasClass | None:
    """A class of a facet comes before a subject of the same name."""
    if found := _named_class(typed, facets):
        return found
    if word := word_for(typed):
        return _named_class(word, facets) or HasClass(SUBJECT + word, word)
    return _named_class(typed[:-1], facets) if typed[-1:] in ("s", "S") else None


def parse_subject(typed: str, facets: Sequence[Facet]) -> HasClass:
    own = [facet for facet in facets if facet.is_subject]
    if found := find_class(typed, own):
        return found
    raise PhotoclassError(
        f"Unknown subject {typed!r}.{_nearest(typed, [facet.classes[0] for facet in own])}",
        "`photoclass facets subject` lists them, and `photoclass facets add` adds one of your own.",
    )


def parse_key(text: str, facets: Sequence[Facet]) -> str:
    """A facet, one subject, or SUBJECT for them all."""
    if facet := facet_named(text.strip().removesuffix(":"), facets):
        return facet.name
    if fold(text).removesuffix(":") == "subject":
        return SUBJECT
    is_class = ":" in text or find_class(text, facets)
    return parse_class(text if is_class else f"{text}:{NONE}", facets).facet


def facet_named(name: str, facets: Sequence[Facet]) -> Facet | None:
    """After an edit of the config, a left-over facet may differ from another only in spelling."""
    alike = [facet for facet in facets if fold(facet.name) == fold(name)]
    return min(alike, key=lambda facet: facet.name != name, default=None)


def _named_class(wanted: str, facets: Sequence[Facet]) -> HasClass | None:
    classes = [HasClass(facet.name, name) for facet in facets for name in facet.classes]
    found = [test for test in classes if test.class_name == wanted] or [
        test for test in classes if fold(test.class_name or "") == fold(wanted)
    ]
    found = [test for test in found if not test.facet.startswith(SUBJECT)] or found
    if len(found) > 1:
        choices = " or ".join(f"{test.facet.partition(':')[0]}:{test.class_name}" for test in found)
        raise PhotoclassError(f"More than one facet has the class {wanted!r}. Write {choices}.")
    return found[0] if found else None


def _nearest(typed: str, classes: list[str]) -> str:
    """Of the spellings that find the same photos, only the nearest is offered."""
    synonyms = (synonym for word in vocabulary().values() for synonym in word.synonyms)
    names = [*classes, *vocabulary(), *synonyms]
    by_meaning: dict[str, str] = {}
    for name in get_close_matches(typed[:100].lower(), names, n=10):
        by_meaning.setdefault(word_for(name) or name, name)
    return did_you_mean(list(by_meaning.values())[:3])
