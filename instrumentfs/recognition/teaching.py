"""Fine-tune a model on a user's classes and corrections, without forgetting its old classes.

Only the output layer changes. It is fitted to the new examples and to the model's own earlier
probabilities on its exemplars and on mixup blends of them (rehearsal with distillation).
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy
from threadpoolctl import threadpool_limits

from ..data.origins import Origins
from ..data.taxonomy import find_family, find_instrument
from ..errors import InputError
from ..evaluation.scores import score
from ..evaluation.splits import report, split
from ..util.wording import count
from .answers import families_of
from .calibration import family_first
from .categories.categoriser import LoopLayers
from .categories.names import CATEGORIES, LOOP
from .model import NONE_OF_THESE, Model, class_name
from .network import (
    Examples,
    Exemplars,
    Network,
    choose_exemplars,
    feature_fingerprints,
    log_softmax,
    standardise,
)
from .training import TrainingPlan

_EXEMPLARS = 48  # for each class
_BLENDS = 2  # for each exemplar
_SYNTHETIC_SPREAD = 0.9  # standard deviations, at most
_PENALTY = 0.01
_ITERATIONS = 60

_log = logging.getLogger(__name__)


def class_names(model: Model, labels: np.ndarray) -> np.ndarray:
    """The labels in the model's spelling, where they name one of its classes."""
    names = {label: class_name(model, label) for label in sorted(set(labels))}
    for label, name in names.items():
        if name not in model.classes and find_family(label) in model.families:
            raise InputError(f"{label!r} is a family; label those sounds with their instruments")
    return np.array([names[label] for label in labels], dtype=object)


def keeping_loops(model: Model) -> Model:
    """The model with its present output layers set aside for loops, unless it has such already."""
    if model.loops or not model.categoriser:
        return model
    network, judge = model.network, model.categoriser.network
    layers = network.output_weights, network.output_bias, judge.output_weights, judge.output_bias
    return replace(model, loops=LoopLayers(*layers))


def teach(
    model: Model,
    values: np.ndarray,
    sounds: np.ndarray,
    origins: Origins,
    is_new: np.ndarray,
    families: Mapping[str, str],
    plan: TrainingPlan,
) -> Model:
    """The model fine-tuned on rows of features. See `class_names` for the labels of `origins`.

    `sounds` gives each row's place in `origins` and `is_new`, since a file may hold several notes.
    `families` are those that the user gave to any classes.
    """
    labels, seed = origins.labels[sounds], plan.seed
    other = [NONE_OF_THESE] if len(model.network.output_bias) > len(model.classes) else []
    added = sorted(set(labels) - {*model.classes, *other})
    classes = [*model.classes, *added]
    outputs = [*classes, *other]
    taxa = [*model.taxa, *(_taxon(name, families, model) for name in added)]
    codes = np.array([outputs.index(label) for label in labels])
    examples = Examples(values, codes, np.zeros(len(codes), int), sounds)
    rng = np.random.default_rng(seed)
    old = model.exemplars or _synthetic_exemplars(model.network, rng)
    old = old._replace(labels=old.labels + len(added) * (old.labels == len(model.classes)))
    if known := int((~is_new).sum()):
        _log.info("The estimate leaves out %s that the model had learnt.", count(known, "example"))
    learnt = examples.take(~origins.is_held_out[sounds])
    with threadpool_limits(1):
        tuner = _FineTuner(model.network, old.values, len(added), rng)
        network = tuner.fit(learnt)
        fallback = _taught_fallback(model, old, learnt, len(added), rng)
        of_classes, known_before = families_of(classes, taxa), set(outputs) - set(added)
        estimate = _estimate(
            tuner, examples, origins, is_new, outputs, of_classes, known_before, plan
        )
    if "accuracy" in estimate and model.fingerprints is None:
        estimate["validation"] += " (a fair test only if the first model never learnt them)"
    new = choose_exemplars(learnt, _EXEMPLARS, seed)
    return replace(
        model,
        classes=classes,
        taxa=taxa,
        network=network,
        exemplars=Exemplars(*map(np.concatenate, zip(old, new, strict=True))),
        fingerprints=_fingerprints_with(model, learnt.values),
        fallback=fallback and replace(fallback, classes=classes, taxa=taxa),
        estimate=estimate | {"added": added, "kept": _share_kept(model.network, network, old)},
        training={"extends": model.training, "examples": len(set(sounds)), "seed": seed},
    )


def _taught_fallback(
    model: Model, old: Exemplars, learnt: Examples, added: int, rng: np.random.Generator
) -> Model | None:
    """Its fallback after the same lessons, if that reads some of the same features."""
    if not (small := model.fallback) or not (own := model.positions_of(small)):
        return None
    learnt = learnt._replace(values=learnt.values[:, own])
    network = _FineTuner(small.network, old.values[:, own], added, rng).fit(learnt)
    fingerprints = _fingerprints_with(small, learnt.values)
    return replace(small, network=network, fingerprints=fingerprints, estimate={}, fallback=None)


def _fingerprints_with(model: Model, values: np.ndarray) -> np.ndarray | None:
    if model.fingerprints is None:
        return None
    return np.vstack([model.fingerprints, feature_fingerprints(model.network, values)])


def teach_categories(
    model: Model, profiles: np.ndarray, origins: Origins, is_tested: np.ndarray, plan: TrainingPlan
) -> Model:
    """The model with its categoriser fine-tuned on whole sounds, whose labels are categories.

    The layer that finds loops learns only from the sounds that it, or the user, calls loops.
    """
    old, judge, layers = model.categoriser, model.for_loops.categoriser, model.loops
    if not (old and judge and layers):
        raise ValueError("the model needs a categoriser, and its layers from keeping_loops")
    codes, sounds = np.array(list(map(CATEGORIES.index, origins.labels))), np.arange(len(profiles))
    examples = Examples(profiles, codes, np.zeros(len(codes), int), sounds)
    learnt, seed = examples.take(~origins.is_held_out), plan.seed
    heard = np.array([x["category"] for x in judge.answers(profiles)])
    of_loops = examples.take(((heard == LOOP) | (origins.labels == LOOP)) & ~origins.is_held_out)
    with threadpool_limits(1):
        tuner = _FineTuner(old.network, old.exemplars.values, 0, np.random.default_rng(seed))
        network, names = tuner.fit(learnt), list(CATEGORIES)
        estimate = _estimate(tuner, examples, origins, is_tested, names, names, names, plan)
        if len(of_loops.labels):
            tuner = _FineTuner(judge.network, old.exemplars.values, 0, np.random.default_rng(seed))
            tuned = tuner.fit(of_loops)
            layers = layers._replace(
                category_weights=tuned.output_weights, category_bias=tuned.output_bias
            )
    new = choose_exemplars(learnt, _EXEMPLARS, seed)
    exemplars = Exemplars(*map(np.concatenate, zip(old.exemplars, new, strict=True)))
    kept = _share_kept(old.network, network, old.exemplars)
    estimate |= {"target": "category", "added": [], "kept": kept}
    taught = old._replace(network=network, exemplars=exemplars, estimate=estimate)
    return replace(model, categoriser=taught, loops=layers, estimate=estimate)


def _share_kept(old: Network, new: Network, exemplars: Exemplars) -> float:
    before, after = (each.run(exemplars.values).scores.argmax(axis=1) for each in (old, new))
    return float((before == after).mean())


class _FineTuner:
    """Fits the output layer with `added` new classes, rehearsing the exemplars' old outputs."""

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
        self._answers = self._with_new_classes(answers)

    def fit(self, examples: Examples) -> Network:
        """The fine-tuned network. Each class of the examples weighs as much as one old class."""
        network = self._network
        weights = self._with_new_classes(network.output_weights)
        bias = self._with_new_classes(network.output_bias)
        hidden = np.vstack([self._hidden, network.embed(examples.values)])
        targets = np.vstack([self._answers, np.eye(len(bias), dtype=np.float32)[examples.labels]])
        rehearsed = np.full(len(self._hidden), self._known / len(self._hidden))
        row_weights = np.r_[rehearsed, 1 / np.bincount(examples.labels)[examples.labels]]
        inputs = np.column_stack([(hidden - self._mean) / self._scale, np.ones(len(hidden), "f4")])
        logits = hidden @ weights + bias
        change = _fit_update(inputs, logits, targets, row_weights.astype(np.float32))
        weight_change = change[:-1] / self._scale
        standard = standardise(examples.values, network.mean, network.scale)
        members = examples.labels == np.arange(self._known, self._known + self._added)[:, None]
        centres = members @ standard / np.maximum(members.sum(axis=1, keepdims=True), 1)
        return network._replace(
            centres=np.vstack([network.centres, centres]).astype(np.float32),
            output_weights=weights + weight_change,
            output_bias=bias + change[-1] - self._mean @ weight_change,
        )

    def _with_new_classes(self, outputs: np.ndarray) -> np.ndarray:
        """With zeros for the added classes, which come before any output for other sounds."""
        return np.insert(outputs, [self._known] * self._added, 0, axis=-1)


def _fit_update(
    inputs: np.ndarray, logits: np.ndarray, targets: np.ndarray, row_weights: np.ndarray
) -> np.ndarray:
    """The change of the output weights that minimises weighted cross-entropy plus an L2 penalty."""
    shape = inputs.shape[1], logits.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(shape).astype(np.float32)
        scores = log_softmax(logits + inputs @ change)
        logit_gradient = row_weights[:, None] * (np.exp(scores) - targets)
        gradient = inputs.T @ logit_gradient + _PENALTY * change
        log_likelihood = row_weights.astype(float) @ (targets * scores).sum(axis=1)
        value = _PENALTY / 2 * (flat @ flat) - log_likelihood
        return value, gradient.ravel().astype(np.float64)

    start, options = np.zeros(shape).ravel(), {"maxiter": _ITERATIONS}
    found = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(shape).astype(np.float32)


def _estimate(
    tuner: _FineTuner,
    examples: Examples,
    origins: Origins,
    is_new: np.ndarray,
    outputs: list[str],
    families: list[str],
    known: Collection[str],
    plan: TrainingPlan,
) -> dict[str, Any]:
    """Cross-validated scores of the fine-tuning, with one prediction for each new file."""
    if pd.Series(origins.copies).groupby(origins.labels).nunique().max() < 2:
        return {"validation": "none, with only one example of each class"}
    found = report(split(origins, plan.folds, plan.seed, known), origins, known)
    tested, guesses = [], []
    for train, test in found.folds:
        network = tuner.fit(examples.take(np.isin(examples.notes, train)))
        for sound in test[is_new[test]]:
            rows = examples.take(examples.notes == sound)
            pooled = network.run(rows.values).pooled(np.ones(len(rows.labels)), np.array([0]))
            best = -1 if pooled.other[0] > 0.5 else family_first(pooled.scores, families).argmax()
            tested.append(sound)
            guesses.append(outputs[best])
    if not tested:
        return {"validation": "none, since no example that is new to the model is left to test"}
    clusters = None if found.clusters is None else found.clusters[tested]
    return score(origins.labels[tested], np.array(guesses, object), clusters) | found.summary


def _taxon(name: str, families: Mapping[str, str], model: Model) -> dict[str, str]:
    """A new class that neither the user nor the taxonomy places is a family of its own."""
    found = find_instrument(name)
    family = families.get(name) or (found.family if found else name)
    whole = {"family": family, "instrument": name}
    return {key: whole[key] if "instrument" in model.taxa[0] else name for key in model.taxa[0]}


def _synthetic_exemplars(network: Network, rng: np.random.Generator) -> Exemplars:
    """For a model that stores no exemplars: Gaussian samples around each class's centre."""
    labels = np.repeat(np.arange(len(network.centres)), _EXEMPLARS)
    spreads = rng.uniform(0, _SYNTHETIC_SPREAD, (len(labels), 1))
    standard = rng.normal(network.centres[labels], spreads)
    return Exemplars((network.mean + network.scale * standard).astype(np.float32), labels)
