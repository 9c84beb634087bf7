"""Where to cut a column: by quantiles, in equal steps, or by minimum description length.

The functions take ascending values and the number of rows that each stands for, so that the zeros
of a sparse column need one entry. A value equal to a cut is in the bin below.
"""

import math

import numpy as np

from ..measures import n_log_n
from ..numeric import TIE

MOST_PLAIN_LEVELS = 10
NO_WEIGHT = 1e-9  # What rounding may leave when fractional weights are taken away again.


def unsupervised_cuts(
    values: np.ndarray, weights: np.ndarray, method: str, n_bins: int
) -> np.ndarray:
    """Cuts by 'quantile', 'uniform' or 'none'. A few distinct integers each keep their own bin."""
    is_change = values[1:] > values[:-1]
    is_few = np.count_nonzero(is_change) < MOST_PLAIN_LEVELS
    if method == "none" or (is_few and (values == np.floor(values)).all()):
        return _midpoints(values, np.flatnonzero(is_change))
    if method == "uniform":
        return values[0] + (values[-1] - values[0]) * np.arange(1, n_bins) / n_bins
    # Equal values stay together: a cut moves to their nearer end.
    below = np.cumsum(weights[: len(values)])
    shares = (below[-1] - 1) * np.arange(1, n_bins)
    targets = shares // n_bins + 1
    met = values[(below * n_bins).searchsorted(shares, "right")]
    before, last = values.searchsorted(met) - 1, values.searchsorted(met, "right") - 1
    is_nearer = (before >= 0) & (targets - below[before] < below[last] - targets)
    gaps = np.where(is_nearer | (last == len(values) - 1), before, last)
    return _midpoints(values, np.unique(gaps[gaps >= 0]))


def untied_quantile_cuts(rows: np.ndarray, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Quantile cuts as (cuts, rows) of sorted rows, and which rows' match `unsupervised_cuts`."""
    values, gaps = rows.T, (rows.shape[1] - 1) * np.arange(1, n_bins) // n_bins
    is_many = np.count_nonzero(values[1:] > values[:-1], axis=0) >= MOST_PLAIN_LEVELS
    is_untied = (values[gaps] < values[gaps + 1]).all(axis=0)
    return _midpoints(values, gaps), is_many & is_untied & ~np.isnan(values[-1])


def _midpoints(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """A cut after each of these positions."""
    below, above = values[gaps], values[gaps + 1]
    middle = below / 2 + above / 2
    return np.where(middle < above, middle, below)  # Adjacent floats have nothing between them.


def mdl_cuts(
    values: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    table: np.ndarray | None,
    *,
    count_candidates: bool,
) -> np.ndarray:
    """Split ascending values recursively while the gain exceeds the split's description length.

    Coding a cut costs log2(rows - 1) bits as published; with `count_candidates`, as in Weka's
    evaluators, it costs log2 of the number of places where the value changes. `table` holds
    n log n, if the weights are whole.
    """
    times_log = n_log_n if table is None else table.take
    is_tied, sizes = values[1:] <= values[:-1], np.bincount(labels, weights).astype(weights.dtype)
    # Cumulative weight at each row: over all classes, and within the row's own class.
    below, own = np.cumsum(weights), np.empty_like(weights)
    order = labels.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
    own[order] = np.cumsum(weights[order])
    own -= (np.cumsum(sizes) - sizes)[labels]
    gaps, segments = [], [(0, len(values), 0 * sizes, sizes)]
    while segments:
        start, stop, earlier, sizes = segments.pop()
        rows = slice(start, stop - 1)  # each is the last before a split
        candidates = stop - 1 - start - int(np.count_nonzero(is_tied[rows]))
        if candidates < 1 or np.count_nonzero(sizes > NO_WEIGHT) < 2:
            continue
        left = own[rows] - earlier.take(labels[rows])
        right = sizes.take(labels[rows]) - left
        change = times_log(left) - times_log(left - weights[rows])
        change -= times_log(right + weights[rows]) - times_log(right)
        reached, total = below[rows] - earlier.sum(), sizes.sum()
        bits = times_log(reached) + times_log(total - reached) - change.cumsum()
        bits[is_tied[rows]] = np.inf
        split = start + 1 + int((bits <= bits.min() + TIE * total).argmax())
        first = np.bincount(labels[start:split], weights[start:split], len(sizes))
        first = first.astype(sizes.dtype)
        if _passes_mdl_test(first.tolist(), sizes.tolist(), candidates if count_candidates else 0):
            gaps.append(split - 1)
            segments += [
                (start, split, earlier, first),
                (split, stop, earlier + first, sizes - first),
            ]
    return _midpoints(values, np.sort(gaps)) if gaps else values[:0]


def _passes_mdl_test(left: list[float], whole: list[float], choices: int) -> bool:
    """Fayyad and Irani's test. `choices` is the number of candidate cuts; 0 means rows - 1."""
    right = [size - part for size, part in zip(whole, left, strict=True)]
    gain = cost = 0.0
    for sign, counts in ((-1, left), (-1, right), (1, whole)):
        present = [count for count in counts if count > NO_WEIGHT]
        size, classes = max(sum(present), NO_WEIGHT), len(present)
        bits = sign * sum(count * math.log2(size / count) for count in present)
        gain, cost = gain + bits, cost - classes * bits / size
    # log2(3^k - 2), written so that it cannot overflow.
    subsets = classes * math.log2(3.0) + math.log2(1 - 2 * 3.0**-classes)
    return gain > max(cost + subsets + math.log2(choices or max(size - 1, 1)), TIE)
