"""Scores pooled over the test folds, with their uncertainty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ..data.ordinal import in_order

Scores = dict[str, Any]

SIGNIFICANT = 0.05

_Z = 1.959964  # 95%


def score(
    truth: np.ndarray,
    predicted: np.ndarray,
    groups: np.ndarray | None = None,
    order: Sequence[str] = (),
) -> Scores:
    """Accuracy, its 95% interval, balanced accuracy, each class's recall and the confusions.

    `order` is any that was declared for the classes. A measured target has R squared, its interval,
    and the mean absolute and root mean square errors instead.
    """
    if truth.dtype.kind == "f":
        errors = predicted - truth
        return {
            "r2": float(row_scores(truth, predicted).mean()),
            "interval": r2_interval(truth, predicted, groups),
            "mae": float(np.abs(errors).mean()),
            "rmse": float(np.sqrt(np.square(errors).mean())),
            "n": len(truth),
        }
    both = np.concatenate([truth, predicted])
    classes = in_order(set(both), order)
    codes = pd.Index(classes, dtype=object).get_indexer(both)
    size = len(classes)
    pairs = codes[: len(truth)] * size + codes[len(truth) :]
    counts = np.bincount(pairs, minlength=size * size).reshape(size, size)
    totals = counts.sum(axis=1)
    per_class = {classes[n]: float(counts[n, n] / totals[n]) for n in np.flatnonzero(totals)}
    right = truth == predicted
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(np.mean(list(per_class.values()))),
        "per_class": per_class,
        "n": len(truth),
        "interval": accuracy_interval(right, groups),
        "confusion": {"classes": list(classes), "counts": counts.tolist()},
    }


def row_scores(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """A value for each row, whose mean is the accuracy or, for a measured target, R squared."""
    if truth.dtype.kind != "f":
        return truth == predicted
    if not np.ptp(truth):  # as scikit-learn scores a constant target
        return np.full(len(truth), float((truth == predicted).all()))
    return 1 - np.square(predicted - truth) / truth.var()


def accuracy_interval(right: np.ndarray, groups: np.ndarray | None = None) -> list[float]:
    """Wilson's 95% interval. With groups, it widens to a cluster-robust t interval.

    Notes of one source succeed and fail together, so they are not independent trials.
    """
    n, share = len(right), float(right.mean())
    centre = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half_width = _Z * np.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    low, high = centre - half_width, centre + half_width
    if groups is not None and len(set(groups)) > 1:
        variance, dof = _clustered_variance(right, groups)
        half_width = stdtrit(dof, 0.975) * np.sqrt(variance)
        low, high = min(low, share - half_width), max(high, share + half_width)
    return [float(max(low, 0)), float(min(high, 1))]


def r2_interval(
    truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray | None = None
) -> list[float] | None:
    """A 95% interval by the delta method.

    It is made for the logarithm of the unexplained share, 1 - R squared, which cannot pass 0.
    """
    errors, spread = np.square(predicted - truth), np.square(truth - truth.mean())
    if not np.ptp(truth):
        return None
    if not errors.any():
        return [1.0, 1.0]
    ends = mean_interval(errors / errors.mean() - spread / spread.mean(), groups)
    return [float(1 - errors.sum() / spread.sum() * np.exp(end)) for end in ends[::-1]]


def mean_interval(values: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """A 95% t interval for the mean, over rows or, if that is wider, over groups."""
    blocks = [np.arange(len(values))]
    if groups is not None and len(set(groups)) > 1:
        blocks.append(groups)
    variances = [_clustered_variance(values, each) for each in blocks]
    half_width = max(stdtrit(dof, 0.975) * np.sqrt(variance) for variance, dof in variances)
    return values.mean() + np.array([-half_width, half_width])


def _clustered_variance(values: np.ndarray, blocks: np.ndarray) -> tuple[float, float]:
    """The jackknife variance of the mean, a block left out at a time, and its degrees of freedom.

    Blocks count by their size. Where one outweighs the rest, they tell as little as fewer equal
    ones would, so the degrees of freedom are one less than 1 / sum(share^2).
    """
    codes = pd.factorize(blocks)[0]
    sizes, residuals = np.bincount(codes), np.bincount(codes, values - values.mean())
    shifts = residuals / np.maximum(len(values) - sizes, 1)
    variance = (1 - 1 / len(sizes)) * (shifts @ shifts)
    return float(variance), max(len(values) ** 2 / float(sizes @ sizes) - 1, 1)


def paired_test(
    right: np.ndarray, baseline_right: np.ndarray, blocks: np.ndarray, are_folds: bool = True
) -> dict[str, Any]:
    """A t-test of two models' `row_scores` on k blocks of rows.

    The training sets of folds overlap, so for those the variance of the mean difference is Nadeau
    and Bengio's (1/k + 1/(k - 1)) s^2, and not s^2 / k. A few blocks may agree by luck, so it is
    never taken to be less than if every row were independent.
    """
    gains, is_accuracy = right.astype(np.float64) - baseline_right, right.dtype == bool
    n, mean = len(gains), float(gains.mean())
    variance, dof = _clustered_variance(gains, blocks)
    if are_folds:
        variance *= 1 + (k := len(set(blocks))) / (k - 1)
    # Each model is given half a win, so that rows which all agree still leave some doubt.
    of_rows = (np.square(gains - mean).sum() + is_accuracy) / n**2
    error = float(np.sqrt(max(variance, of_rows)))
    half_width, limit = float(stdtrit(dof, 0.975)) * error, 1 if is_accuracy else np.inf
    return {
        "difference": mean,
        "interval": [max(mean - half_width, -limit), min(mean + half_width, limit)],
        "p_value": float(2 * stdtr(dof, -abs(mean) / error)) if error else 1.0,
    }


def add_holm(tests: list[dict[str, Any]]) -> None:
    """Give each of a family of tests its `p_adjusted`."""
    for test, adjusted in zip(tests, holm([x["p_value"] for x in tests]), strict=True):
        test["p_adjusted"] = adjusted


def holm(p_values: list[float]) -> list[float]:
    """Holm's (1979) adjustment, which bounds the chance of any false finding among the tests.

    Of m p-values, the smallest is multiplied by m, the next by m - 1, and so on, keeping the order.
    """
    order, adjusted = np.argsort(p_values, kind="stable"), np.zeros(len(p_values))
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()
