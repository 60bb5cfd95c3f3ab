"""Which features a forest's trees ask about, and which are masked."""

from dataclasses import replace

import numpy as np

from photoclass_plugin.research.evaluation import published
from photoclass_plugin.research.evaluation.outcomes import Outcomes
from photoclass_plugin.research.evaluation.tables import Cell, Table

SHOWN = 8


def most_used(outcomes: Outcomes) -> Table:
    forest, words = outcomes.forest, list(outcomes.features.values())
    splits = forest.split_counts()
    by_tree = np.array([replace(forest, roots=at[None]).split_counts() > 0 for at in forest.roots])
    order = np.argsort(-splits, kind="stable")[: np.count_nonzero(splits)].tolist()
    rows: list[list[Cell]] = [
        [words[feature], int(splits[feature]), int(by_tree[:, feature].sum())]
        for feature in order[:SHOWN]
    ]
    note = (
        f"The trees use {len(order)} of the {len(splits)} features, and the median tree uses "
        f"{np.median(by_tree.sum(axis=1)):g}."
    )
    is_about_scenes = published.is_about_scenes(outcomes.sample.facet)
    if is_about_scenes and outcomes.features.keys() >= set(published.F_MOST_USED):
        names = list(outcomes.features)
        places = {names[feature]: f"number {place}" for place, feature in enumerate(order, 1)}
        here = (f"{said} {places.get(n, 'unused')}" for n, said in published.F_MOST_USED.items())
        note += (
            " F's never used about half. They split most on skin, vertical edges, horizontal "
            f"edges, other edge statistics and dispersion. Here: {', '.join(here)}."
        )
    return Table(
        "The features used most (F, section 4)", ["Feature", "Splits", "Trees"], rows, note
    )


def most_masked(outcomes: Outcomes) -> Table | None:
    if not (found := outcomes.importance):
        return None
    words = list(outcomes.features.values())
    rows: list[list[Cell]] = [
        [words[f], words[found.masked_by[f]], float(found.masked[f] / found.total[f])]
        for f in np.argsort(-found.masked)[:SHOWN]
        if found.masked[f] > 0
    ]
    headings = ["Feature", "Masked most by", "Importance masked"]
    title = "The most masked features (proposed in F, section 5)"
    return Table(title, headings, rows, text_columns=2) if rows else None
