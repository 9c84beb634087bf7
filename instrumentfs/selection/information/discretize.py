"""Turning every column into small whole numbers: by quantiles, in equal steps, or by MDL.

The functions that find cuts take ascending values and the number of rows that each stands for, so
that the zeros of a sparse column need one entry. A value equal to a cut is in the bin below.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..data import FitData
from ..measures import n_log_n, n_log_n_table
from ..numeric import TIE
from ..parameters import Parameters
from ..threads import thread_slices

MOST_PLAIN_LEVELS = 10
NO_WEIGHT = 1e-9  # What rounding may leave when fractional weights are taken away again.
SUPERVISED = ("mdl", "fayyad-irani")
MOST_ROWS_TOGETHER = 2_000
CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Codes:
    """Each column as codes below its `levels`; some may be unused.

    `values` is an array or a CSC matrix. Where `has_gaps`, the last code means a missing cell.
    """

    values: Any
    levels: np.ndarray
    has_gaps: np.ndarray
    weights: np.ndarray | None

    def column(self, column: int) -> np.ndarray:
        if not sparse.issparse(self.values):
            return self.values[:, column].astype(np.intp)
        codes = np.zeros(self.values.shape[0], dtype=np.intp)
        cells = slice(*self.values.indptr[column : column + 2])
        codes[self.values.indices[cells]] = self.values.data[cells]
        return codes


def discretize(data: FitData, params: Parameters) -> Codes:
    """Code every column by `params.discretize`. Sparse input stays sparse."""
    coder = _Coder(data, params)
    return coder.sparse() if coder.is_sparse else coder.dense()


class _Coder:
    def __init__(self, data: FitData, params: Parameters) -> None:
        self.data, self.n_bins, self.n_jobs = data, params.n_bins, params.n_jobs
        self.is_sparse = sparse.issparse(data.values)
        self.method = params.discretize or "quantile"
        self.levels = np.zeros(data.n_columns, dtype=np.int64)
        self.has_gaps = np.zeros(data.n_columns, dtype=bool)
        is_tabled = self.method in SUPERVISED and data.weights is None
        self.n_log_n = n_log_n_table(data.n_rows) if is_tabled else None
        self.weights = np.ones(data.n_rows, np.int64) if data.weights is None else data.weights

    def dense(self) -> Codes:
        values, n_rows = self.data.values, self.data.n_rows
        if self.method in SUPERVISED or not _holds_small_integers(values[:32]).any():
            codes = np.empty(values.shape, dtype=np.uint8, order="F")
        else:
            codes, self.levels = _shift_small_integers(values)
        pending = np.flatnonzero(self.levels == 0)
        labels = self.data.labels if self.method in SUPERVISED else np.zeros(n_rows, np.intp)
        wide: dict[int, np.ndarray] = {}

        def code(part: slice) -> None:
            for columns, block in _float_blocks(values, pending[part]):
                is_left = self._code_untied(columns, block, codes)
                for column, cells in zip(columns[is_left].tolist(), block[is_left], strict=True):
                    coded = self._code(column, cells, self.weights, labels)
                    if self.levels[column] > 256:
                        wide[column] = coded.astype(np.uint32)
                    else:
                        codes[:, column] = coded

        thread_slices(code, len(pending), self.n_jobs if n_rows > 1000 else 1)
        if wide:
            codes = codes.astype(np.uint32)
            for column, coded in wide.items():
                codes[:, column] = coded
        return Codes(codes, self.levels, self.has_gaps, self.data.weights)

    def sparse(self) -> Codes:
        matrix = self.data.values
        coded_cells = np.zeros(matrix.nnz, dtype=np.uint32)
        if self.method not in SUPERVISED:
            self._copy_small_counts(matrix, coded_cells)
        labels, sizes = self.data.labels, self.data.class_sizes
        for column in np.flatnonzero(self.levels == 0).tolist():
            cells = slice(*matrix.indptr[column : column + 2])
            stored, weights = labels[matrix.indices[cells]], self.weights[matrix.indices[cells]]
            # One entry for each class stands for all its zeros.
            zeros = sizes - np.bincount(stored, weights, len(sizes)).astype(sizes.dtype)
            classes = np.flatnonzero(zeros > NO_WEIGHT)
            coded = self._code(
                column,
                np.concatenate([matrix.data[cells], np.zeros(len(classes))]),
                np.concatenate([weights, zeros[classes]]),
                np.concatenate([stored, classes]),
            )
            zero = coded[-1] if len(classes) else 0
            coded = coded[: len(stored)]
            coded_cells[cells] = np.where(coded == zero, 0, coded + (coded < zero))
        values = sparse.csc_array(
            (coded_cells, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape
        )
        values.eliminate_zeros()
        return Codes(values, self.levels, self.has_gaps, self.data.weights)

    def _copy_small_counts(self, matrix: Any, out: np.ndarray) -> None:
        """Code at once the sparse columns that are codes already."""
        cells = matrix.data
        plain = (cells == np.round(cells)) & (cells >= 0) & (cells < MOST_PLAIN_LEVELS)
        out[:] = np.where(plain, cells, MOST_PLAIN_LEVELS)
        highest = np.zeros(len(self.levels), dtype=np.int64)
        used = np.diff(matrix.indptr) > 0
        highest[used] = np.maximum.reduceat(out, matrix.indptr[:-1][used])
        self.levels = np.where(highest < MOST_PLAIN_LEVELS, highest + 1, 0)

    def _code_untied(self, columns: np.ndarray, block: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Code at once the short columns with untied quantiles, and return which are left."""
        is_short = self.n_bins < 32 <= block.shape[1] <= MOST_ROWS_TOGETHER
        if self.method != "quantile" or self.data.weights is not None or not is_short:
            return np.ones(len(columns), dtype=bool)
        cuts, is_done = untied_quantile_cuts(np.sort(block, axis=1), self.n_bins)
        is_done &= ~self.data.nominal[columns]
        above = block[is_done] > cuts[:, is_done, None]
        codes[:, columns[is_done]] = np.add.reduce(above, axis=0, dtype=np.uint8).T
        self.levels[columns[is_done]] = self.n_bins
        return ~is_done

    def _code(
        self, column: int, values: np.ndarray, weights: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Code one column, and note its levels."""
        gaps = np.isnan(values)
        n_present = len(values) - np.count_nonzero(gaps)
        method = "none" if self.data.nominal[column] else self.method
        if method in SUPERVISED:
            order = values.argsort()[:n_present]
            ascending = values[order], weights[order], labels[order]
            cuts = mdl_cuts(*ascending, self.n_log_n, count_candidates=method == "mdl")
        else:
            # `sort` is far quicker than `argsort`, which only unequal weights need.
            if self.is_sparse or self.data.weights is not None:
                weights = weights[values.argsort()]
            cuts = unsupervised_cuts(np.sort(values)[:n_present], weights, method, self.n_bins)
        if len(values) > 1000 and len(cuts) < 32:
            codes = np.add.reduce(values > cuts[:, None], axis=0, dtype=np.uint8)
        else:
            codes = cuts.searchsorted(values)
        self.levels[column] = len(cuts) + 1
        if n_present < len(values):
            codes[gaps] = len(cuts) + 1
            self.levels[column] += 1
            self.has_gaps[column] = True
        return codes


def _float_blocks(
    values: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A few columns at a time, as contiguous rows, so that row-major data is read seldom."""
    step = max(16, CELLS_AT_ONCE // len(values))
    for start in range(0, len(columns), step):
        part = columns[start : start + step]
        block = values.take(part, axis=1) if values.flags.c_contiguous else values[:, part]
        yield part, np.ascontiguousarray(block.T, dtype=np.float64)


def _holds_small_integers(values: np.ndarray) -> np.ndarray:
    spans = values.max(axis=0).astype(np.float64) - values.min(axis=0)
    return (values == np.round(values)).all(axis=0) & (spans < MOST_PLAIN_LEVELS)


def _shift_small_integers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Code at once the columns of integers within a short range; the rest get 0 levels."""
    by_column = values.flags.f_contiguous
    codes = np.empty(values.shape, dtype=np.uint8, order="F" if by_column else "C")
    # Measured from this origin, any short range that holds the first cell fits in a byte.
    origins = np.nan_to_num(values[0].astype(np.float64)) - MOST_PLAIN_LEVELS
    usable = (origins == np.round(origins)) & (np.abs(origins) < 2**52)
    origins = np.where(usable, origins, 0).astype(np.int64)
    step = max(1, CELLS_AT_ONCE // values.shape[not by_column])
    with np.errstate(invalid="ignore"):
        for start in range(0, values.shape[by_column], step):
            part = (slice(None), slice(start, start + step))[:: 1 if by_column else -1]
            np.subtract(values[part], origins[part[1]], out=codes[part], casting="unsafe")
            is_changed = codes[part] + origins[part[1]] != values[part]
            if is_changed.any():
                usable[part[1]] &= ~is_changed.any(axis=0)
    lowest, highest = codes.min(axis=0), codes.max(axis=0)
    codes -= lowest
    spans = (highest - lowest).astype(np.int64)
    return codes, np.where(usable & (spans < MOST_PLAIN_LEVELS), spans + 1, 0)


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
