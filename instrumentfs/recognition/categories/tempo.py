"""The tempo of a loop, from its onsets and its length."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

_SLOWEST, _FASTEST = 55, 200
_USUAL_BPM, _USUAL_OCTAVES = 115, 0.7  # the centre and the spread of the prior on tempo
_FREE_BPM = np.geomspace(_SLOWEST, _FASTEST, 500)
# The pulses that a tempo predicts, as multiples of its beat, and their weights.
_PULSES, _PULSE_WEIGHTS = np.array([0.5, 1, 2, 4, 8]), np.array([0.3, 0.7, 1, 1, 0.5])
# The priors for 4, 8 or 16 beats; for other whole bars; for any whole number; and for any tempo.
_POWER_OF_TWO, _WHOLE_BARS, _WHOLE_BEATS, _UNCUT = 1, 0.66, 0.58, 0.52
# The tempos that are tried for a loop that was not cut to its beats, and how well one must fit.
_OCTAVES, _LEAST_FIT = np.linspace(-0.5, 0.5, 1_401), 0.25
# How much better it must fit. A length that gives a whole number of bpm is seldom an accident.
_GAIN, _GAIN_OVER_WHOLE = 1.06, 1.5
_ROUNDING, _AGREEMENT = 0.97, 0.01  # the fit that a whole number must keep; a share of the tempo


class Tempo(NamedTuple):
    """The strengths say how well the onsets fit, from 0 to 1."""

    bpm: float
    strength: float
    cut_strength: float  # of the best tempo at which the sound is whole beats long
    free_strength: float  # of the best of all tempos


def loop_tempo(onsets: np.ndarray, frame_rate: float, seconds: float) -> Tempo:
    """A loop is cut to whole beats, so its onsets need only say how many, and its length the rest.

    A tempo that does not divide the length wins only if it fits far better, as with a long tail.
    """
    fewest = max(np.ceil(seconds * _SLOWEST / 60), 1)
    beats = np.arange(fewest, max(seconds * _FASTEST // 60, fewest) + 1).astype(int)
    bpm = np.concatenate([60 * beats / seconds, _FREE_BPM])
    fits = _Pulses(onsets, frame_rate, 8).fits(bpm)
    priors = np.full(len(bpm), _UNCUT)
    priors[: len(beats)] = np.where(beats % 3 * (beats % 4), _WHOLE_BEATS, _WHOLE_BARS)
    priors[: len(beats)][beats & (beats - 1) == 0] = _POWER_OF_TWO
    scores = (
        (fits + 0.02)
        * priors
        * np.exp(-0.5 * np.square(np.log2(bpm / _USUAL_BPM) / _USUAL_OCTAVES))
    )
    best = scores.argmax()
    return Tempo(*map(float, (bpm[best], fits[best], fits[: len(beats)].max(), fits.max())))


def exact_tempo(
    onsets: np.ndarray, frame_rate: float, seconds: float, bpm: float, stated: float | None
) -> float:
    """`loop_tempo`'s `bpm`, mended if the onsets show that the file is cut short or rings on.

    The tempo that the file has `stated` is the answer if the onsets bear it out.
    """
    pulses = _Pulses(onsets, frame_rate, 64)
    fits = pulses.fits(nearby := bpm * 2**_OCTAVES)
    scores = fits / (1 + 1.5 * _OCTAVES**2)  # a syncopation may fit a distant tempo well
    gain = _GAIN_OVER_WHOLE if abs(2 * bpm - round(2 * bpm)) < 0.02 else _GAIN
    if scores.max() > max(gain * pulses.fits([bpm])[0], _LEAST_FIT):
        bpm = float(nearby[best := scores.argmax()])
        bpm = round(bpm) if pulses.fits([round(bpm)])[0] > _ROUNDING * fits[best] else bpm
    if stated:
        speeds = stated * np.array([0.5, 1, 2])
        bars = stated * seconds / 240
        # The length may also show that it is right, and that the measure is off by a triplet.
        is_cut = round(bars) > 0 and abs(bars - round(bars)) < 0.002
        if np.abs(speeds / bpm - 1).min() < _AGREEMENT or (
            is_cut and pulses.fits(speeds).max() >= pulses.fits([bpm])[0]
        ):
            return stated
    return round(float(bpm), 2)


class _Pulses:
    """The spectrum of the onsets, padded to `fineness` times their length."""

    def __init__(self, onsets: np.ndarray, frame_rate: float, fineness: int) -> None:
        size = scipy.fft.next_fast_len(fineness * max(len(onsets), 64), real=True)
        self._spectrum = np.abs(scipy.fft.rfft(onsets, size)) / (onsets.sum() + 1e-9)
        self._bins = _PULSES * (size / 60 / frame_rate)

    def fits(self, tempos: ArrayLike) -> np.ndarray:
        """How strongly the onsets pulse at each tempo, from 0 to 1."""
        bins = np.rint(np.outer(self._bins, np.asarray(tempos))).astype(int)
        strengths = self._spectrum.take(bins, mode="clip")
        return np.einsum("pt,p->t", strengths, _PULSE_WEIGHTS) / _PULSE_WEIGHTS.sum()
