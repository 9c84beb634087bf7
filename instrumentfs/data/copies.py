"""Which rows of a table are copies of each other, by their sound or by their values."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from ..audio.copies import same_sounds
from ..features.catalogue import FEATURES
from ..util.runner import Runner

_MIN_FEATURES = 5
_SEARCHED_FEATURES = 12
# In standard deviations. Saving a note at another rate or depth moves no feature this far.
_TOLERANCE = 0.03
_ROUNDINGS = [(digits, False) for digits in range(7)] + [(digits, True) for digits in range(2, 7)]
_HALF = 0.51  # of a unit, with room for the errors of floats
_FEWEST_ROUNDED = 3  # rows
_FEWEST_DISTINCT, _SAMPLED_ROWS = 12, 2_000
_CHANCE_MARGIN = 6  # real tables of yes/no answers repeat a few times more often than expected
_MIN_TO_CACHE = 500  # signatures
_MIN_TO_STOP_WORKERS = 50_000  # signatures; so large a search needs the workers' memory


def copy_groups(signatures: Sequence[np.ndarray], runner: Runner) -> list[list[int]]:
    """The positions of the signatures in each set of copies. A long search is cached too."""
    digest = hashlib.sha256()
    for signature in signatures:
        digest.update(signature.data)
    key = digest.digest() + b"copies"
    with runner.cache(len(signatures) >= _MIN_TO_CACHE) as cache:
        if known := dict(cache.get([key])):
            return known[key]["groups"]
        if len(signatures) >= _MIN_TO_STOP_WORKERS:
            runner.workers.stop_processes()
        numbers, members = same_sounds(signatures), defaultdict(list)
        for position in np.flatnonzero(np.bincount(numbers)[numbers] > 1).tolist():
            members[numbers[position]].append(position)
        groups = list(members.values())
        cache.put({key: {"groups": groups}})
    return groups


def group_numbers(groups: list[list[int]], size: int) -> np.ndarray:
    """A number that each position shares with the others of its group, or NaN if it is in none."""
    numbers = np.full(size, np.nan)
    for number, group in enumerate(groups):
        numbers[group] = number
    return numbers


def duplicate_numbers(
    table: pd.DataFrame, features: pd.DataFrame, by_sound: np.ndarray
) -> np.ndarray:
    """A number shared by rows with nearly equal features, or with equal numbers `by_sound`."""
    return _linked([_equal_features(table), *_repeated_rows(features), by_sound])


def _equal_features(table: pd.DataFrame) -> np.ndarray:
    """A number shared by rows with nearly equal extracted features. Other columns are ignored."""
    measured = table[[name for name in table if name in FEATURES]].select_dtypes("number")
    if measured.shape[1] < _MIN_FEATURES:
        return np.arange(len(table))
    values = measured.fillna(0).to_numpy(np.float64, copy=True).clip(-1e30, 1e30)
    distinct, which = np.unique(values, axis=0, return_inverse=True)
    distinct /= np.where(distinct.std(axis=0) > 0, distinct.std(axis=0), 1)
    tree = scipy.spatial.KDTree(distinct[:, :_SEARCHED_FEATURES])
    # Four neighbours are enough, since connected components join the rest.
    near = tree.query(tree.data, 4, p=np.inf, distance_upper_bound=_TOLERANCE)[1]
    first, second = np.nonzero(near < len(distinct))
    second = near[first, second]
    same = np.abs(distinct[first] - distinct[second]).max(axis=1) < _TOLERANCE
    return _components(len(distinct), first[same], second[same])[which.ravel()]


def _repeated_rows(features: pd.DataFrame) -> list[np.ndarray]:
    """Keys shared by equal rows, and by a row and its rounded copy, unless that is chance."""
    if features.empty:
        return []
    codes = [cells.cat.codes for _, cells in features.select_dtypes("category").items()]
    values = np.column_stack([features.select_dtypes("number").to_numpy(np.float64), *codes])
    values = np.nan_to_num(values.clip(-1e30, 1e30), nan=-2e30)
    has_fractions = (values % 1 != 0).any(axis=0)
    fractions, keys = values[:, has_fractions], []
    # A batch number or the like may differ between copies, so the measurements count alone too.
    for rows in np.where(has_fractions, values.astype(np.float32), values), fractions.astype("f4"):
        if rows.size and not _is_chance(rows, hashes := _hashes(rows)):
            keys.append(hashes)
    if not fractions.size:
        return keys
    rounded = (_rounded_copies(fractions, _units(fractions, *each)) for each in _ROUNDINGS)
    return keys + [each for each in rounded if each is not None]


def _units(values: np.ndarray, digits: int, are_significant: bool) -> np.ndarray:
    """What the last digit of each of the first columns is worth, once they are rounded."""
    values = values[:, :_SEARCHED_FEATURES]
    if not are_significant:
        return np.broadcast_to(10.0**-digits, values.shape)
    return 10.0 ** (1 - digits + np.floor(np.log10(np.abs(values) + 1e-30)))


def _rounded_copies(values: np.ndarray, units: np.ndarray) -> np.ndarray | None:
    """A key that a row in whole `units` shares with a finer row within half a unit, if many do."""
    values = values[:, : units.shape[1]]
    is_round = np.isclose(np.round(values / units) * units, values, 2e-7, 0).all(axis=1)
    if not _FEWEST_ROUNDED <= is_round.sum() < len(values):
        return None
    finer, units = np.flatnonzero(~is_round), units[is_round]
    scale = np.median(units, axis=0)
    tree = scipy.spatial.KDTree(values[finer] / scale)

    def originals(rows: np.ndarray) -> np.ndarray:
        nearest = finer[tree.query(rows / scale, p=np.inf, eps=1)[1]]
        is_near = (np.abs(values[nearest] - rows) <= _HALF * units).all(axis=1)
        return np.where(is_near, nearest, -1)

    found = originals(values[is_round])
    # Rows that have been moved a little show how many would match by chance.
    by_chance = sum((originals(values[is_round] + n * units) >= 0).sum() for n in (-2, 2))
    if (found >= 0).sum() < _FEWEST_ROUNDED + _CHANCE_MARGIN * by_chance / 2:
        return None
    key = np.arange(len(values))
    key[is_round] = np.where(found >= 0, found, key[is_round])
    return key


def _is_chance(values: np.ndarray, hashes: np.ndarray) -> bool:
    """Whether rows repeat no more than separate examples would, in columns so coarse.

    Where rows are equal by chance, many more differ in just one column, whereas copies have no such
    near misses. Counting those allows for columns that depend on each other.
    """
    _, first, sizes = np.unique(hashes, return_index=True, return_counts=True)
    if not (repeated := (sizes > 1).sum()) or len(first) < _FEWEST_DISTINCT:
        return True
    distinct = values[np.sort(first)[:: 1 + len(first) // _SAMPLED_ROWS]]
    n_pairs = len(distinct) * (len(distinct) - 1) / 2
    agreement, codes = np.ones(distinct.shape[1]), np.empty(distinct.shape, np.int64)
    for n, column in enumerate(distinct.T):
        levels, codes[:, n], counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(steps := np.diff(levels)):  # two draws agree at least once in so many steps
            agreement[n] = max(_pairs(counts) / n_pairs, 1 / (1 + steps.sum() / steps.min()))
    terms = codes * np.random.default_rng(0).integers(2**62, size=(1, len(agreement)))  # hashes
    without_one = (terms.sum(axis=1, keepdims=True) - terms).T
    near = sum(_pairs(np.unique(each, return_counts=True)[1]) for each in without_one)
    expected = max(near / (1 / agreement - 1).sum(), n_pairs * agreement.prod())
    expected *= _CHANCE_MARGIN * (len(first) / len(distinct)) ** 2
    return bool(repeated <= expected + 2 * np.sqrt(expected))


def _pairs(sizes: np.ndarray) -> float:
    return float(sizes @ (sizes - 1) / 2)


def _hashes(rows: np.ndarray) -> np.ndarray:
    return np.array([hash(row.tobytes()) for row in rows + 0.0])  # which makes -0.0 into 0.0


def joined_by(numbers: np.ndarray, keys: list[pd.Series]) -> np.ndarray:
    """The numbers, made equal for rows that share any of `keys`. An empty key joins nothing.

    They rise in order of first appearance.
    """
    return _linked([numbers, *(each.mask(each == "").to_numpy(object) for each in keys)])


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
    graph = scipy.sparse.coo_array(
        (np.ones(len(first)), (first, second.astype(np.intp))), (size, size)
    )
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
