"""The perceptron that a model stores, and its fitting.

The fitting is written out, since scikit-learn's perceptron has neither mixup nor dropout.
"""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

FINGERPRINT_SIZE = 8  # of each note that is learnt

_MAX_Z_SCORE = 5  # standard deviations

_UNITS = 256
_BATCH = 128
_LEARNING_RATE = 3e-3
_WARM_UP_STEPS = 50
_WEIGHT_DECAY = 0.05
_INPUT_DROPOUT, _HIDDEN_DROPOUT = 0.25, 0.2
_LABEL_SMOOTHING = 0.05
_FULL_WEIGHT_NOTES = 20  # a group with fewer notes of a class is weighted down


class Outputs(NamedTuple):
    """A network's outputs, with a row for each note.

    `scores` are log-probabilities of the classes, given that the note belongs to one. `other` is
    the probability that it belongs to none, or 0 if the network never met such sounds.
    `distance` is the root mean square, in standard deviations, to the nearest class's centre.
    `traits` are the log-odds of the model's traits, if it has any.
    """

    scores: np.ndarray
    other: np.ndarray
    distance: np.ndarray
    traits: np.ndarray

    @property
    def other_log_odds(self) -> np.ndarray:
        other = np.clip(self.other, 1e-12, 1 - 1e-12)
        return np.log(other / (1 - other))

    def take(self, rows: np.ndarray | slice) -> "Outputs":
        return Outputs(*(each[rows] for each in self))

    def pooled(self, weights: np.ndarray, firsts: np.ndarray) -> "Outputs":
        """The weighted mean of each segment that starts at `firsts`. `other` pools as log-odds."""
        sizes = np.diff(firsts, append=len(weights))
        shares = weights / np.add.reduceat(weights, firsts).repeat(sizes)
        columns = self.scores, self.other_log_odds, self.distance, self.traits
        scores, odds, distance, traits = (
            np.add.reduceat((x.T * shares).T, firsts) for x in columns
        )
        other = np.logical_or.reduceat(self.other > 0, firsts) / (1 + np.exp(-odds))
        return Outputs(scores, other, distance, traits)


class Network(NamedTuple):
    """Float32 arrays. An output beyond those of the classes stands for every other sound."""

    mean: np.ndarray  # features
    scale: np.ndarray  # features
    centres: np.ndarray  # classes x features
    hidden_weights: np.ndarray  # features x units
    hidden_bias: np.ndarray  # units
    output_weights: np.ndarray  # units x outputs
    output_bias: np.ndarray  # outputs
    trait_weights: np.ndarray | None = None  # units x traits
    trait_bias: np.ndarray | None = None  # traits

    def embed(self, values: np.ndarray) -> np.ndarray:
        """The hidden layer for rows of features. The logits are a linear function of it."""
        return self.hidden(standardise(values, self.mean, self.scale))

    def hidden(self, inputs: np.ndarray) -> np.ndarray:
        """`embed`, for rows that are standardised already."""
        sums = inputs @ self.hidden_weights
        sums += self.hidden_bias
        return np.maximum(sums, 0, out=sums)

    def only(self, classes: list[int]) -> "Network":
        """The network with only these classes, and any output for other sounds."""
        outputs = [*classes, *range(len(self.centres), len(self.output_bias))]
        return self._replace(
            centres=self.centres[classes],
            output_weights=self.output_weights[:, outputs],
            output_bias=self.output_bias[outputs],
        )

    def run(self, values: np.ndarray) -> Outputs:
        """The outputs for rows of features."""
        inputs = standardise(values, self.mean, self.scale)
        hidden = self.hidden(inputs)
        logits = (hidden @ self.output_weights + self.output_bias).astype(np.float64)
        classes = len(self.centres)
        other = np.exp(log_softmax(logits)[:, classes:]).sum(axis=1)
        squares = np.vecdot(self.centres, self.centres) - 2 * inputs @ self.centres.T
        nearest = inputs - self.centres[squares.argmin(axis=1)]
        distance = np.sqrt(np.vecdot(nearest, nearest) / inputs.shape[1], dtype=np.float64)
        traits = logits[:, :0]
        if self.trait_weights is not None:
            traits = hidden @ self.trait_weights + self.trait_bias
        return Outputs(log_softmax(logits[:, :classes]), other, distance, traits)


def standardise(values: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Z-scores, clipped so that one outlying feature cannot dominate the rest."""
    with np.errstate(over="ignore"):
        scores = np.subtract(values, mean)
        scores /= scale
    return np.clip(scores, -_MAX_Z_SCORE, _MAX_Z_SCORE, out=scores).astype(np.float32, copy=False)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Each row as log-probabilities."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def same_family(families: list[str]) -> np.ndarray:
    """A square matrix that is 1 where two classes are of one family."""
    numbers = np.array([families.index(family) for family in families])
    return (numbers[:, None] == numbers).astype(np.float32)


class Examples(NamedTuple):
    """Rows to learn from. `labels` number the classes; one past the last is any other sound.

    Rows with the same number in `notes` are a note and its altered copies.
    """

    values: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    notes: np.ndarray

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(*(each[rows] for each in self))


class Exemplars(NamedTuple):
    """A few training rows, to rehearse when a model learns more. `labels` are as in `Examples`."""

    values: np.ndarray
    labels: np.ndarray


def choose_exemplars(examples: Examples, per_class: int, seed: int) -> Exemplars:
    """Up to `per_class` rows of each class, balanced over the groups, and at most one per note."""
    # Sorting by these keys draws without replacement, in proportion to the shares.
    keys = np.random.default_rng(seed).exponential(size=len(examples.labels))
    order = np.argsort(keys / balancing_shares(examples), kind="stable")
    order = order[np.sort(np.unique(examples.notes[order], return_index=True)[1])]
    labels = examples.labels[order]
    rows = np.concatenate([order[labels == each][:per_class] for each in np.unique(labels)])
    return Exemplars(examples.values[rows].astype(np.float32), examples.labels[rows])


def fit_network(
    examples: Examples,
    families: list[str],
    *,
    members: int,
    steps: int,
    seed: int,
    shares: np.ndarray | None = None,
    views: Sequence[np.ndarray] = (),
    units: int = _UNITS,
    fit_member: Callable[..., list[np.ndarray]] | None = None,
) -> Network:
    """Fit an ensemble of `members` networks, merged into one that averages their logits.

    `families` holds one name for each class. The loss is the cross-entropy of the class plus that
    of its family, so that a mistake inside a family costs less. `shares` are the rows' sampling
    weights (by default `balancing_shares`). `views` are feature masks, which the members take in
    turn: members that read different features make different mistakes. `fit_member` takes the
    place of `_fit_member`.
    """
    shares = balancing_shares(examples) if shares is None else shares / shares.sum()
    values = examples.values.astype(np.float64)
    mean = shares @ values
    scale = np.sqrt(shares @ np.square(values - mean))
    scale[scale <= 1e-6 * np.abs(mean) + 1e-20] = 1
    inputs = standardise(values, mean, scale)

    classes = len(families)
    has_other = bool((examples.labels == classes).any())
    family_mask = same_family([*families, ""] if has_other else families)
    # A class with no example here gets the overall mean as its centre.
    membership = (examples.labels == np.arange(classes)[:, None]) * shares
    centres = membership @ inputs / np.maximum(membership.sum(axis=1, keepdims=True), 1e-30)

    fit = fit_member or _fit_member
    fitted, masks = [], cycle(views or [np.ones(len(mean), bool)])
    for rng, seen in zip(np.random.default_rng(seed).spawn(members), masks, strict=False):
        columns = inputs.compress(seen, axis=1)
        first, *rest = fit(columns, examples.labels, shares, family_mask, steps, units, rng)
        weights = np.zeros((len(mean), units), np.float32)
        weights[seen] = first
        fitted.append([weights, *rest])
    hidden_weights, hidden_bias, output_weights, output_bias = zip(*fitted, strict=True)
    hidden = np.hstack(hidden_weights), np.hstack(hidden_bias)
    output = np.vstack(output_weights) / members, np.mean(output_bias, axis=0)
    return Network(*(each.astype(np.float32) for each in (mean, scale, centres, *hidden, *output)))


def balancing_shares(examples: Examples) -> np.ndarray:
    """Sampling probabilities that balance the classes and, inside each class, the groups.

    A group with only a few notes of a class gets less weight in it.
    """
    groups = np.unique(examples.groups, return_inverse=True)[1]
    cells = np.unique(examples.labels * (groups.max() + 1) + groups, return_inverse=True)[1]
    notes = np.bincount(np.unique(np.column_stack([cells, examples.notes]), axis=0)[:, 0])
    weights = (np.minimum(notes, _FULL_WEIGHT_NOTES) / np.bincount(cells))[cells]
    weights /= np.bincount(examples.labels, weights)[examples.labels]
    return weights / weights.sum()


def loss_gradients(
    parameters: list[np.ndarray],
    inputs: np.ndarray,
    targets: np.ndarray,
    family_mask: np.ndarray,
    dropout: np.ndarray,
) -> list[np.ndarray]:
    """The gradients of a batch's mean loss. `dropout` is the hidden layer's scaled mask."""
    hidden_weights, hidden_bias, output_weights, output_bias = parameters
    hidden = np.maximum(inputs @ hidden_weights + hidden_bias, 0) * dropout
    predicted = np.exp(log_softmax(hidden @ output_weights + output_bias))
    family_targets, family_predicted = targets @ family_mask, predicted @ family_mask
    family_gradient = predicted - predicted * family_targets / (family_predicted + 1e-12)
    logit_gradient = (predicted - targets + family_gradient) / len(inputs)
    hidden_gradient = (logit_gradient @ output_weights.T) * (hidden > 0) * dropout
    return [
        inputs.T @ hidden_gradient,
        hidden_gradient.sum(axis=0),
        hidden.T @ logit_gradient,
        logit_gradient.sum(axis=0),
    ]


def _fit_member(
    inputs: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
    family_mask: np.ndarray,
    steps: int,
    units: int,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """AdamW (beta 1 = 0.9, beta 2 = 0.99) with warm-up, cosine decay, mixup and dropout."""
    parameters = []
    for fan_in, fan_out in (inputs.shape[1], units), (units, len(family_mask)):
        weights = rng.standard_normal((fan_in, fan_out), dtype=np.float32) / fan_in**0.5
        parameters += [weights, np.zeros(fan_out, np.float32)]
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
    targets = np.eye(len(family_mask), dtype=np.float32) * (1 - _LABEL_SMOOTHING)
    targets += _LABEL_SMOOTHING / len(family_mask)

    for step, rows in enumerate(rng.choice(len(inputs), (steps, _BATCH), p=shares), 1):
        blend = rng.random((_BATCH, 1), dtype=np.float32)
        batch, batch_targets = (
            blend * each + (1 - blend) * each[::-1]
            for each in (inputs[rows], targets[labels[rows]])
        )
        batch *= _dropout(batch.shape, _INPUT_DROPOUT, rng)
        dropout = _dropout((_BATCH, units), _HIDDEN_DROPOUT, rng)
        gradients = loss_gradients(parameters, batch, batch_targets, family_mask, dropout)

        schedule = min(step / _WARM_UP_STEPS, 1) * float(1 + np.cos(np.pi * step / steps)) / 2
        rate = _LEARNING_RATE * schedule
        unbiased_rate = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for parameter, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (np.square(gradient) - square)
            parameter *= 1 - rate * _WEIGHT_DECAY
            parameter -= unbiased_rate * mean / (np.sqrt(square) + 1e-8)
    return parameters


def _dropout(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> np.ndarray:
    draws = np.frombuffer(rng.bytes(math.prod(shape)), np.uint8).reshape(shape)
    return (draws >= round(256 * share)) * np.float32(1 / (1 - share))


def feature_fingerprints(network: Any, values: np.ndarray) -> np.ndarray:
    """A few fixed projections of each note's features. The same note gives the same."""
    standard = standardise(values, network.mean, network.scale)
    n_features = standard.shape[1]
    axes = np.cos(
        np.outer(np.arange(1, n_features + 1) ** 2, np.sqrt(np.arange(FINGERPRINT_SIZE) + 0.5))
    )
    # Not a matrix product, which at these small sizes crashed Windows' OpenBLAS under Wine.
    fingerprints = np.einsum("nf,fm->nm", standard, axes)
    return (fingerprints * np.sqrt(2 / n_features)).astype(np.float32)
