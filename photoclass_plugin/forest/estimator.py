"""The papers' classifier as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, check_scalar, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from photoclass_plugin.forest.cart import Cart, Pruning
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.hierarchy import fit_steps
from photoclass_plugin.forest.impurity import Criterion
from photoclass_plugin.forest.nodes import Nodes
from photoclass_plugin.forest.sampling import draw_replicate
from photoclass_plugin.forest.splits import MAX_CATEGORIES, is_code

ROWS = {"dtype": np.float32, "order": "C", "ensure_all_finite": "allow-nan"}


@dataclass(eq=False, repr=False)
class ForestClassifier(ClassifierMixin, BaseEstimator):
    """A bagged forest of pruned CART trees. X may hold NaN.

    `n_trees=1, bootstrap=False` is a single tree. Settings by class follow `classes_`, which is
    sorted. A bad setting is a ValueError at `fit`, or a TypeError if it is not a number.

    Parameters
    ----------
    criterion : the impurity that splits reduce.
    priors : "equal", "data" (the classes' shares of y), or a positive number for each class.
    costs : costs[true][predicted], 0 on the diagonal. By default every mistake costs the same.
    max_features : the share of the features tried at each split; None for all.
    bootstrap : whether each tree learns from its own bootstrap replicate.
    pruning : how a tree's subtree is chosen: on a third of its sample, which it then does not
        grow on, or by cross-validation in `folds` parts.
    surrogates : whether every split gets surrogates, so that any value may be missing later.
        Splits on a category, or on a feature with gaps in training, always get them.
    categorical : a mask of the columns that hold codes from 0 to 15, which split on subsets.
    min_leaf : the fewest training rows in a leaf.
    first_class : if set, two steps: this class against the rest, and then the rest.
    gate : the soft gate. A leaf of step one that is likelier than this to be wrong passes its
        images on to step two.
    n_jobs : threads. The forest is the same for any number.

    Attributes
    ----------
    forest_ : the Forest, which votes and is saved without scikit-learn.
    """

    n_trees: int = 25
    criterion: Criterion = "gini"
    priors: Literal["equal", "data"] | Sequence[float] = "equal"
    costs: ArrayLike | None = None
    max_features: float | None = None
    bootstrap: bool = True
    pruning: Pruning = "test-set"
    surrogates: bool = False
    categorical: ArrayLike | None = None
    n_jobs: int | None = 1
    random_state: int | np.random.RandomState | None = None
    folds: int = 10
    min_leaf: int = 1
    first_class: Any = None
    gate: float = 1.0

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows of one group are copies of one image: they are drawn and held out together."""
        rows, labels = validate_data(self, X, y, **ROWS)
        check_classification_targets(labels)
        self.classes_, labels = np.unique(labels, return_inverse=True)
        images = np.arange(len(labels)) if groups is None else column_or_1d(groups)
        check_consistent_length(labels, images)
        self._check_settings()
        cart = Cart(
            X=rows,
            y=labels,
            groups=np.unique(images, return_inverse=True)[1],
            priors=self._priors(labels),
            costs=self._costs(),
            categorical=self._categorical(rows),
            criterion=self.criterion,
            features_tried=max(1, int((self.max_features or 1) * rows.shape[1])),
            min_leaf=self.min_leaf,
            pruning=self.pruning,
            folds=self.folds,
            surrogates_everywhere=self.surrogates,
        )
        # Every seed is drawn before any tree grows, so the order of the work cannot matter.
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=self.n_trees)
        work = Parallel(self.n_jobs, prefer="threads")
        voters = work(delayed(self._fit_voter)(cart, seed) for seed in seeds)
        self.forest_ = Forest.of(voters, rows.shape[1])
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's share of the vote."""
        check_is_fitted(self)
        return self.forest_.vote(validate_data(self, X, reset=False, **ROWS))

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_voter(self, cart: Cart, seed: int) -> Sequence[Nodes]:
        random = np.random.default_rng(seed)
        counts = np.ones(len(cart.y), np.intp)
        if self.bootstrap:
            counts = draw_replicate(cart.y, cart.groups, random)
        if self.first_class is None:
            return [cart.fit(counts, random)]
        first = list(self.classes_).index(self.first_class)
        return fit_steps(cart, counts, first, self.gate, random)

    def _check_settings(self) -> None:
        for name, least in {"n_trees": 1, "folds": 2, "min_leaf": 1}.items():
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        check_scalar(self.gate, "gate", Real, min_val=0, max_val=1)
        if self.max_features is not None and not 0 < self.max_features <= 1:
            raise ValueError("max_features must be a share above 0 and at most 1")
        choices: dict[str, list[Any]] = {
            "criterion": ["gini", "deviance"],
            "pruning": ["test-set", "cross-validation", "none"],
            "first_class": [None, *self.classes_.tolist()],
        }
        for name, valid in choices.items():
            if getattr(self, name) not in valid:
                raise ValueError(f"{name} must be one of {valid}, not {getattr(self, name)!r}")
        if self.first_class is not None and len(self.classes_) < 3:
            raise ValueError("first_class needs at least three classes")

    def _priors(self, y: np.ndarray) -> np.ndarray:
        named = {"equal": np.ones(len(self.classes_)), "data": np.bincount(y)}
        given = named.get(self.priors, ()) if isinstance(self.priors, str) else self.priors
        priors = np.asarray(given, float)
        if priors.shape != self.classes_.shape or not (np.isfinite(priors) & (priors > 0)).all():
            raise ValueError(
                f'priors must be "equal", "data" or {len(self.classes_)} positive numbers'
            )
        return priors / priors.sum()

    def _costs(self) -> np.ndarray:
        mistakes = 1 - np.eye(len(self.classes_))
        if self.costs is None:
            return mistakes
        costs = np.asarray(self.costs, float)
        if not (np.isfinite(costs).all() and np.array_equal(np.sign(costs), mistakes)):
            raise ValueError(
                f"costs must be {len(mistakes)} rows of {len(mistakes)} numbers: "
                "0 on the diagonal, and positive elsewhere"
            )
        return costs / (costs.max() or 1)

    def _categorical(self, X: np.ndarray) -> np.ndarray:
        if self.categorical is None:
            return np.zeros(X.shape[1], bool)
        mask = np.asarray(self.categorical)
        if mask.dtype != bool or mask.shape != X.shape[1:]:
            raise ValueError(f"categorical must be a mask of {X.shape[1]} booleans")
        if not (is_code(X[:, mask]) | np.isnan(X[:, mask])).all():
            raise ValueError(f"a category's codes must be whole, from 0 to {MAX_CATEGORIES - 1}")
        return mask
