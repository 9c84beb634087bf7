"""One classifier for each label, with probabilities and thresholds from inner folds."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from ..splits import Fold
from .classifiers import logistic_penalty

INNER_FOLDS = 3

# The best threshold for F1 is half the F1 that can be reached. So the nearest to 0.4 wins a tie.
_THRESHOLDS = 0.4 + np.array(sorted(np.arange(-6, 11) / 20, key=abs))
_FEWEST_TO_CALIBRATE = 3  # examples with a label, and without it


class Detector(NamedTuple):
    """A label's probability is `expit(slope * margin + offset)`. It is listed from `threshold`."""

    model: Any  # None if the training rows all had the label, or none did
    slope: float
    offset: float
    threshold: float = 0.5

    def probabilities(self, values: Any) -> np.ndarray:
        margins = np.zeros(len(values)) if self.model is None else _margins(self.model, values)
        return expit(self.slope * margins + self.offset)


def fit_detector(estimator: Any, values: Any, truth: np.ndarray, folds: list[Fold]) -> Detector:
    """The `folds` are within these rows. Only margins that they left out set the threshold."""
    if truth.all() or not truth.any():
        return Detector(None, 0.0, float(np.log(len(truth) + 1)) * (1 if truth.any() else -1))
    model = clone(estimator).fit(values, truth.astype(int))
    margins, is_tested = np.zeros(len(truth)), np.zeros(len(truth), bool)
    for train, test in folds:
        if truth[train].any() and not truth[train].all():
            inner = clone(estimator).fit(values.take(train, axis=0), truth[train].astype(int))
            margins[test], is_tested[test] = _margins(inner, values.take(test, axis=0)), True
    margins, truth = margins[is_tested], truth[is_tested]
    if min(truth.sum(), (~truth).sum()) < _FEWEST_TO_CALIBRATE:
        return Detector(model, 1.0, 0.0)
    slope, offset = _platt(margins, truth)
    if slope <= 0:  # the folds have shown nothing
        return Detector(model, 1.0, 0.0)
    is_listed = expit(slope * margins + offset)[:, None] >= _THRESHOLDS
    f1 = 2 * (truth @ is_listed.astype(int)) / (truth.sum() + is_listed.sum(axis=0))
    # A threshold moves from there only for a gain of more than a standard error, or one example.
    error = np.sqrt(f1.max() * (1 - f1.max()) / truth.sum())
    is_best = f1 >= f1.max() - max(error, 1 / truth.sum())
    return Detector(model, slope, offset, float(_THRESHOLDS[is_best.argmax()]))


def _margins(model: Any, values: Any) -> np.ndarray:
    """Scores that are positive where the model would list the label."""
    if hasattr(model, "decision_function"):
        return model.decision_function(values)
    has_shares = hasattr(model, "predict_proba")
    shares = model.predict_proba(values)[:, 1] if has_shares else model.predict(values)
    return np.log((shares + 0.01) / (1.01 - shares))


def _platt(margins: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Platt's sigmoid, whose smoothed targets keep it from certainty on a small set."""
    with_it, without = truth.sum(), (~truth).sum()
    targets = np.where(truth, (with_it + 1) / (with_it + 2), 1 / (without + 2))
    model = LogisticRegression(**logistic_penalty(1e4)).fit(
        np.tile(margins, 2)[:, None],
        np.repeat([1, 0], len(truth)),
        sample_weight=np.r_[targets, 1 - targets],
    )
    return float(model.coef_[0, 0]), float(model.intercept_[0])
