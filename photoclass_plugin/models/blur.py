"""`blurry`, in two steps. The stored vectors say which photos look soft, and a decode decides."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from photoclass_plugin.encoders.evidence import SHARPNESS
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.subjects import Figures, sigmoid
from photoclass_plugin.vocabulary import WORDS_FILE

MODEL_FILE = WORDS_FILE.with_name("blur.npz")
SMALLEST = 200  # The long side under which a picture has too few pixels to tell.
_AT_ANY_SIZE = [0, 1, 2, 3, 6]  # The measures of `detail` that a preview gives as a decode does.


def is_grainy(vectors: Vectors) -> bool:
    """Fine detail all over. With no shape to see, the network may take that for blur."""
    grain, _, _, coarse = vectors["detail"][:4]
    return bool(grain > max(6, 0.3 * coarse))


def first_look(vectors: Vectors) -> np.ndarray:
    return np.concatenate([vectors[DINOV2.name], np.log1p(vectors["detail"][_AT_ANY_SIZE]), [1]])


def second_look(vectors: Vectors) -> np.ndarray:
    return np.concatenate([vectors[DINOV2.name], vectors[SHARPNESS], [1]])


@dataclass(frozen=True, eq=False)
class BlurModel:
    """Two logistic heads, whose last weight is the bias."""

    first: np.ndarray
    second: np.ndarray
    accept: float
    suggest: float
    figures: Figures

    def looks_soft(self, vectors: Vectors) -> bool:
        if "detail" not in vectors or is_grainy(vectors):
            return False
        return bool(first_look(vectors) @ self.first > 0)

    def confidence(self, vectors: Vectors) -> float:
        if SHARPNESS not in vectors:
            return 0.0
        return float(sigmoid(second_look(vectors) @ self.second))

    @classmethod
    def load(cls, file: Path) -> "BlurModel":
        with np.load(file) as stored:
            figures = Figures(**json.loads(stored["figures"].tobytes()))
            accept, suggest = stored["limits"].tolist()
            return cls(stored["first"], stored["second"], accept, suggest, figures)

    def save(self, file: Path) -> None:
        np.savez(
            file,
            first=self.first.astype(np.float32),
            second=self.second.astype(np.float32),
            limits=[self.accept, self.suggest],
            figures=np.frombuffer(json.dumps(asdict(self.figures)).encode(), np.uint8),
        )


@cache
def shipped_blur() -> BlurModel:
    return BlurModel.load(MODEL_FILE)
