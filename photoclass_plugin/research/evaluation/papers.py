"""The two papers' experiments.

The decision-forests paper's are its tables 3 to 8, and its two rejection rules. The
pictorial-features paper's set one step against two.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from photoclass_plugin.features.groups import SETS
from photoclass_plugin.records import Facet
from photoclass_plugin.research.evaluation.outcomes import (
    GLOBAL,
    RULES,
    SIZED_RULE,
    Outcomes,
    Sample,
    share,
)
from photoclass_plugin.research.evaluation.tables import Cell, Table
from photoclass_plugin.research.evaluation.trials import TRIALS, Step, Study, Trial

FORESTS = 2
SINGLE_TREES = 10
HIERARCHICAL = "Hierarchical"
GATES = (0.2, 0.05)
"""The paper names no gate, but gives 20% as an example of an unreliable leaf's error."""


def forests_paper(sample: Sample, step: Step) -> Study:
    classes, trial = sample.facet.classes, Trial.balanced(sample, 0, step)
    # Without bootstrap, each tree grows on its own two thirds and is pruned on the rest.
    trees = trial.run(SETS["forests68"], n_trees=SINGLE_TREES, bootstrap=False)
    alone = [replace(trees.forest, roots=root[None]) for root in trees.forest.roots]
    singles = np.array([replace(trees, forest=tree).confusion_shares() for tree in alone])
    largest = trial.run(SETS["forests68"], n_trees=50)
    forest, large = (replace(largest, forest=largest.forest.first(size)) for size in (25, 35))

    def confusion(title: str, shares: np.ndarray, note: str = "") -> Table:
        rows = [[name, *row] for name, row in zip(classes, shares, strict=True)]
        return Table(title, ["True class", *classes], rows, note)

    by_class = zip(classes, singles.diagonal(axis1=1, axis2=2).T, strict=True)
    spread = ", ".join(f"{name} {each.min():.1%} to {each.max():.1%}" for name, each in by_class)
    summary = {
        "Single tree": singles.mean(axis=0),
        "25 trees": forest.confusion_shares(),
        "10% rejected": _confusion_rejecting(forest, 0.1),
        "30% rejected": _confusion_rejecting(forest, 0.3),
    }
    tables = [
        confusion("Table 3: one tree, mean of ten", summary["Single tree"], f"Range: {spread}."),
        confusion("Table 4: 25 trees", summary["25 trees"]),
        confusion("Table 5: 35 trees", large.confusion_shares()),
        confusion("Table 6: 25 trees, 10% rejected", summary["10% rejected"]),
        confusion("Table 7: 25 trees, 30% rejected", summary["30% rejected"]),
        Table(
            "Table 8: accuracy",
            ["Classifier", *classes],
            [[name, *shares.diagonal()] for name, shares in summary.items()],
        ),
        _rules_compared(forest),
    ]
    method = f"The paper's 68 features; {trial.sizes}, with equal classes in training."
    return Study(f"Decision forests, on {sample.facet.name}", method, tables, forest, largest)


def _confusion_rejecting(outcomes: Outcomes, rate: float, rule: str = GLOBAL) -> np.ndarray:
    rejection = outcomes.rejecting(rate, rule)
    return outcomes.confusion_shares(rejection.kept if rejection else 0 * outcomes.guessed)


def _rules_compared(outcomes: Outcomes) -> Table:
    rates = (0.1, 0.2, 0.3, 0.5)
    rows: list[list[Cell]] = [
        [rule, *(_confusion_rejecting(outcomes, rate, rule).diagonal().mean() for rate in rates)]
        for rule in RULES
    ]
    return Table(
        "Global against local rule",
        ["Rejected", *(f"{rate:.0%}" for rate in rates)],
        rows,
        "The classes' mean accuracy on the images kept, or a dash if the rule cannot reject so "
        f"many. With leaf size, leaves of {SIZED_RULE.large_leaf} images escape rejection, and "
        f"those under {SIZED_RULE.small_leaf} lose influence.",
    )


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
            confusion = trial.run(SETS["pictorial"], **settings).confusion()
            counts[name] = counts.get(name, 0) + confusion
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
