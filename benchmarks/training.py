"""Times 25 pruned trees against scikit-learn's BaggingClassifier on the same 4,500 vectors.

    python benchmarks/training.py [LABELS]

With LABELS, the vectors are the 68 features of those images, computed before the clock starts.
Without, they are synthetic. Exits 1 if the ratio is over its limit.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier

from photoclass_plugin.features.groups import SETS
from photoclass_plugin.folders import Home
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.research.labelled_vectors import labelled_vectors
from photoclass_plugin.research.training.labels import read_labels

ROWS, TREES, REPEATS, LIMIT = 4500, 25, 3, 3.0


def real_vectors(path: Path) -> tuple[np.ndarray, np.ndarray]:
    labels = read_labels(path)
    facet = "scene" if "scene" in labels.facets else next(iter(labels.facets))
    examples = [example for example in labels.examples if facet in example.classes]
    chosen = [examples[i] for i in np.random.default_rng(0).permutation(len(examples))[:ROWS]]
    found = labelled_vectors([e.path for e in chosen], SETS["forests68"], home=Home.locate())
    X = np.hstack(list(found.variants["plain"].values()))
    return X, np.array([chosen[i].classes[facet][0] for i in found.kept])


def synthetic_vectors() -> tuple[np.ndarray, np.ndarray]:
    return make_classification(ROWS, 68, n_informative=20, n_classes=3, flip_y=0.1, random_state=0)


def main() -> int:
    X, y = real_vectors(Path(sys.argv[1])) if sys.argv[1:] else synthetic_vectors()
    learners = {
        "BaggingClassifier": BaggingClassifier(n_estimators=TREES, random_state=0),
        "ForestClassifier": ForestClassifier(n_trees=TREES, random_state=0),
    }
    seconds = dict.fromkeys(learners, float("inf"))
    for _ in range(REPEATS):
        for name, learner in learners.items():
            start = time.process_time()
            learner.fit(X, y)
            seconds[name] = min(seconds[name], time.process_time() - start)
    print(f"{TREES} trees on {X.shape[0]:,} x {X.shape[1]}, one thread, best of {REPEATS}")
    for name, taken in seconds.items():
        print(f"{name:<18} {taken:.2f} CPU s")
    ratio = seconds["ForestClassifier"] / seconds["BaggingClassifier"]
    print(f"{'ratio':<18} {ratio:.2f} (limit {LIMIT:g})")
    return int(ratio > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
