"""What each feature group is worth: alone, and taken from or added to the 68 features."""

from collections.abc import Sequence

import numpy as np

from photoclass_plugin.features.groups import SETS, categorical, expand, feature_names
from photoclass_plugin.research.evaluation.samples import Sample
from photoclass_plugin.research.evaluation.tables import Cell, Table
from photoclass_plugin.research.evaluation.trials import TRIALS, Step, Study, Trial

BASE = SETS["forests68"]
FURTHER = tuple(group for group in SETS["pictorial"] if group not in BASE)
CENTRE = "forests68@centre"
GROUPS = expand(["pictorial", CENTRE, "camera"])
FEATURES_PER_SPLIT = 0.3
"""Trying a share of the features at each split keeps so many forests affordable."""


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
    table = Table(
        "The classes' mean accuracy",
        ["Group", "Features", "Alone", "68 without it", "68 with it"],
        rows,
    )
    method = (
        f"25 trees that try {FEATURES_PER_SPLIT:.0%} of the features at each split; "
        f"{trials[0].sizes}; mean of {TRIALS} random splits."
    )
    return Study(f"Feature groups, on {sample.facet.name}", method, [table])
