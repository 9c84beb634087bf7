"""Descriptions of the whole table: projections, redundancy and distributions."""

import warnings
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform

from ...data.dataset import Dataset
from ..models.classifiers import make_preparer
from ..models.projections import fit_projection
from ..recipes import sample_rows
from ..trends import levels_of

_VIEWS = ("pca", "lda", "isomap", "ica", "lpp")
_MOST_POINTS = 2_000
_MOST_DIMENSIONS = 10
_MOST_MAPPED = 44
_MOST_DISTRIBUTIONS = 8


def projections(data: Dataset, seed: int) -> dict[str, Any]:
    """Each projection's first three coordinates, and its residual variance by dimension."""
    rows = sample_rows(data.labels, _MOST_POINTS, seed, "The views of the projections")
    features, labels = data.features.iloc[rows], data.labels[rows]
    points = make_preparer(features).fit_transform(features).astype(np.float64)
    found: dict[str, Any] = {"labels": list(labels), "methods": {}}
    distances = pdist(points)
    if not np.ptp(distances):
        return found
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a disconnected graph, or ICA at its iteration limit
        for name in _VIEWS:
            projection = fit_projection(name, _MOST_DIMENSIONS, points, labels, seed)
            if projection is None or not (embedded := projection.transform(points)).size:
                continue
            sizes = range(1, embedded.shape[1] + 1)
            by_size = [embedded[:, :size] for size in sizes]
            if name == "ica":  # its components have no order, so each size is fitted anew
                fits = [fit_projection(name, size, points, labels, seed) for size in sizes]
                by_size = [fit.transform(points) for fit in fits if fit is not None]
            reference = distances
            if name == "isomap":
                reference = squareform(projection.dist_matrix_, checks=False)
            view = by_size[:3][-1]
            found["methods"][name] = {
                "residual_variance": [residual_variance(reference, each) for each in by_size],
                "coordinates": np.round(view / (view.std() or 1), 3).tolist(),
            }
    return found


def residual_variance(distances: np.ndarray, embedded: np.ndarray) -> float:
    """1 - R^2 between pairwise distances before and after (Tenenbaum and others, 2000)."""
    after = pdist(embedded)
    return float(1 - np.corrcoef(distances, after)[0, 1] ** 2) if np.ptp(after) else 1.0


def redundancy(data: Dataset, ranked: list[str]) -> dict[str, Any] | None:
    """Absolute Spearman correlations of the best numeric features, with like ones adjacent."""
    names = _numeric(data, ranked)[:_MOST_MAPPED]
    if len(names) < 2:
        return None
    correlation = data.features[names].rank().corr().abs().fillna(0).to_numpy()
    distances = squareform(np.clip(1 - correlation, 0, 1), checks=False)
    order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    return {
        "features": [names[n] for n in order],
        "correlation": correlation[np.ix_(order, order)].round(3).tolist(),
    }


def distributions(data: Dataset, ranked: list[str]) -> dict[str, dict[str, list[float]]]:
    """The 5th, 25th, 50th, 75th and 95th percentiles of the best numeric features, by class."""
    levels = levels_of(data)
    return {
        name: {
            str(label): np.percentile(values.dropna(), [5, 25, 50, 75, 95]).tolist()
            for label, values in data.features[name].groupby(levels, observed=True)
            if values.notna().any()
        }
        for name in _numeric(data, ranked)[:_MOST_DISTRIBUTIONS]
    }


def _numeric(data: Dataset, ranked: list[str]) -> list[str]:
    numeric = data.features.select_dtypes("number")
    varying = set(numeric.columns[numeric.max() > numeric.min()])
    return [name for name in ranked if name in varying]
