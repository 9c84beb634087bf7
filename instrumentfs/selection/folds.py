"""The folds of the inner cross-validation, and how scores on them are combined."""

import warnings
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    StratifiedGroupKFold,
    StratifiedKFold,
)

from ..errors import InputError
from .data import FitData
from .parameters import Parameters, is_count
from .searches.search import Columns, Objective

Fold = tuple[np.ndarray, np.ndarray]

DEFAULT_FOLDS = 5
FEW_GROUPS = 10


class CrossValidated(Objective):
    """An estimator's score on fixed folds: their mean, or with groups, of pooled predictions."""

    def __init__(self, data: FitData, folds: list[Fold]) -> None:
        self.folds = folds
        self.pooled = data.groups is not None
        sizes = np.array([len(test) if self.pooled else 1 for _, test in folds])
        self.fold_weights = sizes / sizes.sum()

    @abstractmethod
    def outcome(self, subset: Columns, number: int) -> Any:
        """One fold's result, for `mean` and `error` to combine; usually its score."""

    def mean(self, outcomes: Sequence[Any]) -> float:
        return float(self.fold_weights @ outcomes)

    def error(self, outcomes: Sequence[Any]) -> float:
        """The standard error of `mean`."""
        variance = self.fold_weights @ (np.array(outcomes) - self.mean(outcomes)) ** 2
        return float(np.sqrt(variance / max(len(outcomes) - 1, 1)))


class Curve(NamedTuple):
    """For each size: a subset, and the inner score of that size with its standard error."""

    sizes: Sequence[int]
    subsets: Sequence[Columns]
    scores: np.ndarray
    errors: np.ndarray


def curve_of(
    scorer: CrossValidated,
    sizes: Sequence[int],
    subsets: Sequence[Columns],
    outcomes: Sequence[Sequence[Any]],
) -> Curve:
    scores, errors = np.transpose([(scorer.mean(each), scorer.error(each)) for each in outcomes])
    return Curve(sizes, subsets, scores, errors)


def draw_folds(data: FitData, params: Parameters) -> list[Fold]:
    """Training and test rows of each fold."""
    if data.y is None:
        raise InputError("Cross-validation, which n_features='auto' uses, requires y.")
    cv = params.cv
    target = data.y if data.is_measured else data.labels
    if cv is None or is_count(cv, 2):
        folds = _own_folds(data, params, target)
    elif isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(f"cv must be at least 2, a splitter or (train, test) pairs; got {cv!r}.")
    elif hasattr(cv, "split"):
        folds = _given_folds(_split(cv, target, data.groups), replace(data, used_rows=None))
    else:
        folds = _given_folds(cv, data)
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise InputError("cv must give at least one fold, each with training and test rows.")
    return folds


def _given_folds(pairs: Iterable[Any], data: FitData) -> list[Fold]:
    """Positions among the rows given to `fit`, as positions among those that have weight."""
    used = np.ones(data.n_rows, dtype=bool) if data.used_rows is None else data.used_rows
    places = np.cumsum(used) - 1
    try:
        return [(places[train][used[train]], places[test][used[test]]) for train, test in pairs]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv must give (train, test) positions of rows of X: {error}") from error


def shuffled_folds(
    target: np.ndarray, groups: np.ndarray | None, n_folds: int, seed: int, *, stratify: bool
) -> list[Fold]:
    """Random folds that keep any groups whole and, with `stratify`, the classes in proportion."""
    if groups is None:
        kind = StratifiedKFold if stratify else KFold
        splitter = kind(n_folds, shuffle=True, random_state=seed)
    elif stratify:
        # This splitter's own shuffle loses track of the groups' classes before scikit-learn 1.8.
        # Shuffled here, the folds are those that 1.8 draws.
        names, codes = np.unique(groups, return_inverse=True)
        groups = np.argsort(np.random.RandomState(seed).permutation(len(names)))[codes]
        splitter = StratifiedGroupKFold(n_folds)
    else:
        splitter = GroupKFold(n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of small classes, which are allowed here
        folds = _split(splitter, target, groups)
    return [(train, test) for train, test in folds if len(test)]


def _own_folds(data: FitData, params: Parameters, target: np.ndarray) -> list[Fold]:
    largest_class = 0 if data.is_measured else int(np.bincount(target).max())
    stratify = largest_class >= 2
    wanted = min(params.cv or DEFAULT_FOLDS, largest_class if stratify else data.n_rows)
    if data.groups is not None:
        n_groups = len(np.unique(data.groups))
        if n_groups < 2:
            raise InputError("groups has 1 group; grouped folds need at least 2.")
        if n_groups <= (params.cv or FEW_GROUPS):
            return _split(LeaveOneGroupOut(), target, data.groups)
    return shuffled_folds(target, data.groups, wanted, params.random_state, stratify=stratify)


def _split(splitter: Any, target: np.ndarray, groups: np.ndarray | None) -> list[Fold]:
    try:
        return list(splitter.split(np.empty((len(target), 1)), target, groups))
    except ValueError as error:
        raise InputError(f"cv cannot split these rows: {error}") from error
