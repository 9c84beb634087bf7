"""The probability that each prediction is right, estimated from the training rows alone."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from ..data.origins import Origins
from .splits import inner_folds

_VOTING_NEIGHBOURS = 5
_INNER_FOLDS = 4  # one of them is held back


def confidences(
    model: Any, train: Any, labels: np.ndarray, origins: Origins, test: Any, seed: int
) -> np.ndarray:
    """The probability of each predicted class, or NaN if the model gives no way to estimate it.

    1-NN always gives 1, so the vote of five neighbours is used instead. A margin, such as an
    SVM's, is calibrated by Platt scaling on held-out training rows.
    """
    model = getattr(model, "best_estimator_", model)
    if getattr(_last_step(model), "n_neighbors", None) == 1:
        voters = clone(model)
        _last_step(voters).set_params(n_neighbors=min(_VOTING_NEIGHBOURS, len(labels)))
        shares = voters.fit(train, labels).predict_proba(test)
        return shares[np.arange(len(shares)), voters.classes_.searchsorted(model.predict(test))]
    if hasattr(model, "predict_proba"):
        return model.predict_proba(test).max(axis=1)
    if not hasattr(model, "decision_function") or not (
        folds := inner_folds(origins, _INNER_FOLDS, seed)
    ):
        return np.full(len(test), np.nan)
    known, held = max(folds, key=lambda fold: len(set(labels[fold.train])))
    inner = clone(model)
    inner.fit(train.take(known, axis=0), labels[known])
    margins = _margins(inner, train.take(held, axis=0))
    # Smooth the targets, so that a few rows that are all right do not give a probability of 1.
    smoothing = 1 / (len(held) + 2)
    is_right = inner.predict(train.take(held, axis=0)) == labels[held]
    right = np.where(is_right, 1 - smoothing, smoothing)
    platt = LogisticRegression().fit(
        np.tile(margins, (2, 1)), np.repeat([1, 0], len(held)), np.r_[right, 1 - right]
    )
    return platt.predict_proba(_margins(model, test))[:, 1]


def _last_step(model: Any) -> Any:
    return model[-1] if hasattr(model, "steps") else model


def _margins(model: Any, rows: Any) -> np.ndarray:
    """How far the best class stands above the next, as one column."""
    final = _last_step(model)
    if getattr(final, "decision_function_shape", None) and len(model.classes_) > 2:
        return _smallest_pairwise_margin(model, final, rows)
    scores = model.decision_function(rows)
    return np.abs(scores)[:, None] if scores.ndim == 1 else np.diff(np.sort(scores)[:, -2:])


def _smallest_pairwise_margin(model: Any, svm: Any, rows: Any) -> np.ndarray:
    """The winner's smallest one-vs-one margin. An SVM's one-vs-rest scores are mostly votes."""
    shape, svm.decision_function_shape = svm.decision_function_shape, "ovo"
    pairwise, svm.decision_function_shape = model.decision_function(rows), shape
    winner = model.classes_.searchsorted(model.predict(rows))[:, None]
    first, second = np.triu_indices(len(model.classes_), 1)
    wins = np.where(first == winner, pairwise, np.where(second == winner, -pairwise, np.inf))
    return wins.min(axis=1, keepdims=True)
