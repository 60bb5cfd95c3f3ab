"""Both papers' experiments on one set of labelled images."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.records import Facet, Progress
from photoclass_plugin.research.evaluation.forests_paper import FORESTS, forests_paper
from photoclass_plugin.research.evaluation.group_worth import comparisons, group_worth
from photoclass_plugin.research.evaluation.pictorial_paper import classifiers, pictorial_paper
from photoclass_plugin.research.evaluation.samples import Sample
from photoclass_plugin.research.evaluation.trials import TRIALS, Study
from photoclass_plugin.research.training.labels import Example


@dataclass(frozen=True)
class Experiments:
    studies: Sequence[Study]
    failed: list[tuple[Path, str]]
    """The files that could not be read, each with the cause."""
    notes: list[str]

    def as_json(self) -> dict[str, object]:
        return {
            "studies": [
                {"title": s.title, "method": s.method, "tables": [t.as_json() for t in s.tables]}
                for s in self.studies
            ]
        }


def run_studies(
    facets: Sequence[Facet], examples: Sequence[Example], vectors: Vectors, progress: Progress
) -> list[Study]:
    """Each paper gets the facet that it is about, or else the first one."""
    by_name = {facet.name: facet for facet in facets}
    chosen = [by_name.get(name, facets[0]) for name in ("scene", "kind")]
    samples = {facet: Sample.of(facet, examples, vectors) for facet in chosen}
    scene, kind = (samples[facet] for facet in chosen)
    compared = sum(len(sets) for each in samples.values() for sets in comparisons(each).values())
    total, grown = FORESTS + TRIALS * (len(classifiers(kind.facet)) + compared), itertools.count()

    def step() -> None:
        progress("Growing forests", next(grown), total)

    step()
    papers = [forests_paper(scene, step), pictorial_paper(kind, step)]
    return papers + [group_worth(sample, step) for sample in samples.values()]
