"""Search and classes by words: a text's embedding is compared with each photo's by cosine."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.embed import embed_texts
from photoclass_plugin.errors import PhotoclassError

GOOD_MATCH = 0.07
"""The cosine from which words count as true of a photo. docs/facets.md says how it was chosen."""
SHARPNESS = 117.3
"""Log-odds for each unit of cosine, as SigLIP learnt them."""


def query_vector(graph: Path, text: str) -> np.ndarray:
    return describe_classes(graph, [text])[0]


def describe_classes(graph: Path, texts: Sequence[str]) -> np.ndarray:
    """One embedding a text. Bare words measured better than prompts such as "a photo of"."""
    for text in texts:
        if not any(character.isalnum() for character in text):
            raise PhotoclassError(f"{text!r} holds no word. Describe the photo, as in 'red car'.")
    # The tokenizer drops punctuation, which would join the words of a name like "ice_skating".
    return embed_texts(graph, [text.replace("_", " ").replace("-", " ") for text in texts])


def matches_well(cosine: float) -> bool:
    return cosine >= GOOD_MATCH
