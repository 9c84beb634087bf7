"""Faults of a recording, at random strengths, which should not change a note's answer."""

import numpy as np

from instrumentfs.audio.augment import hum, noise
from instrumentfs.audio.condition import RATE


def spoilt(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The sound clipped, with hum, or after some room noise that goes on under it."""
    samples, draw = samples / np.abs(samples).max(), rng.random()
    if draw < 0.55:
        return np.clip(samples * np.float32(10 ** (rng.uniform(8, 19) / 20)), -1, 1)
    after = int(rng.choice([0, 1]) * rng.uniform(0, 0.6) * RATE)
    if draw < 0.77:
        samples = np.pad(samples, (rng.integers(RATE // 8), after))
        fault = hum(len(samples), rng) * 10 ** (-rng.uniform(14, 34) / 20)
    else:
        samples = np.pad(samples, (rng.integers(RATE // 10, RATE), after))
        fault = noise(len(samples), rng) * 10 ** (-rng.uniform(26, 44) / 20)
    return (samples + fault).astype(np.float32)
