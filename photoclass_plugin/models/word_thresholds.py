"""The cosine from which a description is true of a photo. It differs from text to text.

docs/facets.md has the measurements behind the constants.
"""

import math
from collections.abc import Sequence

import numpy as np

from photoclass_plugin.encoders.networks import SIGLIP
from photoclass_plugin.models.subjects import shipped_subjects
from photoclass_plugin.vocabulary import fold, word_for

FEWEST_PHOTOS = 20
LEAD = 0.045
SPREADS = 1.5
"""A match is ahead of the median photo by LEAD, and by so many standard deviations more."""
LOWEST = 0.04
"""However alike a library's photos are, as the next ones may not be."""
WORTH_A_TAG = 0.6


def least_cosines(
    descriptions: Sequence[str], cosines: np.ndarray, semantic: np.ndarray | None
) -> list[float]:
    """`cosines` is (photos, descriptions), of a random sample. `semantic` has the same rows."""
    if len(cosines) < FEWEST_PHOTOS:
        return [SIGLIP.good_match] * len(descriptions)
    return [
        min(SIGLIP.good_match, _standing_out(column), _by_subject(text, column, semantic))
        for text, column in zip(descriptions, cosines.T, strict=True)
    ]


def _standing_out(cosines: np.ndarray) -> float:
    """Most photos do not match, so their median and spread show what no match looks like."""
    from scipy.stats import median_abs_deviation

    spread = median_abs_deviation(cosines, scale="normal")
    return max(LOWEST, float(np.median(cosines) + LEAD + SPREADS * spread))


def _by_subject(text: str, cosines: np.ndarray, semantic: np.ndarray | None) -> float:
    """A broad word such as `people` never stands out. The shipped subject knows where it ends."""
    word, model = word_for(text), shipped_subjects()
    # A synonym may be narrower, as a puppy is.
    if semantic is None or not word or fold(text).removesuffix("s") != fold(word).removesuffix("s"):
        return math.inf
    if math.isinf(model.accept[column := model.words.index(word)]):
        return math.inf
    best_first = np.argsort(-cosines)
    gains = np.cumsum(model.confidences(semantic)[best_first, column] - WORTH_A_TAG)
    # A gain under 1 rests on a photo or two, whose cosine says little about the next.
    return float(cosines[best_first[gains.argmax()]]) if gains.max() >= 1 else math.inf
