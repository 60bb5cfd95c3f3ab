"""The decision-forests paper's experiments: its tables 3 to 8, and its two rejection rules."""

from dataclasses import replace

import numpy as np

from photoclass_plugin.features.groups import SETS
from photoclass_plugin.research.evaluation.outcomes import (
    GLOBAL,
    LOCAL,
    SIZED,
    SIZED_RULE,
    Outcomes,
)
from photoclass_plugin.research.evaluation.samples import Sample
from photoclass_plugin.research.evaluation.tables import Cell, Table
from photoclass_plugin.research.evaluation.trials import Step, Study, Trial

FORESTS = 2
SINGLE_TREES = 10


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

    spans = zip(
        classes, singles.min(axis=0).diagonal(), singles.max(axis=0).diagonal(), strict=True
    )
    spread = ", ".join(f"{name} {low:.1%} to {high:.1%}" for name, low, high in spans)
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
        for rule in (GLOBAL, LOCAL, SIZED)
    ]
    return Table(
        "Global against local rule",
        ["Rejected", *(f"{rate:.0%}" for rate in rates)],
        rows,
        "The classes' mean accuracy on the images kept, or a dash if the rule cannot reject so "
        f"many. With leaf size, leaves of {SIZED_RULE.large_leaf} images escape rejection, and "
        f"those under {SIZED_RULE.small_leaf} lose influence.",
    )
