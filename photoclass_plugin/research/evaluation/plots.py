"""The papers' plots, as SVG to set in a page."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from photoclass_plugin.forest.importance import importance_of_splits
from photoclass_plugin.research.evaluation import published
from photoclass_plugin.research.evaluation.outcomes import GLOBAL, LOCAL, SIZED, Outcomes

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
"""Told apart by colour-blind readers too. Only as many classes are drawn: the commonest."""
RULES = {GLOBAL: ("#1c2430", "-"), LOCAL: ("#7b5ea7", "--"), SIZED: ("#8a94a3", ":")}
PUBLISHED: dict[str, Any] = {"marker": "D", "linestyle": "", "markerfacecolor": "white", "mew": 1.5}
MOST_REJECTED = 0.6
TOP_FEATURES = 15
WIDTH = 11.0
STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # A class may be named "$5".
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b6bdc7",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), "#3d4654"),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    **dict.fromkeys(("xtick.major.pad", "ytick.major.pad"), 6),
}


def svg(draw: Callable[[Outcomes], Figure], outcomes: Outcomes) -> str:
    """Matplotlib escapes the text in it."""
    file = io.StringIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, in its own fonts.
        draw(outcomes).savefig(file, format="svg", transparent=True)
    markup = file.getvalue()
    markup = re.sub("<metadata>.*?</metadata>", "", markup[markup.index("<svg") :], flags=re.DOTALL)
    return re.sub(r'<g id="[^"]*"', "<g", markup)  # Every plot would have the same ids.


def accuracy_by_size(outcomes: Outcomes) -> Figure:
    figure, (axes,) = _subplots([""], "Trees", "Accuracy")
    accuracy = outcomes.accuracy_by_size
    for index, colour in _drawn(outcomes).items():
        sizes, dot = np.arange(1, len(accuracy) + 1), "o" if len(accuracy) == 1 else ""
        axes.plot(sizes, accuracy[:, index], color=colour, marker=dot)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.set_xlim(0, len(accuracy) + 1)
    lines, names = list(axes.lines), _names(outcomes)
    sizes_shown = {size: at for size, at in published.F_BY_SIZE.items() if size <= len(accuracy)}
    key = _mark_published(outcomes, sizes_shown, [axes] * len(names))
    _legend(figure, lines + key, names + ["published"] * len(key))
    return _within_shares(figure)


def accuracy_by_rejection(outcomes: Outcomes) -> Figure:
    figure, subplots = _subplots(_names(outcomes), "Rejected", "Accuracy on the rest")
    for rule, (colour, dashes) in RULES.items():
        rejected, accuracy = outcomes.sweep(_thresholds(outcomes, rule), rule)
        for axes, index in zip(subplots, _drawn(outcomes), strict=True):
            shown = rejected[:, index] <= MOST_REJECTED  # Past that, few images make a ragged line.
            axes.plot(rejected[shown, index], accuracy[shown, index], dashes, color=colour)
            axes.set_xlim(0, MOST_REJECTED)
    lines = list(subplots[0].lines)
    key = _mark_published(outcomes, published.F_BY_REJECTION, subplots)
    _legend(figure, lines + key, [*RULES] + ["published, global rule"] * len(key))
    return _within_shares(figure)


def rejection_by_threshold(outcomes: Outcomes) -> Figure:
    figure, subplots = _subplots(list(RULES), "Threshold: accuracy of the leaf", "Rejected")
    subplots[0].set_xlabel("Threshold: share of the vote")
    for axes, rule in zip(subplots, RULES, strict=True):
        thresholds = _thresholds(outcomes, rule)
        rejected, _ = outcomes.sweep(thresholds, rule)
        for index, colour in _drawn(outcomes).items():
            axes.plot(thresholds, rejected[:, index], color=colour)
        start = np.floor(10 * np.quantile(outcomes.sureness(rule), 0.002)) / 10
        axes.set(xlim=(min(start, 0.9), 1), ylim=(-0.01, 1.01))
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    _legend(figure, subplots[0].lines, _names(outcomes))
    return figure


def feature_importance(outcomes: Outcomes) -> Figure:
    found = outcomes.importance or importance_of_splits(outcomes.forest)
    words = list(outcomes.features.values())
    top = np.argsort(-found.total, kind="stable")[:TOP_FEATURES]
    scale = found.total.max() or 1
    figure = Figure(figsize=(WIDTH, 1.4 + 0.34 * len(top)), layout="constrained")
    panels = figure.subplots(1, 2 if outcomes.importance else 1, sharey=True, squeeze=False)[0]
    drawn, places = _drawn(outcomes), np.arange(len(top))
    roles = [(found.by_class[top, index], colour) for index, colour in drawn.items()]
    used = [(found.used_by_class[top].sum(axis=1), "#1c2430"), (found.masked[top], "#c3c9d2")]
    for axes, title, parts in zip(
        panels, ("By class", "Used or masked"), (roles, used), strict=False
    ):
        start = np.zeros(len(top))
        for values, colour in parts:
            axes.barh(places, values / scale, 0.68, left=start, color=colour)
            start += values / scale
        axes.set(title=title, xlabel="Importance, relative to the first", xlim=(0, 1.02))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y", visible=False)
    panels[0].set_yticks(
        places, [textwrap.fill(words[feature], 58, max_lines=2) for feature in top]
    )
    panels[0].set_ylim(len(top) - 0.4, -0.6)
    labels = [*_names(outcomes), "in its own splits", "masked by another feature"]
    bars = [each for axes in panels for each in axes.containers]
    _legend(figure, bars, labels[: len(bars)])
    return figure


def _mark_published(
    outcomes: Outcomes, points: Mapping[Any, Mapping[str, float]], subplots: Sequence[Axes]
) -> list[Line2D]:
    """F's accuracy at each point, on each class's axes. Returns a key for the legend, if any."""
    if not published.is_about_scenes(outcomes.sample.facet):
        return []
    for axes, name, colour in zip(subplots, _names(outcomes), COLOURS, strict=False):
        accuracy = [by_class[name] for by_class in points.values()]
        axes.plot(list(points), accuracy, color=colour, clip_on=False, zorder=3, **PUBLISHED)
    return [Line2D([], [], color="#3d4654", **PUBLISHED)]


def _thresholds(outcomes: Outcomes, rule: str) -> np.ndarray:
    """Even steps, and more where the images crowd, as they do just under 1."""
    steps = np.arange(101) / 100
    return np.union1d(steps, np.quantile(outcomes.sureness(rule), steps))


def _drawn(outcomes: Outcomes) -> dict[int, str]:
    counts = outcomes.sample.counts
    commonest = np.argsort(-counts, kind="stable")[: min(len(COLOURS), np.count_nonzero(counts))]
    return dict(zip(sorted(commonest.tolist()), COLOURS, strict=False))


def _names(outcomes: Outcomes) -> list[str]:
    return [outcomes.sample.facet.classes[index] for index in _drawn(outcomes)]


def _subplots(titles: Sequence[str], across: str, up: str) -> tuple[Figure, list[Axes]]:
    columns, rows = min(len(titles), 3), math.ceil(len(titles) / 3)
    figure = Figure(figsize=(WIDTH, 0.4 + 3 * rows), layout="constrained")
    subplots: list[Axes] = []
    for place, title in enumerate(titles):
        axes = figure.add_subplot(
            rows, columns, place + 1, sharey=subplots[0] if subplots else None
        )
        axes.set(title=title, xlabel=across, ylabel="" if place % columns else up)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        subplots.append(axes)
    return figure, subplots


def _legend(figure: Figure, handles: Sequence, labels: Sequence[str]) -> None:
    figure.legend(list(handles), labels, loc="outside upper right", ncols=min(len(labels), 6))


def _within_shares(figure: Figure) -> Figure:
    """No tick past 100%, and no range so narrow that one image looks like a cliff."""
    low, high = figure.axes[0].get_ylim()
    high = min(high, 1.002)
    figure.axes[0].set_ylim(max(min(low, high - 0.06), -0.002), max(high, 0.06))
    return figure
