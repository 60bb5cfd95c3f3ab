"""The decision-forests paper's experiments: its tables 2 to 8, and its two rejection rules."""

from dataclasses import replace

import numpy as np

from photoclass_plugin.features.groups import SETS, feature_names
from photoclass_plugin.research.evaluation import feature_use, published
from photoclass_plugin.research.evaluation.outcomes import (
    GLOBAL,
    LOCAL,
    RULES,
    SIZED_RULE,
    Outcomes,
    Sample,
)
from photoclass_plugin.research.evaluation.published import for_scenes
from photoclass_plugin.research.evaluation.tables import Cell, Table, confusion_table
from photoclass_plugin.research.evaluation.trials import Step, Study, Trial
from photoclass_plugin.research.training.fitting import training_importance

FORESTS = 2
SINGLE_TREES = 10
GROUPS = SETS["forests68"]
SUMMARY = {3: "Single tree", 4: "25 trees", 6: "10% rejected", 7: "30% rejected"}
"""The rows of table 8, by the table that each sums up."""
THRESHOLDS = ((GLOBAL, 0.6), (GLOBAL, 0.8), (GLOBAL, 1.0), (LOCAL, 0.85))
"""Those that the paper's text gives a rejection rate for."""


def forests_paper(sample: Sample, step: Step) -> Study:
    trial = Trial.balanced(sample, 0, step)
    # Without bootstrap, each tree grows on its own two thirds and is pruned on the rest.
    trees = trial.run(GROUPS, n_trees=SINGLE_TREES, bootstrap=False)
    largest = trial.run(GROUPS, n_trees=50)
    forest, large = (replace(largest, forest=largest.forest.first(size)) for size in (25, 35))
    roles = training_importance(forest.forest, trial.training.columns(GROUPS), trial.training.truth)
    tables = [
        *_confusion_tables(trees, forest, large),
        _rules_compared(forest),
        _rejection_rates(forest),
        _groups_used(forest),
        feature_use.most_used(forest),
    ]
    method = (
        f"F is the paper “{published.F_TITLE}”. Its 68 features; {trial.sizes}, with equal "
        "classes in training. Only an image's first label counts as right."
    )
    title = f"Decision forests, on {sample.facet.name}"
    return Study(title, method, tables, replace(forest, importance=roles), largest)


def _confusion_tables(trees: Outcomes, forest: Outcomes, large: Outcomes) -> list[Table]:
    facet = forest.sample.facet
    alone = [replace(trees.forest, roots=root[None]) for root in trees.forest.roots]
    singles = np.array([replace(trees, forest=tree).confusion_shares() for tree in alone])
    by_class = zip(facet.classes, singles.diagonal(axis1=1, axis2=2).T, strict=True)
    spread = ", ".join(f"{name} {each.min():.1%} to {each.max():.1%}" for name, each in by_class)
    known = {n: for_scenes(facet, figures) for n, figures in published.F_CONFUSION.items()}
    notes = {
        3: f"Range: {spread}." + f" Published: {published.F_RANGES}." * bool(known[3]),
        4: f"Mistakes: {(~forest.exact).sum():,} of {len(forest.exact):,} images.",
    }
    matrices = {
        3: ("one tree, mean of ten", singles.mean(axis=0)),
        4: ("25 trees", forest.confusion_shares()),
        5: ("35 trees", large.confusion_shares()),
        6: ("25 trees, 10% rejected", _confusion_rejecting(forest, 0.1)),
        7: ("25 trees, 30% rejected", _confusion_rejecting(forest, 0.3)),
    }
    return [
        *(
            confusion_table(f"Table {n}: {what}", facet.classes, shares, notes.get(n, ""), known[n])
            for n, (what, shares) in matrices.items()
        ),
        Table(
            "Table 8: accuracy",
            ["Classifier", *facet.classes],
            [[name, *matrices[n][1].diagonal()] for n, name in SUMMARY.items()],
            published=for_scenes(facet, {SUMMARY[n]: published.F_ACCURACY[n] for n in SUMMARY}),
        ),
    ]


def _confusion_rejecting(outcomes: Outcomes, rate: float, rule: str = GLOBAL) -> np.ndarray:
    rejection = outcomes.rejecting(rate, rule)
    return outcomes.confusion_shares(rejection.kept if rejection else 0 * outcomes.guessed)


def _rules_compared(outcomes: Outcomes) -> Table:
    rates = (0.1, 0.2, 0.3, 0.5)
    rows: list[list[Cell]] = [
        [rule, *(_confusion_rejecting(outcomes, rate, rule).diagonal().mean() for rate in rates)]
        for rule in RULES
    ]
    means = {
        f"{rate:.0%}": round(sum(right.values()) / len(right), 3)
        for rate, right in published.F_BY_REJECTION.items()
        if rate in rates
    }
    return Table(
        "Global against local rule",
        ["Rejected", *(f"{rate:.0%}" for rate in rates)],
        rows,
        "The classes' mean accuracy on the images kept, or a dash if the rule cannot reject so "
        f"many. With leaf size, leaves of {SIZED_RULE.large_leaf} images escape rejection, and "
        f"those under {SIZED_RULE.small_leaf} lose influence. In F's figures 4 to 6 the global "
        "rule is better for every class.",
        for_scenes(outcomes.sample.facet, {GLOBAL: means}),
    )


def _rejection_rates(outcomes: Outcomes) -> Table:
    facet = outcomes.sample.facet
    return Table(
        "Figures 7 and 8: the share rejected",
        ["Threshold", *facet.classes],
        [
            [f"{rule} at {least:.0%}", *outcomes.by_class(outcomes.sureness(rule) < least)]
            for rule, least in THRESHOLDS
        ],
        "At the thresholds that F's text reads off these figures.",
        for_scenes(facet, published.F_REJECTED),
    )


def _groups_used(outcomes: Outcomes) -> Table:
    splits = dict(zip(outcomes.features, outcomes.forest.split_counts().tolist(), strict=True))
    by_group = {group: [splits[name] for name in feature_names(group)] for group in GROUPS}
    return Table(
        "Table 2: the features, and how many the 25 trees use",
        ["Group", "Features", "Used", "Splits"],
        [
            [group, len(counts), sum(map(bool, counts)), sum(counts)]
            for group, counts in (by_group | {"All": list(splits.values())}).items()
        ],
        "A feature is used if some tree splits on it. F gives that count in section 4.",
        for_scenes(outcomes.sample.facet, published.F_GROUPS),
    )
