"""How the shipped subjects do on labelled images."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.features.blank import is_blank
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.model import Model
from photoclass_plugin.models.subjects import shipped_subjects, with_parents
from photoclass_plugin.records import NONE, SUBJECT
from photoclass_plugin.research.evaluation.tables import Cell, Table
from photoclass_plugin.research.evaluation.trials import Study
from photoclass_plugin.research.training.labels import Example, Labels
from photoclass_plugin.vocabulary import word_for


def split_subjects(model: Model, labels: Labels) -> tuple[Labels, list[Example], list[str]]:
    """The labels for the model's facets, the examples with subjects, and notes.

    Subjects are in a column `subject`, or in class folders that are all named for subjects.
    """
    known = {name for facet in model.facets for name in (facet.name, *facet.classes)}
    columns = [
        column
        for column, names in labels.facets.items()
        if DINOV2.name in model.groups and known.isdisjoint((column, *names))
        if column in ("subject", "subjects")
        or (len(labels.facets) == 1 and all(name == NONE or word_for(name) for name in names))
    ]
    if not columns:
        return labels, [], []
    chosen = columns[0]
    typed = [(each, each.classes[chosen]) for each in labels.examples if chosen in each.classes]
    examples = [
        replace(each, classes={SUBJECT: tuple(filter(None, map(word_for, names))) or (NONE,)})
        for each, names in typed
    ]
    unknown = {name for _, names in typed for name in names if not word_for(name)} - {NONE}
    others = {column: names for column, names in labels.facets.items() if column != chosen}
    note = f"These are no subjects, and are left out: {', '.join(sorted(unknown))}."
    return Labels(others, labels.examples), examples, [note] if unknown else []


def measure_subjects(examples: Sequence[Example], vectors: Vectors) -> Study:
    model = shipped_subjects()
    named = np.array([[word in each.classes[SUBJECT] for word in model.words] for each in examples])
    sure = model.confidences(vectors[DINOV2.name]) >= model.accept
    shown, tagged = with_parents(named), with_parents(sure & ~is_blank(vectors["detail"])[:, None])
    counts = np.array([shown.sum(axis=0), tagged.sum(axis=0), (shown & tagged).sum(axis=0)]).T

    def row(name: str, images: int, tags: int, right: int) -> list[Cell]:
        return [name, images, tags, right / tags if tags else math.nan, right / max(images, 1)]

    judged = np.flatnonzero(named.any(axis=0))
    rows = [row(model.words[at], *counts[at].tolist()) for at in judged]
    rows.append(row("All", *counts[judged].sum(axis=0).tolist()))
    table = Table(
        "By word",
        ["Word", "Images", "Tags", "Right", "Found"],
        rows,
        "Only the words that the labels name are judged. An image without a word counts as not"
        " showing it.",
    )
    return Study("subject", f"Model {model.id}, with each word's own threshold.", [table])
