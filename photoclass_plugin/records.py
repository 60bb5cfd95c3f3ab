"""Plain values that pass between the layers."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

Host = Literal["darktable", "digikam", "immich", "photoprism", "lightroom", "captureone"]

NONE = "none"
"""How users spell "none of these", which the code holds as None."""

SUBJECT = "subject:"
"""The facet of which a photo has any number of classes. Each has the key SUBJECT + word, and no
facet of the user's can be taken for it, as their names hold no colon."""

OWN_MODEL = "own:"
"""How the model of a facet of the user's is told from others: its identity starts so."""

Keyword = tuple[str, ...]
"""A keyword's path, such as ("photoclass", "scene", "outdoor"). The last part is the flat one."""


@dataclass(frozen=True)
class Narrowed:
    """A search with filters: terms that hold for every one of its alternatives."""

    terms: Iterable[str]
    filters: Iterable[str]


Terms = str | Iterable[str] | Narrowed
"""A search box's text, or terms that a shell has already split."""

Asked = tuple[int, str]
"""A photo's id and a facet."""

Pile = tuple[str, str | None]
"""A facet and the class guessed."""

Progress = Callable[[str, int, int | None], None]
"""Called with the task's name, the steps done, and the steps in all if they are known."""


def no_progress(task: str, done: int, total: int | None) -> None:
    """The Progress of callers who show none."""


def split_terms(text: str) -> list[str]:
    """Cuts a search box's text into terms. Double quotes hold spaces; a backslash is a letter."""
    words = re.findall(r'(?:"[^"]*"?|[^\s"])+', re.sub("[“”„]", '"', text))
    return [word.replace('"', "") for word in words]


def key_of(facet: str, class_name: str | None) -> str:
    """What a photo has one label for: a facet, or one subject."""
    return facet + (class_name or "") if facet == SUBJECT else facet


def facet_of(key: str) -> str:
    return SUBJECT if key.startswith(SUBJECT) else key


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode("utf-8", "backslashreplace")).hexdigest()[:12]


def now() -> str:
    return datetime.now().isoformat(" ", "seconds")


def stamp_of(status: os.stat_result) -> str:
    """A file whose stamp is the same is taken to be unchanged.

    No program can set the ctime back, and a chmod moves it too. Windows has none.
    """
    stamp = f"{status.st_size}:{status.st_mtime_ns}"
    return stamp if os.name == "nt" else f"{stamp}:{status.st_ctime_ns}"


def inode_of(status: os.stat_result) -> int:
    """Cut to fit SQLite."""
    return status.st_ino % 2**63


def without_ctime(stamps: str) -> str:
    """As catalog 0001 held them. What is left outlasts a rename."""
    return re.sub(r"(\d+:-?\d+):-?\d+", r"\1", stamps)


def is_unchanged(stamp_then: str, stamp_now: str) -> bool:
    return stamp_then in (stamp_now, without_ctime(stamp_now))


def time_after(earlier: float, clock: float) -> float:
    """The time of an answer that follows another, even if that one's clock was ahead."""
    return round(max(clock, earlier + 0.001), 3)


class State(StrEnum):
    ACCEPTED = "accepted"
    REVIEW = "review"
    CONFIRMED = "confirmed"


class Likeness(StrEnum):
    """What a picture is to one that seems better."""

    DIFFERENT = "different"
    COPY = "copy"
    SOURCE = "source"
    """The one that seems better was saved from it."""


class DateSource(StrEnum):
    SIDECAR = "sidecar"
    INSIDE = "inside"
    TAKEOUT = "takeout"
    NAME = "name"
    NOWHERE = ""


@dataclass(frozen=True)
class Facet:
    """One question with exclusive classes."""

    name: str
    classes: tuple[str, ...]
    only_for: tuple[str, str] | None = None
    """The facet and class that an image must have for this question to apply."""

    @classmethod
    def of_subject(cls, word: str) -> "Facet":
        """A subject of the user's own is learnt, named and searched as a facet of one class."""
        return cls(SUBJECT + word, (word,))

    @property
    def is_subject(self) -> bool:
        return self.name.startswith(SUBJECT)


@dataclass(frozen=True, slots=True)
class Guess:
    """A model's best answer for one facet, before any threshold."""

    class_name: str | None
    """None is "none of these"."""
    confidence: float
    shares: Mapping[str, float] = field(default_factory=dict)
    """Every class's share of the vote."""
    refusal: str | None = None
    """Why the model rejects the image whatever the threshold, in a few plain words."""


Thresholds = Mapping[str | None, float]
"""For one facet, the least confidence at which each class is accepted; infinity for never."""


@dataclass(frozen=True, slots=True)
class Label:
    """What photoclass holds true of one photo for one facet."""

    class_name: str | None
    confidence: float
    state: State
    model: str = ""
    shares: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Tag:
    """A label as XMP carries it."""

    facet: str
    class_name: str | None
    confidence: float
    state: State
    model: str
    keyword: Keyword | None
    """None when the label goes in our own namespace only."""
    withheld: bool = False
    """The owner removed this label's keyword, and it must stay removed."""
    negative: bool = False
    """The owner's "not this", for one class of a multi-class facet. It has no keyword.

    If it is also `withheld`, it is no answer, and only keeps the class out of search.
    """
    answered_at: float = 0
    """When the owner last answered, in Unix seconds, or 0. If not CONFIRMED, when they cleared."""
    picture: str = ""
    """A fingerprint of the picture that this is about. A photo's tags all have the same."""

    @property
    def key(self) -> str:
        return key_of(self.facet, self.class_name)


@dataclass(frozen=True, slots=True)
class Result:
    """One file with its labels, or with the reason why it has none."""

    path: Path
    labels: Mapping[str, Label] = field(default_factory=dict)
    error: str | None = None
    id: int | None = None
    """The photo's number in the catalog, which survives moves and edits."""
    taken: str | None = None
    """Local capture time, as YYYY-MM-DD HH:MM:SS."""
    match: float | None = None
    """In a search by `like:` or `about:`, the cosine to the query."""
    subjects: Mapping[str, Label] = field(default_factory=dict)
    """By word, the surest first. Those under review are suggestions."""
    size: int | None = None
    """In bytes."""
    width: int | None = None
    """In pixels, of the upright picture."""
    height: int | None = None
    duration: float | None = None
    """A video's length in seconds, or 0 if it states none. None for a still."""

    @classmethod
    def of(cls, path: Path, by_key: Mapping[str, Label], **others: Any) -> "Result":
        labels, subjects = {}, []
        for key, label in by_key.items():
            if not key.startswith(SUBJECT):
                labels[key] = label
            elif label.class_name:
                subjects.append(
                    (label.state == State.REVIEW, -label.confidence, label.class_name, label)
                )
        return cls(
            path, labels, subjects={word: label for *_, word, label in sorted(subjects)}, **others
        )

    def as_json(self) -> dict[str, Any]:
        labels = {
            facet: {
                "class": label.class_name,
                "confidence": label.confidence,
                "state": label.state,
                "model": label.model,
                "shares": label.shares,
            }
            for facet, label in self.labels.items()
        }
        extras = {"id": self.id, "taken": self.taken, "match": self.match}
        extras |= {"size": self.size, "width": self.width, "height": self.height}
        extras["type"] = None if self.error else "image" if self.duration is None else "video"
        extras["duration"] = self.duration
        known = {key: value for key, value in extras.items() if value is not None}
        subjects = {
            word: {"confidence": label.confidence, "state": label.state}
            for word, label in self.subjects.items()
        }
        about = {"path": str(self.path), "error": self.error}
        return {**about, "labels": labels, "subjects": subjects, **known}
