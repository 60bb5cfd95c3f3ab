"""How a model does on labelled images: its votes, and the tags that it would write."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.features.blank import is_blank
from photoclass_plugin.models.bounds import error_interval
from photoclass_plugin.models.model import FacetModel, Model
from photoclass_plugin.records import Facet
from photoclass_plugin.research.evaluation.outcomes import Outcomes, Rejection, Sample, share
from photoclass_plugin.research.evaluation.tables import Cell, Table, confusion_table, number
from photoclass_plugin.research.evaluation.trials import Study
from photoclass_plugin.research.training.labels import Example, Labels

RATES = (0, 0.05, 0.1, 0.2, 0.3, 0.5)
BLANK = "a blank frame"


@dataclass(frozen=True, eq=False)
class FacetEvaluation:
    outcomes: Outcomes
    thresholds: Sequence[float]
    """By class, at the `max_error` asked for."""
    refusals: Sequence[str | None]
    """By image, why it gets no tag whatever its vote."""

    @classmethod
    def measure(cls, part: FacetModel, sample: Sample, max_error: float) -> "FacetEvaluation":
        words = {name: part.plain_words(name) for name in part.feature_names}
        outcomes = Outcomes(
            sample, part.forest, part.columns(sample.vectors), words, part.importance
        )
        guesses = zip(is_blank(sample.vectors["detail"]), part.guess(sample.vectors), strict=True)
        refusals = [BLANK if blank else guess.refusal for blank, guess in guesses]
        return cls(outcomes, list(part.thresholds(max_error).values()), refusals)

    @property
    def facet(self) -> Facet:
        return self.outcomes.sample.facet

    @property
    def accepted(self) -> np.ndarray:
        """(images,) bool."""
        sure = self.outcomes.sureness() >= np.take(self.thresholds, self.outcomes.guessed)
        return sure & np.array([refusal is None for refusal in self.refusals])

    @property
    def wrong_tags(self) -> np.ndarray:
        """(images,) bool: accepted, and with neither of its labels."""
        return self.accepted & ~self.outcomes.acceptable

    @property
    def wrong_tag_interval(self) -> tuple[float, float]:
        return error_interval(int(self.wrong_tags.sum()), int(self.accepted.sum()))

    def figures(self, index: int | None = None) -> dict[str, float]:
        """For one class, or for all. Wrong tags are those of that class, on whatever image."""
        outcomes, everything = self.outcomes, np.ones(len(self.refusals), bool)
        own = everything if index is None else outcomes.sample.truth == index
        given = everything if index is None else outcomes.guessed == index
        shares = {
            "accuracy": (outcomes.exact, own),
            "accuracy_either_label": (outcomes.acceptable, own),
            "accepted": (self.accepted, own),
            "wrong_tags": (self.wrong_tags, self.accepted & given),
        }
        return {"images": int(own.sum())} | {
            name: float(share((chosen & among).sum(), among.sum()))
            for name, (chosen, among) in shares.items()
        }

    @property
    def rejections(self) -> list[Rejection]:
        return [found for rate in RATES if (found := self.outcomes.rejecting(rate))]

    def tables(self) -> list[Table]:
        outcomes, classes = self.outcomes, self.facet.classes
        by_class: list[list[Cell]] = [
            [name, *self.figures(index).values(), "never" if math.isinf(least) else least]
            for index, (name, least) in enumerate(zip(classes, self.thresholds, strict=True))
        ]
        low, high = self.wrong_tag_interval
        interval = f" Over all classes, the 95% interval is {low:.1%} to {high:.1%}."
        rejecting: list[list[Cell]] = [
            [f"{r.rate:.0%}", *outcomes.accuracy(r.kept), *self._overall(r).values()]
            for r in self.rejections
        ]
        return [
            Table(
                "Accuracy and tags",
                ["Class", "Images", "Right", "Either label", "Accepted", "Wrong tags", "Threshold"],
                [*by_class, ["All", *self.figures().values(), ""]],
                '"Either label" also counts the second label of a borderline image. "Accepted" is '
                'the share of a class\'s images that get any tag, and "Wrong tags" the share of '
                "its tags that match neither label." + (interval if self.accepted.any() else ""),
            ),
            confusion_table(
                "Confusion matrix",
                classes,
                outcomes.confusion().tolist(),
                "Images, by their first label and the class that won the vote.",
            ),
            Table(
                "Accuracy against rejection",
                ["Rejected", *classes, "All", "Either label"],
                rejecting,
                "Accuracy on the rest, once the least sure votes are rejected."
                + " The other votes are unanimous." * (len(rejecting) < len(RATES)),
            ),
        ]

    def as_json(self) -> dict[str, object]:
        classes, confusion = self.facet.classes, self.outcomes.confusion().tolist()

        def numbers(figures: Mapping[str, float]) -> dict[str, float | None]:
            return {k: v if isinstance(v, int) else number(v) for k, v in figures.items()}

        def by_class(values: Iterable[float]) -> dict[str, float | None]:
            return numbers(dict(zip(classes, values, strict=True)))

        return {
            **numbers(self.figures()),
            "wrong_tags_interval": [number(end) for end in self.wrong_tag_interval],
            "classes": {
                name: numbers(self.figures(index) | {"threshold": self.thresholds[index]})
                for index, name in enumerate(classes)
            },
            "confusion": dict(zip(classes, map(by_class, confusion), strict=True)),
            "rejection": [
                numbers({"rate": r.rate, "threshold": r.threshold, **self._overall(r)})
                | {"classes": by_class(self.outcomes.accuracy(r.kept))}
                for r in self.rejections
            ],
        }

    def _overall(self, rejection: Rejection) -> dict[str, float]:
        right = {"accuracy": self.outcomes.exact, "accuracy_either_label": self.outcomes.acceptable}
        return {name: float(np.average(right[name], weights=rejection.kept)) for name in right}


@dataclass(frozen=True)
class Evaluation:
    model: str
    """The model's identity."""
    max_error: float
    facets: Mapping[str, FacetEvaluation]
    failed: list[tuple[Path, str]]
    """The files that could not be read, each with the cause."""
    notes: list[str]
    subjects: Study | None = None

    def as_json(self) -> dict[str, object]:
        return {
            "model": self.model,
            "max_error": self.max_error,
            "facets": {name: facet.as_json() for name, facet in self.facets.items()},
            "subjects": self.subjects and self.subjects.tables[0].as_json(),
        }


def examples_for(model: Model, labels: Labels) -> tuple[list[Example], list[str]]:
    """The examples that a model can be judged on, under its facets' names, and notes on the rest.

    Class folders take their facet's name from the folder above, which differs between a training
    and a test set. So a facet that the labels do not name is recognised by its classes.
    """
    own = {facet.name: facet for facet in model.facets}
    columns = {name: own[name] for name in labels.facets if name in own}
    for column in sorted(labels.facets.keys() - own.keys()):
        free = (facet for facet in model.facets if facet not in columns.values())
        alike = [facet for facet in free if set(labels.facets[column]) & set(facet.classes)]
        if alike and (len(labels.facets) == 1 or {*labels.facets[column]} <= {*alike[0].classes}):
            columns[column] = alike[0]
    examples, unknown = [], dict[str, list[str]]()
    for example in labels.examples:
        classes = {}
        for column in columns.keys() & example.classes.keys():
            facet, names = columns[column], example.classes[column]
            if names[0] in facet.classes:
                classes[facet.name] = names
            else:
                unknown.setdefault(facet.name, []).append(names[0])
        if classes:
            examples.append(replace(example, classes=classes))
    if not examples:
        raise PhotoclassError(
            f"The labels have no class that the model {model.name} knows. It has "
            f"{_listed({facet.name: facet.classes for facet in model.facets})}, "
            f"and the labels have {_listed(labels.facets)}."
        )
    notes = [f"The model has no facet {name}." for name in labels.facets if name not in columns]
    return examples, notes + [
        f"Images left out for a class that the model lacks: {len(names)}, "
        f"in {_listed({facet: sorted(set(names))})}."
        for facet, names in unknown.items()
    ]


def _listed(facets: Mapping[str, Sequence[str]]) -> str:
    return " and ".join(
        f"{name} ({', '.join(classes[:10])}{', ...' * (len(classes) > 10)})"
        for name, classes in facets.items()
    )
