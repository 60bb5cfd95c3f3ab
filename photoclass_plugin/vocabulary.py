"""The shipped subject words. Search reads them at start-up, so this imports nothing heavy."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

WORDS_FILE = Path(__file__).with_name("models") / "shipped" / "subjects.toml"

PAGES_AND_SCREENS = (
    *("screenshot", "meme", "document", "receipt"),
    *("handwriting", "whiteboard", "qr-code"),
)
SCREENSHOT, BLURRY = "screenshot", "blurry"
CLUTTER = (*PAGES_AND_SCREENS, BLURRY)


@dataclass(frozen=True)
class Word:
    name: str
    parent: str | None
    synonyms: tuple[str, ...]


@cache
def vocabulary() -> dict[str, Word]:
    """Every word by its name. A parent comes before its children."""
    synonyms = ("blurred", "blur", "out-of-focus", "unsharp", "shaky")
    return trained_words() | {BLURRY: Word(BLURRY, None, synonyms)}


@cache
def trained_words() -> dict[str, Word]:
    """Those with a head in the subjects' model. `blurry` has a model of its own."""
    entries = tomllib.loads(WORDS_FILE.read_text(encoding="utf-8"))
    return {
        name: Word(name, entry.get("parent"), tuple(entry.get("synonyms", ())))
        for name, entry in entries.items()
    }


@cache
def ancestors(word: str) -> tuple[str, ...]:
    """The nearest first. A word of the user's own has none."""
    parent = vocabulary()[word].parent if word in vocabulary() else None
    return (parent, *ancestors(parent)) if parent else ()


def with_children(words: Iterable[str]) -> set[str]:
    chosen = set(words)
    return {word for word in vocabulary() if not chosen.isdisjoint((word, *ancestors(word)))}


def fold(name: str) -> str:
    """`Close_Up` and `closeup` mean `close-up`, and an accent may be typed in either form."""
    return re.sub(r"[-_ ]", "", unicodedata.normalize("NFC", name.casefold()))


@cache
def spellings() -> dict[str, str]:
    """The word for each folded name and synonym."""
    words = vocabulary().values()
    synonyms = {fold(synonym): word.name for word in words for synonym in word.synonyms}
    return synonyms | {fold(word.name): word.name for word in words}


def word_for(typed: str) -> str | None:
    """The subject that someone means by its name or a synonym, singular or plural."""
    text = fold(typed)
    endings = (("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("", "s"))
    forms = (text.removesuffix(old) + new for old, new in endings if text.endswith(old))
    return next((spellings()[form] for form in forms if form in spellings()), None)
