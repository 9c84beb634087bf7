"""Joint entropies of every column with another variable, by counting rows."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import issparse

from ...util.compiled import compiled
from ..measures import code_entropy, joined, n_log_n_table
from ..threads import thread_slices
from .discretize import Codes

# For a column S and whether the class Y is wanted: H(X,S) and, if so, H(X,S,Y) of each X.
Against = Callable[[int, bool], tuple[np.ndarray, np.ndarray]]

LARGEST_TABLE = 1 << 22


class Counter:
    """Counts dense or sparse codes with any number of levels, and rows of any weight."""

    def __init__(self, codes: Codes, labels: np.ndarray, n_jobs: int | None) -> None:
        self.codes, self.labels, self.n_jobs = codes, labels, n_jobs
        self.n_log_n = n_log_n_table(len(labels))
        self._total = len(labels) if codes.weights is None else codes.weights.sum()
        self.columns = np.arange(len(codes.levels))

    def marginals(self) -> tuple[np.ndarray, np.ndarray]:
        """H(X) and H(X,Y) of each column."""
        nothing = np.zeros_like(self.labels)
        return self.joint(nothing, self.columns), self.joint(self.labels, self.columns)

    def among(self, columns: np.ndarray) -> Against:
        """A function that gives the joint entropies of these columns with any other column."""

        def against(other: int, with_class: bool) -> tuple[np.ndarray, np.ndarray]:
            codes = self.codes.column(other)
            pair = self.joint(codes, columns)
            return pair, self.joint(joined(codes, self.labels), columns) if with_class else pair

        return against

    def joint(self, other: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """H(X,Z) of these columns, where `other` holds the codes of Z."""
        weights = self.codes.weights
        totals, look_up = np.bincount(other, weights), self.n_log_n if weights is None else None
        cells = self.codes.levels[columns] * len(totals)
        fits = cells <= max(LARGEST_TABLE, len(other))
        tabled, values = columns[fits], self.codes.values
        sums = np.empty(len(tabled))

        def count(part: slice) -> None:
            table = np.zeros(cells[fits].max(), dtype=np.int32 if weights is None else np.float64)
            shared = tabled[part], other, weights, totals, look_up, table, sums[part]
            if issparse(values):
                _count_sparse(values.indptr, values.indices, values.data, *shared)
            else:
                _count_dense(self._by_column, self.codes.levels, *shared)

        thread_slices(count, len(tabled), self.jobs_for(len(tabled) * len(other)))
        entropies = np.empty(len(columns))
        entropies[fits] = self.entropy_from(sums)
        entropies[~fits] = [
            code_entropy(joined(self.codes.column(c), other), weights) for c in columns[~fits]
        ]
        return entropies

    def entropy_from(self, sums: np.ndarray) -> np.ndarray:
        """Entropies from sums of n log n over the cells of tables."""
        return (self._total * math.log2(self._total) - sums) * (1 / self._total)

    def jobs_for(self, operations: int) -> int | None:
        """The threads to use. Several are faster only for about a millisecond of work or more."""
        return self.n_jobs if operations > 1_000_000 else 1

    @cached_property
    def _by_column(self) -> np.ndarray:
        return np.ascontiguousarray(self.codes.values.T)


@compiled
def _count_dense(
    codes: np.ndarray,
    levels: np.ndarray,
    columns: np.ndarray,
    other: np.ndarray,
    weights: np.ndarray | None,
    totals: np.ndarray,
    n_log_n: np.ndarray | None,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    width = len(totals)
    for place in range(len(columns)):
        column, n_cells = codes[columns[place]], levels[columns[place]] * width
        for row in range(len(other)):
            weight = 1 if weights is None else weights[row]
            table[np.uint64(column[row] * width + other[row])] += weight
        # Read and clear the table cell by cell, or row by row if that is shorter.
        total, by_cell = 0.0, n_cells <= len(other)
        for index in range(min(n_cells, len(other))):
            cell = np.uint64(index if by_cell else column[index] * width + other[index])
            total += times_log(table[cell], n_log_n)
            table[cell] = 0
        sums[place] = total


@compiled
def _count_sparse(
    starts: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    columns: np.ndarray,
    other: np.ndarray,
    weights: np.ndarray | None,
    totals: np.ndarray,
    n_log_n: np.ndarray | None,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Start from the counts of an all-zero column, and correct them for the stored cells only."""
    width, all_zeros = len(totals), 0.0
    for level in range(width):
        all_zeros += times_log(totals[level], n_log_n)
    for place in range(len(columns)):
        stored = range(starts[columns[place]], starts[columns[place] + 1])
        for index in stored:
            level = other[rows[index]]
            weight = 1 if weights is None else weights[rows[index]]
            table[codes[index] * width + level] += weight
            table[level] += weight  # The row of code 0 counts the cells that left it.
        change = 0.0
        for index in stored:
            level = other[rows[index]]
            cell = codes[index] * width + level
            stayed = times_log(totals[level] - table[level], n_log_n)
            change += times_log(table[cell], n_log_n) + (stayed - times_log(totals[level], n_log_n))
            table[cell] = table[level] = 0
        sums[place] = all_zeros + change


@compiled
def times_log(count: float, n_log_n: np.ndarray | None) -> float:
    """n log2 n: from the table for whole counts, and worked out for sums of weights."""
    if n_log_n is None:
        return count * math.log2(count) if count > 0 else 0.0
    return n_log_n[np.uint64(count)]
