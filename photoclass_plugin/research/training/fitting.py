"""Fits one facet's head and forest, and measures them on images held out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.features.groups import categorical
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.importance import Importance, importance
from photoclass_plugin.forest.novelty import Novelty
from photoclass_plugin.forest.rejection import LocalRule
from photoclass_plugin.models.calibration import Calibration, HeldOut
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.head import PATCH_PENALTY, Head, features_of, head_features
from photoclass_plugin.models.model import FacetModel, novelty_rows
from photoclass_plugin.records import Facet
from photoclass_plugin.research.training.graded import grow_graded
from photoclass_plugin.research.training.labels import SHIPPED_CLASSES
from photoclass_plugin.research.training.recipes import Settings
from photoclass_plugin.workers import affordable_workers

FOLDS = 5
LEAST_IMAGES = FOLDS
SECOND_LABEL_WEIGHT = 0.2
"""What a head learns from a borderline image's second label, against 1 from its first."""
IMPORTANCE_TREES, IMPORTANCE_ROWS = 25, 3000
"""Importance tries every feature at every node, and more than these hardly changes it."""


@dataclass(frozen=True)
class FacetData:
    """The distinct images that have a label for one facet."""

    facet: Facet
    images: np.ndarray
    truth: np.ndarray
    allowed: np.ndarray
    """These three are as in HeldOut."""
    groups: np.ndarray
    """Images of one number are copies or one burst, and stay on one side of every split."""
    sources: Sequence[str]
    variants: Sequence[Vectors]


def fit_facet(
    data: FacetData, settings: Settings, step: Callable[[], None]
) -> tuple[FacetModel, HeldOut]:
    """Grows a forest without each fold, to measure, then one on it all. Calls `step` for each."""
    estimator = make_estimator(settings, data.facet)
    mix = _for_each_class(settings.library_mix, data.facet)
    image_folds, by_source = deal_images(data.truth, data.groups, data.sources, settings.seed)
    copies = len(data.variants)
    vectors = {g: np.concatenate([v[g] for v in data.variants]) for g in settings.groups}
    y, folds, images = np.tile([data.truth, image_folds, data.groups], copies)

    head, teaches = None, np.ones(len(y), bool)
    if DINOV2.name in vectors:
        allowed = np.tile(data.allowed, (copies, 1))
        heads = _Heads(vectors[DINOV2.name], y, allowed, copies, settings.head_looseness)
        head, logits = heads.fit(np.ones(len(y), bool)), heads.unseen_logits(folds)
        columns = taught = _side_by_side(vectors | {DINOV2.name: features_of(logits)})
        if settings.graded_vote:
            if by_source:  # Held out whole, one odd source would shift the trees' border for all.
                unnamed = [""] * len(data.truth)
                at_random, _ = deal_images(data.truth, data.groups, unnamed, settings.seed)
                logits = heads.unseen_logits(np.tile(at_random, copies))
            taught = _side_by_side(vectors | {DINOV2.name: features_of(_shaken(logits, settings))})
            teaches = _not_second_label(logits.argmax(axis=1), y, allowed)
    else:
        columns = taught = _side_by_side(vectors)
    rule = local_rule(settings)

    def grow(rows: np.ndarray) -> Forest:
        sample = [values[rows & teaches] for values in (taught, y, images)]
        if settings.graded_vote:
            forest = grow_graded(estimator, *sample)
        else:
            forest = estimator.fit(*sample).forest_
        step()
        return forest

    shares, refused = np.zeros((len(y), len(data.facet.classes))), np.zeros(len(y), bool)
    for fold in np.unique(folds):
        held = folds == fold
        forest = grow(~held)
        shares[held] = forest.vote(columns[held])
        if rule:
            refused[held] = rule.rejects(forest, columns[held])
    by_variant = shares.reshape(copies, len(data.truth), -1), refused.reshape(copies, -1)
    held_out = HeldOut(data.images, data.truth, data.allowed, *by_variant, by_source)
    novelty = None
    if settings.reject_unknown:
        novelty = Novelty.fit(novelty_rows(settings.groups, vectors), y, images, seed=settings.seed)
    forest, calibration = grow(np.ones(len(y), bool)), Calibration.measure(held_out, mix)
    roles = training_importance(
        forest, taught[teaches], y[teaches], np.array(estimator.categorical)
    )
    part = FacetModel(data.facet, settings.groups, forest, calibration, head, rule, novelty, roles)
    return part, held_out


def training_importance(
    forest: Forest, X: np.ndarray, y: np.ndarray, categorical: np.ndarray | None = None
) -> Importance:
    """Of a forest that grew on these rows."""
    rows = np.random.default_rng(0).permutation(len(y))[:IMPORTANCE_ROWS]
    trees = forest.first(IMPORTANCE_TREES)
    return importance(trees, X[rows], y[rows], categorical)


def deal_images(
    truth: np.ndarray, groups: np.ndarray, sources: Sequence[str], seed: int
) -> tuple[np.ndarray, bool]:
    """Each image's fold, and whether sources stay whole. They do unless a class would be lost."""
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    alone = np.random.default_rng(seed).permutation(len(firsts))[groups]
    source = np.array(sources)[firsts][groups]  # A copy goes where its group's first image goes.
    named = np.unique(source, return_inverse=True)[1] + len(truth)
    folds = _deal(truth, np.where(source == "", alone, named))
    counts = np.bincount(truth)
    largest = [np.bincount(folds[truth == each]).max() for each in range(len(counts))]
    if any(sources) and (counts - largest >= np.maximum(2, 0.1 * counts)).all():
        return folds, True
    return _deal(truth, alone), False


def make_estimator(settings: Settings, facet: Facet) -> ForestClassifier:
    """For the columns of `settings.groups`, and classes numbered in the facet's order."""
    classes, first = facet.classes, settings.first_class
    priors = settings.priors if isinstance(settings.priors, dict) else {}
    shipped = SHIPPED_CLASSES.get(facet.name, ())
    mistaken = [name for row in settings.costs.values() for name in row]
    for name in filter(None, [first, *priors, *settings.library_mix, *settings.costs, *mistaken]):
        if name not in classes and (name == first or name not in shipped):
            raise PhotoclassError(
                f"The recipe does not fit the facet {facet.name}. {unknown('class', name, classes)}"
                " Put a setting that is for one facet under [facets.NAME]."
            )
    if first and len(classes) < 3:
        raise PhotoclassError(f"first_class needs three classes or more, and {facet.name} has two.")
    costs = [
        [0 if true == given else settings.costs.get(true, {}).get(given, 1) for given in classes]
        for true in classes
    ]
    is_category = [
        np.zeros(len(head_features(classes)), bool) if group == DINOV2.name else categorical(group)
        for group in settings.groups
    ]
    return ForestClassifier(
        n_trees=settings.trees,
        criterion=settings.criterion,
        priors="data" if settings.priors == "data" else _for_each_class(priors, facet) or "equal",
        costs=costs,
        max_features=settings.features_per_split,
        bootstrap=settings.bootstrap,
        pruning=settings.pruning,
        folds=settings.pruning_folds,
        min_leaf=settings.min_leaf,
        surrogates=settings.surrogates,
        categorical=np.concatenate(is_category),
        first_class=classes.index(first) if first else None,
        gate=settings.gate,
        n_jobs=affordable_workers(),
        random_state=settings.seed,
    )


def local_rule(settings: Settings) -> LocalRule | None:
    if settings.rejection == "leaf-size":
        return LocalRule(settings.leaf_accuracy, settings.large_leaf, settings.small_leaf)
    return LocalRule(settings.leaf_accuracy) if settings.rejection == "local" else None


def _deal(truth: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The largest unit first, each to the fold that has least of its classes so far."""
    units = np.unique(units, return_inverse=True)[1]
    parts = np.zeros((units.max() + 1, truth.max() + 1))
    np.add.at(parts, (units, truth), 1 / np.bincount(truth)[truth])
    filled, folds = np.zeros((FOLDS, parts.shape[1])), np.zeros(len(parts), int)
    for unit in np.argsort(-parts.sum(axis=1), kind="stable"):
        folds[unit] = np.argmin(filled @ parts[unit])
        filled[folds[unit]] += parts[unit]
    return folds[units]


@dataclass(frozen=True)
class _Heads:
    vectors: np.ndarray
    y: np.ndarray
    allowed: np.ndarray
    copies: int
    C: float

    def fit(self, rows: np.ndarray) -> Head:
        """Every class weighs the same, and all the variants of an image weigh as one."""
        y, allowed = self.y[rows], self.allowed[rows]
        counts = np.bincount(y)
        targets = np.where(np.eye(len(counts), dtype=bool)[y], 1, allowed * SECOND_LABEL_WEIGHT)
        targets *= (counts.mean() / counts[y] / targets.sum(axis=1) / self.copies)[:, None]
        return Head.fit(self.vectors[rows], targets, self.C, patch_penalty=PATCH_PENALTY)

    def unseen_logits(self, folds: np.ndarray) -> np.ndarray:
        """Each row's from a head fitted without its fold.

        On its own training images a head is surer than it will ever be again, and a forest grown
        on that would trust it too far.
        """
        logits = np.zeros(self.allowed.shape, np.float32)
        for fold in np.unique(folds):
            logits[folds == fold] = self.fit(folds != fold).logits(self.vectors[folds == fold])
        return logits


def _shaken(logits: np.ndarray, settings: Settings) -> np.ndarray:
    """Another source's images score a little differently, and the trees must not be sure there."""
    spread = (logits - logits.mean(axis=1, keepdims=True)).std()
    noise = np.random.default_rng(settings.seed).normal(
        0, settings.head_noise * spread, logits.shape
    )
    return logits + noise


def _not_second_label(guessed: np.ndarray, y: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """A head that names a second label is not wrong, so the trees must not learn to overrule it."""
    kept = (guessed == y) | ~allowed[np.arange(len(y)), guessed]
    return kept | (np.bincount(y, kept) < np.bincount(y) / 2)[y]  # No class may fade away.


def _side_by_side(vectors: Vectors) -> np.ndarray:
    return np.hstack(list(vectors.values()), dtype=np.float32)


def _for_each_class(shares: Mapping[str, float], facet: Facet) -> list[float] | None:
    """A class without a share is as rare as the rarest that has one."""
    given = {name: share for name, share in shares.items() if name in facet.classes}
    return [given.get(name, min(given.values())) for name in facet.classes] if given else None
