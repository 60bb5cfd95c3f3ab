"""What the experiments share: growing on one part of a sample and testing on the other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from photoclass_plugin.features.groups import feature_names, is_category, plain_words
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.research.evaluation.outcomes import Outcomes, Sample
from photoclass_plugin.research.evaluation.tables import Table
from photoclass_plugin.workers import affordable_workers

TRIALS = 3
"""Comparisons are averaged over this many random splits."""

Step = Callable[[], None]
"""Called after each forest."""


@dataclass(frozen=True)
class Study:
    title: str
    method: str
    tables: Sequence[Table]
    outcomes: Outcomes | None = None
    """The forest whose plots and galleries the report shows."""
    enlarged: Outcomes | None = None
    """That forest with more trees, for the plot against size."""
    tree: Outcomes | None = None
    """The single tree whose mistakes the report shows."""


@dataclass(frozen=True)
class Trial:
    training: Sample
    test: Sample
    seed: int
    step: Step

    @classmethod
    def balanced(cls, sample: Sample, seed: int, step: Step) -> "Trial":
        """Half the images, the same number of each class, as in the decision-forests paper.

        That took 70% of its smallest class. Taking no more leaves some of each class to test.
        """
        counts = sample.counts
        each = int(min(counts.mean() / 2, 0.7 * counts.min()))
        return cls(*sample.split(np.full(len(counts), each), seed), seed, step)

    def run(self, groups: Sequence[str], **settings: Any) -> Outcomes:
        """Grows a ForestClassifier with these settings, and puts the test images to it."""
        names = [name for group in groups for name in feature_names(group)]
        categorical = np.array([is_category(name) for name in names])
        estimator = ForestClassifier(
            categorical=categorical, n_jobs=affordable_workers(), random_state=self.seed, **settings
        )
        training = self.training
        forest = estimator.fit(training.columns(groups), training.truth, training.groups).forest_
        self.step()
        words = {name: plain_words(name) for name in names}
        return Outcomes(self.test, forest, self.test.columns(groups), words, fair_ties=True)

    @property
    def sizes(self) -> str:
        return f"{len(self.training.truth):,} images to train and {len(self.test.truth):,} to test"
