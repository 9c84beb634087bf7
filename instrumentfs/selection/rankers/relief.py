"""Relief and ReliefF: columns that differ more across classes than within, among near rows."""

from functools import cached_property

import numpy as np

from ...util.compiled import compiled
from ...util.progress import progress
from ..data import FitData
from ..numeric import ratio, unit_range
from ..parameters import Parameters
from ..threads import thread_map
from .screening import Screen

RELIEFF_NEIGHBOURS = 10
BATCH = 64
TILE = 512
FEWEST_ROWS_TO_SCREEN = 1_000


def relief(data: FitData, params: Parameters) -> np.ndarray:
    """Squared differences to the near miss, of any other class, less those to the near hit."""
    return _weigh(data, params, params.n_neighbors or 1, original=True)


def relieff(data: FitData, params: Parameters) -> np.ndarray:
    """Absolute differences to near misses of each class, weighted by its prior, as in Weka.

    For a measured target this is Robnik-Sikonja and Kononenko's RReliefF.
    """
    return _weigh(data, params, params.n_neighbors or RELIEFF_NEIGHBOURS, original=False)


def _weigh(data: FitData, params: Parameters, k: int, *, original: bool) -> np.ndarray:
    if data.n_rows < 2:
        return np.zeros(data.n_columns)
    values = np.ascontiguousarray(unit_range(data.dense()))
    # Levels of each nominal column, and 0 for a numeric one.
    levels = data.declared_levels.copy()
    for column in np.flatnonzero(data.nominal & (levels == 0)):
        levels[column] = max(len(np.unique(values[~np.isnan(values[:, column]), column])), 1)
    gaps = np.isnan(values)
    irregular = data.nominal | gaps.any(axis=0)
    k = min(k, data.n_rows - 1)
    rows = np.arange(data.n_rows)
    if params.n_samples is not None and params.n_samples < len(rows):
        rng = np.random.default_rng(params.random_state)
        rows = rng.choice(rows, params.n_samples, replace=False)

    target = unit_range(np.asarray(data.y)[:, None])[:, 0] if data.is_measured else None

    labels = data.labels if target is None else np.zeros(data.n_rows, np.intp)
    nearest = _Neighbours(values, levels, irregular, labels, k, original)
    kinds = levels if irregular.any() else None  # plain numbers have a quicker loop

    with progress("Relief, rows", len(rows), show=params.verbose) as advance:

        def update(batch: np.ndarray) -> np.ndarray:
            near = nearest.of(batch)
            advance(len(batch))
            if target is not None:
                return _measured_sums(values, kinds, batch, near, target, k)
            factors = _side_factors(data, batch, original)
            return mean_differences(values, kinds, batch, near, factors, original)

        batches = [rows[at : at + BATCH] for at in range(0, len(rows), BATCH)]
        scores = np.sum(thread_map(update, batches, params.n_jobs), axis=0) / len(rows)
    if target is not None:
        column_differs, target_differs, both = scores
        scores = ratio(both, target_differs) - ratio(column_differs - both, 1 - target_differs)
    return np.where(gaps.all(axis=0), 0.0, scores)


class _Neighbours:
    """Finds rows' `k` nearest in each class or, for the original Relief, their hits and misses."""

    def __init__(
        self,
        values: np.ndarray,
        levels: np.ndarray,
        irregular: np.ndarray,
        labels: np.ndarray,
        k: int,
        original: bool,
    ) -> None:
        self._values, self._levels, self._irregular = values, levels[irregular], irregular
        self._labels, self._k, self._original = labels, k, original
        use_screen = len(values) >= FEWEST_ROWS_TO_SCREEN and not (original or irregular.any())
        self._screen = Screen(values, labels) if use_screen else None

    def of(self, batch: np.ndarray) -> np.ndarray:
        if self._screen is None:
            return self._in_wekas_order(batch)
        near, is_tied = self._screen.nearest(batch, self._k)
        if is_tied.any():
            near[is_tied] = self._in_wekas_order(batch[is_tied])
        return near

    def _in_wekas_order(self, batch: np.ndarray) -> np.ndarray:
        plain, others = self._columns
        distances = plain_distances(plain, batch, self._original)
        if len(others):
            add_irregular_distances(others, self._levels, batch, self._original, distances)
        n_sides = 2 if self._original else int(self._labels.max()) + 1
        return nearest_by_class(distances, batch, self._labels, n_sides, self._k, self._original)

    @cached_property
    def _columns(self) -> tuple[np.ndarray, np.ndarray]:
        n_plain = np.count_nonzero(~self._irregular)
        plain = np.zeros((-(-n_plain // 4) * 4, len(self._values)))
        np.compress(~self._irregular, self._values.T, axis=0, out=plain[:n_plain])
        return plain, np.ascontiguousarray(self._values[:, self._irregular].T)


def _side_factors(data: FitData, batch: np.ndarray, pool_misses: bool) -> np.ndarray:
    """The weight of a difference, as (batch, class) or (batch, hit or miss)."""
    if pool_misses:
        return np.tile([-1.0, 1.0], (len(batch), 1))
    priors, own = data.class_sizes / data.n_rows, data.labels[batch]
    rest = 1 - priors[own, None]
    factors = priors / np.where(rest > 0, rest, 1.0)
    factors[np.arange(len(batch)), own] = -1.0
    return factors


def _measured_sums(
    values: np.ndarray,
    levels: np.ndarray | None,
    batch: np.ndarray,
    near: np.ndarray,
    target: np.ndarray,
    k: int,
) -> np.ndarray:
    """Differences to the k nearest rows: in each column, in the target, and their products."""
    y_diff = np.abs(target[near[:, 0]] - target[batch, None]) / k
    alone = mean_differences(values, levels, batch, near, np.ones((len(batch), 1)), False)
    both = mean_differences(values, levels, batch, near.reshape(len(batch), k, 1), y_diff, False)
    return np.array([alone, np.full_like(alone, y_diff.sum()), both])


@compiled
def plain_distances(columns: np.ndarray, batch: np.ndarray, squared: bool) -> np.ndarray:
    """Distances as (batch, rows) over numeric columns without gaps, in a multiple of four.

    The loop is unrolled over two rows and four columns, on a tile that stays in the cache.
    """
    n_rows = columns.shape[1]
    distances = np.zeros((len(batch) + 1, n_rows))
    for start in range(0, n_rows, TILE):
        tile = slice(start, min(start + TILE, n_rows))
        for at in range(0, len(batch), 2):
            one, two = batch[at], batch[min(at + 1, len(batch) - 1)]
            first, second = distances[at, tile], distances[at + 1, tile]
            for j in range(0, len(columns), 4):
                a, b, c, d = columns[j], columns[j + 1], columns[j + 2], columns[j + 3]
                own, next_own = (a[one], b[one], c[one], d[one]), (a[two], b[two], c[two], d[two])
                for place in range(len(first)):
                    row = np.uint64(start + place)
                    other = a[row], b[row], c[row], d[row]
                    first[place] = _plus_four(first[place], own, other, squared)
                    second[place] = _plus_four(second[place], next_own, other, squared)
    return distances[: len(batch)]


@compiled
def _plus_four(total: float, own: tuple, other: tuple, squared: bool) -> float:
    for index in range(4):
        total += _cost(own[index] - other[index], squared)
    return total


@compiled
def add_irregular_distances(
    columns: np.ndarray, levels: np.ndarray, batch: np.ndarray, squared: bool, out: np.ndarray
) -> None:
    """Add the distances over columns that are nominal or have gaps."""
    for place in range(len(batch)):
        for column in range(len(columns)):
            value, count = columns[column, batch[place]], levels[column]
            for row in range(columns.shape[1]):
                out[place, row] += _cost(_difference(value, columns[column, row], count), squared)


@compiled
def nearest_by_class(
    distances: np.ndarray,
    batch: np.ndarray,
    labels: np.ndarray,
    n_sides: int,
    k: int,
    pool_misses: bool,
) -> np.ndarray:
    """Rows as (batch, class, k), or with misses pooled (batch, hit or miss, k); -1 for none.

    A nearer row takes the first slot that holds the farthest, which settles ties as Weka does.
    """
    near = np.full((len(batch), n_sides, k), -1)
    kept_distances, farthest = np.empty((n_sides, k)), np.empty(n_sides, np.int64)
    for place in range(len(batch)):
        kept_distances.fill(np.inf)
        farthest.fill(0)
        for row in range(len(labels)):
            side = np.int64(labels[row] != labels[batch[place]]) if pool_misses else labels[row]
            distance, slot = distances[place, row], farthest[side]
            if distance < kept_distances[side, slot] and row != batch[place]:
                kept_distances[side, slot], near[place, side, slot] = distance, row
                farthest[side] = kept_distances[side].argmax()
    return near


@compiled
def mean_differences(
    values: np.ndarray,
    levels: np.ndarray | None,
    batch: np.ndarray,
    near: np.ndarray,
    factors: np.ndarray,
    squared: bool,
) -> np.ndarray:
    """Each column's mean difference to the neighbours of each side, times its factor, summed."""
    total = np.zeros(values.shape[1])
    for place in range(len(batch)):
        for side in range(near.shape[1]):
            found = 0
            while found < near.shape[2] and near[place, side, found] >= 0:
                found += 1
            for slot in range(found):
                own, other = batch[place], near[place, side, slot]
                factor = factors[place, side] / found
                if levels is None:
                    for column in range(len(total)):
                        difference = values[own, column] - values[other, column]
                        total[column] += factor * _cost(difference, squared)
                else:
                    for column in range(len(total)):
                        pair = values[own, column], values[other, column]
                        total[column] += factor * _cost(_difference(*pair, levels[column]), squared)
    return total


@compiled
def _cost(difference: float, squared: bool) -> float:
    return difference * difference if squared else abs(difference)


@compiled
def _difference(first: float, second: float, levels: int) -> float:
    """As in Weka, a missing value gives the expected mismatch, or if numeric the largest one."""
    if first == first and second == second:
        return np.float64(first != second) if levels else first - second
    if levels:
        return 1 - 1 / levels
    known = first if first == first else second
    return max(known, 1 - known) if known == known else 1.0
