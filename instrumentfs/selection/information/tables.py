"""Scores from each column's contingency table, with missing cells spread as in Weka."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from ...errors import InputError, warn
from ..data import FitData
from ..measures import count_entropy, joined
from ..numeric import TIE, ratio, take
from ..parameters import Parameters
from .discretize import Codes, discretize

# Bits added to both sides of the ratio in `carried_share`, so that it is stable near 0 / 0.
SLACK = 0.01
PSEUDOCOUNT = 1.0


def information_gain(data: FitData, params: Parameters) -> np.ndarray:
    return _score_tables(data, params, lambda table: table_information(table)[0])


def gain_ratio(data: FitData, params: Parameters) -> np.ndarray:
    def score(table: np.ndarray) -> float:
        information, split_entropy, _ = table_information(table)
        return information / split_entropy if information else 0.0

    return _score_tables(data, params, score)


def symmetric_uncertainty(data: FitData, params: Parameters) -> np.ndarray:
    return _score_tables(data, params, table_uncertainty)


def chi_squared(data: FitData, params: Parameters) -> np.ndarray:
    def score(table: np.ndarray) -> float:
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        return ratio((table - expected) ** 2, expected).sum()

    return _score_tables(data, params, score)


def _score_tables(
    data: FitData, params: Parameters, score: Callable[[np.ndarray], float]
) -> np.ndarray:
    codes = discretize(data, params)
    spread = codes.has_gaps & (params.missing == "spread")
    tables = map(spread_missing, tables_against(codes, data.labels), spread)
    return np.array([score(table) if len(table) > 1 else 0.0 for table in tables])


def contingency(
    first: np.ndarray, second: np.ndarray, shape: tuple[int, int], weights: np.ndarray | None
) -> np.ndarray:
    return np.bincount(first * shape[1] + second, weights, shape[0] * shape[1]).reshape(shape)


def tables_against(codes: Codes, other: np.ndarray) -> Iterator[np.ndarray]:
    """Each column's table of levels by the codes in `other`."""
    totals, values = np.bincount(other, codes.weights), codes.values
    for column, levels in enumerate(codes.levels):
        shape = levels, len(totals)
        if issparse(values):
            cells = slice(*values.indptr[column : column + 2])
            stored, rows = values.data[cells].astype(np.intp), values.indices[cells]
            table = contingency(stored, other[rows], shape, take(codes.weights, rows))
            table[0] = np.maximum(totals - table.sum(axis=0), 0)
            yield table
        else:
            yield contingency(codes.column(column), other, shape, codes.weights)


def spread_missing(table: np.ndarray, last_row: bool, last_column: bool = False) -> np.ndarray:
    """Share the counts of a last row or column of missing cells among the others.

    A count missing on one side follows that side's overall frequencies; one missing on both
    follows the complete pairs.
    """
    if not (last_row or last_column):
        return table
    full = np.pad(table, ((0, int(not last_row)), (0, int(not last_column))))
    known, rows, columns = full[:-1, :-1], full[:-1].sum(axis=1), full[:, :-1].sum(axis=0)
    if not known.any():
        return np.ones((1, 1))
    return (
        known * (1 + full[-1, -1] / known.sum())
        + np.outer(rows / rows.sum(), full[-1, :-1])
        + np.outer(full[:-1, -1], columns / columns.sum())
    )


def table_information(table: np.ndarray) -> tuple[float, float, float]:
    """Mutual information, and the entropies of the rows and of the columns."""
    rows, columns = count_entropy(table.sum(axis=1)), count_entropy(table.sum(axis=0))
    information = rows + columns - count_entropy(table)
    return information if information > TIE else 0.0, rows, columns


def table_uncertainty(table: np.ndarray) -> float:
    """Symmetric uncertainty."""
    information, rows, columns = table_information(table)
    return float(ratio(2 * information, np.array(rows + columns)))


def carried_share(data: FitData, params: Parameters) -> np.ndarray:
    """For each column, a factor in (0, 1]: its held-out information over its in-sample one.

    Both are the mean of log2 p(x|y) / p(x) over the same rows. In-sample, p(x|y) is counted on
    all groups; held out, on the groups other than the row's own. Rows of a class that only one
    group has cannot be tested, and are left out. Unless `across_groups` is set, every factor is 1.
    """
    if not params.across_groups:
        return np.ones(data.n_columns)
    if data.groups is None:
        raise InputError("across_groups needs the groups: pass groups to fit.")
    cells = joined(data.groups, data.labels)
    first_rows = np.unique(cells, return_index=True)[1]
    classes = data.labels[first_rows]
    groups = np.unique(data.groups[first_rows], return_inverse=True)[1]
    tested = np.bincount(classes)[classes] > 1
    if not tested.any():
        warn("No class occurs in two groups, so nothing can be scored across groups.")
        return np.ones(data.n_columns)
    # Cuts chosen with the labels would have seen the group that is left out.
    codes = discretize(data, replace(params, discretize="quantile"))
    priors = data.class_sizes / data.total_weight
    shares = []
    for table in tables_against(codes, cells):
        counts = np.zeros((groups.max() + 1, data.n_classes, len(table)))
        counts[groups, classes] = table.T
        overall = counts.sum(axis=0)
        rows = table.T[tested] / table.T[tested].sum()
        in_sample = (rows * _pmi(overall[None], overall, priors)[0, classes[tested]]).sum()
        held_out = _pmi(overall - counts, overall, priors)[groups[tested], classes[tested]]
        carried = (rows * held_out).sum()
        kept = max(carried, 0.0) + SLACK
        shares.append(kept / (kept + max(in_sample - carried, 0.0)))
    return np.array(shares)


def _pmi(counts: np.ndarray, overall: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Pointwise mutual information from (group, class, level) counts, with additive smoothing."""
    smoothed = counts + np.where(overall.any(axis=0), PSEUDOCOUNT, 1e-12)
    likelihood = smoothed / smoothed.sum(axis=2, keepdims=True)
    return np.log2(likelihood / (priors @ likelihood)[:, None])
