"""Multidimensional scaling: points whose distances follow the dissimilarities."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import smacof

from ..recipes import sample_rows

_MOST_TRIED = 5  # dimensions, for the curve of stress
_FEW_SOUNDS, _MORE_STARTS = 60, 4
_MOST_POINTS = 2_000  # of the Shepard plot
_FLAT = 1e-4  # of the first axis's spread: an axis with less is only rounding


def scale(dissimilarities: np.ndarray, dimensions: int, is_metric: bool) -> dict[str, Any]:
    """The space, with the stress of each number of dimensions and a sample of its pairs."""
    most = min(max(dimensions, _MOST_TRIED), len(squareform(dissimilarities)) - 1)
    spaces = _spaces(dissimilarities, most, is_metric)
    distances = pdist(points := _oriented(spaces[dimensions - 1]))
    shown = sample_rows(dissimilarities, _MOST_POINTS, 0)
    return {
        "coordinates": points.tolist(),
        "stress": stress(dissimilarities, distances, is_metric),
        "stress_by_dimensions": [stress(dissimilarities, pdist(x), is_metric) for x in spaces],
        "shepard": {
            "dissimilarities": dissimilarities[shown].tolist(),
            "distances": distances[shown].tolist(),
            "disparities": _disparities(dissimilarities, distances, is_metric)[shown].tolist(),
        },
    }


def stress(dissimilarities: np.ndarray, distances: np.ndarray, is_metric: bool) -> float:
    """Kruskal's stress-1."""
    errors = distances - _disparities(dissimilarities, distances, is_metric)
    return float(np.sqrt(errors @ errors / (distances @ distances)))


def _disparities(dissimilarities: np.ndarray, distances: np.ndarray, is_metric: bool) -> np.ndarray:
    """The multiple of the dissimilarities, or the rising function of them, that fits best."""
    if is_metric:
        return dissimilarities * (distances @ dissimilarities) / (dissimilarities @ dissimilarities)
    return IsotonicRegression().fit_transform(dissimilarities, distances)


def _spaces(dissimilarities: np.ndarray, most: int, is_metric: bool) -> list[np.ndarray]:
    """One for each number of dimensions, starting from classical scaling.

    With few sounds, seeded random starts guard metric scaling against a poor local minimum.
    """
    # scikit-learn takes a dissimilarity of 0 for a missing one, in non-metric scaling alone.
    given = squareform(dissimilarities if is_metric else rankdata(dissimilarities))
    classical, rng = _classical(squareform(dissimilarities)), np.random.default_rng(0)
    is_few, spaces = len(given) <= _FEW_SOUNDS, list[np.ndarray]()
    limits = {"eps": 1e-9, "max_iter": 500} if is_few else {"eps": 1e-5, "max_iter": 100}
    for size in range(1, most + 1):
        starts = [classical[:, :size]]
        if is_few:
            starts += [*rng.normal(size=(_MORE_STARTS * is_metric, len(given), size))]
        found = [smacof(given, metric=is_metric, init=x, n_init=1, **limits)[0] for x in starts]
        found += [np.pad(each, ((0, 0), (0, 1))) for each in spaces[-1:]]  # so stress never rises
        # Among equals the first wins, so that rounding does not choose.
        spaces.append(
            min(found, key=lambda x: round(stress(dissimilarities, pdist(x), is_metric), 5))
        )
    return spaces


def _classical(square: np.ndarray) -> np.ndarray:
    """Torgerson's solution, with the widest axis first."""
    products = np.square(square) / -2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(products)
    return (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]


def _oriented(points: np.ndarray) -> np.ndarray:
    """Centred, on its principal axes, and with each axis's longer tail on the positive side.

    That does not depend on the order of the sounds, unless an axis is symmetrical.
    """
    points = points - points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False).Vh.T
    points[:, points.std(axis=0) < _FLAT * points[:, 0].std()] = 0
    spread = points.std(axis=0)
    lean = (points**3).mean(axis=0) - 1e-3 * spread**2 * points[0]
    return points * np.where(lean < 0, -1, 1) + 0.0
