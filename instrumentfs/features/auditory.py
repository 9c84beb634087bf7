"""The auditory nerve image, after Van Immerseel and Martens (1992)."""

import math
from functools import cache

import numpy as np
import scipy.signal
import soxr

from ..audio.condition import RATE, Note
from ..steps import Steps
from ..vectors import LANES, Doubles, Index, Vector, aligned_empty, aligned_zeros, count, kernel
from .study44 import shape_curves, study_features

MODEL_RATE = 22_050
_DECIMATION = 8
IMAGE_RATE = MODEL_RATE / _DECIMATION

_EAR_HZ, _EAR_Q = 4_000, 1.5
_ENVELOPE_HZ = 1_250
# The gain control follows a mix of a fast and a slow average of the rectified signal.
_FAST_SECONDS, _SLOW_SECONDS, _FAST_SHARE = 0.008, 0.040, 0.86
_KNEE = 0.1  # the gain has fallen fourfold when that average reaches its square: -40 dB
_FAINTEST = 1e-20  # keeps silence from decaying into denormal numbers, which are very slow
_HOP_SECONDS, _HOPS_PER_FRAME = 0.01, 5

# A critical band is 70 Hz wide at 0 Hz, and 20% of its frequency from 1.5 kHz up.
_NARROWEST_HZ, _WIDTH_RATIO, _BREAK_HZ = 70.0, 0.2, 1_500.0
_CURVE = np.sqrt(_WIDTH_RATIO * _BREAK_HZ / _NARROWEST_HZ - 1) / _BREAK_HZ
_BREAK_BAND = np.arctan(_CURVE * _BREAK_HZ) / (_CURVE * _NARROWEST_HZ)
_BANDS = 2 + np.arange(40) / 2


def _band_to_hz(band: np.ndarray) -> np.ndarray:
    low = np.tan(np.minimum(band, _BREAK_BAND) * _CURVE * _NARROWEST_HZ) / _CURVE
    return low * np.exp(_WIDTH_RATIO * np.maximum(band - _BREAK_BAND, 0))


CHANNEL_HZ = _band_to_hz(_BANDS).astype(np.float32)


def nerve_image(samples: np.ndarray) -> np.ndarray:
    """Firing in each of 40 channels (time x channels, at `IMAGE_RATE`) for samples at `RATE`."""
    ear, sections = _filters()
    signal = scipy.signal.lfilter(*ear, soxr.resample(samples, RATE, MODEL_RATE)) + _FAINTEST
    rows, width = len(signal) // _DECIMATION, sections.shape[2]
    image, state = aligned_empty((rows, width), np.float64), aligned_zeros((10, width), np.float64)
    _cochlea(signal, rows * _DECIMATION, width, sections, state, image)
    return image[:, : len(CHANNEL_HZ)].astype(np.float32)


def auditory44(note: Note) -> Steps[np.ndarray]:
    """The 44 features, with the spectrum's shape from each channel's RMS in frames of 50 ms."""
    energy = np.square(nerve_image(note.samples * np.float32(note.gain)))
    edges = np.round(np.arange(0, len(energy), _HOP_SECONDS * IMAGE_RATE)).astype(np.intp)
    hops = np.add.reduceat(energy[: edges[-1]], edges[:-1])
    span = min(_HOPS_PER_FRAME, len(hops))
    frames = np.lib.stride_tricks.sliding_window_view(hops, span, axis=0).sum(axis=2)
    lengths = (edges[span:] - edges[:-span]).astype(np.float32)
    return study_features(note, shape_curves([np.sqrt(frames.T / lengths)], CHANNEL_HZ))


@cache
def _filters() -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """The ear's coefficients, and the bank's and the low-pass's as sections x 6 x channels."""
    resonance = 2 * MODEL_RATE * np.tan(np.pi * _EAR_HZ / MODEL_RATE)
    ear = scipy.signal.bilinear([resonance**2], [1, resonance / _EAR_Q, resonance**2], MODEL_RATE)
    edges = np.column_stack([_band_to_hz(_BANDS - 0.5), _band_to_hz(_BANDS + 0.5)])
    bank = [scipy.signal.butter(2, each, "band", fs=MODEL_RATE, output="sos") for each in edges]
    smoother = scipy.signal.butter(4, _ENVELOPE_HZ, fs=MODEL_RATE, output="sos")
    bank += bank[: -len(bank) % LANES]  # to fill the last vector
    return ear, np.stack([np.vstack([each, smoother]) for each in bank], axis=2)


@kernel
def _cochlea(
    signal: Doubles, steps: Index, width: Index, sos: Doubles, state: Doubles, image: Doubles
) -> None:
    """Rows of `width` channels: `sos` has six for each of four biquads, and `state` two.

    Two more rows of `state` hold the gain control's averages.
    """

    def filtered(value: Vector, section: int, at: Index) -> Vector:
        b0, b1, b2, _, a1, a2 = (sos[width * (6 * section + n) + at] for n in range(6))
        first, second = (width * (2 * section + n) + at for n in range(2))
        after = b0 * value + state[first]
        state[first] = b1 * value - a1 * after + state[second]
        state[second] = b2 * value - a2 * after
        return after

    def averaged(value: Vector, seconds: float, at: Index) -> Vector:
        mean = state[at] + (value - state[at]) * -math.expm1(-1 / (MODEL_RATE * seconds))
        state[at] = mean
        return mean

    for step in count(0, steps):
        for at in count(0, width, LANES):
            rectified = filtered(filtered(signal.repeated(step), 0, at), 1, at).at_least(_FAINTEST)
            fast = averaged(rectified, _FAST_SECONDS, width * 8 + at)
            slow = averaged(rectified, _SLOW_SECONDS, width * 9 + at)
            root = (fast * _FAST_SHARE + slow * (1 - _FAST_SHARE)).sqrt() + _KNEE
            firing = filtered(filtered(rectified / (root * root), 2, at), 3, at)
            image[step // _DECIMATION * width + at] = firing  # the last of each few stays
