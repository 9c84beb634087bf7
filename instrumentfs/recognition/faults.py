"""Measure the faults of a recording that may mislead a model."""

from itertools import pairwise

import numpy as np

from ..audio.condition import RATE, Note
from ..audio.fourier import magnitudes
from ..features.framing import hann

_AT_PEAK = 0.985
_LENGTH = 4096
_OCTAVES = (20, 80, 160, 320, 640, 1280)  # bins: from 215 Hz to 14 kHz
_SECONDS = 2


def clipped_share(samples: np.ndarray) -> float:
    """The share of the loud samples that stay at the highest or the lowest value."""
    top, bottom = float(samples.max()), float(samples.min())
    sizes = samples - np.float32((top + bottom) / 2)
    np.abs(sizes, out=sizes)
    at_peak, near_peak, loud = (
        int(np.count_nonzero(sizes > share * (top - bottom) / 2))
        for share in (_AT_PEAK, 0.85, 0.25)
    )
    # An unclipped wave has twice as many samples just under its peak as at it.
    excess = max(at_peak - (near_peak - at_peak) - 3, 0)
    return excess / max(loud, 1)


def noise_level(note: Note) -> float:
    """The steady noise between the partials, in dB relative to the loudest 0.1 s."""
    if len(note.samples) < 2 * _LENGTH:
        return -90.0
    power = np.square(magnitudes(note.samples[: _SECONDS * RATE], hann(_LENGTH), _LENGTH))
    floors = [
        np.sort(power[low:high], axis=0)[(high - low) // 4].min() * (high - low)
        for low, high in pairwise(_OCTAVES)
    ]
    # The lower quartile of noise, in its quietest frame, is about a quarter of its mean.
    return float(10 * np.log10(4 * sum(floors) / np.einsum("ij->j", power).max() + 1e-9))
