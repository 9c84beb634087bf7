"""The auditory nerve image, after Van Immerseel and Martens (1992)."""

from functools import cache

import numpy as np
import scipy.signal
import soxr

from ..audio.condition import RATE, Note
from ..compiled import compiled
from ..steps import Steps
from .study44 import shape_curves, study_features

MODEL_RATE = 22_050
_DECIMATION = 8
IMAGE_RATE = MODEL_RATE / _DECIMATION

_EAR_HZ, _EAR_Q = 4_000, 1.5
_ENVELOPE_HZ = 1_250
# The gain control follows a mix of a fast and a slow average of the rectified signal.
_FAST_SECONDS, _SLOW_SECONDS, _FAST_SHARE = 0.008, 0.040, 0.86
_KNEE = 0.1  # the gain has fallen fourfold when that average reaches its square: -40 dB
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
    ear, bank, smoother = _filters()
    signal = scipy.signal.lfilter(*ear, soxr.resample(samples, RATE, MODEL_RATE))
    rates = -np.expm1(-1 / (MODEL_RATE * np.array([_FAST_SECONDS, _SLOW_SECONDS])))
    return _cochlea(signal, bank, smoother, *rates)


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
def _filters() -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray]:
    """The ear's coefficients, the bank's (sections x 6 x channels) and the low-pass sections."""
    resonance = 2 * MODEL_RATE * np.tan(np.pi * _EAR_HZ / MODEL_RATE)
    ear = scipy.signal.bilinear([resonance**2], [1, resonance / _EAR_Q, resonance**2], MODEL_RATE)
    edges = np.column_stack([_band_to_hz(_BANDS - 0.5), _band_to_hz(_BANDS + 0.5)])
    bank = [scipy.signal.butter(2, each, "band", fs=MODEL_RATE, output="sos") for each in edges]
    smoother = scipy.signal.butter(4, _ENVELOPE_HZ, fs=MODEL_RATE, output="sos")
    return ear, np.stack(bank, axis=2), np.repeat(smoother[:, :, None], len(bank), axis=2)


@compiled
def _cochlea(
    signal: np.ndarray, bank: np.ndarray, smoother: np.ndarray, fast_rate: float, slow_rate: float
) -> np.ndarray:
    channels = bank.shape[2]
    image = np.empty((len(signal) // _DECIMATION, channels), np.float32)
    bank_state, smoother_state = np.zeros((2, 2, channels)), np.zeros((2, 2, channels))
    value, fast, slow = np.zeros(channels), np.zeros(channels), np.zeros(channels)
    for step in range(len(image) * _DECIMATION):
        # The offsets keep silence from decaying into denormal numbers, which are very slow.
        for c in range(channels):
            value[c] = signal[step] + 1e-20
        _two_sections(value, bank, bank_state)
        for c in range(channels):
            rectified = max(value[c], 1e-20)
            fast[c] += fast_rate * (rectified - fast[c])
            slow[c] += slow_rate * (rectified - slow[c])
            level = _FAST_SHARE * fast[c] + (1 - _FAST_SHARE) * slow[c]
            value[c] = rectified / (_KNEE + np.sqrt(level)) ** 2
        _two_sections(value, smoother, smoother_state)
        if step % _DECIMATION == _DECIMATION - 1:
            for c in range(channels):
                image[step // _DECIMATION, c] = value[c]
    return image


@compiled
def _two_sections(value: np.ndarray, sos: np.ndarray, state: np.ndarray) -> None:
    """Advance every channel's two biquads by one sample, in place."""
    for s in range(2):
        for c in range(len(value)):
            before = value[c]
            after = sos[s, 0, c] * before + state[s, 0, c]
            state[s, 0, c] = sos[s, 1, c] * before - sos[s, 4, c] * after + state[s, 1, c]
            state[s, 1, c] = sos[s, 2, c] * before - sos[s, 5, c] * after
            value[c] = after
