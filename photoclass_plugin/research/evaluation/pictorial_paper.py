"""The pictorial-features paper's experiments: one step against two."""

from typing import Any

import numpy as np

from photoclass_plugin.features.groups import SETS
from photoclass_plugin.records import Facet
from photoclass_plugin.research.evaluation.outcomes import share
from photoclass_plugin.research.evaluation.samples import Sample
from photoclass_plugin.research.evaluation.tables import Table
from photoclass_plugin.research.evaluation.trials import TRIALS, Step, Study, Trial

HIERARCHICAL = "Hierarchical"
GATES = (0.2, 0.05)
"""The paper names no gate, but gives 20% as an example of an unreliable leaf's error."""


def classifiers(facet: Facet) -> dict[str, dict[str, Any]]:
    tree: dict[str, Any] = {"n_trees": 1, "bootstrap": False}
    found = {
        "Direct": tree,
        "Direct, deviance": tree | {"criterion": "deviance"},
        "Direct, cross-validated": tree | {"pruning": "cross-validation", "folds": 5},
    }
    if len(facet.classes) > 2:
        two_steps = tree | {"first_class": _first_class(facet)}
        found[HIERARCHICAL] = two_steps
        found |= {f"{HIERARCHICAL}, soft gate at {g:.0%}": two_steps | {"gate": g} for g in GATES}
    return found | {
        "Direct, 25 trees": {"n_trees": 25},
        "Direct, 100 trees, 5% of features a split": {"n_trees": 100, "max_features": 0.05},
    }


def pictorial_paper(sample: Sample, step: Step) -> Study:
    facet, to_train = sample.facet, sample.counts * 2 // 3
    counts: dict[str, np.ndarray] = {}
    for seed in range(TRIALS):
        trial = Trial(*sample.split(to_train, seed), seed, step)
        for name, settings in classifiers(facet).items():
            counts[name] = (
                counts.get(name, 0) + trial.run(SETS["pictorial"], **settings).confusion()
            )
    accuracy = {name: each.diagonal() / each.sum(axis=1) for name, each in counts.items()}
    tables = [
        Table(
            "Direct against hierarchical: accuracy",
            ["Classifier", *facet.classes, "Mean"],
            [[name, *by_class, by_class.mean()] for name, by_class in accuracy.items()],
            "Single Gini trees pruned on a test set, unless the row says otherwise.",
        )
    ]
    if HIERARCHICAL in counts:
        tables.append(_by_step(facet, counts[HIERARCHICAL]))
    method = f"The paper's whole feature library; {trial.sizes}; mean of {TRIALS} random splits."
    return Study(f"Pictorial features, on {facet.name}", method, tables)


def _first_class(facet: Facet) -> int:
    return facet.classes.index("text") if "text" in facet.classes else len(facet.classes) - 1


def _by_step(facet: Facet, counts: np.ndarray) -> Table:
    first = _first_class(facet)
    rest = np.delete(range(len(counts)), first)
    passed = counts[np.ix_(rest, rest)]
    second = zip(rest, share(passed.diagonal(), passed.sum(axis=1)), strict=True)
    return Table(
        "The hierarchy's steps: accuracy",
        ["Step and class", "Right"],
        [
            [f"1: {facet.classes[first]}", counts[first, first] / counts[first].sum()],
            ["1: the rest", passed.sum() / counts[rest].sum()],
            *([f"2: {facet.classes[index]}", right] for index, right in second),
        ],
        "Step two is measured on the images that step one rightly passed on.",
    )
