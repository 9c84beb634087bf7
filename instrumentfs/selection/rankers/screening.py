"""The nearest rows by Manhattan distance, screened in 16-bit integers.

Rounded values give each distance within a known bound, several times faster than floats do. Only
the rows that could then be among the nearest are measured exactly, so the answer is the same.
"""

from typing import Any

import numpy as np

from ...util.compiled import compiled
from ..numeric import aligned_zeros

QUANTISATION_STEPS = 1_023
COLUMNS_PER_SUM = 64  # so that a sum fits 16 bits
TILE = 1_024  # rows
FEWEST_BUCKETS = 64
FAR = 2**31 - 1
TIED = 1e-9


class Screen:
    """For `values` from 0 to 1 without gaps. It holds the rows in order of their class."""

    def __init__(self, values: np.ndarray, labels: np.ndarray) -> None:
        self._values, self._order = values, np.argsort(labels, kind="stable")
        self._places = np.argsort(self._order)
        self._starts = np.r_[0, np.cumsum(np.bincount(labels))]
        shape = -(-values.shape[1] // 4) * 4, -(-len(values) // 64) * 64
        self._columns = aligned_zeros(shape, np.uint16)
        errors = np.empty(len(values))
        for start in range(0, len(values), TILE):
            scaled = values[self._order[start : start + TILE]] * QUANTISATION_STEPS
            rounded = np.rint(scaled)
            self._columns[: values.shape[1], start : start + len(scaled)] = rounded.T
            errors[start : start + TILE] = np.abs(scaled - rounded).sum(axis=1)
        # A comparison involves two distances, each with the rounding errors of two rows.
        self._margin = int(4 * errors.max()) + 2
        self._totals = self._columns.sum(axis=0, dtype=np.int32)

    def nearest(self, batch: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows as (batch, class, k), with -1 for none; and which have a tie for the kth place."""
        places = self._places[batch]
        min_sums = aligned_zeros((len(batch) + 1, self._columns.shape[1]), np.int32)
        _add_minima(self._columns, places, *aligned_zeros((2, TILE), np.uint16), min_sums)
        near = np.full((len(batch), len(self._starts) - 1, k), -1)
        is_tied = np.zeros(len(batch), dtype=bool)
        known = self._totals, self._margin, self._starts, self._order, self._values
        _choose(min_sums, places, *known, near, is_tied)
        return near, is_tied


@compiled
def _add_minima(
    columns: np.ndarray, places: np.ndarray, first: np.ndarray, second: np.ndarray, out: np.ndarray
) -> None:
    """Sums of min(a, b), since |a - b| = a + b - 2 min(a, b) and that saves an instruction.

    The loop is unrolled over two rows and four columns, on a tile that stays in the cache.
    `first` and `second` are the two rows' accumulators, and must start as zeros.
    """
    for start in range(0, columns.shape[1], TILE):
        size = min(TILE, columns.shape[1] - start)
        for at in range(0, len(places), 2):
            one, two = places[at], places[min(at + 1, len(places) - 1)]
            for j in range(0, len(columns), 4):
                own, next_own = _four(columns, j, one), _four(columns, j, two)
                for place in range(size):
                    other = _four(columns, j, np.uint64(start + place))
                    first[place] += _minima(own, other)
                    second[place] += _minima(next_own, other)
                if (j + 4) % COLUMNS_PER_SUM == 0 or j + 4 == len(columns):
                    for place in range(size):
                        out[at, np.uint64(start + place)] += first[place]
                        out[at + 1, np.uint64(start + place)] += second[place]
                        first[place] = second[place] = 0


@compiled
def _four(columns: np.ndarray, j: int, row: Any) -> tuple:
    return columns[j, row], columns[j + 1, row], columns[j + 2, row], columns[j + 3, row]


@compiled
def _minima(a: tuple, b: tuple) -> int:
    return min(a[0], b[0]) + min(a[1], b[1]) + min(a[2], b[2]) + min(a[3], b[3])


@compiled
def _choose(
    min_sums: np.ndarray,
    places: np.ndarray,
    totals: np.ndarray,
    margin: int,
    starts: np.ndarray,
    order: np.ndarray,
    values: np.ndarray,
    near: np.ndarray,
    is_tied: np.ndarray,
) -> None:
    k = near.shape[2]
    best, rows = np.empty(k + 1), np.empty(k + 1, np.int64)
    minima = np.empty(max(FEWEST_BUCKETS, 4 * k), np.int32)
    candidates, distances = np.empty(len(order) + 1, np.int64), np.empty(len(order))
    for at in range(len(places)):
        own, approximate = places[at], min_sums[at]
        for place in range(len(order)):  # each distance, less a constant
            approximate[place] = totals[place] - 2 * approximate[place]
        approximate[own] = FAR
        for label in range(near.shape[1]):
            # Split the class into buckets. The kth smallest of their minima is an upper bound on
            # the distance to the kth nearest row.
            minima[:] = FAR
            for start in range(starts[label], starts[label + 1], len(minima)):
                for bucket in range(min(len(minima), starts[label + 1] - start)):
                    minima[bucket] = min(minima[bucket], approximate[np.uint64(start + bucket)])
            count, upper_bound = 0, min(_kth_least(minima, k) + margin, FAR - 1)
            best[:] = np.inf
            for bucket in range(len(minima)):
                if minima[bucket] <= upper_bound:
                    for place in range(starts[label] + bucket, starts[label + 1], len(minima)):
                        candidates[count] = order[place]
                        count += approximate[place] <= upper_bound
            for slot in range(count):  # a loop without branches, so that memory reads overlap
                distances[slot] = _distance(values, order[own], candidates[slot])
            for slot in range(count):
                _insert(best, rows, distances[slot], candidates[slot])
            for slot in range(min(k, count)):
                near[at, label, slot] = rows[slot]
            is_tied[at] |= best[k] - best[k - 1] < TIED


@compiled
def _kth_least(values: np.ndarray, k: int) -> int:
    """The kth smallest value, found by counting so that there is no branch to mispredict."""
    least = FAR
    for one in range(len(values)):
        rank = np.int32(0)
        for other in range(len(values)):
            rank = np.int32(rank + (values[other] <= values[one]))
        least = min(least, values[one] if rank >= k else FAR)
    return least


@compiled
def _insert(best: np.ndarray, rows: np.ndarray, distance: float, row: int) -> None:
    """Keep the least distances in order, with their rows."""
    slot = len(best) - 1
    if distance < best[slot]:
        while slot and distance < best[slot - 1]:
            best[slot], rows[slot] = best[slot - 1], rows[slot - 1]
            slot -= 1
        best[slot], rows[slot] = distance, row


def _sum_of_differences(values: np.ndarray, one: int, other: int) -> float:
    total = 0.0
    for column in range(values.shape[1]):
        total += abs(values[one, column] - values[other, column])
    return total


# Reordering the sum lets it vectorise. Distances that its rounding could swap count as tied.
_distance = compiled(_sum_of_differences, fastmath={"reassoc"})
