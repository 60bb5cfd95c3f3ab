"""A video's subjects, from those of its frames."""

from collections.abc import Sequence

import numpy as np

from photoclass_plugin.encoders.extraction import FRAMES
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.models.classifier import Vectors, stack
from photoclass_plugin.models.subjects import SubjectModel
from photoclass_plugin.vocabulary import CLUTTER


def subject_confidences(model: SubjectModel, images: Sequence[Vectors]) -> np.ndarray:
    """float32 (images, words). A dog in one frame is a dog, but a title card is no screenshot."""
    found = model.confidences(stack(images, [DINOV2.name])[DINOV2.name])
    by_frame = ~np.isin(model.words, CLUTTER)
    for row, vectors in zip(found, images, strict=True):
        if FRAMES in vectors:
            frames = vectors[FRAMES].reshape(-1, DINOV2.width)
            row[by_frame] = np.maximum(row, model.confidences(frames).max(axis=0))[by_frame]
    return found
