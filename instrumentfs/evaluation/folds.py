"""Splits into training and test rows that keep groups, and copies of a note, on one side."""

import logging
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from ..common.wording import count, some
from ..datasets.copies import row_numbers
from ..datasets.problem import Problem, label_column
from ..errors import InputError, warn
from ..selection.folds import stratified_group_folds

_TRAIN = ("train", "training")
_TEST = ("test", "testing")
_VALIDATION = ("validation", "valid", "val", "dev")
_MOST_GIVEN_FOLDS = 100


_log = logging.getLogger(__name__)


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


class Folds(NamedTuple):
    """`how` completes the phrase "accuracy under ..."."""

    folds: list[Fold]
    how: str


def make_folds(problem: Problem, n_folds: int = 10, seed: int = 0) -> Folds:
    """Seeded stratified folds. With at most `n_folds` groups, each is left out in turn."""
    if n_folds < 2:
        raise InputError(f"folds must be at least 2, not {n_folds}")
    if not 0 <= seed < 2**32:
        raise InputError(f"seed must be from 0 to 2**32 - 1, not {seed}")
    if problem.groups is None and problem.is_measured:
        tests = _shuffled(problem, n_folds, seed)
        how = f"{len(tests)} random folds"
    elif problem.groups is None:
        tests = _stratified(problem, n_folds, seed)
        how = f"{len(tests)} stratified random folds"
    elif len(names := sorted(set(problem.groups))) < 2:
        raise InputError(f"{problem.group!r} has only one value, so no group can be left out")
    elif len(names) <= n_folds:
        tests = [np.flatnonzero(problem.groups == name) for name in names]
        how = f"each {problem.group} left out in turn"
    else:
        tests = [test for _, test in grouped_folds(problem.labels, problem.groups, n_folds, seed)]
        how = f"{len(tests)} folds grouped by {problem.group}"
    everything = np.arange(len(problem.labels))
    folds = [without_copies(problem, np.delete(everything, test), test) for test in tests]
    warn_of_unseen_classes(problem, folds)
    return Folds(folds, how)


def grouped_folds(labels: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> list[Fold]:
    """Up to `n_folds` that keep the groups whole, stratified where there are classes."""
    n_folds = min(n_folds, len(set(groups)))
    largest = 0 if labels.dtype.kind == "f" else pd.Series(labels).value_counts().max()
    if n_folds < 2:
        return []
    if largest < 2 or n_folds == len(set(groups)):
        pairs = GroupKFold(n_folds, shuffle=True, random_state=seed).split(labels, groups=groups)
    else:
        pairs = stratified_group_folds(labels, groups, min(n_folds, largest), seed)
    return [Fold(train, test) for train, test in pairs if len(train)]


def without_copies(problem: Problem, train: np.ndarray, test: np.ndarray) -> Fold:
    """A fold that does not train on a copy of any of its test notes."""
    train = train[~np.isin(problem.originals[train], problem.originals[test])]
    if not len(train):
        raise InputError("every training note is a copy of a test note, so no honest test remains")
    return Fold(train, test)


def unseen_classes(problem: Problem, folds: list[Fold]) -> list[str]:
    """The classes that some fold tests without having trained on them."""
    unseen = set()
    for train, test in () if problem.is_measured else folds:
        unseen |= set(problem.labels[test]) - set(problem.labels[train])
    return sorted(unseen)


def warn_of_unseen_classes(problem: Problem, folds: list[Fold]) -> None:
    if unseen := unseen_classes(problem, folds):
        warn(f"tested with no example to learn from, and so counted wrong: {some(unseen)}")


def _stratified(problem: Problem, n_folds: int, seed: int) -> list[np.ndarray]:
    originals, first = np.unique(problem.originals, return_index=True)
    labels = problem.labels[first]
    sizes = pd.Series(labels).value_counts().sort_index()
    if sizes.max() < 2:
        raise InputError("cross-validation needs a class with at least two distinct examples")
    if sizes.max() < n_folds:
        n_folds = int(sizes.max())
        warn(f"the largest class has {count(n_folds, 'example')}, so there are {n_folds} folds")
    if len(small := sizes[sizes < n_folds]):
        listed = some(f"{name} ({size})" for name, size in small.items())
        warn(f"classes with fewer examples than folds give unsteady figures: {listed}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
        pairs = list(splitter.split(labels, labels))
    return [np.flatnonzero(np.isin(problem.originals, originals[test])) for _, test in pairs]


def _shuffled(problem: Problem, n_folds: int, seed: int) -> list[np.ndarray]:
    if len(originals := np.unique(problem.originals)) < 2:
        raise InputError("cross-validation needs at least two distinct examples")
    pairs = KFold(min(n_folds, len(originals)), shuffle=True, random_state=seed).split(originals)
    return [np.flatnonzero(np.isin(problem.originals, originals[test])) for _, test in pairs]


def given_split(problem: Problem, column: str) -> Folds:
    """Rows marked train and test or, in a column of fold numbers, each fold in turn."""
    marks = pd.Series(label_column(problem.table, column)).str.casefold()
    is_train = marks.isin(_TRAIN)
    if not is_train.any():
        if marks.nunique() > _MOST_GIVEN_FOLDS or marks.isin(_TEST).any():
            raise InputError(f"{column!r} must mark rows as train and test, or number their folds")
        if marks.nunique() == 2:
            warn(f"both values of {column!r} are tested in turn; or mark rows train and test")
        folds = make_folds(problem.with_group(column), _MOST_GIVEN_FOLDS).folds
        folds = [_without_overlap(problem, *fold) for fold in folds]
        return Folds(folds, f"the {len(folds)} folds given by {column}")
    if unknown := sorted(set(marks) - {*_TRAIN, *_TEST, *_VALIDATION}):
        raise InputError(f"{column!r} holds {some(unknown)}; use train, test and validation")
    is_test = marks.isin(_TEST if marks.isin(_TEST).any() else _VALIDATION)
    if not is_test.any():
        raise InputError(f"no row of {column!r} is marked test")
    if unused := int((~is_train & ~is_test).sum()):
        _log.info("Not used: %s marked for validation.", count(unused, "row"))
    return one_fold(problem, is_train.to_numpy(), is_test.to_numpy(), f"the split in {column}")


def one_fold(problem: Problem, is_train: np.ndarray, is_test: np.ndarray, how: str) -> Folds:
    """A given test set, in place of folds."""
    folds = [_without_overlap(problem, np.flatnonzero(is_train), np.flatnonzero(is_test))]
    warn_of_unseen_classes(problem, folds)
    return Folds(folds, how)


def _without_overlap(problem: Problem, train: np.ndarray, test: np.ndarray) -> Fold:
    """Drop the training rows that copy a test note or share its group."""
    if problem.groups is not None:
        shared = pd.Index(problem.groups[train]).isin(problem.groups[test])
        if shared.all():
            raise InputError(f"every {problem.group} is on both sides of the split; drop --group")
        if shared.any():
            warn(f"not trained on: {count(shared.sum(), 'row')} whose {problem.group} is tested")
        train = train[~shared]
    if not problem.is_audio:
        rows = row_numbers(problem.features)
        if (seen := np.isin(rows[test], rows[train])).any():
            warn(f"{seen.sum():,} of {len(test):,} test rows equal a training row; copies flatter")
    copies = np.isin(problem.originals[train], problem.originals[test])
    if copies.all():
        warn("every training note is also tested, so this figure says nothing of new notes")
        return Fold(train, test)
    if copies.any():
        warn(f"not trained on: {count(int(copies.sum()), 'duplicate')} of test notes")
    return Fold(train[~copies], test)
