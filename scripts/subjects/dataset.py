"""All images with their vectors, and what is known of each word in each."""

import csv
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from photoclass_plugin.models.subjects import NOT_PHOTOS, with_parents
from photoclass_plugin.vocabulary import trained_words
from subjects import sources
from subjects.sources import SOURCES, Image
from subjects.vectors import draw, encode

HERE = Path(__file__).parent
WORDS = list(trained_words())
COLUMN = {word: column for column, word in enumerate(WORDS)}
EVIDENCE = tomllib.loads((HERE / "evidence.toml").read_text(encoding="utf-8"))
CLUTTER = np.array([word in NOT_PHOTOS for word in WORDS])
CORE = (
    *("people", "portrait", "animal", "dog", "cat", "bird", "horse", "cow", "sheep", "flower"),
    *("tree", "food", "car", "bus", "train", "boat", "bicycle", "motorcycle", "airplane"),
    *("sunset", "night", "sea", "clouds"),
)
"""The words that people search for most."""
COMPLETE = ("mirflickr", "coco")
"""Where one of these lacks a label of its own, the thing is not in the photo."""
NO, UNKNOWN, YES = -1, 0, 1
TAUGHT = 0.04
"""The share of the lists' photos that the teacher sees, which is slow."""


@dataclass(eq=False)
class Dataset:
    """Tables are (images, words)."""

    images: list[Image]
    vectors: np.ndarray
    taught: np.ndarray
    """The rows that the teacher saw."""
    teacher_vectors: np.ndarray

    @classmethod
    def load(cls, lists: Path, pulled: Path, corpus: Path, work: Path) -> "Dataset":
        images: list[Image] = []
        vectors, taught, teacher_vectors = [], [], []
        mined = {image for image, _, _ in _answers("mined")}
        for name, source in SOURCES.items():
            listed = sources.read(name, lists, pulled, corpus, work / "generated")
            found = sources.in_use(listed, mined)
            files = [image.file for image in found]
            vectors.append(encode("semantic", files, work / f"vectors/semantic/{name}.npz"))
            luck = np.array([draw(image.id + "teach") for image in found])
            listed_photos = source.photos and not name.startswith("corpus-")
            rows = np.flatnonzero(luck < TAUGHT * listed_photos)
            chosen = [files[row] for row in rows]
            teacher_vectors.append(encode("words", chosen, work / f"vectors/words/{name}.npz"))
            taught.append(len(images) + rows)
            images += found
        return cls(images, *map(np.concatenate, (vectors, taught, teacher_vectors)))

    @cached_property
    def source(self) -> np.ndarray:
        return np.array([image.source for image in self.images])

    @cached_property
    def fold(self) -> np.ndarray:
        return np.array([image.fold for image in self.images])

    @cached_property
    def weight(self) -> np.ndarray:
        """How much each image counts when measuring."""
        return np.array([SOURCES[i.source].weight * i.stands_for for i in self.images], np.float32)

    @cached_property
    def photo(self) -> np.ndarray:
        drawn = np.array([bool(image.labels & {"graphic", "text"}) for image in self.images])
        return np.array([SOURCES[name].photos for name in self.source]) & ~drawn

    @cached_property
    def mentions(self) -> np.ndarray:
        """How many of an image's captions name the word, or -1 where captions tell nothing."""
        counts = np.full((len(self.images), len(WORDS)), -1, np.int8)
        rows = [row for row, image in enumerate(self.images) if image.captions]
        text = "\n".join("|".join(self.images[row].captions) for row in rows)
        owner = np.cumsum(np.frombuffer(text.encode("utf-32-le"), np.uint32) == ord("\n"))
        for column, word in enumerate(WORDS):
            if pattern := EVIDENCE[word].get("captions"):
                starts = [m.start() for m in re.finditer(rf"\b(?:{pattern})\b[^|\n]*", text)]
                counts[rows, column] = np.bincount(owner[starts], minlength=len(rows))
        return counts

    @cached_property
    def complete(self) -> np.ndarray:
        """Where a source's people would have labelled the word, had it been there."""
        table = np.zeros((len(self.images), len(WORDS)), bool)
        for name in COMPLETE:
            for column, word in enumerate(WORDS):
                if any(label.startswith(f"{name}:") for label in EVIDENCE[word].get("labels", [])):
                    table[self.source == name, column] = True
        return table

    @cached_property
    def known(self) -> np.ndarray:
        """YES, NO or UNKNOWN, by the sources' own labels and captions."""
        labelled = self._matching("labels")
        yes = with_parents(np.where(self.complete, labelled, labelled | (self.mentions >= 2)))
        # Graphics and documents get no photo's subjects, and each is one kind of clutter.
        no = self.complete | (~self.photo[:, None] & ~self._matching("maybe"))
        return np.select([yes, no], [YES, NO], UNKNOWN).astype(np.int8)

    @cached_property
    def clear(self) -> np.ndarray:
        """The known photos of a word, less those that merely have it somewhere in view.

        MIRFLICKR marks the clear ones for some words. In COCO a caption must name the thing.
        """
        clear = (self.known == YES) & ~(self.complete & (self.mentions == 0))
        rows = np.flatnonzero(self.source == "mirflickr")
        for column, word in enumerate(WORDS):
            marked = np.array([f"{word}_r1" in self.images[row].labels for row in rows])
            if marked.any():
                clear[rows, column] &= marked
        return clear

    def judged(self, *names: str) -> np.ndarray:
        """YES, NO or UNKNOWN, by files of model-labelled answers."""
        rows = {image.id: row for row, image in enumerate(self.images)}
        table = np.zeros((len(self.images), len(WORDS)), np.int8)
        for name in names:
            for image, word, answer in _answers(name):
                if image in rows and word in COLUMN:
                    table[rows[image], COLUMN[word]] = YES if answer == "yes" else NO
        return np.where((table == UNKNOWN) & with_parents(table == YES), YES, table)

    def truth(self, judged: np.ndarray) -> np.ndarray:
        """The sources' own labels come before a model's answers."""
        return np.where(self.known == UNKNOWN, judged, self.known)

    def _matching(self, key: str) -> np.ndarray:
        """Which images carry one of the labels that a word's evidence lists under `key`."""
        rows = defaultdict(list)
        for row, image in enumerate(self.images):
            rows[f"{image.source}:*"].append(row)
            for label in image.labels:
                rows[label].append(row)
                rows[f"{image.source}:{label}"].append(row)
        table = np.zeros((len(self.images), len(WORDS)), bool)
        for column, word in enumerate(WORDS):
            for label in EVIDENCE[word].get(key, []):
                table[rows[label], column] = True
        return table


def _answers(name: str) -> list[list[str]]:
    return list(csv.reader((HERE / f"{name}.csv").read_text(encoding="utf-8").splitlines()))
