"""Permutation tests and intervals, whose unit is a sound and not a pair."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from scipy.special import stdtrit
from scipy.stats import rankdata

from .distances import standardised

_TIE = 1e-9
_SPLITS = 100
_FEWEST_SHARED = 3  # pairs


def n_shuffles(n_sounds: int) -> int:
    return 9_999 if n_sounds <= 60 else 999


def axis_features(
    coordinates: np.ndarray, features: pd.DataFrame, seed: int
) -> tuple[list[list[dict[str, Any]]], list[float]]:
    """Each axis's features, best first; and the size of r that its best one passes by chance in 5%.

    `p_adjusted` is how often, with the sounds shuffled, any feature follows the axis so closely.
    """
    values, rng = standardised(features.to_numpy()), np.random.default_rng(seed)
    names, values = features.columns[values.any(axis=0)], values[:, values.any(axis=0)]
    orders = rng.permuted(np.tile(np.arange(len(values)), (n_shuffles(len(values)), 1)), axis=1)
    axes, limits = [], []
    for axis in standardised(coordinates).T:
        r = np.clip(axis @ values / len(axis), -1, 1)
        best = np.abs(axis[orders] @ values).max(axis=1, initial=0) / len(axis)
        p = (1 + (best >= np.abs(r)[:, None] - _TIE).sum(axis=1)) / (1 + len(best))
        axes.append(
            [
                {"feature": names[n], "r": float(r[n]), "p_adjusted": float(p[n])}
                for n in np.argsort(-np.abs(r), kind="stable")
            ]
        )
        limits.append(float(np.quantile(best, 0.95)))
    return axes, limits


def spearman(one: np.ndarray, other: np.ndarray) -> float:
    """0 if either does not vary."""
    return float(np.clip(np.mean(_scores(one) * _scores(other)), -1, 1))


def mantel(distances: np.ndarray, ratings: np.ndarray, seed: int) -> float:
    """How often Spearman's rho is as high when the sounds are shuffled."""
    one, other = (squareform(_scores(each)) for each in (distances, ratings))
    rng, times = np.random.default_rng(seed), n_shuffles(len(one))
    orders = (rng.permutation(len(one)) for _ in range(times))
    sums = np.array([np.vdot(one, other[order][:, order]) for order in orders])
    return float((1 + (sums >= np.vdot(one, other) - _TIE).sum()) / (1 + times))


def rho_interval(distances: np.ndarray, ratings: np.ndarray) -> list[float] | None:
    """A 95% t interval for Fisher's z of rho, from a jackknife that leaves out each sound."""
    if (each := _without_each_sound(distances, ratings)) is None:
        return None
    whole, *parts = np.arctanh(np.clip([spearman(distances, ratings), *each], _TIE - 1, 1 - _TIE))
    return np.tanh(_interval(whole, np.array(parts))).tolist()


def gain_interval(one: np.ndarray, other: np.ndarray, ratings: np.ndarray) -> list[float] | None:
    """The same for the rho of `one` less that of `other`."""
    ours, theirs = (_without_each_sound(each, ratings) for each in (one, other))
    if ours is None or theirs is None:
        return None
    return _interval(spearman(one, ratings) - spearman(other, ratings), ours - theirs).tolist()


def agreement(by_listener: np.ndarray, seed: int) -> dict[str, Any] | None:
    """How well the listeners agree, and the rho that no model can expect to pass.

    `split_half` is the mean rho between the means of random halves of them. Spearman and Brown's
    formula makes it the reliability of all listeners' mean, whose root is the `ceiling`.
    """
    rng, found = np.random.default_rng(seed), []
    for _ in range(_SPLITS if len(by_listener) > 1 else 0):
        halves = np.array_split(rng.permutation(len(by_listener)), 2)
        means = pd.DataFrame({n: pd.DataFrame(by_listener[x]).mean() for n, x in enumerate(halves)})
        if len(shared := means.dropna().to_numpy()) >= _FEWEST_SHARED:
            found.append(spearman(*shared.T))
    if not found:
        return None
    half = float(np.mean(found))
    return {
        "split_half": half,
        "ceiling": float(np.sqrt(2 * half / (1 + half))) if half > 0 else None,
    }


def _scores(values: np.ndarray) -> np.ndarray:
    """Standardised ranks."""
    return standardised(rankdata(values)[:, None])[:, 0]


def _without_each_sound(distances: np.ndarray, ratings: np.ndarray) -> np.ndarray | None:
    """The correlation of the ranks, on the pairs that do not hold each sound in turn."""
    x, y = _scores(distances), _scores(ratings)
    if (n_sounds := len(squareform(x))) < 5:
        return None

    def means(values: np.ndarray) -> np.ndarray:
        return (values.sum() - squareform(values).sum(axis=1)) / (len(values) - n_sounds + 1)

    variances = (means(x * x) - means(x) ** 2) * (means(y * y) - means(y) ** 2)
    return (means(x * y) - means(x) * means(y)) / np.sqrt(np.maximum(variances, _TIE))


def _interval(whole: float, parts: np.ndarray) -> np.ndarray:
    half_width = stdtrit(len(parts) - 1, 0.975) * np.sqrt((len(parts) - 1) * parts.var())
    return whole + np.array([-half_width, half_width])
