"""The auditory nerve image, after Van Immerseel and Martens (1992)."""

import math
from functools import cache

import numpy as np
import scipy.signal
import soxr

from ..audio.condition import RATE, Note
from ..kernels import accelerated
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
    rates = (-math.expm1(-1 / (MODEL_RATE * x)) for x in (_FAST_SECONDS, _SLOW_SECONDS))
    control = _FAINTEST, *rates, _FAST_SHARE, _KNEE
    return firing(signal, sections, control, _DECIMATION).astype(np.float32)


@accelerated("cochlea")
def firing(
    signal: np.ndarray, sections: np.ndarray, control: tuple[float, ...], decimation: int
) -> np.ndarray:
    """In each channel: band-pass, rectify, control the gain, low-pass and decimate."""
    (faintest, *rates, fast_share, knee), channels = control, []
    for sos in sections:
        rectified = np.maximum(scipy.signal.sosfilt(sos[:2], signal), faintest)
        fast, slow = (scipy.signal.lfilter([rate], [1, rate - 1], rectified) for rate in rates)
        gain = 1 / np.square(np.sqrt(fast_share * fast + (1 - fast_share) * slow) + knee)
        smoothed = scipy.signal.sosfilt(sos[2:], gain * rectified)
        channels.append(smoothed[decimation - 1 :: decimation].copy())
    return np.column_stack(channels)


def auditory44(note: Note) -> np.ndarray:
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
    """The ear's coefficients, and the bank's and the low-pass's as channels x sections x 6."""
    resonance = 2 * MODEL_RATE * np.tan(np.pi * _EAR_HZ / MODEL_RATE)
    ear = scipy.signal.bilinear([resonance**2], [1, resonance / _EAR_Q, resonance**2], MODEL_RATE)
    edges = np.column_stack([_band_to_hz(_BANDS - 0.5), _band_to_hz(_BANDS + 0.5)])
    bank = [scipy.signal.butter(2, each, "band", fs=MODEL_RATE, output="sos") for each in edges]
    smoother = scipy.signal.butter(4, _ENVELOPE_HZ, fs=MODEL_RATE, output="sos")
    return ear, np.stack([np.vstack([each, smoother]) for each in bank])
