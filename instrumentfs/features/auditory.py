"""The auditory nerve image, after Van Immerseel and Martens (1992)."""

import math
from functools import cache, partial

import numpy as np
import soxr
from numpy.typing import ArrayLike

from ..audio.condition import RATE, Note
from ..util.compiled import compiled
from .study44 import shape_curves, study_features

MODEL_RATE = 22_050
_DECIMATION = 8
IMAGE_RATE = MODEL_RATE / _DECIMATION

_EAR_HZ, _EAR_Q = 4_000, 1.5
_ENVELOPE_HZ = 1_250
# The gain control follows a mix of a fast and a slow average of the rectified signal.
_FAST_SECONDS, _SLOW_SECONDS, _FAST_SHARE = 0.008, 0.040, 0.86
_KNEE = 0.1  # the gain is a quarter of its maximum when that average is _KNEE**2: -40 dB
_FAINTEST = 1e-20  # keeps silence from decaying into denormal numbers, which are very slow
_FAST_RATE = -math.expm1(-1 / (MODEL_RATE * _FAST_SECONDS))
_SLOW_RATE = -math.expm1(-1 / (MODEL_RATE * _SLOW_SECONDS))
_HOP_SECONDS, _HOPS_PER_FRAME = 0.01, 5
_B0, _B1, _B2, _A0, _A1, _A2, _Z1, _Z2 = range(8)  # a biquad's coefficients and its two delays

# A critical band is 70 Hz wide at 0 Hz, and 20% of its frequency from 1.5 kHz up.
_NARROWEST_HZ, _WIDTH_RATIO, _BREAK_HZ = 70.0, 0.2, 1_500.0
_CURVE = np.sqrt(_WIDTH_RATIO * _BREAK_HZ / _NARROWEST_HZ - 1) / _BREAK_HZ
_BREAK_BAND = np.arctan(_CURVE * _BREAK_HZ) / (_CURVE * _NARROWEST_HZ)
_CHANNELS = 40
_BANDS = 2 + np.arange(_CHANNELS) / 2


def _band_to_hz(band: np.ndarray) -> np.ndarray:
    low = np.tan(np.minimum(band, _BREAK_BAND) * _CURVE * _NARROWEST_HZ) / _CURVE
    return low * np.exp(_WIDTH_RATIO * np.maximum(band - _BREAK_BAND, 0))


CHANNEL_HZ = _band_to_hz(_BANDS).astype(np.float32)


def nerve_image(samples: np.ndarray) -> np.ndarray:
    """Firing in each of 40 channels (time x channels, at `IMAGE_RATE`) for samples at `RATE`."""
    return _firing(soxr.resample(samples, RATE, MODEL_RATE).astype(np.float64), *_filters())


@partial(compiled, inline="always")
def _biquad(filters: np.ndarray, section: int, channel: int, value: float) -> float:
    """One step of a second-order filter, as in `scipy.signal.sosfilt`."""
    s, c = section, channel
    filtered = filters[s, _B0, c] * value + filters[s, _Z1, c]
    filters[s, _Z1, c] = (
        filters[s, _B1, c] * value + filters[s, _Z2, c] - filters[s, _A1, c] * filtered
    )
    filters[s, _Z2, c] = filters[s, _B2, c] * value - filters[s, _A2, c] * filtered
    return filtered


@partial(compiled, fastmath={"contract"})
def _firing(signal: np.ndarray, ear: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """The ear, then in each channel: band-pass, rectify, control the gain, low-pass and decimate.

    The inner loop runs over the channels, so that the processor can take several at once.
    """
    image = np.empty((len(signal) // _DECIMATION, _CHANNELS), np.float32)
    # Copies, since the delays change. With a shape that is a constant, the loop is 4 times faster.
    ear, filters = ear.copy(), np.empty((4, _Z2 + 1, _CHANNELS))
    filters[:] = bank
    fast, slow = np.zeros(_CHANNELS), np.zeros(_CHANNELS)
    for step in range(len(image) * _DECIMATION):
        sample, row = _biquad(ear, 0, 0, signal[step]) + _FAINTEST, step // _DECIMATION
        for c in range(_CHANNELS):
            rectified = max(_biquad(filters, 1, c, _biquad(filters, 0, c, sample)), _FAINTEST)
            fast[c] += (rectified - fast[c]) * _FAST_RATE
            slow[c] += (rectified - slow[c]) * _SLOW_RATE
            # Roots and divisions take most of the time, and far less in float32.
            level = np.float32(slow[c] + (fast[c] - slow[c]) * _FAST_SHARE)
            root = np.sqrt(level) + np.float32(_KNEE)
            controlled = np.float32(rectified) / (root * root)
            # Each row is overwritten until its last step, which decimates.
            image[row, c] = _biquad(filters, 3, c, _biquad(filters, 2, c, controlled))
    return image


def auditory44(note: Note) -> np.ndarray:
    """The 44 features, with the spectrum's shape from each channel's RMS in frames of 50 ms."""
    energy = np.square(nerve_image(note.samples * np.float32(note.gain)))
    edges = np.round(np.arange(0, len(energy), _HOP_SECONDS * IMAGE_RATE)).astype(np.intp)
    hops = np.add.reduceat(energy[: edges[-1]], edges[:-1])
    span = min(_HOPS_PER_FRAME, len(hops))
    frames = np.lib.stride_tricks.sliding_window_view(hops, span, axis=0).sum(axis=2)
    lengths = (edges[span:] - edges[:-span]).astype(np.float32)
    return study_features(note, shape_curves([np.sqrt(frames / lengths[:, None])], CHANNEL_HZ))


@cache
def _filters() -> tuple[np.ndarray, np.ndarray]:
    """The ear's resonance, and each channel's Butterworth band-pass and low-pass of fourth order.

    Both are biquads x 8 x channels. `scipy.signal` designs the same, but costs each worker 50 MB.
    """
    ear, corner = _warped(_EAR_HZ), _warped(_ENVELOPE_HZ)
    resonance = _bilinear([0, 0, ear**2], [1, ear / _EAR_Q, ear**2])
    dampings = 2 * np.cos(np.pi / 8 * np.array([1, 3]))
    low_pass = [_bilinear([0, 0, corner**2], [1, x * corner, corner**2]) for x in dampings]
    bank = []
    for band in _BANDS:
        low, high = _warped(_band_to_hz(band + np.array([-0.5, 0.5])))
        poles = np.roots([1, -np.exp(0.75j * np.pi) * (high - low), low * high])
        band_pass = [_bilinear([0, high - low, 0], [1, -2 * x.real, abs(x) ** 2]) for x in poles]
        bank.append(band_pass + low_pass)
    return resonance.reshape(1, -1, 1), np.stack(bank, axis=2)


def _warped(hz: ArrayLike) -> np.ndarray:
    """The analogue frequency that the bilinear transform takes to `hz`."""
    return np.tan(np.multiply(hz, np.pi / MODEL_RATE))


def _bilinear(numerator: list, denominator: list) -> np.ndarray:
    """The biquad of an analogue filter, which is given by the factors of s**2, s and 1."""
    b, a = np.array([numerator, denominator]) @ [[1, -2, 1], [1, 0, -1], [1, 2, 1]]
    return np.r_[b, a, 0, 0] / a[0]
