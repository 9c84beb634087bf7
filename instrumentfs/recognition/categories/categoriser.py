"""The network that gives a sound its category, from its profile."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..network import Exemplars, Network, log_softmax, standardise
from .names import CATEGORIES, INSTRUMENT_CATEGORIES

PROFILE_VERSION = 1
N_OWN_VALUES = 128  # of a profile; the rest are the mean of its notes' features


class LoopLayers(NamedTuple):
    """The output layers, of instruments and of categories, that a taught model keeps for loops."""

    weights: np.ndarray
    bias: np.ndarray
    category_weights: np.ndarray
    category_bias: np.ndarray


class Categoriser(NamedTuple):
    """A network with an output for each of `CATEGORIES`, and its calibration."""

    network: Network
    temperature: float
    min_confidence: float
    exemplars: Exemplars
    estimate: dict[str, Any]

    def probabilities(self, profiles: np.ndarray) -> np.ndarray:
        network = self.network
        logits = network.embed(profiles) @ network.output_weights + network.output_bias
        return np.exp(log_softmax(logits / self.temperature))

    def answers(
        self, profiles: np.ndarray, is_sure_instrument: Sequence[bool] = ()
    ) -> list[dict[str, Any]]:
        """Notes, hits and phrases are filed alike, so they pool their probability.

        A sure instrument is one of those, unless another category is sure too.
        """
        shares, pooled = self.probabilities(profiles), len(INSTRUMENT_CATEGORIES)
        within = shares[:, :pooled].argmax(axis=1)
        shares[:, :pooled] = np.eye(pooled)[within] * shares[:, :pooled].sum(axis=1, keepdims=True)
        named = np.flatnonzero(is_sure_instrument)
        shares[named, pooled:] *= shares[named, pooled:] >= self.min_confidence
        found = zip(shares.argmax(axis=1), shares.max(axis=1).tolist(), strict=True)
        return [
            {
                "category": CATEGORIES[best],
                "category_confidence": min(confidence, 1.0),
                "category_uncertain": confidence < self.min_confidence,
            }
            for best, confidence in found
        ]

    def vectors(self, profiles: np.ndarray) -> np.ndarray:
        """For comparing whole sounds: their course in time, and their category.

        The more likely a sound is to be a note, a hit or a phrase, the nearer its vector is to 0.
        """
        shares = self.probabilities(profiles)[:, len(INSTRUMENT_CATEGORIES) :]
        own = standardise(profiles, self.network.mean, self.network.scale)[:, :N_OWN_VALUES]
        own /= np.linalg.norm(own, axis=1, keepdims=True) + np.float32(1e-12)
        return np.hstack([own * shares.sum(axis=1, keepdims=True), shares], dtype=np.float32)
