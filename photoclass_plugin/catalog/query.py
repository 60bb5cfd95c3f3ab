"""What a search asks for. search/parsing.py makes these, and search.py turns them into SQL."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class HasClass:
    facet: str
    """Or the key of a subject."""
    class_name: str | None


@dataclass(frozen=True)
class Suggested:
    key: str


@dataclass(frozen=True)
class HasState:
    state: str


@dataclass(frozen=True)
class Confidence:
    low: float
    high: float


@dataclass(frozen=True)
class Taken:
    """Prefixes of YYYY-MM-DD, both included. An empty one leaves that end open."""

    first: str
    last: str


@dataclass(frozen=True)
class InPath:
    path: str


@dataclass(frozen=True)
class Undated:
    pass


@dataclass(frozen=True)
class Named:
    pattern: str


@dataclass(frozen=True)
class HasKeyword:
    pattern: str


@dataclass(frozen=True)
class OfType:
    name: str


Test = (
    HasClass | Suggested | HasState | Confidence | Taken | Undated | InPath | Named | HasKeyword
) | OfType


@dataclass(frozen=True)
class Term:
    any_of: tuple[Test, ...]
    negated: bool = False


@dataclass
class Query:
    groups: list[list[Term]] = field(default_factory=lambda: [[]])
    """A photo matches if it meets every term of any one group."""
    ranking: tuple[Literal["like", "about"], str] | None = None
    match: tuple[float, float] | None = None
    """The least and the greatest cosine that the ranking may give."""
    sort: str = "path"
    descending: bool = False
    read_as: str = ""
    """The terms that a phrase was taken for, if they are not as typed."""
