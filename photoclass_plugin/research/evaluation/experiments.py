"""Both papers' experiments on one set of labelled images, and what each feature group is worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photoclass_plugin.features.groups import SETS, categorical, expand, feature_names
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.records import Facet, Progress
from photoclass_plugin.research.evaluation.forests_paper import FORESTS, forests_paper
from photoclass_plugin.research.evaluation.outcomes import Sample
from photoclass_plugin.research.evaluation.pictorial_paper import classifiers, pictorial_paper
from photoclass_plugin.research.evaluation.tables import Cell, Table
from photoclass_plugin.research.evaluation.trials import TRIALS, Step, Study, Trial
from photoclass_plugin.research.training.labels import Example
from photoclass_plugin.research.training.planning import counting_forests

BASE = SETS["forests68"]
FURTHER = tuple(group for group in SETS["pictorial"] if group not in BASE)
CENTRE = "forests68@centre"
GROUPS = expand(["pictorial", CENTRE, "camera"])
FEATURES_PER_SPLIT = 0.3
"""Trying a share of the features at each split keeps so many forests affordable."""


@dataclass(frozen=True)
class Experiments:
    studies: Sequence[Study]
    failed: list[tuple[Path, str]]
    """The files that could not be read, each with the cause."""
    notes: list[str]

    def as_json(self) -> dict[str, object]:
        return {
            "studies": [
                {"title": s.title, "method": s.method, "tables": [t.as_json() for t in s.tables]}
                for s in self.studies
            ]
        }


def run_studies(
    facets: Sequence[Facet], examples: Sequence[Example], vectors: Vectors, progress: Progress
) -> list[Study]:
    """Each paper gets the facet that it is about, or else the first one."""
    by_name = {facet.name: facet for facet in facets}
    chosen = [by_name.get(name, facets[0]) for name in ("scene", "kind")]
    samples = {facet: Sample.of(facet, examples, vectors) for facet in chosen}
    scene, kind = (samples[facet] for facet in chosen)
    compared = sum(len(sets) for each in samples.values() for sets in comparisons(each).values())
    step = counting_forests(progress, FORESTS + TRIALS * (len(classifiers(kind.facet)) + compared))
    studies = [forests_paper(scene, step), pictorial_paper(kind, step)]
    return studies + [group_worth(sample, step) for sample in samples.values()]


def comparisons(sample: Sample) -> dict[str, list[tuple[str, ...]]]:
    """Each row's name, with its groups alone and the 68 without them or with them."""
    has_exif = not np.isnan(sample.vectors["camera"][:, ~np.array(categorical("camera"))]).all()
    additions = {name: expand([name]) for name in (*FURTHER, CENTRE, *["camera"] * has_exif)}
    return (
        {"forests68": [BASE]}
        | {group: [(group,), tuple(g for g in BASE if g != group)] for group in BASE}
        | {name: [groups, BASE + groups] for name, groups in additions.items()}
        | {"pictorial": [SETS["pictorial"]]}
    )


def group_worth(sample: Sample, step: Step) -> Study:
    """Each group alone, and taken from or added to the 68 features."""
    trials = [Trial.balanced(sample, seed, step) for seed in range(TRIALS)]

    def accuracy(groups: Sequence[str]) -> float:
        runs = (trial.run(groups, max_features=FEATURES_PER_SPLIT) for trial in trials)
        return float(np.mean([outcomes.accuracy() for outcomes in runs]))

    rows: list[list[Cell]] = []
    for name, (groups, *changed) in comparisons(sample).items():
        alone = accuracy(groups)
        after: Cell = accuracy(changed[0]) if changed else ""
        count = sum(len(feature_names(group)) for group in groups)
        rows.append([name, count, alone, *([after, ""] if name in BASE else ["", after])])
    headings = ["Group", "Features", "Alone", "68 without it", "68 with it"]
    table = Table("The classes' mean accuracy", headings, rows)
    method = (
        f"25 trees that try {FEATURES_PER_SPLIT:.0%} of the features at each split; "
        f"{trials[0].sizes}; mean of {TRIALS} random splits."
    )
    return Study(f"Feature groups, on {sample.facet.name}", method, [table])
