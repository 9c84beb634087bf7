"""Methods built on means and covariances. A nominal column scores as its best indicator."""

from collections.abc import Callable, Iterator

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..data import FitData
from ..information.tables import carried_share
from ..numeric import TIE, as_numeric, class_means, next_pick, standardized, standardized_target
from ..parameters import Parameters
from ..searches.search import Columns, Objective

# Least within-class variance of a standardised column, so that perfect ones score finitely.
VARIANCE_FLOOR = 1e-12
DEFAULT_NEIGHBOURS = 5
WORST = 2.0  # The highest Laplacian score; a constant column gets this.
# Added to the within-class variances, which are at most 1, so that the matrix can be inverted.
RIDGE = 1e-9


def pearson(data: FitData, params: Parameters) -> np.ndarray:
    numeric = as_numeric(data)
    matrix = standardized(numeric.matrix, data.weights)
    if data.is_measured:
        return numeric.highest(np.abs(_correlations(standardized_target(data), matrix, data)))
    priors = data.class_sizes / data.total_weight
    # A standardised column's correlation with a class's indicator, from its mean in that class.
    to_correlation = np.sqrt(priors / np.maximum(1 - priors, VARIANCE_FLOOR))
    return numeric.highest((priors * to_correlation) @ np.abs(class_means(matrix, data)))


def fisher(data: FitData, params: Parameters) -> np.ndarray:
    """The variance that the target explains over the rest: F without its degrees of freedom."""
    if data.is_measured:
        explained = pearson(data, params) ** 2
        return explained / np.maximum(1 - explained, VARIANCE_FLOOR)
    numeric = as_numeric(data)
    means, variances = _class_moments(numeric.matrix, data)
    return numeric.highest((data.class_sizes @ means**2) / (data.class_sizes @ variances))


def bhattacharyya(data: FitData, params: Parameters) -> np.ndarray:
    numeric = as_numeric(data)
    means, variances = _class_moments(numeric.matrix, data)
    # A class with one row, or one value, has no spread to measure: take the pooled variance.
    pooled = data.class_sizes @ variances / data.total_weight
    variances = np.where(variances > VARIANCE_FLOOR, variances, pooled)
    total = np.zeros(means.shape[1])
    for first in range(1, data.n_classes):
        both = variances[first] + variances[:first]
        mean_term = (means[first] - means[:first]) ** 2 / (4 * both)
        variance_term = np.log(both / (2 * np.sqrt(variances[first] * variances[:first]))) / 2
        total += (mean_term + variance_term).sum(axis=0)
    return numeric.highest(total / max(data.n_classes * (data.n_classes - 1) / 2, 1))


def _class_moments(matrix: np.ndarray, data: FitData) -> tuple[np.ndarray, np.ndarray]:
    matrix = standardized(matrix, data.weights)
    means = class_means(matrix, data)
    matrix -= means[data.labels]
    return means, np.maximum(class_means(matrix**2, data), VARIANCE_FLOOR)


def _correlations(columns: np.ndarray, matrix: np.ndarray, data: FitData) -> np.ndarray:
    """Correlations of a standardised vector, or of each row of several, with `matrix`'s columns."""
    weighted = columns if data.weights is None else columns * data.weights
    return weighted @ matrix / data.total_weight


def mrmr_fcd(data: FitData, size: int, params: Parameters) -> Iterator[tuple[int, float]]:
    return _by_f_and_correlation(data, params, np.subtract)


def mrmr_fcq(data: FitData, size: int, params: Parameters) -> Iterator[tuple[int, float]]:
    return _by_f_and_correlation(data, params, lambda f, mean: f / np.maximum(mean, TIE))


def _by_f_and_correlation(
    data: FitData, params: Parameters, score: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Iterator[tuple[int, float]]:
    """`score` is given each F statistic and mean absolute correlation with the picks."""
    n_fitted = 2 if data.is_measured else data.n_classes
    relevance = fisher(data, params) * max(data.total_weight - n_fitted, 1) / max(n_fitted - 1, 1)
    relevance *= carried_share(data, params)
    numeric = as_numeric(data)
    matrix = standardized(numeric.matrix, data.weights)
    is_constant = numeric.total(np.abs(matrix).max(axis=0)) == 0
    picked: list[int] = []
    scores, redundancy = relevance, np.zeros(data.n_columns)
    while len(picked) < data.n_columns:
        picked.append(next_pick(scores, picked, data.keep, is_constant))
        yield picked[-1], scores[picked[-1]]
        latest = matrix[:, numeric.positions(picked[-1:])].T
        redundancy += numeric.highest(np.abs(_correlations(latest, matrix, data)).max(axis=0))
        scores = score(relevance, redundancy / len(picked))


def laplacian(data: FitData, params: Parameters) -> np.ndarray:
    """f'Lf / f'Df on a sparse heat-kernel graph of the standardised rows."""
    if data.n_rows < 2:
        return np.full(data.n_columns, WORST)
    numeric = as_numeric(data)
    matrix = standardized(numeric.matrix)
    k = min(params.n_neighbors or DEFAULT_NEIGHBOURS, data.n_rows - 1)
    index = NearestNeighbors(n_neighbors=k, n_jobs=params.n_jobs).fit(matrix)
    graph = index.kneighbors_graph(mode="distance")
    squares = graph.data**2
    graph.data = np.exp(-squares / (squares.mean() or 1.0))
    graph = graph.maximum(graph.T)
    degrees = np.asarray(graph.sum(axis=1)).ravel()
    matrix -= degrees @ matrix / degrees.sum()
    spread = degrees @ matrix**2
    roughness = spread - np.einsum("ij,ij->j", matrix, graph @ matrix)
    scores = np.divide(roughness, spread, out=np.full(len(spread), WORST), where=spread > 0)
    return -numeric.highest(-scores)


class Scatter(Objective):
    """trace(W^-1 B), for within-class and between-class scatter matrices W and B.

    For a measured target B is the scatter that it explains, and the trace is R^2 / (1 - R^2).
    """

    def __init__(self, data: FitData, params: Parameters) -> None:
        self._numeric = as_numeric(data)
        matrix = standardized(self._numeric.matrix, data.weights)
        if data.is_measured:
            target = standardized_target(data)
            self._between = _correlations(target, matrix, data)[:, None]
            matrix -= np.outer(target, self._between)
        else:
            means = class_means(matrix, data)
            self._between = means.T * np.sqrt(data.class_sizes / data.total_weight)
            matrix -= means[data.labels]
        weights = 1 if data.weights is None else data.weights[:, None]
        self._residuals = matrix * np.sqrt(weights / data.total_weight)
        if len(matrix) > matrix.shape[1]:
            # The triangular factor has the same inner products in fewer rows.
            self._residuals = np.linalg.qr(self._residuals, mode="r")

    def score(self, subset: Columns) -> float:
        positions = self._numeric.positions(subset)
        residuals, between = self._residuals[:, positions], self._between[positions]
        within = residuals.T @ residuals + RIDGE * np.eye(len(positions))
        return float((between * np.linalg.solve(within, between)).sum())
