"""Which images a report shows, and what it says of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photoclass_plugin.research.evaluation.outcomes import Outcomes, Sample
from photoclass_plugin.research.evaluation.views import PLAIN

GALLERY_SIZE = 24
ROW = 6
SOME_SKIN = 0.02


@dataclass(frozen=True)
class Tile:
    path: Path
    heading: str
    remark: str = ""
    labels: str = ""
    view: str = PLAIN


@dataclass(frozen=True)
class Gallery:
    title: str
    note: str
    tiles: Sequence[Tile]


def misclassified(
    outcomes: Outcomes,
    title: str,
    counted_in: str,
    accepted: np.ndarray | None = None,
    among: np.ndarray | bool = True,
) -> Gallery:
    """Counted as a confusion matrix counts them. Each of its cells gets a turn, surest first."""
    rows = np.flatnonzero(~outcomes.exact & among)
    borderline, sureness = outcomes.acceptable, outcomes.sureness()
    tagged = np.zeros(len(sureness), bool) if accepted is None else accepted
    rows = rows[np.lexsort((-sureness[rows], ~tagged[rows], borderline[rows]))]
    cells = (outcomes.sample.truth * outcomes.forest.n_classes + outcomes.guessed)[rows]
    turns = np.zeros(len(rows), int)
    for cell in np.unique(cells):
        turns[cells == cell] = np.arange((cells == cell).sum())
    chosen = np.lexsort((turns, borderline[rows]))[:GALLERY_SIZE]
    tiles = []
    for row in rows[chosen[np.argsort(cells[chosen], kind="stable")]]:
        remark = "" if accepted is None else "accepted" if accepted[row] else "rejected"
        tiles.append(_guess(outcomes, row, "second label" if borderline[row] else remark))
    note = (
        f"Showing {len(tiles)} of {len(rows):,}, from each pair of true and guessed class in turn. "
        f"As in {counted_in}, a mistake is any class but the image's first label."
    )
    if second := int(borderline[rows].sum()):
        note += (
            f" Of these, {second:,} got the second label of a borderline image, which is no wrong "
            f"tag, and {len(rows) - second:,} got neither label. Those are chosen first."
        )
    return Gallery(title, note, tiles)


def rejected(
    outcomes: Outcomes, which: np.ndarray, note: str, refusals: Sequence[str | None] = ()
) -> Gallery:
    rows = np.flatnonzero(which)
    shown = _spread(rows[np.argsort(outcomes.sureness()[rows], kind="stable")], GALLERY_SIZE)
    tiles = [_guess(outcomes, row, (refusals[row] if refusals else "") or "") for row in shown]
    note += f" Showing {len(tiles)} of {len(rows):,}, from least sure to most."
    return Gallery("Rejected images (F, figure 9)", note, tiles)


def examples(sample: Sample) -> Gallery:
    """Of the commonest classes."""
    classes = sorted(np.argsort(-sample.counts, kind="stable")[: GALLERY_SIZE // ROW])
    tiles = [
        Tile(sample.paths[row], sample.facet.classes[index])
        for index in classes
        for row in _spread(np.flatnonzero(sample.truth == index), ROW)
    ]
    note = "Test images, taken at even steps through each class."
    return Gallery("Examples of the classes (F, figures A.1 to A.3)", note, tiles)


def skin_regions(sample: Sample) -> Gallery:
    shares, classes = sample.vectors["skin"][:, 0], sample.facet.classes
    # Skin in the middle and little round it is the likeliest to be a person.
    rows = np.argsort(2 * shares - sample.vectors["skin@centre"][:, 0], kind="stable")
    rows = rows[shares[rows] >= SOME_SKIN]
    if "photo" in classes:
        rows = rows[sample.truth[rows] == classes.index("photo")]
    tiles = []
    for row in rows[: GALLERY_SIZE // 2]:
        tiles += _pair(sample, row, "skin", f"{shares[row]:.0%} skin")
    note = (
        "Each image beside the pixels that count as skin. Those with it mostly in the centre come "
        "first. The detector sees colour alone, so wood, fur and food pass too."
    )
    return Gallery("Skin regions (P, figure 1)", note, tiles)


def features_at_work(sample: Sample) -> list[Gallery]:
    def tiles(view: str) -> list[Tile]:
        rows = _spread(np.arange(len(sample.paths)), ROW // 2)
        return [tile for row in rows for tile in _pair(sample, row, view, view)]

    return [
        Gallery(
            "The wavelet decomposition (F, figure 1)",
            "Three levels give ten bands. The smoothed image is at the top left.",
            tiles("wavelets"),
        ),
        Gallery(
            "The eleven colour zones (F, table 1)",
            "After the 5 by 5 filter. The zones' limits are the table's, and the dark saturated "
            "colours that it leaves out are black.",
            tiles("zones"),
        ),
    ]


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]


def _pair(sample: Sample, row: int, view: str, heading: str) -> list[Tile]:
    path = sample.paths[row]
    return [Tile(path, sample.facet.classes[sample.truth[row]]), Tile(path, heading, view=view)]


def _guess(outcomes: Outcomes, row: int, remark: str) -> Tile:
    sample, guessed = outcomes.sample, outcomes.guessed[row]
    vote = f" {outcomes.shares[row, guessed]:.0%}" * (outcomes.forest.n_trees > 1)
    labels = dict.fromkeys([sample.truth[row], *np.flatnonzero(sample.allowed[row])])
    named = " or ".join(sample.facet.classes[index] for index in labels)
    return Tile(sample.paths[row], sample.facet.classes[guessed] + vote, remark, named)
