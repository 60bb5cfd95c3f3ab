"""Which features led a forest to its answer for one image, in plain words."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from photoclass_plugin.features.descriptions import FILE_FORMATS
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.importance import contributions
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.model import FacetModel

MOST_LISTED = 6
NEGLIGIBLE = 0.0005


@dataclass(frozen=True)
class Influence:
    """What one feature did to the chance of the class that won."""

    feature: str
    value: float
    weight: float
    """The change in that chance at the splits that the feature decided, averaged over the trees."""
    towards: str
    """The class that it spoke for: the winner, unless the weight is negative."""
    words: str


def influences(part: FacetModel, vectors: Vectors, winner: str) -> list[Influence]:
    """The features that weighed most, for or against `winner`. `vectors` holds one row."""
    (row,) = part.columns(vectors)
    moved, classes = contributions(part.forest, row), part.facet.classes
    weights = moved[:, classes.index(winner)]
    return [
        Influence(
            feature=part.feature_names[column],
            value=float(row[column]),
            weight=float(weights[column]),
            towards=winner if weights[column] > 0 else classes[moved[column].argmax()],
            words=_in_words(part, column, float(row[column])),
        )
        for column in np.argsort(-np.abs(weights), kind="stable")[:MOST_LISTED].tolist()
        if abs(weights[column]) > NEGLIGIBLE
    ]


def _in_words(part: FacetModel, column: int, value: float) -> str:
    name = part.feature_names[column]
    if seen := _as_the_network_sees_it(name, value, part.facet.classes):
        return seen
    meaning = part.plain_words(name)
    if name == "file_format":
        return f"{meaning}: {FILE_FORMATS[int(value)]}"
    if name == "flash_fired":
        return "the flash fired" if value else "the flash did not fire"
    usual = _usual_threshold(part.forest, column)
    show = _percent if meaning.startswith("share of") else _number
    level = "high" if value > usual else "low"
    return f"{meaning}: {level} ({show(value)}; the trees divide at about {show(usual)})"


def _as_the_network_sees_it(name: str, value: float, classes: tuple[str, ...]) -> str | None:
    """One of the head's features: a probability, or log-odds that may be negative."""
    for one in classes:
        if name == f"semantic_{one}":
            return f"the network rates the content {_percent(value)} {one}"
    for pair in product(classes, (*classes, "any other")):
        if name == "semantic_{}_over_{}".format(*pair):
            likelier, other = pair if value >= 0 else pair[::-1]
            odds = "over 1000" if abs(value) > math.log(1000) else _number(math.exp(abs(value)))
            return f"the content looks more like {likelier} than {other} ({odds} to 1)"
    return None


def _usual_threshold(forest: Forest, column: int) -> float:
    """The median of the thresholds on a feature, each counted by the training images it divided."""
    nodes = forest.nodes
    questions = np.column_stack([nodes.splits, nodes.surrogates])
    at, place = np.nonzero(questions["feature"] == column)
    thresholds = questions["threshold"][at, place]
    return float(np.quantile(thresholds, 0.5, weights=nodes.size[at], method="inverted_cdf"))


def _percent(share: float) -> str:
    return f"{_number(round(100 * share, 2))}%"


def _number(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")
