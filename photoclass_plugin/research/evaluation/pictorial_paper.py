"""The pictorial-features paper's experiments, which set one step against two."""

from dataclasses import replace
from typing import Any

import numpy as np

from photoclass_plugin.features.groups import SETS
from photoclass_plugin.records import Facet
from photoclass_plugin.research.evaluation import leaves, published
from photoclass_plugin.research.evaluation.outcomes import Outcomes, Sample, share
from photoclass_plugin.research.evaluation.published import for_kinds
from photoclass_plugin.research.evaluation.tables import Table, confusion_table
from photoclass_plugin.research.evaluation.trials import TRIALS, Step, Study, Trial

GROUPS = SETS["pictorial"]
DIRECT, HIERARCHICAL = "Direct", "Hierarchical"
GATES = (0.2, 0.05)
"""The paper names no gate, but gives 20% as an example of an unreliable leaf's error."""


def classifiers(facet: Facet) -> dict[str, dict[str, Any]]:
    tree: dict[str, Any] = {"n_trees": 1, "bootstrap": False}
    found = {
        DIRECT: tree,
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
    tested: dict[str, list[Outcomes]] = {}
    resubstituted: dict[str, list[Outcomes]] = {}
    for seed in range(TRIALS):
        trial = Trial(*sample.split(to_train, seed), seed, step)
        training = trial.training.columns(GROUPS)
        for name, settings in classifiers(facet).items():
            outcomes = trial.run(GROUPS, **settings)
            counts[name] = counts.get(name, 0) + outcomes.confusion()
            if name in (DIRECT, HIERARCHICAL):
                tested.setdefault(name, []).append(outcomes)
                on_training = replace(outcomes, sample=trial.training, columns=training)
                resubstituted.setdefault(name, []).append(on_training)
    tables = [
        _compared(facet, counts),
        *(_confusion(name, counts[name], runs) for name, runs in tested.items()),
        *([_by_step(facet, counts[HIERARCHICAL])] if HIERARCHICAL in counts else []),
        leaves.largest_leaves(resubstituted),
        leaves.paths(resubstituted[DIRECT][0]),
    ]
    method = (
        f"P is the paper “{published.P_TITLE}”, whose results are in its text and not in tables. "
        f"Its whole feature library; {trial.sizes}; mean of {TRIALS} random splits. Only an "
        "image's first label counts as right."
    )
    return Study(f"Pictorial features, on {facet.name}", method, tables, tree=tested[DIRECT][0])


def _first_class(facet: Facet) -> int:
    return facet.classes.index("text") if "text" in facet.classes else len(facet.classes) - 1


def _compared(facet: Facet, counts: dict[str, np.ndarray]) -> Table:
    accuracy = {name: each.diagonal() / each.sum(axis=1) for name, each in counts.items()}
    known = {DIRECT: published.P_ACCURACY, HIERARCHICAL: published.P_HIERARCHICAL["text"]}
    return Table(
        "Direct against hierarchical: accuracy",
        ["Classifier", *facet.classes, "Mean"],
        [[name, *by_class, by_class.mean()] for name, by_class in accuracy.items()],
        "Single Gini trees pruned on a test set, unless the row says otherwise.",
        for_kinds(facet, known),
    )


def _confusion(name: str, counts: np.ndarray, runs: list[Outcomes]) -> Table:
    facet = runs[0].sample.facet
    known = for_kinds(facet, published.P_DIRECT if name == DIRECT else published.P_HIERARCHICAL)
    mistakes = ", ".join(f"{(~run.exact).sum():,}" for run in runs)
    note = f"Mistakes in each split: {mistakes}."
    if known and name == HIERARCHICAL:
        note += " P's share of photos taken for text is from 26,000 further photos."
    shares = share(counts, counts.sum(axis=1, keepdims=True))
    title = f"{name} tree: confusion matrix (P, Results)"
    return confusion_table(title, facet.classes, shares, note, known)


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
        for_kinds(facet, published.P_STEPS),
    )
