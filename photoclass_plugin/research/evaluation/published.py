"""The figures that the papers print, by the row and heading of our tables."""

from collections.abc import Sequence

from photoclass_plugin.records import Facet
from photoclass_plugin.research.evaluation.tables import Published
from photoclass_plugin.research.training.labels import SHIPPED_CLASSES

F_TITLE = "Automatic classification of digital photographs based on decision forests"
P_TITLE = "Automatic image classification using pictorial features"
SCENES, KINDS = SHIPPED_CLASSES["scene"], SHIPPED_CLASSES["kind"]


def is_about_scenes(facet: Facet) -> bool:
    return set(facet.classes) == set(SCENES)


def for_scenes(facet: Facet, figures: Published) -> Published:
    """F's figures, or none if the facet is about something else."""
    return figures if is_about_scenes(facet) else {}


def for_kinds(facet: Facet, figures: Published) -> Published:
    return figures if set(facet.classes) == set(KINDS) else {}


def _matrix(*rows: Sequence[float]) -> dict[str, dict[str, float]]:
    by_class = zip(SCENES, rows, strict=True)
    return {name: dict(zip(SCENES, row, strict=True)) for name, row in by_class}


F_CONFUSION = {
    3: _matrix((0.787, 0.117, 0.096), (0.085, 0.817, 0.098), (0.079, 0.077, 0.844)),
    4: _matrix((0.881, 0.050, 0.069), (0.027, 0.902, 0.071), (0.054, 0.061, 0.885)),
    5: _matrix((0.881, 0.051, 0.068), (0.028, 0.903, 0.069), (0.052, 0.061, 0.887)),
    6: _matrix((0.913, 0.035, 0.052), (0.018, 0.928, 0.054), (0.045, 0.036, 0.919)),
    7: _matrix((0.962, 0.017, 0.021), (0.018, 0.963, 0.015), (0.032, 0.014, 0.954)),
}
"""By the number of the table."""
F_ACCURACY = {n: {name: rows[name][name] for name in SCENES} for n, rows in F_CONFUSION.items()}
F_BY_SIZE = {1: F_ACCURACY[3], 25: F_ACCURACY[4], 35: F_ACCURACY[5]}
F_BY_REJECTION = {0.0: F_ACCURACY[4], 0.1: F_ACCURACY[6], 0.3: F_ACCURACY[7]}
F_RANGES = "indoor 76.2% to 82.1%, outdoor 77.1% to 86.4%, close-up 79.2% to 88.3%"
F_REJECTED: Published = {
    "Global rule at 60%": dict.fromkeys(SCENES, "under 5%"),
    "Global rule at 80%": dict.fromkeys(SCENES, "under 20%"),
    "Global rule at 100%": dict.fromkeys(SCENES, "under 40%"),
    "Local rule at 85%": dict.fromkeys(("indoor", "outdoor"), "nearly 95%"),
}
F_GROUPS: Published = {
    "hsv_moments": {"Features": 9},
    "skin": {"Features": 1},
    "texture": {"Features": 5},
    "wavelets": {"Features": 20},
    "edge_statistics": {"Features": 11},
    "edge_directions": {"Features": 18},
    "composition": {"Features": 4},
    "All": {"Features": 68, "Used": "about half"},
}
F_MOST_USED = {
    "skin_share": "skin",
    "edge_direction_90": "vertical edges",
    "edge_direction_0": "horizontal edges",
    "dispersion": "dispersion",
}

P_ACCURACY = {"photo": "about 95%", "graphic": "about 90%", "text": "about 93%"}
P_DIRECT: Published = {name: {name: right} for name, right in P_ACCURACY.items()}
P_HIERARCHICAL: Published = {"photo": {"text": 0.006}, "text": {"text": "about 95%"}}
P_STEPS: Published = {
    "1: text": {"Right": "about 95%"},
    "1: the rest": {"Right": "about 97%"},
    "2: photo": {"Right": "about 95%"},
    "2: graphic": {"Right": "about 93%"},
}
P_LEAVES: Published = {
    "Direct: photo": {"In one leaf": "almost 85%", "Of all features": "at most 1%"},
    "Direct: graphic": {"Leaves for 85%": "several"},
    "Direct: text": {"In one leaf": "about 85%", "Of all features": "at most 1%"},
    "Hierarchical: photo": {"In one leaf": "most", "Features on its path": "very few"},
    "Hierarchical: text": {"In one leaf": "most", "Features on its path": "very few"},
}
