"""Columns that give the target away: as features, or as other labels that go with it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..common.wording import some
from ..datasets.columns import ORIGIN_COLUMNS, optional_column
from ..datasets.labels import as_text, is_missing
from ..datasets.problem import Problem
from ..features.catalogue import FEATURES
from .recipes import sample_rows

_ENOUGH_ROWS = 20
_FEWEST_IN_A_CLASS = 10
_AS_GOOD_AS_THE_LABEL = 0.98  # the share of the majority-class errors that a column removes
_AS_GOOD_AS_THE_TARGET = 0.999  # a rank correlation
_SAMPLED_ROWS = 2_000
_ROWS_PER_INDICATOR = 8  # with fewer, sparse columns could cover the classes by chance
_NEARLY_ALL, _RARE = 0.95, 0.5
_NESTED_LABELS = ("family", "instrument", "label", "variant", "source", "original_note")


def label_copies(problem: Problem) -> Iterator[str]:
    """Report the user's own columns that only encode the target."""
    if len(problem.labels) < _ENOUGH_ROWS or not problem.names:
        return
    rows = sample_rows(problem.labels, _SAMPLED_ROWS, 0)
    own = problem.features.loc[:, ~problem.features.columns.isin(FEATURES)].iloc[rows]
    numeric, nominal = own.select_dtypes("number"), own.select_dtypes("category")
    names = np.array([*numeric.columns, *nominal.columns], dtype=object)
    codes = [cells.cat.codes for _, cells in nominal.items()]
    values = np.column_stack([numeric.to_numpy(np.float64, na_value=np.inf), *codes])
    find = _monotonic_columns if problem.is_measured else _class_code_columns
    if leaking := names[find(values, problem.labels[rows])].tolist():
        yield (
            f"{some(map(repr, leaking))} alone gives {problem.target!r} away: it looks like the "
            "label in another form. If so, leave it out with --ignore"
        )
    elif not problem.is_measured and len(hot := _one_hot_columns(values, problem.labels[rows])) > 1:
        yield (
            f"{some(map(repr, names[sorted(hot)]), 10)} together give {problem.target!r} away: "
            "they look like a one-hot label. If so, leave them out with --ignore"
        )


def _monotonic_columns(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Which columns rise or fall exactly with a measured target."""
    ranks = pd.DataFrame(np.column_stack([values, target])).rank().to_numpy()
    ranks = ranks - (len(target) + 1) / 2
    sizes = np.linalg.norm(ranks, axis=0)
    return np.abs(ranks[:, -1] @ ranks[:, :-1]) > _AS_GOOD_AS_THE_TARGET * sizes[-1] * sizes[:-1]


def _class_code_columns(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Which columns of few values determine the class, or are the indicator of one class."""
    classes = pd.factorize(labels)[0]
    sizes, ordered = np.bincount(classes), np.sort(values, axis=0)
    levels = (ordered[1:] != ordered[:-1]).sum(axis=0) + 1
    found = np.zeros(values.shape[1], bool)
    for column in np.flatnonzero((levels > 1) & (levels <= max(len(sizes), len(labels) // 5))):
        level = np.unique(values[:, column], return_inverse=True)[1]
        pairs = np.bincount(level * len(sizes) + classes, minlength=levels[column] * len(sizes))
        counts = pairs.reshape(-1, len(sizes))
        wrong, majority_wrong = len(labels) - counts.max(axis=1).sum(), len(labels) - sizes.max()
        is_indicator = (
            (counts == sizes)
            & (counts.sum(axis=1, keepdims=True) == sizes)
            & (sizes >= _FEWEST_IN_A_CLASS)
        )
        is_code = wrong <= (1 - _AS_GOOD_AS_THE_LABEL) * majority_wrong
        found[column] = is_code or (len(counts) == 2 and is_indicator.any())
    return found


def _one_hot_columns(values: np.ndarray, labels: np.ndarray) -> list[int]:
    """Two-valued columns that exclude each other, and that settle the class between them."""
    classes = pd.factorize(labels)[0]
    is_hot = values == values.max(axis=0)
    is_binary = (is_hot | (values == values.min(axis=0))).all(axis=0) & ~is_hot.all(axis=0)
    found, is_settled = [], np.zeros(len(labels), bool)
    for column in sorted(np.flatnonzero(is_binary), key=lambda n: -is_hot[:, n].sum()):
        rows = is_hot[:, column]
        if not (rows & is_settled).any() and not np.ptp(classes[rows]):
            found.append(int(column))
            is_settled |= rows
    rest = np.bincount(classes[~is_settled], minlength=1)
    allowed = (1 - _AS_GOOD_AS_THE_LABEL) * (len(labels) - np.bincount(classes).max())
    are_few = len(found) * _ROWS_PER_INDICATOR <= len(labels)
    return found if are_few and rest.sum() - rest.max() <= allowed else []


def confounded_labels(problem: Problem) -> Iterator[str]:
    """Report the columns, other than features, whose values go with a class."""
    if problem.is_measured:
        return
    table, labels = problem.table, problem.labels
    source = problem.group or optional_column(table, "source")
    used = {*problem.names, *FEATURES, *ORIGIN_COLUMNS, problem.target, source}
    for name in (x for x in table if x not in used and x.casefold() not in _NESTED_LABELS):
        # In a plain table, a number that is no feature was set aside by the user.
        is_label = table[name].dtype.kind == "O" or (
            problem.is_audio and table[name].dtype.kind in "iub"
        )
        if not is_label and not (problem.is_audio and table[name].nunique() <= _FEWEST_IN_A_CLASS):
            continue
        values = as_text(table[name])
        if not 1 < values.nunique() <= len(values) // 5:
            continue
        if source and (values.groupby(as_text(table[source]).to_numpy()).nunique() == 1).all():
            continue  # it only describes the source, as a licence does
        counts = pd.crosstab(labels, values.mask(is_missing(values)).to_numpy())
        if found := list(_ties(counts, with_own_values=not source)):
            yield (
                f"{name!r} is confounded with {problem.target!r}: {some(found, 3)}. A model may "
                f"learn the {name} and not the {problem.target}"
            )


def _ties(counts: pd.DataFrame, with_own_values: bool) -> Iterator[str]:
    """The classes with one value that is rare in the others, or with values of their own.

    Where sources are named, values of a class's own mostly repeat what those say.
    """
    totals = counts.sum()
    for name, ours in counts.iterrows():
        theirs = totals - ours
        if min(ours.sum(), theirs.sum()) < _FEWEST_IN_A_CLASS:
            continue
        value, own = ours.idxmax(), ours[ours >= _NEARLY_ALL * totals]
        if ours[value] >= _NEARLY_ALL * ours.sum() and theirs[value] <= _RARE * theirs.sum():
            yield f"{ours[value] / ours.sum():.0%} of {name} is {value!r}"
        elif with_own_values and own.sum() >= _NEARLY_ALL * ours.sum():
            yield f"only {name} has {own.idxmax()!r}"
