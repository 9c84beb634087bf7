"""The one way to split rows into those to learn from and those to test."""

import logging
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.origins import MOST_GIVEN_FOLDS, TEST, TRAIN, VALIDATION, Origins
from ..errors import InputError, warn
from ..selection.folds import shuffled_folds
from ..util.wording import abridged, count

SAME_RECORDINGS = "for these same recordings only"

_MOSTLY_SEPARATE = 0.98

_log = logging.getLogger(__name__)


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


class Split(NamedTuple):
    """Folds, and what a figure from them means. `method` completes "accuracy under ..."."""

    folds: list[Fold]
    method: str
    # A value for each row, if rows that share one were kept together. They also fail together.
    clusters: np.ndarray | None = None
    group: str | None = None  # the column that the clusters are from, if they are groups
    untested: tuple[str, ...] = ()  # classes that no fold could both learn and test
    is_given: bool = False  # by a column, or by a separate test set
    mixes_recordings: bool = False  # a source or a recording is on both sides
    notices: tuple[str, ...] = ()

    @property
    def how(self) -> str:
        """The method, with the limit of what it shows."""
        return f"{self.method}, {SAME_RECORDINGS}" if self.mixes_recordings else self.method

    @property
    def summary(self) -> dict[str, object]:
        """What every result says of its split."""
        return {"validation": self.how, "group": self.group, "untested": list(self.untested)}


def split(origins: Origins, n_folds: int = 10, seed: int = 0, known: Collection[str] = ()) -> Split:
    """The strictest test that the rows allow. Copies of a note are never on both sides.

    That is the split that the data gives, or groups left out, or whole recordings, or else random
    rows. A given split that nobody asked for gives way to the groups if it mixes them.

    A row is tested only where its class can be learnt, or is one that the model has `known` before.
    """
    if n_folds < 2:
        raise InputError(f"folds must be at least 2, not {n_folds}")
    if not 0 <= seed < 2**32:
        raise InputError(f"seed must be from 0 to 2**32 - 1, not {seed}")
    columns, given = origins.columns, None if origins.marks is None else _given(origins)
    if given and (columns.is_split_asked or not given.mixes_recordings):
        return given
    if grouped := _by_group(origins, n_folds, seed, known):
        notice = (
            f"The column {columns.split!r} puts some of a {columns.group} on both sides, so it is "
            f"not used (--split {columns.split} uses it)."
        )
        return grouped._replace(notices=(notice,)) if given else grouped
    if columns.is_group_asked:
        raise InputError(_why_no_groups(origins))
    return given or _at_random(origins, n_folds, seed, known)


def inner_folds(origins: Origins, n_folds: int, seed: int) -> list[Fold]:
    """Folds within training rows, from `Origins.take`; none if the rows are too few."""
    try:
        folds = split(origins, n_folds, seed).folds
    except InputError:
        return []
    return [fold for fold in folds if len(set(origins.labels[fold.train])) > 1]


def report(found: Split, origins: Origins, known: Collection[str] = ()) -> Split:
    """Tell the user what the split has done, and return it."""
    for notice in found.notices:
        _log.info(notice)
    if origins.labels.dtype.kind != "f":
        unseen = [set(origins.labels[test]) - set(origins.labels[x]) for x, test in found.folds]
        if names := sorted(set().union(*unseen).difference(known)):
            warn(f"tested with no example to learn from, and so counted wrong: {abridged(names)}")
    return found


def _by_group(origins: Origins, n_folds: int, seed: int, known: Collection[str]) -> Split | None:
    """Each group left out in turn or, if there are more groups than folds, several at a time."""
    groups, group = origins.groups, origins.columns.group
    if groups is None or origins.columns.is_ungrouped or len(names := sorted(set(groups))) < 2:
        return None
    each_alone = len(names) <= n_folds
    if each_alone:
        tests = [np.flatnonzero(groups == name) for name in names]
    else:
        tests = _group_tests(origins.labels, groups, n_folds, seed)
    folds = _folds(origins.labels, tests, origins.recordings, known)
    if not _tells_classes_apart(origins.labels, folds, known):
        return None
    method = f"each {group} left out in turn"
    method = method if each_alone else f"{len(folds)} folds grouped by {group}"
    return Split(folds, method, groups, group, _untested(origins.labels, folds))


def _group_tests(
    labels: np.ndarray, groups: np.ndarray, n_folds: int, seed: int
) -> list[np.ndarray]:
    largest = 0 if labels.dtype.kind == "f" else pd.Series(labels).value_counts().max()
    stratify = largest >= 2
    n_folds = min(n_folds, largest) if stratify else n_folds
    pairs = shuffled_folds(labels, groups, n_folds, seed, stratify=stratify)
    return [test for _, test in pairs]


def _why_no_groups(origins: Origins) -> str:
    group = origins.columns.group
    if origins.groups is None or len(set(origins.groups)) < 2:
        return f"{group!r} has only one value, so no group can be left out"
    return (
        f"fewer than two classes have distinct examples in more than one {group}, so no {group} "
        "can be left out; --group none gives random folds"
    )


def _at_random(origins: Origins, n_folds: int, seed: int, known: Collection[str]) -> Split:
    """Folds of whole recordings or, where the classes have too few of those, of notes."""
    labels, units = origins.labels, origins.recordings
    has_parts = len(np.unique(units)) < len(np.unique(origins.copies))
    mixes = origins.groups is not None and len(set(origins.groups)) > 1
    folds = _folds(labels, _random_tests(labels, units, n_folds, seed), units, known)
    if has_parts and not _tells_classes_apart(labels, folds, known):
        units, has_parts, mixes = origins.copies, False, True
        folds = _folds(labels, _random_tests(labels, units, n_folds, seed), units, known)
    if not _tells_classes_apart(labels, folds, known):  # so the classes of one note count as wrong
        folds = _folds(labels, _random_tests(labels, units, n_folds, seed), units, set(labels))
    if not folds:
        raise InputError("cross-validation needs at least two distinct examples of a class")
    method = f"{len(folds)} {'' if labels.dtype.kind == 'f' else 'stratified '}random folds"
    return Split(
        folds,
        f"{method} of whole recordings" if has_parts else method,
        _as_clusters(units),
        untested=_untested(labels, folds),
        mixes_recordings=mixes,
    )


def _random_tests(
    labels: np.ndarray, units: np.ndarray, n_folds: int, seed: int
) -> list[np.ndarray]:
    """Deal out the units, with the classes in proportion. A unit counts as its first row."""
    names, first = np.unique(units, return_index=True)
    is_measured = labels.dtype.kind == "f"
    codes = np.zeros(len(first), int) if is_measured else pd.factorize(labels[first])[0]
    if (n_folds := min(n_folds, int(np.bincount(codes).max()))) < 2:
        return []
    pairs = shuffled_folds(codes, None, n_folds, seed, stratify=not is_measured)
    return [np.flatnonzero(np.isin(units, names[test])) for _, test in pairs]


def _folds(
    labels: np.ndarray, tests: list[np.ndarray], units: np.ndarray, known: Collection[str]
) -> list[Fold]:
    """A fold for each test set, which learns from the other units and tests what it has learnt."""
    codes, classes = pd.factorize(labels)
    folds = []
    for test in tests:
        train = np.flatnonzero(~np.isin(units, units[test]))
        if labels.dtype.kind != "f":
            learnt = pd.Index(classes).isin(list(known))
            learnt[codes[train]] = True
            # A model of one class is always right about it.
            test = test[learnt[codes[test]]] if known or learnt.sum() > 1 else test[:0]
        if len(train) and len(test):
            folds.append(Fold(train, test))
    return folds


def _untested(labels: np.ndarray, folds: list[Fold]) -> tuple[str, ...]:
    if labels.dtype.kind == "f":
        return ()
    return tuple(sorted(set(labels).difference(*(labels[fold.test] for fold in folds))))


def _tells_classes_apart(labels: np.ndarray, folds: list[Fold], known: Collection[str]) -> bool:
    """A test of one class would give full marks to a model that always names it."""
    tested = set().union(*(labels[fold.test] for fold in folds))
    return len(tested) > (0 if known else 1)


def _as_clusters(units: np.ndarray) -> np.ndarray | None:
    """None if so few rows belong together that the rows are as good as independent."""
    return units if len(np.unique(units)) < _MOSTLY_SEPARATE * len(units) else None


def _given(origins: Origins) -> Split:
    """Rows marked train and test or, in a column of fold numbers, each fold in turn."""
    assert origins.marks is not None
    marks, column, notices = pd.Series(origins.marks), origins.columns.split, []
    if (is_train := marks.isin(TRAIN).to_numpy()).any():
        if unknown := sorted(set(marks) - {*TRAIN, *TEST, *VALIDATION}):
            raise InputError(
                f"{column!r} holds {abridged(unknown)}; use train, test and validation"
            )
        is_test = marks.isin(TEST if marks.isin(TEST).any() else VALIDATION).to_numpy()
        if not is_test.any():
            raise InputError(f"no row of {column!r} is marked test")
        if unused := int((~is_train & ~is_test).sum()):
            notices.append(f"Not used: {count(unused, 'row')} marked for validation.")
        sides, method = [(is_train, is_test)], f"the test rows of the column {column}"
    elif not 1 < marks.nunique() <= MOST_GIVEN_FOLDS or marks.isin(TEST).any():
        raise InputError(f"{column!r} must mark rows as train and test, or number their folds")
    else:
        sides = [(origins.marks != name, origins.marks == name) for name in sorted(set(marks))]
        method = f"the {len(sides)} folds given by {column}"
    folds = [Fold(np.flatnonzero(train), np.flatnonzero(test)) for train, test in sides]
    found = _kept_apart(origins, folds, method if column else "a separate test set")
    return found._replace(notices=(*notices, *found.notices))


def _kept_apart(origins: Origins, given: list[Fold], method: str) -> Split:
    """The given folds, less the training rows that are too close to a test row."""
    columns, labels = origins.columns, origins.labels
    groups = None if origins.groups is None or len(set(origins.groups)) < 2 else origins.groups
    folds, units = [_apart(fold, origins.recordings) for fold in given], origins.recordings
    loses_a_class = labels.dtype.kind != "f" and any(
        set(labels[old.train]) != set(labels[new.train])
        for old, new in zip(given, folds, strict=True)
    )
    mixes = False
    if loses_a_class or not all(len(fold.train) for fold in folds):
        by_copy = [_apart(fold, origins.copies) for fold in given]
        mixes = _n_trained(by_copy) > _n_trained(folds)
        folds, units = by_copy, origins.copies
    if not all(len(fold.train) for fold in folds):
        raise InputError(
            "every training row is also among the test rows, or is a copy of one; take them out of "
            "the test set"
        )
    if columns.is_group_asked and origins.groups is not None:
        folds = [_apart(fold, origins.groups) for fold in folds]
        if not all(len(fold.train) for fold in folds):
            raise InputError(f"every {columns.group} is on both sides of the split; drop --group")
    if groups is not None and any(set(groups[x]) & set(groups[test]) for x, test in folds):
        groups, mixes = None, True
    dropped = _n_trained(given) - _n_trained(folds)
    cause = f"share a {columns.group} with" if columns.is_group_asked else "are copies of"
    return Split(
        folds,
        method,
        _as_clusters(units) if groups is None else groups,
        None if groups is None else columns.group,
        is_given=True,
        mixes_recordings=mixes,
        notices=(f"Not trained on, since they {cause} test rows: {count(dropped, 'row')}.",)
        if dropped
        else (),
    )


def _apart(fold: Fold, units: np.ndarray) -> Fold:
    return Fold(fold.train[~pd.Index(units[fold.train]).isin(units[fold.test])], fold.test)


def _n_trained(folds: list[Fold]) -> int:
    return sum(len(fold.train) for fold in folds)
