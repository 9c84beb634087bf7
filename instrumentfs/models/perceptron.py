"""The registry's perceptron, which the study fits forty times.

It learns the weights of scikit-learn's `MLPClassifier` under the registry's parameters, from the
same random numbers and in far less time: on small batches, that class mostly checks and copies.
"""

from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

PARAMETERS: dict[str, Any] = {
    "hidden_layer_sizes": (64,),
    "alpha": 0.01,
    "learning_rate_init": 0.01,
    "tol": 1e-3,
}

# The defaults of MLPClassifier.
_BATCH, _EPOCHS, _PATIENCE = 200, 200, 10
_MEMORY, _SQUARES_MEMORY, _EPSILON = 0.9, 0.999, 1e-8


class Perceptron(ClassifierMixin, BaseEstimator):
    """One hidden layer of rectifiers, trained with Adam, for finite rows of two or more classes."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        n_classes, rng = len(self.classes_), np.random.RandomState(self.random_state)
        sizes = X.shape[1], *PARAMETERS["hidden_layer_sizes"], n_classes if n_classes > 2 else 1
        # Each layer's weights and then its biases, in one array, so that Adam moves all at once.
        layers = [
            rng.uniform(-1, 1, (inputs + 1, outputs)) * np.sqrt(6 / (inputs + outputs))
            for inputs, outputs in pairwise(sizes)
        ]
        weights = np.concatenate(layers, axis=None)
        self.layers_ = _shaped_as(layers, weights)
        penalty = np.full_like(weights, PARAMETERS["alpha"])
        for layer in _shaped_as(layers, penalty):
            layer[-1] = 0
        rows, targets = _with_ones(X), np.eye(n_classes)[codes]
        mean, squares = np.zeros((2, len(weights)))
        order, step, least, stale = np.arange(len(rows)), 0, np.inf, 0
        for _ in range(_EPOCHS):
            order, loss = order[rng.permutation(len(rows))], 0.0
            for start in range(0, len(rows), _BATCH):
                batch, decay, step = order[start : start + _BATCH], penalty * weights, step + 1
                error, gradient = self._loss_and_gradient(rows[batch], targets[batch].T)
                loss += (error + decay @ weights / 2) / len(rows)
                gradient = (gradient + decay) / len(batch)
                mean += (1 - _MEMORY) * (gradient - mean)
                squares += (1 - _SQUARES_MEMORY) * (gradient * gradient - squares)
                rate = (1 - _SQUARES_MEMORY**step) ** 0.5 / (1 - _MEMORY**step)
                weights -= (
                    rate * PARAMETERS["learning_rate_init"] * mean / (np.sqrt(squares) + _EPSILON)
                )
            stale, least = (stale + 1) * (loss > least - PARAMETERS["tol"]), min(least, loss)
            if stale > _PATIENCE:
                break
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._forward(_with_ones(X))[1].T

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _forward(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hidden units and the probabilities, with a column for each row."""
        first, last = self.layers_
        hidden = first.T @ rows.T
        hidden *= hidden > 0
        logits = last[:-1].T @ hidden + last[-1:].T
        if len(logits) == 1:
            logits = np.vstack([0 * logits, logits])
        odds = np.exp(logits - logits.max(axis=0))
        return hidden, odds / odds.sum(axis=0)

    def _loss_and_gradient(self, rows: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, chances = self._forward(rows)
        last = self.layers_[1]
        loss = -np.log(np.maximum((chances * targets).sum(axis=0), np.finfo(float).eps)).sum()
        errors = (chances - targets)[-last.shape[1] :]
        blame = last[:-1] @ errors
        blame *= hidden > 0
        parts = rows.T @ blame.T, hidden @ errors.T, errors.sum(axis=1)
        return loss, np.concatenate(parts, axis=None)


def _with_ones(rows: np.ndarray) -> np.ndarray:
    return np.column_stack([rows, np.ones(len(rows))])


def _shaped_as(layers: list[np.ndarray], flat: np.ndarray) -> list[np.ndarray]:
    parts = np.split(flat, [layers[0].size])
    return [part.reshape(layer.shape) for part, layer in zip(parts, layers, strict=True)]
