"""The shipped subjects: one yes or no for each word, from a photo's stored DINOv2 vector."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from photoclass_plugin.vocabulary import WORDS_FILE, trained_words

MODEL_FILE = WORDS_FILE.with_suffix(".npz")
NOT_PHOTOS = frozenset(
    {"screenshot", "meme", "document", "receipt", "handwriting", "whiteboard", "qr-code", "drawing"}
)
"""The words for graphics and documents."""
RIVALRY = 0.5
"""The share of a likely word's log-odds that the words which look like it lose."""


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
class Heads:
    """Logistic heads."""

    weights: np.ndarray  # (768, heads)
    bias: np.ndarray
    rivals: Sequence[Sequence[int]] = ()
    """Groups of heads whose things look alike and seldom share a photo, such as cow and horse."""

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return with_rivals(vectors.astype(np.float32) @ self.weights + self.bias, self.rivals)


@dataclass(frozen=True, eq=False)
class SubjectModel:
    id: str
    words: tuple[str, ...]
    heads: Heads
    """One for each word, and a last one for whether the picture is a photo at all."""
    accept: np.ndarray
    """(words,) the confidence from which a word is accepted, or inf if it did not earn that."""
    suggest: np.ndarray
    """(words,) the lower confidence from which a word is an unsure suggestion."""
    figures: Mapping[str, Figures]

    def confidences(self, vectors: np.ndarray) -> np.ndarray:
        """Each word's probability, float32 (n, words), for `semantic` vectors (n, 768)."""
        return word_confidences(self.heads.logits(vectors))

    @classmethod
    def load(cls, file: Path) -> "SubjectModel":
        content = file.read_bytes()
        with np.load(io.BytesIO(content)) as stored:
            arrays = dict(stored)
        figures = json.loads(arrays["figures"].tobytes())
        rivals = json.loads(arrays["rivals"].tobytes())
        return cls(
            id=f"subjects-{hashlib.sha256(content).hexdigest()[:6]}",
            words=tuple(figures),
            heads=Heads(arrays["weights"].astype(np.float32), arrays["bias"], rivals),
            accept=arrays["accept"],
            suggest=arrays["suggest"],
            figures={word: Figures(**entry) for word, entry in figures.items()},
        )

    def save(self, file: Path) -> None:
        figures = json.dumps({word: asdict(self.figures[word]) for word in self.words})
        np.savez(
            file,
            figures=np.frombuffer(figures.encode(), np.uint8),
            accept=self.accept,
            suggest=self.suggest,
            weights=self.heads.weights.astype(np.float16),
            bias=self.heads.bias,
            rivals=np.frombuffer(json.dumps(self.heads.rivals).encode(), np.uint8),
        )


@cache
def shipped_subjects() -> SubjectModel:
    return SubjectModel.load(MODEL_FILE)


def with_rivals(logits: np.ndarray, groups: Sequence[Sequence[int]]) -> np.ndarray:
    """Lowers, in place, each logit of a group by the strongest of the others."""
    for group in groups:
        own = logits[:, group]
        second, best = np.hsplit(np.sort(own, axis=1)[:, -2:], 2)
        logits[:, group] -= RIVALRY * np.logaddexp(0, np.where(own == best, second, best))
    return logits


def word_confidences(logits: np.ndarray) -> np.ndarray:
    """A drawn dog or a dog in a screenshot is no `dog`: most words also need a photo."""
    chances = sigmoid(logits)
    words, photo = chances[:, :-1], chances[:, -1:]
    return words * np.where([word in NOT_PHOTOS for word in trained_words()], 1, photo)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2  # Unlike exp, tanh never overflows.


def with_parents(flags: np.ndarray) -> np.ndarray:
    """Flags (n, words), in the vocabulary's order, with each flagged word's parents flagged too."""
    columns = {name: column for column, name in enumerate(trained_words())}
    flags = flags.copy()
    for word in reversed(trained_words().values()):
        if word.parent:
            flags[:, columns[word.parent]] |= flags[:, columns[word.name]]
    return flags
