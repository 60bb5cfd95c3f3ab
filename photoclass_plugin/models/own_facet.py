"""The user's own facets: one logistic head on a vector, taught by examples or by words.

The head's last class is "none of these". Its thresholds are a fixed rule, because a few
examples cannot bound an error rate. docs/facets.md has the measurements behind the constants.
"""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.encoders.networks import DINOV2, SIGLIP
from photoclass_plugin.errors import PhotoclassError, cause_of
from photoclass_plugin.features.blank import is_blank
from photoclass_plugin.folders import replacing
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.head import Head
from photoclass_plugin.records import OWN_MODEL, SUBJECT, Facet, Guess, Thresholds

CLASS_THRESHOLD = 0.5
NONE_THRESHOLD = 0.85
"""Only the narrow band between the two thresholds is queued."""
NONE_THRESHOLD_BY_WORDS = 0.7
SUBJECT_THRESHOLD = 0.7
"""Stricter, as a subject may be small in the picture."""
RIVAL_SHARE = 0.25
FEWEST_EXAMPLES = 3
USUAL_EXAMPLES = 10

EXAMPLES_C = 30_000.0
LIBRARY_CLASSES = 4
"""The library weighs as much as this many classes: a wrong tag is worse than a missing one."""
STAND_IN_LIKENESS = 0.4
STAND_IN_PHOTOS = 50
"""The stand-ins for "none of these" together weigh as much as this many library photos."""
MEMBERS_PER_NEAR_PHOTO = 2.5
MEMBER_LEEWAY = 0.05
MEMBER_LIKENESS = 0.5
"""The least to a class's centre. Much of a library is near examples with little in common."""

WORDS_C = 30.0
LIBRARY_ANSWERS = 300
HALFWAY_ANSWERS = 200
"""Each set that is held to the words weighs as much as this many answers."""


@dataclass(frozen=True, eq=False)
class OwnFacet:
    """A Classifier with one facet."""

    facet: Facet
    group: str
    head: Head

    previews = True
    provisional = True

    @property
    def name(self) -> str:
        return self.facet.name

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256(repr((self.facet, self.group)).encode())
        digest.update(self.head.weights.tobytes())
        return f"{OWN_MODEL}{self.name}-{digest.hexdigest()[:6]}"

    @property
    def groups(self) -> tuple[str, ...]:
        return "detail", self.group

    @property
    def facets(self) -> tuple[Facet, ...]:
        return (self.facet,)

    def guess(self, vectors: Vectors) -> list[dict[str, Guess]]:
        rows = self.head.probabilities(vectors[self.group]).tolist()
        guesses = map(self._guess_subject if self.facet.is_subject else self._guess, rows)
        return [
            {self.name: guess} if guess and not blank else {}
            for guess, blank in zip(guesses, is_blank(vectors["detail"]), strict=True)
        ]

    def thresholds(self, max_error: float) -> dict[str, Thresholds]:
        least = SUBJECT_THRESHOLD if self.facet.is_subject else CLASS_THRESHOLD
        classes: dict[str | None, float] = dict.fromkeys(self.facet.classes, least)
        none = NONE_THRESHOLD_BY_WORDS if self.group == SIGLIP.name else NONE_THRESHOLD
        return {self.name: classes | {None: none}}

    def renamed(self, facet: str, class_name: str | None, new: str | None) -> "OwnFacet":
        """Without `new` the class is removed, and its share counts for "none of these"."""
        names, weights = list(self.facet.classes), self.head.weights
        if class_name in names:
            at = names.index(class_name)
            names[at : at + 1] = [new] if new else []
            weights = weights if new else np.c_[np.delete(weights, at, axis=1), weights[:, at]]
        return OwnFacet(Facet(facet, tuple(names)), self.group, Head(weights))

    def save(self, path: Path) -> None:
        """Replaces `path` whole or not at all."""
        header = {"facet": astuple(self.facet), "input": (self.group, group_version(self.group))}
        with replacing(path) as file:
            np.savez(file, header=json.dumps(header), head=self.head.weights)

    @classmethod
    def load(cls, path: Path) -> "OwnFacet":
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                header, weights = json.loads(str(arrays["header"])), arrays["head"]
            (name, classes, only_for), (group, version) = header["facet"], header["input"]
            if version != group_version(group):
                raise ValueError("it was taught with another version of the network")
            head = Head(weights.reshape(DINOV2.width + 1, -1))
            return cls(Facet(name, tuple(classes), only_for and tuple(only_for)), group, head)
        except Exception as error:  # Damaged archives fail in many ways.
            raise PhotoclassError(
                f"Can't use the facet in {path}: {cause_of(error)}. Delete that file, and run "
                "`photoclass train` to fit the facet again from your answers."
            ) from error

    def _guess_subject(self, shares: list[float]) -> Guess | None:
        """A subject has no "none of these": it is absent."""
        is_absent = 1 - shares[0] >= NONE_THRESHOLD
        return None if is_absent else Guess(self.facet.classes[0], round(shares[0], 3))

    def _guess(self, shares: list[float]) -> Guess:
        count = len(self.facet.classes)
        shares = [*shares[:count], min(1.0, sum(shares[count:]))]
        best, by_class = max(shares), dict(zip(self.facet.classes, shares[:-1], strict=True))
        rivals = [name for name, share in by_class.items() if share >= RIVAL_SHARE]
        refusal = f"it fits both {rivals[0]} and {rivals[1]}" if len(rivals) > 1 else None
        return Guess((*by_class, None)[shares.index(best)], best, by_class, refusal)


def fit_own_facet(
    facet: Facet,
    group: str,
    examples: np.ndarray,
    answers: Sequence[str | None],
    library: np.ndarray,
    descriptions: np.ndarray | None = None,
    least_cosines: Sequence[float] | float = SIGLIP.good_match,
) -> OwnFacet:
    """The same input gives the same facet.

    `examples` are the vectors of the photos with `answers`, where None is "none of these".
    `library` is a random sample of the others. With `descriptions`, one text vector a class,
    the facet starts from those and needs no example: each is true from its least cosine on.
    """
    outcomes = (*facet.classes, None)
    if unknown := set(answers).difference(outcomes):
        raise PhotoclassError(f"The facet {facet.name!r} has no class {unknown.pop()!r}.")
    given = np.eye(len(outcomes))[[outcomes.index(answer) for answer in answers]]
    examples, library = (
        np.asarray(x, np.float32).reshape(-1, DINOV2.width) for x in (examples, library)
    )
    if descriptions is not None:
        rules = np.c_[descriptions, -np.broadcast_to(least_cosines, len(descriptions))]
        return OwnFacet(facet, group, _from_words(rules, examples, given, library))
    counts = {name: list(answers).count(name) for name in facet.classes}
    if short := {name: count for name, count in counts.items() if count < FEWEST_EXAMPLES}:
        raise PhotoclassError(ask_for_examples(facet.name, short))
    return OwnFacet(facet, group, _from_examples(examples, given, library))


def ask_for_examples(facet: str, counts: Mapping[str, int]) -> str:
    found = ", ".join(f"{name!r} has {count}" for name, count in counts.items())
    term = f"{facet}:{min(counts, key=counts.__getitem__)}"
    need = f"The facet {facet!r} needs at least {FEWEST_EXAMPLES} examples of each class"
    if facet.startswith(SUBJECT):
        term, need = facet, f"A subject needs at least {FEWEST_EXAMPLES} examples"
    return (
        f"{need}, and about {USUAL_EXAMPLES} work well: {found}. Give them on the review page or "
        f"with `photoclass label {shlex.quote(term)} FILE...`, then run `photoclass train`."
    )


def _from_examples(examples: np.ndarray, given: np.ndarray, library: np.ndarray) -> Head:
    """Each class weighs the same. The library's other photos stand for "none of these"."""
    counts = given.sum(axis=0)
    counts[-1] = max(counts[-1], USUAL_EXAMPLES)
    none = np.eye(len(counts))[-1]
    # A photo with only a faint likeness to an example is nothing in particular. These made-up
    # ones keep the classes in bounds where the library is small, or holds little else.
    stand_ins = STAND_IN_LIKENESS * examples

    def fit(others: np.ndarray) -> Head:
        weights = np.r_[np.ones(len(others)), _shared(STAND_IN_PHOTOS, stand_ins)]
        targets = np.vstack(
            [given / counts, np.outer(weights * LIBRARY_CLASSES / weights.sum(), none)]
        )
        rows = np.vstack([examples, others, stand_ins])
        return Head.fit(rows, targets / len(counts), EXAMPLES_C)

    def unclaimed(photos: np.ndarray, rest: np.ndarray) -> np.ndarray:
        return photos[fit(rest).probabilities(photos)[:, :-1].max(axis=1) < CLASS_THRESHOLD]

    members = [_likely_members(examples[column > 0], library) for column in given.T[:-1]]
    others = np.delete(library, np.concatenate(members), axis=0)
    # A head learns its own "none" photos by heart, so each half is judged by the other's head.
    even, odd = others[::2], others[1::2]
    return fit(np.vstack([unclaimed(even, odd), unclaimed(odd, even)]))


def _likely_members(examples: np.ndarray, library: np.ndarray) -> np.ndarray:
    """The library's rows that probably belong to the examples' class, and so are not "none".

    Half of a class is nearer to its centre than the median example is. So the class has about
    twice as many photos as are that near, and none is much farther than the farthest example.
    """
    total = examples.sum(axis=0)
    usual = (examples * _unit(total - examples)).sum(axis=1)  # Each against the others' centre.
    likeness = library @ _unit(total)
    count = int(MEMBERS_PER_NEAR_PHOTO * np.count_nonzero(likeness >= np.median(usual)))
    nearest = np.argsort(-likeness)[:count]
    return nearest[likeness[nearest] >= max(usual.min() - MEMBER_LEEWAY, MEMBER_LIKENESS)]


def _from_words(
    rules: np.ndarray, examples: np.ndarray, given: np.ndarray, library: np.ndarray
) -> Head:
    """A rule is a text's vector and a bias. Answers bend the head as little as they must."""
    heads = [
        _from_description(rule, examples, belongs, library)
        for rule, belongs in zip(rules, given.T[:-1], strict=True)
    ]
    log_odds = [head.weights[:, 0] - head.weights[:, 1] for head in heads]
    return Head(np.column_stack([*log_odds, np.zeros(DINOV2.width + 1, np.float32)]))


def _from_description(
    rule: np.ndarray, examples: np.ndarray, belongs: np.ndarray, library: np.ndarray
) -> Head:
    """One class against everything else, so that teaching another class leaves it alone."""
    weights = np.zeros((DINOV2.width + 1, 2), np.float32)
    weights[:, 0] = SIGLIP.sharpness * rule
    start = Head(weights)
    if not len(examples):
        return start
    # All photos are somewhat alike to SigLIP, so an answer would move them all. Two sets are held
    # to what the words say: clear cases, and points halfway from an answer to the average photo.
    clear = library[start.probabilities(library).max(axis=1) >= NONE_THRESHOLD]
    halfway = (examples + np.vstack([examples, clear]).mean(axis=0)) / 2
    held = np.vstack([clear, halfway])
    pull = np.r_[np.minimum(_shared(LIBRARY_ANSWERS, clear), 1), _shared(HALFWAY_ANSWERS, halfway)]
    targets = np.vstack([np.c_[belongs, 1 - belongs], start.probabilities(held) * pull[:, None]])
    return Head.fit(np.vstack([examples, held]), targets, WORDS_C, start)


def _shared(weight: float, rows: np.ndarray) -> np.ndarray:
    return np.full(len(rows), weight / max(len(rows), 1))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
