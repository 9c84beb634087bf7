"""Calibrate probabilities by temperature scaling, and set the limits that flag an answer."""

from typing import NamedTuple

import numpy as np

from .network import Outputs, log_softmax, same_family

_TEMPERATURES = np.geomspace(0.25, 8, 141)
_FLAGGED_PER_TEST = 0.03  # of left-out notes, by each of the three tests
_DISTANCE_MARGIN = 1.1
_CONFIDENCE_LIMIT_CAP = 0.5  # a higher confidence is never flagged
_OTHER_LIMIT_FLOOR = 0.2  # a lower probability of "no known class" is never flagged


class Calibration(NamedTuple):
    """A temperature for the scores, and the limits past which an answer is uncertain."""

    temperature: float
    min_confidence: float
    max_other: float
    max_distance: float
    min_family_confidence: float | None = None

    @property
    def gives_reasons(self) -> bool:
        """Whether answers include the reasons for doubt. Those of a format 1 model do not."""
        return self.min_family_confidence is not None

    def probabilities(self, outputs: Outputs, families: list[str]) -> np.ndarray:
        """Each class's probability, a row for each note."""
        scores = family_first(outputs.scores, families)
        return _scaled_probabilities(scores, outputs.other, self.temperature)

    def is_uncertain(self, outputs: Outputs, families: list[str]) -> np.ndarray:
        """Whether each note is unlike every class, or too like several."""
        confidence = self.probabilities(outputs, families).max(axis=1)
        return self.is_strange(outputs) | (confidence < self.min_confidence)

    def is_strange(self, outputs: Outputs) -> np.ndarray:
        """Whether each note is unlike every class."""
        return (outputs.other > self.max_other) | (outputs.distance > self.max_distance)


def family_first(scores: np.ndarray, families: list[str]) -> np.ndarray:
    """Weigh each class by the probability of its whole family.

    Otherwise one woodwind could beat four strings that share most of the probability.
    """
    if len(set(families)) == len(families):
        return scores
    return scores + np.log(np.exp(log_softmax(scores)) @ same_family(families) + 1e-300)


def calibrate(
    outputs: Outputs, labels: np.ndarray, families: list[str], may_sharpen: bool = True
) -> Calibration:
    """Fit a calibration to the outputs for held-out notes.

    The temperature maximises the likelihood of the labels. As in Platt scaling, the labels are
    smoothed by 1 / (n + 2), so that a small set with no errors does not give a confidence of 1.
    Notes that were not truly held out may soften the probabilities, but must not sharpen them.
    """
    scores = family_first(outputs.scores, families)
    smoothing = 1 / (len(labels) + 2)
    targets = np.where(labels[:, None] == np.arange(len(families)), 1 - smoothing, 0.0)
    targets[targets == 0] = smoothing / (len(families) - 1)
    likelihoods = [
        (targets * np.log(_scaled_probabilities(scores, outputs.other, each) + 1e-300)).sum()
        for each in _TEMPERATURES
    ]
    temperature = max(float(_TEMPERATURES[np.argmax(likelihoods)]), 0.0 if may_sharpen else 1.0)

    confidence = _scaled_probabilities(scores, outputs.other, temperature).max(axis=1)
    least = min(float(np.quantile(confidence, _FLAGGED_PER_TEST)), _CONFIDENCE_LIMIT_CAP)
    return Calibration(
        temperature,
        least,
        max(float(np.quantile(outputs.other, 1 - _FLAGGED_PER_TEST)), _OTHER_LIMIT_FLOOR),
        float(np.quantile(outputs.distance, 1 - _FLAGGED_PER_TEST)) * _DISTANCE_MARGIN,
        least,
    )


def _scaled_probabilities(scores: np.ndarray, other: np.ndarray, temperature: float) -> np.ndarray:
    """Softmax at a temperature, with the probability of no class spread evenly over the classes."""
    other = other[:, None]
    return (1 - other) * np.exp(log_softmax(scores / temperature)) + other / scores.shape[1]


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in equal bins."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(right))
