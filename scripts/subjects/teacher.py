"""How well SigLIP finds each word to fit each image, even an image that it never saw."""

from pathlib import Path

import numpy as np
from scipy.linalg import solve

from photoclass_plugin.encoders import store
from photoclass_plugin.encoders.inference import encode_texts
from photoclass_plugin.encoders.networks import SIGLIP_TEXT
from photoclass_plugin.vocabulary import trained_words
from subjects.dataset import EVIDENCE, WORDS, Dataset

SHARPNESS = 100
RIVALRY = 0.8
"""How much the prompts that fit an image best count against the others."""
KERNEL_SHARPNESS = 0.7
RIDGE = 0.08
LOOK_ALIKES = (
    "a wolf;a goat;a pig;a seal;a camel;an antelope;a rodent;a whale;a jellyfish;a crab;a snail;"
    "a cartoon;an abstract pattern;a texture;a wall;a bag;clothes;"
    "a tool;a machine;a tractor;a helicopter;a plant;lights;a chart;a palace;a volcano;a heron;lego"
)


def prompts() -> list[str]:
    own = [prompt for word in WORDS for prompt in EVIDENCE[word]["prompts"]]
    return list(dict.fromkeys(own + LOOK_ALIKES.split(";")))


def prompt_vectors(cache: Path) -> np.ndarray:
    known = dict(np.load(cache)) if cache.exists() else {}
    if missing := [prompt for prompt in prompts() if prompt not in known]:
        known |= zip(missing, encode_texts(store.prepare(SIGLIP_TEXT), missing), strict=True)
        np.savez(cache, **known)
    return np.array([known[prompt] for prompt in prompts()])


class Teacher:
    """Kernel ridge regression from DINOv2's vectors to SigLIP's cosines with the prompts."""

    def __init__(self, data: Dataset, work: Path) -> None:
        self._taught = data.taught
        self._cosines = data.teacher_vectors @ prompt_vectors(work / "vectors/prompts.npz").T
        rows = data.vectors - data.vectors.mean(axis=0, dtype=np.float32)
        rows[:, rows.shape[1] // 2 :] *= 1.5  # The mean patch token varies less.
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        kernel = rows @ (KERNEL_SHARPNESS * rows[data.taught]).T
        kernel -= KERNEL_SHARPNESS
        self._kernel = np.exp(kernel, out=kernel)

    def scores(self, training: np.ndarray) -> np.ndarray:
        """Standard scores (images, words), learnt from the rows in the mask `training` alone."""
        used = training[self._taught]
        kernel = self._kernel[self._taught[used]][:, used]
        kernel[np.diag_indices_from(kernel)] += RIDGE
        mean = self._cosines[used].mean(axis=0)
        weights = np.zeros_like(self._cosines)
        weights[used] = solve(kernel, self._cosines[used] - mean, assume_a="pos")
        return word_scores(self._kernel @ weights + mean)


def word_scores(cosines: np.ndarray) -> np.ndarray:
    """A word scores by all its prompts and its children's, against all other prompts."""
    columns = {prompt: column for column, prompt in enumerate(prompts())}
    members = np.zeros((len(columns), len(WORDS)), np.float32)
    for word in WORDS:
        name: str | None = word
        while name:
            members[[columns[p] for p in EVIDENCE[word]["prompts"]], WORDS.index(name)] = 1
            name = trained_words()[name].parent
    odds = np.exp(SHARPNESS * cosines)
    scores = np.log(odds @ members) - RIVALRY * np.log(odds.sum(axis=1, keepdims=True))
    return (scores - scores.mean(axis=0)) / scores.std(axis=0)
