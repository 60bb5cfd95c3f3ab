"""What is known of one photo's classes, and the labels that follow from it.

Everything is held by key. A facet with exclusive classes has one key, its name. A facet that
takes several classes has one for each, such as "subject:dog", and "subject:" for them all.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from photoclass_plugin.records import SUBJECT, Facet, Label, State, facet_of, time_after
from photoclass_plugin.vocabulary import ancestors

REVIEW_KEYWORD = "review"
"""The key of the keyword that marks a photo as waiting for review."""

TOO_COMMON = ("kind", "photo")
"""A label that is not worth a keyword."""


class Prediction(NamedTuple):
    class_name: str | None
    confidence: float
    accepted: bool
    model: str
    shares: Mapping[str, float]
    refusal: str | None


class Answer(NamedTuple):
    class_name: str | None
    """None is "none of these", or "not this" under the key of one class."""
    time: float
    """In Unix seconds. Of two answers from different places, the later one wins."""
    cleared: bool = False
    """The owner took the answer back at that time."""


class ExportState(StrEnum):
    """Why a keyword does not simply follow its label."""

    FORCED = "forced"
    """Asked for and not yet written, so what the file says meanwhile is out of date."""
    REMOVED = "removed"
    """Removed in another program."""
    UNLISTED = "unlisted"
    """A subject whose removal may have been a stale save. Search drops it, but it is no answer."""
    UNDONE = "undone"
    """Taken back, along with our own record of it in the file."""
    HELD = "held"
    """Changed by an upgrade. The file keeps what it has until the owner asks for the new."""


TAKEN_OUT = (ExportState.REMOVED, ExportState.UNLISTED)
WITHHELD = (*TAKEN_OUT, ExportState.UNDONE)


@dataclass(slots=True)
class PhotoLabels:
    """Predictions and answers are kept apart, so that no model can overwrite an answer."""

    predictions: dict[str, Prediction] = field(default_factory=dict)
    answers: dict[str, Answer] = field(default_factory=dict)
    exports: dict[str, ExportState] = field(default_factory=dict)
    conflicts: set[str] = field(default_factory=set)
    """Where, in catalog 0001, a program wrote back a replaced class. These wait for review."""

    def copy(self) -> "PhotoLabels":
        return PhotoLabels(
            dict(self.predictions), dict(self.answers), dict(self.exports), set(self.conflicts)
        )

    def all_keys(self) -> set[str]:
        return {*self.predictions, *self.answers, *self.exports}

    def standing_answer(self, key: str) -> Answer | None:
        answer = self.answers.get(key)
        return None if answer is None or answer.cleared else answer

    def export_state(self, key: str) -> ExportState | None:
        """A subject that the owner has not answered on follows the state of them all."""
        own = self.exports.get(key)
        return own if own or self.standing_answer(key) else self.exports.get(facet_of(key))

    def undo_all(self, facets: Iterable[Facet]) -> None:
        """Subjects that a later model finds are withheld too."""
        if keys := self.all_keys():
            guessed = {key for key in self.predictions if key.startswith(SUBJECT)}
            confirmed = (
                k for k, each in self.resolve(facets).items() if each.state == State.CONFIRMED
            )
            keys = keys - guessed | {SUBJECT, *self.answers, *self.exports, *confirmed}
            self.exports |= dict.fromkeys(keys, ExportState.UNDONE)

    def answer_time(self, key: str) -> float:
        return self.answers[key].time if key in self.answers else 0

    def time_for_answer(self) -> float:
        """Now, and after every answer about this photo."""
        return time_after(max(map(self.answer_time, self.answers), default=0), time.time())

    def answer(self, key: str, answer: Answer) -> None:
        self.answers[key] = answer
        self.conflicts.discard(key)

    def follow_later_answers(self, facets: Iterable[Facet]) -> None:
        """Whoever names a scene no longer holds the picture to be a graphic."""
        for facet in facets:
            if facet.only_for and (child := self.standing_answer(facet.name)) and child.class_name:
                key, needed = facet.only_for
                parent = self.standing_answer(key)
                if parent and parent.class_name != needed and parent.time < child.time:
                    self.answer(key, Answer(needed, child.time))

    def force(self, keys: Iterable[str] | None = None) -> None:
        """Has the catalog win over what the file says now. Withheld keywords stay withheld."""
        for key in self.all_keys() if keys is None else keys:
            if self.export_state(key) in (None, ExportState.FORCED):
                self.exports[key] = ExportState.FORCED

    def resolve(self, facets: Iterable[Facet], with_unlisted: bool = False) -> dict[str, Label]:
        """The labels by key. A facet that does not apply to the photo has none."""
        labels = {
            key: Label(
                name, confidence, State.ACCEPTED if accepted else State.REVIEW, model, shares
            )
            for key, (name, confidence, accepted, model, shares, _) in self.predictions.items()
        }
        for key, answer in self.answers.items():
            if not answer.cleared:
                labels[key] = _confirmed(answer.class_name, labels.get(key))
        for key, state in self.exports.items():
            if state == ExportState.UNLISTED and not with_unlisted:
                labels.pop(key, None)
        for key in self.conflicts.intersection(labels):
            labels[key] = replace(labels[key], state=State.REVIEW)
        for facet in facets:
            if facet.only_for and facet.name in labels:
                self._apply_condition(labels, facet.name, *facet.only_for)
        subjects = [(key, label) for key, label in labels.items() if key.startswith(SUBJECT)]
        for key, label in subjects:
            if label.class_name and (parents := ancestors(label.class_name)):
                self._apply_parents(labels, key, label, parents)
        return labels

    def _apply_parents(
        self, labels: dict[str, Label], key: str, label: Label, parents: tuple[str, ...]
    ) -> None:
        """A dog is an animal, and what is no animal is no dog. The later answer counts."""
        for parent in parents if self.answers else ():
            refusal = self.standing_answer(SUBJECT + parent)
            confirmed_at = self.answer_time(key) if label.state == State.CONFIRMED else -1
            if refusal and not refusal.class_name and refusal.time > confirmed_at:
                if labels[key] is label:  # Or else a child that was confirmed later implies it.
                    del labels[key]
                return
        for parent in parents if label.state != State.REVIEW else ():
            old = labels.get(SUBJECT + parent)
            if not old or _weight(old) < _weight(label):
                labels[SUBJECT + parent] = Label(parent, label.confidence, label.state, label.model)

    def _apply_condition(
        self, labels: dict[str, Label], facet: str, parent_facet: str, needed: str
    ) -> None:
        parent, answer = labels.get(parent_facet), self.standing_answer(facet)
        if parent and parent.state == State.ACCEPTED and parent.class_name == needed:
            return
        if answer and answer.class_name and not self.standing_answer(parent_facet):
            # The owner who names a scene has said that this is a photo.
            labels[parent_facet] = _confirmed(needed, parent)
        elif parent and parent.state != State.REVIEW and parent.class_name != needed:
            del labels[facet]


def _weight(label: Label) -> tuple[bool, bool, bool, float]:
    named = bool(label.class_name)
    return label.state == State.CONFIRMED, named, label.state == State.ACCEPTED, label.confidence


def _confirmed(class_name: str | None, predicted: Label | None) -> Label:
    vote = (predicted.model, predicted.shares) if predicted else ("", {})
    return Label(class_name, 1.0, State.CONFIRMED, *vote)
