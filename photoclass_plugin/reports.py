"""What the workflows tell their callers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from photoclass_plugin.labels import Answer, PhotoLabels
from photoclass_plugin.records import Asked, Label, Pile, Result, State, now

MAX_LISTED = 1000


@dataclass
class Failures:
    """All are counted, and the first thousand listed with their causes."""

    count: int = 0
    listed: list[tuple[Path, str]] = field(default_factory=list)

    def add(self, path: str | Path, cause: str) -> None:
        self.count += 1
        if self.count <= MAX_LISTED:
            self.listed.append((Path(path), cause))

    def __bool__(self) -> bool:
        return bool(self.count)

    def as_json(self) -> dict[str, Any]:
        files = [{"path": str(path), "error": cause} for path, cause in self.listed]
        return {"count": self.count, "files": files}


@dataclass(frozen=True)
class Duplicates:
    """One group. The lists have the best photo first."""

    kind: str
    """ "identical", "copy" or "burst"."""
    reason: str
    """Why the first is the best."""
    ids: list[int]
    paths: list[str]
    sizes: list[int]
    """In bytes."""

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "paths": self.paths, "reason": self.reason, "sizes": self.sizes}


@dataclass
class Report:
    """What a scan, a label or an undo did, or in a preview would do."""

    found: int = 0
    """Images seen, changed or not."""
    classified: int = 0
    relabelled: int = 0
    """Photos judged again from stored vectors, or labelled by the owner."""
    moved: int = 0
    gone: int = 0
    blank: int = 0
    labels: Counter[tuple[str, str | None, State]] = field(default_factory=Counter)
    """The classified photos, by facet, class and state."""
    subjects: Counter[str] = field(default_factory=Counter)
    """The classified photos, by accepted subject."""
    with_subject: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """Files and folders, by reason."""
    offline: list[Path] = field(default_factory=list)

    written: int = 0
    """Files whose XMP changed, deleted sidecars included."""
    deleted: int = 0
    tagged: int = 0
    """Photos whose tags changed in Immich."""
    unlisted: int = 0
    """Files in Immich's folders that are not the user's to tag there."""
    removed: Counter[str] = field(default_factory=Counter)
    """The keywords taken out of XMP, with the number of files."""
    added_by_facet: Counter[str] = field(default_factory=Counter)
    removed_by_facet: Counter[str] = field(default_factory=Counter)
    corrected: int = 0
    """Keywords that the owner swapped in another program."""
    withheld: int = 0
    """Keywords that the owner removed in another program."""
    indexed: int = 0
    """Photos made searchable by words."""

    unfinished: bool = False
    """The daemon broke off indexing for words to tag new photos, or Immich is still at work."""

    unreadable: Failures = field(default_factory=Failures)
    unwritten: Failures = field(default_factory=Failures)
    """These keep their labels, and a later run writes them."""
    declined: Failures = field(default_factory=Failures)
    """These get no sidecar, as one would change what a photo program shows. It is no failure."""
    notes: list[str] = field(default_factory=list)

    def count_labels(self, by_key: Mapping[str, Label]) -> None:
        """Of one classified photo."""
        found = Result.of(Path(), by_key)
        self.labels.update((key, each.class_name, each.state) for key, each in found.labels.items())
        words = [word for word, each in found.subjects.items() if each.state != State.REVIEW]
        self.subjects.update(words)
        self.with_subject += bool(words)

    def as_json(self) -> dict[str, Any]:
        labels = [
            {"facet": facet, "class": name, "state": state, "count": count}
            for (facet, name, state), count in self.labels.most_common()
        ]
        return vars(self) | {
            "labels": labels,
            "offline": list(map(str, self.offline)),
            **{
                name: its.as_json() for name, its in vars(self).items() if isinstance(its, Failures)
            },
        }

    @property
    def failed(self) -> bool:
        return bool(self.unreadable or self.unwritten)

    @property
    def eventful(self) -> bool:
        changes = (
            self.classified,
            self.relabelled,
            self.moved,
            self.gone,
            self.written,
            self.tagged,
        )
        return any((*changes, self.corrected, self.withheld, self.indexed, self.failed, self.notes))


@dataclass
class Connection:
    """What the check of an Immich server found."""

    address: str
    user: str
    paths: dict[str, tuple[Path, int]] = field(default_factory=dict)
    """For each of Immich's folders, ours, and how many assets have their file there."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """These keep tags from showing."""


@dataclass
class Round:
    """One facet's part in a training run."""

    facet: str
    answers: int
    adopted: bool
    note: str
    cleared: int = 0
    """How much shorter the facet's queue became. Negative if it grew."""
    finished: str = field(default_factory=now)
    added: int = 0
    removed: int = 0
    """The keywords that it put into XMP, and took out."""


@dataclass
class Learning:
    rounds: list[Round] = field(default_factory=list)
    """One for each facet that had something new to learn from."""
    report: Report = field(default_factory=Report)


@dataclass(frozen=True)
class Question:
    facet: str
    photos: list[Result]
    """The one to show, then its copies, its RAW or JPEG twin, and the rest of its burst."""
    reason: str


@dataclass(frozen=True)
class Queue:
    questions: list[Question]
    waiting: int
    """All the labels under review that match the search, before grouping."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Grid:
    """Questions that share a guess, the surest first."""

    queue: Queue
    pile: Pile | None
    piles: dict[Pile, int]
    """The labels that can be asked about now, by guess."""


@dataclass(frozen=True)
class Thumbnail:
    jpeg: bytes
    checksum: str | None
    """None if the file has changed since the last scan, and so may show another picture."""


@dataclass
class Receipt:
    """What it takes to withdraw an answer."""

    earlier: dict[int, tuple[PhotoLabels, dict[str, Answer | None]]] = field(default_factory=dict)
    """By photo, how it was, and by key what it was given: None if that has been overtaken."""
    spot_check: Asked | None = None
    report: Report = field(default_factory=Report)
    inapplicable: int = 0
    """Photos that an exact answer left out, as the facet does not apply to them."""
    copies: dict[str, list[int]] = field(default_factory=dict)
    """By label, the identical copies that an exact answer left without it."""

    def yield_to(self, later: "Receipt") -> None:
        """Withdrawing this answer will spare what the later one said, even if it was the same."""
        for photo_id in self.earlier.keys() & later.earlier.keys():
            given = self.earlier[photo_id][1]
            given |= dict.fromkeys(given.keys() & later.earlier[photo_id][1].keys())


@dataclass(frozen=True)
class Breakdown:
    """The photos of a search, counted."""

    folders: Counter[str]
    """Those directly in each."""
    years: Counter[str]
    """The undated are under an empty text."""
    labels: Counter[tuple[str, str | None]]
    """Accepted or confirmed, by facet or subject key and class."""
    newest: int
    """The highest id. Photos scanned later have higher ones."""


@dataclass
class ClassSummary:
    name: str
    accepted: int
    review: int
    confirmed: int
    threshold: float | None = None
    """None if it is never accepted."""
    error_bound: float | None = None
    """On images held out, the 95% upper bound on the share of its tags that are wrong."""
    precision: float | None = None
    recall: float | None = None
    """Of a subject on sources left out: the shares of its tags right, and of its photos found."""
    parent: str | None = None
    left_over: bool = False
    """Photos have it, and the config no longer does."""
    own: bool = False
    """The user has added it."""
    examples: int = 0
    """The pictures that the user has given it, offline ones too."""


@dataclass
class FacetSummary:
    name: str
    taught_by: str | None
    """One of model, examples and words. None if it is left over."""
    in_use: bool
    left_over: bool
    classes: list[ClassSummary]


@dataclass
class SpotCheck:
    checked: int
    wrong: int
    interval: tuple[float, float]
    """Of the error rate, at 95%."""


@dataclass
class FacetStatus:
    classes: dict[str, dict[str, int]]
    """Photos by class and state. Under review, the class is the guess."""
    provisional: bool = False
    """The threshold is a fixed rule, which spot checks have yet to show keeps to `max_error`."""
    spot_check: SpotCheck | None = None
    tightened: bool = False


@dataclass
class Status:
    model: str
    max_error: float
    config_file: str
    catalog_file: str
    folders: list[str]
    offline_folders: list[str]
    photos: int
    review: int
    """Labels that wait for an answer."""
    blank: int
    errors: int
    offline: int
    gone: int
    unread: int
    """Files that a running or interrupted scan has found and not yet read."""
    pending: int
    withheld: int
    facets: dict[str, FacetStatus]
    held: int
    """Photos whose labels an upgrade has changed, and whose files wait to be updated."""
    subjects: dict[str, dict[str, int]]
    """Photos by word and state, for the words that any has. Under review are the suggestions."""
    error_causes: dict[str, int] = field(default_factory=dict)
    pending_causes: dict[str, int] = field(default_factory=dict)
    rounds: list[dict[str, Any]] = field(default_factory=list)
    """The latest rounds of learning, newest first."""
    needs_scan: bool = False
    """`max_error` has changed since the last scan."""
    upgraded: bool = False
    """Photos have yet to get this version's labels, which the next scan gives them."""
    left_over: list[str] = field(default_factory=list)
    """The facets and FACET:CLASS that photos have, and that the config no longer does."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)
