"""The shipped subjects: one yes or no for each word, from a photo's stored DINOv2 vector."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from photoclass_plugin.vocabulary import WORDS_FILE, vocabulary

MODEL_FILE = WORDS_FILE.with_suffix(".npz")
BATCH = 2048
"""Rows at a time, which bounds the memory of the hidden layer."""


@dataclass(frozen=True)
class Figures:
    """How a word did on sources left out of training. A share is None if nothing measures it."""

    precision: float | None
    recall: float | None
    tags: int
    """How many tags `precision` rests on."""
    positives: int
    """How many photos `recall` rests on."""
    labels: Literal["people", "model-labelled"]
    """Who judged the tags. It is "model-labelled" if a model judged any of them."""


@dataclass(frozen=True, eq=False)
class Network:
    """A linear head for each word, plus a correction from one hidden layer that all words share."""

    linear: np.ndarray  # (width, words)
    hidden: np.ndarray  # (width, units)
    hidden_bias: np.ndarray
    output: np.ndarray  # (units, words)
    bias: np.ndarray

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        logits = np.empty((len(vectors), len(self.bias)), np.float32)
        for start in range(0, len(vectors), BATCH):
            rows = vectors[start : start + BATCH].astype(np.float32)
            units = np.maximum(rows @ self.hidden + self.hidden_bias, 0)
            logits[start : start + BATCH] = rows @ self.linear + units @ self.output + self.bias
        return logits


@dataclass(frozen=True, eq=False)
class SubjectModel:
    id: str
    words: tuple[str, ...]
    network: Network
    accept: np.ndarray
    """(words,) the confidence from which a word is accepted, or inf if it did not earn that."""
    suggest: np.ndarray
    """(words,) the lower confidence from which a word is an unsure suggestion."""
    figures: Mapping[str, Figures]

    def confidences(self, vectors: np.ndarray) -> np.ndarray:
        """Each word's probability, float32 (n, words), for `semantic` vectors (n, 768)."""
        return sigmoid(self.network.logits(vectors))

    @classmethod
    def load(cls, file: Path) -> "SubjectModel":
        content = file.read_bytes()
        with np.load(io.BytesIO(content)) as stored:
            arrays = dict(stored)
        figures = json.loads(arrays.pop("figures").tobytes())
        accept, suggest = arrays.pop("accept"), arrays.pop("suggest")
        return cls(
            id=f"subjects-{hashlib.sha256(content).hexdigest()[:6]}",
            words=tuple(figures),
            network=Network(**{name: array.astype(np.float32) for name, array in arrays.items()}),
            accept=accept,
            suggest=suggest,
            figures={word: Figures(**entry) for word, entry in figures.items()},
        )

    def save(self, file: Path) -> None:
        figures = json.dumps({word: asdict(self.figures[word]) for word in self.words})
        np.savez(
            file,
            figures=np.frombuffer(figures.encode(), np.uint8),
            accept=self.accept,
            suggest=self.suggest,
            **{name: array.astype(np.float16) for name, array in asdict(self.network).items()},
        )


@cache
def shipped_subjects() -> SubjectModel:
    return SubjectModel.load(MODEL_FILE)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2  # Unlike exp, tanh never overflows.


def with_parents(flags: np.ndarray) -> np.ndarray:
    """Flags (n, words), in the vocabulary's order, with each flagged word's parents flagged too."""
    columns = {name: column for column, name in enumerate(vocabulary())}
    flags = flags.copy()
    for word in reversed(vocabulary().values()):
        if word.parent:
            flags[:, columns[word.parent]] |= flags[:, columns[word.name]]
    return flags
