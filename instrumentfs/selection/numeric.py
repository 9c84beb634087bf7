"""Columns as plain numbers, and the rule that puts scores in order."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .data import FitData

MOST_INDICATORS = 32
TIE = 1e-12


@dataclass(frozen=True)
class Numeric:
    """A float matrix, with the original column (the owner) that each of its columns encodes."""

    matrix: np.ndarray
    owners: np.ndarray

    def positions(self, columns: Sequence[int]) -> np.ndarray:
        wanted = np.zeros(self.owners[-1] + 1, dtype=bool)
        wanted[list(columns)] = True
        return np.flatnonzero(wanted[self.owners])

    def total(self, scores: np.ndarray) -> np.ndarray:
        """Sum scores by owner."""
        return np.bincount(self.owners, scores)

    def highest(self, scores: np.ndarray) -> np.ndarray:
        """The highest score of each owner."""
        return np.maximum.reduceat(scores, np.flatnonzero(np.diff(self.owners, prepend=-1)))


def as_numeric(data: FitData, *, fill: bool = True, by_mode: bool = False) -> Numeric:
    """One-hot encode nominal columns by their commonest levels, and impute column means.

    With `by_mode`, a missing level is the column's commonest instead.
    """
    matrix, owners = data.dense(), np.arange(data.n_columns)
    if data.nominal.any():
        blocks = [
            _indicators(column, data.weights, by_mode) if nominal else column[:, None]
            for column, nominal in zip(matrix.T, data.nominal, strict=True)
        ]
        matrix = np.hstack(blocks)
        owners = np.repeat(owners, [block.shape[1] for block in blocks])
    return Numeric(filled(matrix, column_means(matrix, data.weights)) if fill else matrix, owners)


def column_means(matrix: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Means of the cells that are present; 0 for an empty column."""
    present = ~np.isnan(matrix)
    if weights is None:
        return ratio(matrix.sum(axis=0, where=present), present.sum(axis=0))
    return ratio(weights @ np.where(present, matrix, 0.0), weights @ present)


def class_means(matrix: np.ndarray, data: FitData) -> np.ndarray:
    """Means as (classes, columns)."""
    shares = (1 if data.weights is None else data.weights) / data.class_sizes[data.labels]
    return sparse.csr_array((shares, (data.labels, np.arange(data.n_rows)))) @ matrix


def take(weights: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    """The weights of some rows, if rows have weights."""
    return None if weights is None else weights[rows]


def filled(matrix: np.ndarray, fill: np.ndarray) -> np.ndarray:
    gaps = np.isnan(matrix)
    return np.where(gaps, fill, matrix) if gaps.any() else matrix


def inverse_deviations(matrix: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """One over each standard deviation; 0 for a column that varies by rounding at most."""
    squares = matrix - np.average(matrix, 0, weights)
    squares *= squares
    deviations = np.sqrt(np.average(squares, 0, weights))
    rounding = len(matrix) * np.finfo(float).eps * np.abs(matrix[0])
    return ratio(1.0, np.where(deviations > rounding, deviations, 0.0))


def standardized(matrix: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    centred = matrix - np.average(matrix, 0, weights)
    centred *= inverse_deviations(matrix, weights)
    return centred


def standardized_target(data: FitData) -> np.ndarray:
    return standardized(np.asarray(data.y)[:, None], data.weights)[:, 0]


def unit_range(matrix: np.ndarray) -> np.ndarray:
    """Scale each column to run from 0 to 1, leaving gaps as they are."""
    shifted = matrix - np.fmin.reduce(matrix, axis=0)
    spans = np.fmax.reduce(shifted, axis=0)
    shifted /= np.where(spans > 0, spans, 1.0)
    return shifted


def ratio(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    """A quotient that is 0 where the denominator is."""
    above, below = np.broadcast_arrays(above, below)
    return np.divide(above, below, out=np.zeros(below.shape), where=below > 0)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line of 64 bytes, where vector instructions load them fastest."""
    buffer = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start - 64].view(dtype).reshape(shape)


def _indicators(codes: np.ndarray, weights: np.ndarray | None, by_mode: bool) -> np.ndarray:
    present = ~np.isnan(codes)
    levels, places = np.unique(codes[present], return_inverse=True)
    counts = np.bincount(places, take(weights, present))
    if by_mode and len(levels):
        codes = np.where(present, codes, levels[counts.argmax()])
    if len(levels) <= 2:
        return codes[:, None]
    common = levels[np.argsort(-counts, kind="stable")[:MOST_INDICATORS]]
    return np.where(np.isnan(codes)[:, None], np.nan, codes[:, None] == common)


def best(scores: np.ndarray) -> int:
    """Position of the highest score."""
    return int(np.argmax(scores >= scores.max() - TIE))


def descending(scores: np.ndarray, tie: float = TIE) -> np.ndarray:
    """Positions from the highest score to the lowest."""
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    tiers = np.cumsum(np.r_[False, ranked[1:] < ranked[:-1] - tie])
    return order[np.lexsort((order, tiers))]


def next_pick(
    scores: np.ndarray, picked: list[int], keep: Sequence[int], is_constant: np.ndarray
) -> int:
    """The next kept column; else the best not yet picked, leaving constants to the last."""
    if len(picked) < len(keep):
        return keep[len(picked)]
    varying = scores.astype(np.float64)
    varying[is_constant] = -sys.float_info.max
    varying[picked] = -np.inf
    return best(varying)
