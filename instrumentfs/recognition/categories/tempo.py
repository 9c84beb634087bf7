"""The tempo of a loop, from its onsets and its length."""

from typing import NamedTuple

import numpy as np
import scipy

_SLOWEST, _FASTEST = 55, 200
_USUAL_BPM, _USUAL_OCTAVES = 115, 0.7  # the centre and the spread of the prior on tempo
_FREE_BPM = np.geomspace(_SLOWEST, _FASTEST, 500)
# The pulses that a tempo predicts, as multiples of its beat, and their weights.
_PULSES, _PULSE_WEIGHTS = np.array([0.5, 1, 2, 4, 8]), np.array([0.3, 0.7, 1, 1, 0.5])
# The priors for 4, 8 or 16 beats; for other whole bars; for any whole number; and for any tempo.
_POWER_OF_TWO, _WHOLE_BARS, _WHOLE_BEATS, _UNCUT = 1, 0.66, 0.58, 0.52
# What a codec or a careless cut may have added, in seconds, and how much better that must fit.
_PADDINGS, _GAIN_FROM_PADDING = np.linspace(0, 0.08, 9), 1.15


class Tempo(NamedTuple):
    """The strengths say how well the onsets fit, from 0 to 1."""

    bpm: float
    strength: float
    cut_strength: float  # of the best tempo at which the sound is whole beats long
    free_strength: float  # of the best of all tempos
    unpadded_bpm: float  # `bpm`, or a little more if the onsets show that the file is padded


def loop_tempo(onsets: np.ndarray, frame_rate: float, seconds: float) -> Tempo:
    """A loop is cut to whole beats, so its onsets need only say how many, and its length the rest.

    A tempo that does not divide the length wins only if it fits far better, as with a long tail.
    """
    size = scipy.fft.next_fast_len(8 * max(len(onsets), 64), real=True)
    spectrum = np.abs(scipy.fft.rfft(onsets, size)) / (onsets.sum() + 1e-9)
    fewest = max(np.ceil(seconds * _SLOWEST / 60), 1)
    beats = np.arange(fewest, max(seconds * _FASTEST // 60, fewest) + 1).astype(int)
    bpm = np.concatenate([60 * beats / seconds, _FREE_BPM])

    def fit_of(tempos: np.ndarray) -> np.ndarray:
        bins = np.rint(np.outer(_PULSES * (size / 60 / frame_rate), tempos)).astype(int)
        strengths = spectrum.take(bins, mode="clip")
        return np.einsum("pt,p->t", strengths, _PULSE_WEIGHTS) / _PULSE_WEIGHTS.sum()

    fits = fit_of(bpm)
    priors = np.full(len(bpm), _UNCUT)
    priors[: len(beats)] = np.where(beats % 3 * (beats % 4), _WHOLE_BEATS, _WHOLE_BARS)
    priors[: len(beats)][beats & (beats - 1) == 0] = _POWER_OF_TWO
    scores = (
        (fits + 0.02)
        * priors
        * np.exp(-0.5 * np.square(np.log2(bpm / _USUAL_BPM) / _USUAL_OCTAVES))
    )
    best = scores.argmax()
    quicker = bpm[best] / (1 - _PADDINGS / max(seconds, 1))
    gains = fit_of(quicker)
    gains[0] *= _GAIN_FROM_PADDING
    strengths = fits[best], fits[: len(beats)].max(), fits.max()
    return Tempo(*map(float, (bpm[best], *strengths, quicker[gains.argmax()])))
