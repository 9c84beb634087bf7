"""Turning every column into small whole numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..data import FitData
from ..measures import n_log_n_table
from ..parameters import Parameters
from ..threads import thread_slices
from .cuts import MOST_PLAIN_LEVELS, NO_WEIGHT, mdl_cuts, unsupervised_cuts, untied_quantile_cuts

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
        some = columns[start : start + step]
        block = values.take(some, axis=1) if values.flags.c_contiguous else values[:, some]
        yield some, np.ascontiguousarray(block.T, dtype=np.float64)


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
