"""Feature groups by name: what they hold, and computing them. Cheap to import."""

from collections.abc import Iterable, Mapping

import numpy as np

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.features.descriptions import GROUPS, VERSIONS
from photoclass_plugin.features.parts import DIVISIONS, PARTS

_FORESTS = (
    *("hsv_moments", "skin", "texture", "wavelets"),
    *("edge_statistics", "edge_directions", "composition"),
)
SETS: dict[str, tuple[str, ...]] = {
    "forests68": _FORESTS,
    "pictorial": (
        *_FORESTS,
        *("hsv_histogram", "coherence", "spatial_chromatic", "transitions"),
        *("further_moments", "colouredness", "edge_cover", "patches"),
    ),
}
_WHOLE_IMAGE_ONLY = ("camera", "detail")
_MEANINGS = {name: words for group in GROUPS.values() for name, words in group.items()}


def expand(names: Iterable[str]) -> tuple[str, ...]:
    """Group names for names of sets and groups, each perhaps with "@PART", without repeats."""
    groups: list[str] = []
    for name in names:
        base, at, where = name.partition("@")
        for part in DIVISIONS.get(where, (where,)):
            groups += (group + at + part for group in SETS.get(base, (base,)))
    for group in groups:
        _split(group)
    return tuple(dict.fromkeys(groups))


def feature_names(group: str) -> tuple[str, ...]:
    """The names of a group's values, in order. No two groups share one."""
    base, part = _split(group)
    return tuple(f"{name}@{part}" if part else name for name in GROUPS[base])


def version(group: str) -> int:
    return VERSIONS[_split(group)[0]]


def categorical(group: str) -> tuple[bool, ...]:
    """Which of a group's values are codes of a category, and so have no order."""
    return tuple(map(is_category, feature_names(group)))


def is_category(feature_name: str) -> bool:
    return feature_name == "file_format"


def plain_words(feature_name: str) -> str:
    """What a feature measures, as a phrase such as "share of vertical edges"."""
    name, _, part = feature_name.partition("@")
    return f"{_MEANINGS[name]}, in {PARTS[part].words}" if part else _MEANINGS[name]


def compute(
    pixels: np.ndarray, groups: Iterable[str], camera: Mapping[str, float | str] = {}
) -> dict[str, np.ndarray]:
    """A float32 vector for each group, from uint8 sRGB pixels of shape (height, width, 3).

    The image is resized to 128 px here. Only the "camera" group can hold NaN.
    """
    from photoclass_plugin.features.measures import Measurer  # imports OpenCV

    measurer = Measurer(pixels, camera)
    return {group: np.asarray(measurer.measure(*_split(group)), np.float32) for group in groups}


def _split(group: str) -> tuple[str, str]:
    """A group's name without its sub-image, and that sub-image or ""."""
    base, at, part = group.partition("@")
    if base not in GROUPS:
        raise PhotoclassError(
            f"There is no feature group {base!r}. "
            f"Sets: {', '.join(SETS)}. Groups: {', '.join(GROUPS)}."
        )
    if at and part not in PARTS:
        raise PhotoclassError(
            f"There is no sub-image {part!r}. Choose from: {', '.join([*PARTS, *DIVISIONS])}."
        )
    if at and base in _WHOLE_IMAGE_ONLY:
        raise PhotoclassError(f"The group {base!r} describes the whole image: remove '@{part}'.")
    return base, part
