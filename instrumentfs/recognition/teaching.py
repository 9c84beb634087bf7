"""Add a user's classes and corrections to a model, and keep what it knew.

Only the output layer changes. It is fitted to the new examples and, at the same time, to the
model's own earlier answers on its exemplars and on blends of them.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.optimize
from threadpoolctl import threadpool_limits

from ..datasets.taxonomy import find_family, find_instrument
from ..errors import InputError
from ..evaluation.folds import grouped_folds
from ..evaluation.scores import score
from .answers import families_of
from .calibration import family_first
from .model import Model
from .network import Examples, Exemplars, Network, choose_exemplars, log_softmax, standardise

NONE_OF_THESE = "other"

_EXEMPLARS = 48  # for each class
_BLENDS = 2  # for each exemplar
_MADE_UP_SPREAD = 0.9  # standard deviations, at most
_PENALTY = 0.01
_ITERATIONS = 60
_FOLDS = 3


def class_names(model: Model, labels: np.ndarray) -> np.ndarray:
    """The labels in the model's spelling, where they name one of its classes."""
    known = {name.casefold(): name for name in model.classes}
    has_other = len(model.network.output_bias) > len(model.classes)
    spelt = {}
    for label in sorted(set(labels)):
        found, family = find_instrument(label), find_family(label)
        keys = [
            label.casefold(),
            found.name if found and found.variant == found.name else "",
            family,
        ]
        spelt[label] = next((known[key] for key in keys if key in known), label)
        if has_other and label.casefold() in (NONE_OF_THESE, "none"):
            spelt[label] = NONE_OF_THESE
        elif spelt[label] not in model.classes and family in model.families:
            raise InputError(f"{label!r} is a family; label those sounds with their instruments")
    return np.array([spelt[label] for label in labels], dtype=object)


def teach(
    model: Model,
    values: np.ndarray,
    labels: np.ndarray,
    sounds: np.ndarray,
    groups: np.ndarray,
    families: Mapping[str, str],
    seed: int,
) -> Model:
    """The model after it has learnt rows of features. See `class_names` for the `labels`.

    Rows with the same number in `sounds` are of one file. `groups` stay whole in the folds of the
    estimate. `families` are those that the user gave to any classes.
    """
    has_other = len(model.network.output_bias) > len(model.classes)
    added = sorted(set(labels) - {*model.classes, *[NONE_OF_THESE] * has_other})
    classes = [*model.classes, *added]
    outputs = [*classes, *[NONE_OF_THESE] * has_other]
    taxa = [*model.taxa, *(_taxon(name, families, model) for name in added)]
    codes = np.array([outputs.index(label) for label in labels])
    examples = Examples(values, codes, np.zeros(len(codes), int), sounds)
    rng = np.random.default_rng(seed)
    old = model.exemplars or _made_up_exemplars(model.network, rng)
    old = old._replace(labels=old.labels + len(added) * (old.labels == len(model.classes)))
    with threadpool_limits(1):
        lesson = _Lesson(model.network, old.values, len(added), rng)
        network = lesson.learnt(examples)
        estimate = _estimate(lesson, examples, groups, outputs, families_of(classes, taxa), seed)
    before, after = (
        each.run(old.values).scores.argmax(axis=1) for each in (model.network, network)
    )
    new = choose_exemplars(examples, _EXEMPLARS, seed)
    return replace(
        model,
        classes=classes,
        taxa=taxa,
        network=network,
        exemplars=Exemplars(*map(np.concatenate, zip(old, new, strict=True))),
        fallback=None,  # it knows none of this
        estimate=estimate | {"added": added, "kept": float((before == after).mean())},
        training={"extends": model.training, "examples": len(set(sounds)), "seed": seed},
    )


class _Lesson:
    """A network with room for `added` classes, and what it must go on answering."""

    def __init__(
        self, network: Network, exemplars: np.ndarray, added: int, rng: np.random.Generator
    ) -> None:
        self._network, self._known, self._added = network, len(network.centres), added
        one, other = rng.integers(len(exemplars), size=(2, _BLENDS * len(exemplars)))
        share = rng.uniform(0, 0.4, (len(one), 1))
        blends = (1 - share) * exemplars[one] + share * exemplars[other]
        hidden = network.embed(np.vstack([exemplars, blends]))
        self._mean = hidden.mean(axis=0)
        self._scale = np.linalg.norm(hidden - self._mean, axis=1).mean()
        self._hidden = hidden
        answers = np.exp(log_softmax(hidden @ network.output_weights + network.output_bias))
        self._answers = self._widened(answers)

    def learnt(self, examples: Examples) -> Network:
        """Each class of the examples has as much say as one that the network knows."""
        network = self._network
        weights, bias = self._widened(network.output_weights), self._widened(network.output_bias)
        hidden = np.vstack([self._hidden, network.embed(examples.values)])
        targets = np.vstack([self._answers, np.eye(len(bias), dtype=np.float32)[examples.labels]])
        rehearsed = np.full(len(self._hidden), self._known / len(self._hidden))
        say = np.r_[rehearsed, 1 / np.bincount(examples.labels)[examples.labels]]
        inputs = np.column_stack([(hidden - self._mean) / self._scale, np.ones(len(hidden), "f4")])
        change = _least_change(inputs, hidden @ weights + bias, targets, say.astype(np.float32))
        slopes = change[:-1] / self._scale
        standard = standardise(examples.values, network.mean, network.scale)
        members = examples.labels == np.arange(self._known, self._known + self._added)[:, None]
        centres = members @ standard / np.maximum(members.sum(axis=1, keepdims=True), 1)
        return network._replace(
            centres=np.vstack([network.centres, centres]).astype(np.float32),
            output_weights=weights + slopes,
            output_bias=bias + change[-1] - self._mean @ slopes,
        )

    def _widened(self, outputs: np.ndarray) -> np.ndarray:
        """With zeros for the added classes, which come before any output for other sounds."""
        return np.insert(outputs, [self._known] * self._added, 0, axis=-1)


def _least_change(
    inputs: np.ndarray, logits: np.ndarray, targets: np.ndarray, say: np.ndarray
) -> np.ndarray:
    """The weights to add that minimise the cross-entropy plus a penalty on their squares."""
    shape = inputs.shape[1], logits.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(shape).astype(np.float32)
        scores = log_softmax(logits + inputs @ change)
        gradient = inputs.T @ (say[:, None] * (np.exp(scores) - targets)) + _PENALTY * change
        value = _PENALTY / 2 * (flat @ flat) - say.astype(float) @ (targets * scores).sum(axis=1)
        return value, gradient.ravel().astype(np.float64)

    start, options = np.zeros(shape).ravel(), {"maxiter": _ITERATIONS}
    found = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(shape).astype(np.float32)


def _estimate(
    lesson: _Lesson,
    examples: Examples,
    groups: np.ndarray,
    outputs: list[str],
    families: list[str],
    seed: int,
) -> dict[str, Any]:
    """How often a file is named rightly when the lesson is given without it."""
    truth, guesses = [], []
    folds = grouped_folds(examples.labels, groups, _FOLDS, seed)
    for train, test in folds:
        network = lesson.learnt(examples.take(train))
        for sound in np.unique(examples.notes[test]):
            rows = examples.take(examples.notes == sound)
            pooled = network.run(rows.values).pooled(np.ones(len(rows.labels)), np.array([0]))
            best = -1 if pooled.other[0] > 0.5 else family_first(pooled.scores, families).argmax()
            truth.append(outputs[rows.labels[0]])
            guesses.append(outputs[best])
    if not folds:
        return {"validation": "none, with only one example"}
    scores = score(np.array(truth, dtype=object), np.array(guesses, dtype=object))
    return scores | {"validation": f"{len(folds)} folds of your examples"}


def _taxon(name: str, families: Mapping[str, str], model: Model) -> dict[str, str]:
    """A new class that neither the user nor the taxonomy places is a family of its own."""
    found = find_instrument(name)
    family = families.get(name) or (found.family if found else name)
    whole = {"family": family, "instrument": name}
    return {key: whole[key] if "instrument" in model.taxa[0] else name for key in model.taxa[0]}


def _made_up_exemplars(network: Network, rng: np.random.Generator) -> Exemplars:
    """For a model that stores none: rows scattered about each class's centre."""
    labels = np.repeat(np.arange(len(network.centres)), _EXEMPLARS)
    standard = rng.normal(
        network.centres[labels], rng.uniform(0, _MADE_UP_SPREAD, (len(labels), 1))
    )
    return Exemplars((network.mean + network.scale * standard).astype(np.float32), labels)
