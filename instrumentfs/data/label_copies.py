"""Find the columns that are only the target in another form."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

_ENOUGH_ROWS = 16
_SAMPLED_ROWS = 5_000
_AS_GOOD_AS_THE_LABEL = 0.98  # the share of the majority-class errors that a column removes
_AS_GOOD_AS_THE_TARGET = 0.999  # a rank correlation
_RECORDINGS_PER_LEVEL = 5  # with fewer, a column's values may just name the recordings
_ROWS_PER_INDICATOR = 2
_SPARE_BITS = 7  # so chance gives a finding less than once in a hundred tables


def label_copies(
    features: pd.DataFrame, labels: np.ndarray, n_recordings: Callable[[], int]
) -> list[str]:
    """The columns that settle the class, alone or as a one-hot code, or that rank as the target.

    A column that marks one class of several is a real feature. Each is judged by its filled cells.
    """
    if len(labels) < _ENOUGH_ROWS or not features.shape[1]:
        return []
    rows = np.random.default_rng(0).permutation(len(labels))[:_SAMPLED_ROWS]
    sample = features.iloc[rows]
    numeric, nominal = sample.select_dtypes("number"), sample.select_dtypes("category")
    codes = [cells.cat.codes.where(cells.notna()) for _, cells in nominal.items()]
    values = np.column_stack([numeric.to_numpy(np.float64, na_value=np.nan), *codes])
    values[:, np.isnan(values).mean(axis=0) > 0.5] = 0  # too empty to judge
    if labels.dtype.kind == "f":
        is_copy = _rank_as(values, labels[rows])
    else:
        classes = pd.factorize(labels[rows])[0]
        is_copy = _settle_alone(values, classes, cache(n_recordings))
        while hot := _one_hot(values, classes, ~is_copy):
            is_copy[hot] = True
    found = {name for name, x in zip([*numeric, *nominal], is_copy, strict=True) if x}
    return [name for name in features if name in found]


def _rank_as(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Which columns rise or fall exactly with a measured target."""
    beside = np.where(np.isnan(values), np.nan, target[:, None])
    ours, theirs = (pd.DataFrame(each).rank().to_numpy() for each in (values, beside))
    ours, theirs = (np.nan_to_num(each - np.nanmean(each, axis=0)) for each in (ours, theirs))
    sizes = np.linalg.norm(ours, axis=0) * np.linalg.norm(theirs, axis=0)
    return np.abs((ours * theirs).sum(axis=0)) > _AS_GOOD_AS_THE_TARGET * sizes


def _settle_alone(
    values: np.ndarray, classes: np.ndarray, n_recordings: Callable[[], int]
) -> np.ndarray:
    """Which columns of few values determine the class."""
    n_classes, ordered = classes.max() + 1, np.sort(values, axis=0)
    levels = (ordered[1:] > ordered[:-1]).sum(axis=0) + 1
    most = max(n_classes, len(classes) // _RECORDINGS_PER_LEVEL)
    is_telling = _is_more_than_chance(classes, levels * np.log2(n_classes) + np.log2(len(levels)))
    found = np.zeros(values.shape[1], bool)
    for n in np.flatnonzero((levels > 1) & (levels <= most) & is_telling):
        is_filled = ~np.isnan(values[:, n])
        level, known = np.unique(values[is_filled, n], return_inverse=True)[1], classes[is_filled]
        pairs = np.bincount(level * n_classes + known, minlength=levels[n] * n_classes)
        wrong = len(known) - pairs.reshape(-1, n_classes).max(axis=1).sum()
        found[n] = wrong < _allowed_errors(known) and (
            levels[n] <= n_classes or levels[n] * _RECORDINGS_PER_LEVEL <= n_recordings()
        )
    return found


def _one_hot(values: np.ndarray, classes: np.ndarray, is_free: np.ndarray) -> list[int]:
    """Free two-valued columns that exclude each other, and that settle the class between them."""
    is_hot, is_cold = values == np.nanmax(values, axis=0), values == np.nanmin(values, axis=0)
    is_binary = (is_hot | is_cold | np.isnan(values)).all(axis=0) & (is_hot != is_cold).any(axis=0)
    found, is_settled = [], np.zeros(len(classes), bool)
    for n in sorted(np.flatnonzero(is_binary & is_free), key=lambda n: -is_hot[:, n].sum()):
        rows = is_hot[:, n]
        if not (rows & is_settled).any() and not np.ptp(classes[rows]):
            found.append(int(n))
            is_settled |= rows
    is_filled = ~np.isnan(values[:, found]).any(axis=1)
    rest = np.bincount(classes[is_filled & ~is_settled], minlength=1)
    settles = rest.sum() - rest.max() < _allowed_errors(classes[is_filled])
    are_few = len(found) * _ROWS_PER_INDICATOR <= len(classes)
    is_telling = _is_more_than_chance(classes, len(found) * np.log2(len(is_free)))
    return found if settles and are_few and is_telling else []


def _allowed_errors(classes: np.ndarray) -> float:
    return (1 - _AS_GOOD_AS_THE_LABEL) * (len(classes) - np.bincount(classes, minlength=1).max())


def _is_more_than_chance(classes: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Whether the labels hold more information than a rule that takes `bits` to write down."""
    sizes = np.bincount(classes)
    return -sizes @ np.log2(sizes / len(classes)) > bits + _SPARE_BITS
