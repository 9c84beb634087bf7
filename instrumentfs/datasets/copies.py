"""Which rows of a table are the same note, and so must stay on one side of a split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..features.catalogue import FEATURES
from .columns import note_names, optional_column
from .labels import as_text

_MIN_FEATURES = 5
_SEARCHED_FEATURES = 12
# In standard deviations. Saving a note at another rate or depth moves no feature this far.
_TOLERANCE = 0.03
_ROUNDINGS = [(digits, False) for digits in range(7)] + [(digits, True) for digits in range(2, 7)]
_FEWEST_ROUNDED = 3  # rows


def duplicate_numbers(table: pd.DataFrame, sounds: np.ndarray | None) -> np.ndarray:
    """A number shared by rows with nearly equal features or equal `sounds` (default: recorded)."""
    if sounds is None and "path" in table and (sets := table.attrs.get("copies")):
        numbers = {name: number for number, same in enumerate(sets) for name in same}
        sounds = pd.Series(note_names(table)).map(numbers).to_numpy()
    return _linked([_equal_features(table), *([] if sounds is None else [sounds])])


def _equal_features(table: pd.DataFrame) -> np.ndarray:
    """A number shared by rows with nearly equal extracted features. Other columns are ignored."""
    measured = table[[name for name in table if name in FEATURES]].select_dtypes("number")
    if measured.shape[1] < _MIN_FEATURES:
        return np.arange(len(table))
    values = measured.fillna(0).to_numpy(np.float64, copy=True).clip(-1e30, 1e30)
    distinct, which = np.unique(values, axis=0, return_inverse=True)
    distinct /= np.where(distinct.std(axis=0) > 0, distinct.std(axis=0), 1)
    tree = KDTree(distinct[:, :_SEARCHED_FEATURES])
    # Four neighbours are enough, since connected components join the rest.
    near = tree.query(tree.data, 4, p=np.inf, distance_upper_bound=_TOLERANCE)[1]
    first, second = np.nonzero(near < len(distinct))
    second = near[first, second]
    same = np.abs(distinct[first] - distinct[second]).max(axis=1) < _TOLERANCE
    return _components(len(distinct), first[same], second[same])[which.ravel()]


def row_numbers(features: pd.DataFrame) -> np.ndarray:
    """For a plain table: a number shared by equal rows, and by a row and a rounded copy of it."""
    codes = [cells.cat.codes for _, cells in features.select_dtypes("category").items()]
    values = np.column_stack([features.select_dtypes("number").to_numpy(np.float64), *codes])
    values = np.nan_to_num(values.clip(-1e30, 1e30), nan=-2e30)
    has_fractions = (values % 1 != 0).any(axis=0)
    keys = [_hashes(np.where(has_fractions, values.astype(np.float32), values))]
    sample = values[:, has_fractions][:, :_SEARCHED_FEATURES]
    for digits, are_significant in _ROUNDINGS if sample.size else ():
        is_round = np.isclose(_rounded(sample, digits, are_significant), sample, 2e-7, 0).all(
            axis=1
        )
        if not _FEWEST_ROUNDED <= is_round.sum() < len(values):
            continue
        rounded = np.where(has_fractions, _rounded(values, digits, are_significant), values)
        hashes = _hashes(rounded)
        # Rounding that is coarse enough to join different rows shows nothing.
        keeps_rows_apart = len(set(hashes[~is_round])) > 0.9 * len(set(keys[0][~is_round]))
        if (
            keeps_rows_apart
            and np.isin(hashes[is_round], hashes[~is_round]).sum() >= _FEWEST_ROUNDED
        ):
            keys.append(hashes)
    return _linked(keys)


def _rounded(values: np.ndarray, digits: int, are_significant: bool) -> np.ndarray:
    if not are_significant:
        return values.round(digits)
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(values) + 1e-30)))
    return np.round(values * scale) / scale


def _hashes(rows: np.ndarray) -> np.ndarray:
    return np.array([hash(row.tobytes()) for row in rows + 0.0])  # which makes -0.0 into 0.0


def original_numbers(
    table: pd.DataFrame, duplicates: np.ndarray, keys: list[pd.Series]
) -> np.ndarray:
    """Joins duplicates, rows with one `original_note`, and rows that share any of `keys`.

    Numbers rise in order of first appearance. An empty key joins nothing.
    """
    if column := optional_column(table, "original_note"):
        keys = [*keys, as_text(table[column])]
    texts = [each.mask(each == "").to_numpy(object) for each in keys]
    return _linked([duplicates, *texts])


def _linked(keys: list[np.ndarray]) -> np.ndarray:
    """One number for the rows that any key joins."""
    rows = np.arange(len(keys[0]))
    links = [pd.Series(rows).groupby(key).transform("min").fillna(pd.Series(rows)) for key in keys]
    return pd.factorize(_components(len(rows), np.tile(rows, len(links)), np.concatenate(links)))[0]


def other_formats(paths: pd.Series) -> pd.Series:
    """A key that `a.wav` shares with `a.mp3`."""
    stems = paths.str.replace(r"\.\w+$", "", regex=True)
    return stems.where(paths.groupby(stems.to_numpy()).transform("nunique").to_numpy() > 1, "")


def _components(size: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    graph = coo_array((np.ones(len(first)), (first, second.astype(np.intp))), (size, size))
    return connected_components(graph, directed=False)[1]
