"""Each picture counts once.

A copy would vouch for itself from the other side of a split, and count twice in a bound.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from photoclass_plugin.media.fingerprint import Fingerprint
from photoclass_plugin.research.training.fitting import LEAST_IMAGES
from photoclass_plugin.research.training.grouping import group_images
from photoclass_plugin.research.training.labels import Example

LONGEST_BURST = 30


def without_repeats(
    examples: Sequence[Example], digests: Sequence[str], fingerprints: Sequence[Fingerprint] = ()
) -> tuple[list[Example], list[str]]:
    """The examples in their places, with no labels on those that repeat another, and notes."""
    distinct, notes = _merge_identical(examples, digests)
    if fingerprints:
        distinct, more = _one_of_each_group(distinct, fingerprints)
        notes += more
    return distinct, notes


def _one_of_each_group(
    examples: Sequence[Example], fingerprints: Sequence[Fingerprint]
) -> tuple[list[Example], list[str]]:
    """The largest image stands for its group. Under another class, as a blurred or a grey copy
    may be, another image stays too, and the group's number keeps the two together."""
    groups, notes = _groups(examples, fingerprints)
    # Of equal sizes, a CSV's first row is the original, and has the true source. In class folders
    # it is the one without "copy" or "(1)" in its path.
    has_sources = any(example.source for example in examples)
    ranks = [
        (-each.width * each.height, 0 if has_sources else len(str(example.path)))
        for each, example in zip(fingerprints, examples, strict=True)
    ]
    best: dict[int, int] = {}
    kept, standing, repeated = list(examples), dict[tuple[int, str, str], int](), []
    for at in sorted(range(len(examples)), key=ranks.__getitem__):
        example = examples[at]
        first = {
            facet: standing.setdefault((groups[at], facet, names[0]), at)
            for facet, names in example.classes.items()
        }
        classes = {facet: example.classes[facet] for facet in first if first[facet] == at}
        kept[at] = replace(example, classes=classes, group=best.setdefault(groups[at], at))
        if first and not classes:
            repeated.append((examples[at], examples[min(first.values())]))
    if repeated:
        which = "{}, which is like {}".format(*map(_short, repeated[0]))
        notes.append(f"Copies and bursts count once: {len(repeated)} left out, such as {which}.")
    return kept, notes


def _groups(
    examples: Sequence[Example], fingerprints: Sequence[Fingerprint]
) -> tuple[list[int], list[str]]:
    """A series is one group, unless it is what its class is about: a fixed camera, or a form."""
    groups, series = group_images(fingerprints)
    by_class = defaultdict(list)
    for at, example in enumerate(examples):
        for facet, names in example.classes.items():
            by_class[facet, names[0]].append(at)
    merged, fixed = series.copy(), []
    for (facet, name), rows in by_class.items():
        numbers, sizes = np.unique(series[rows], return_counts=True)
        largest = series == numbers[sizes.argmax()]
        pictures = len(np.unique(groups[largest]))
        is_too_many = pictures > LONGEST_BURST or (pictures > 1 and len(numbers) < LEAST_IMAGES)
        if is_too_many and sizes.max() > len(rows) / 2:
            merged[largest] = groups[largest]
            fixed.append(f"{facet}:{name}")
    note = (
        f"Most images of {', '.join(fixed[:10])} show nearly one view, as from a fixed camera, so "
        "they count separately. The figures say little about other views."
    )
    return merged.tolist(), [note] * bool(fixed)


def _short(example: Example) -> Path:
    return Path(*example.path.parts[-2:])


def _merge_identical(
    examples: Sequence[Example], digests: Sequence[str]
) -> tuple[list[Example], list[str]]:
    """The first of identical files takes all their labels, and the others none."""
    first: dict[str, dict[str, tuple[str, ...]]] = {}
    distinct, disputed = [], []
    for example, digest in zip(examples, digests, strict=True):
        own: dict[str, tuple[str, ...]] = {}
        classes = first.setdefault(digest, own)
        for facet, names in example.classes.items():
            earlier = classes.get(facet, names)
            classes[facet] = tuple(dict.fromkeys(earlier + names))
            if names[0] not in earlier:
                disputed.append(example.path)
        distinct.append(Example(example.path, own, example.source))
    notes = []
    if copies := len(examples) - len(first):
        notes.append(f"Identical files count once: {copies} left out.")
    if disputed:
        notes.append(
            f"Identical files with different labels count as borderline: {len(disputed)}, "
            f"such as {disputed[0]}."
        )
    return distinct, notes
