"""Each picture counts once.

A copy would vouch for itself from the other side of a split, and count twice in a bound.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from photoclass_plugin.media.fingerprint import Fingerprint
from photoclass_plugin.research.training.grouping import group_images
from photoclass_plugin.research.training.labels import Example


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
    groups = group_images(fingerprints).tolist()
    # Of equal sizes, the original is the one without "copy" or "(1)" in its path.
    ranks = [
        (-each.width * each.height, len(str(example.path)))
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
            pair = (Path(*examples[each].path.parts[-2:]) for each in (at, min(first.values())))
            repeated.append("{}, which is like {}".format(*pair))
    return kept, [
        f"Copies and bursts count once: {len(repeated)} left out, such as {which}."
        for which in repeated[:1]
    ]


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
