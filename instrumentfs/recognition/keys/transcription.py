"""Which notes sound in each tenth of a second, from the peaks of two spectrograms.

The peaks are filed by semitone, so a harmonic is always the same distance above its fundamental,
and one small network serves every note.
"""

from typing import NamedTuple

import numpy as np
import soxr

from ...audio.fourier import hann, magnitude_blocks, padded
from ...features.mix.networks import Weights, perceptron, sigmoid

FRAMES_A_SECOND = 10
NOTES = np.arange(24, 96)  # as MIDI numbers: C1 to B6
# A grid's channels. The long window parts the notes of a chord, and the short one those of a riff.
LEVEL, PROMINENCE, IN_TUNE, SHORT_LEVEL, SHORT_IN_TUNE, HEIGHT, LOUDNESS = range(7)

_RATE, _LONG, _SHORT = 8_000, (3072, 4096), (1024, 2048)  # each window, and its transform
_WIDTH, _CHANNELS = 132, 7  # a grid has a column for each MIDI number, and room for harmonics
_RANGE_DB, _QUIET_DB = 60, 35
_AROUND = 16  # bins on each side, from which a peak must stand out
_HARMONICS = (0, 12, 19, 24, 28, 31, 34, 36)
_FAR = (*_HARMONICS, -24, -19, -12, -9, -8, -7, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 7, 11, 13, 16)
_NEAR = (*_HARMONICS[:5], -12, -1, 1)
# What the network reads: each input's distance in frames and in semitones, and its channel.
_INPUTS = [
    *((0, step, LEVEL) for step in _FAR),
    *((0, step, channel) for step in _NEAR for channel in range(PROMINENCE, HEIGHT)),
    *((t, step, x) for t in (-1, 1) for step in _HARMONICS[:3] for x in (LEVEL, SHORT_LEVEL)),
    *((0, 0, channel) for channel in (HEIGHT, LOUDNESS)),
]
_OFFSETS = np.array(_INPUTS) @ [_WIDTH * _CHANNELS, _CHANNELS, 1]


class _Peaks(NamedTuple):
    frames: np.ndarray
    pitches: np.ndarray  # as MIDI numbers
    decibels: np.ndarray  # relative to the strongest
    prominence: np.ndarray  # in decibels over the bins around it


def peak_grid(samples: np.ndarray, rate: int) -> np.ndarray:
    """Frames x MIDI numbers x channels, in the sound's own tuning, with an empty frame at each end.

    Levels run from 0 to 1 for the frame's strongest peak, and `LOUDNESS` is that peak's amplitude.
    """
    samples = soxr.resample(samples, rate, _RATE, quality="MQ")
    long, short = _peaks(samples, *_LONG), _peaks(samples, *_SHORT)
    tuning = _tuning(long)
    grid = np.zeros((len(samples) * FRAMES_A_SECOND // _RATE + 3, _WIDTH, _CHANNELS), np.float32)
    for peaks, level, in_tune in [(short, SHORT_LEVEL, SHORT_IN_TUNE), (long, LEVEL, IN_TUNE)]:
        tops = np.full(len(grid), -_QUIET_DB, np.float32)
        np.maximum.at(tops, frames := peaks.frames + 1, peaks.decibels)
        at = frames, np.rint(peaks.pitches - tuning).astype(np.intp)
        levels = np.maximum(1 + (peaks.decibels - tops[frames]) / _RANGE_DB, 0)
        np.maximum.at(grid[..., level], at, levels)
        is_best = levels == grid[..., level][at]  # of the peaks in its semitone
        at, strength = (at[0][is_best], at[1][is_best]), np.minimum(3 * levels[is_best], 1)
        grid[..., in_tune][at] = strength * np.cos(2 * np.pi * (peaks.pitches[is_best] - tuning))
    # The long window came last, so the rest are its own.
    grid[..., PROMINENCE][at] = strength * long.prominence[is_best] / 25
    grid[..., HEIGHT] = np.linspace(-2, 2, _WIDTH)
    grid[..., LOUDNESS] = 10 ** (tops[:, None] / 20)
    return grid


def _peaks(samples: np.ndarray, window: int, n_fft: int) -> _Peaks:
    """The maxima of each spectrum, placed between its bins by a parabola."""
    signal, hop = padded(samples, window // 2, window // 2), _RATE // FRAMES_A_SECOND
    heights = np.vstack(list(magnitude_blocks(signal, hann(window), hop, n_fft)))
    decibels = 20 * np.log10(heights / (heights.max() + np.float32(1e-20)) + np.float32(1e-5))
    lowest = 30 * n_fft // _RATE
    below, middle, above = (decibels[:, lowest + n : n - _AROUND - 2] for n in (-1, 0, 1))
    frames, bins = np.nonzero((middle > below) & (middle >= above) & (middle > -_RANGE_DB - 15))
    left, top, right = (each[frames, bins] for each in (below, middle, above))
    bins += lowest
    hz = (bins + (right - left) / (2 * ((top - left) + (top - right)))) * _RATE / n_fft
    sums, first = np.cumsum(decibels, axis=1), np.maximum(bins - _AROUND, 0)
    around = (sums[frames, bins + _AROUND] - sums[frames, first]) / (bins + _AROUND - first)
    return _Peaks(frames, 69 + 12 * np.log2(hz / 440), top, top - around)


def _tuning(peaks: _Peaks) -> float:
    """How far the clear peaks lie from A = 440 Hz, in semitones. In doubt it is nearer to 0."""
    weights = 10 ** (peaks.decibels / 30) * np.clip(peaks.prominence - 10, 0, 10)
    return float(np.angle(weights @ (np.exp(2j * np.pi * peaks.pitches) + 0.1)) / (2 * np.pi))


def note_inputs(grid: np.ndarray, frames: np.ndarray, notes: np.ndarray) -> np.ndarray:
    """A row of the network's inputs for each frame of the grid and note, which are broadcast."""
    return grid.take(((frames * _WIDTH + notes) * _CHANNELS)[..., None] + _OFFSETS)


def piano_roll(grid: np.ndarray, weights: Weights) -> np.ndarray:
    """Frames x `NOTES`: the probability that each sounds."""
    rows = note_inputs(grid, np.arange(1, len(grid) - 1)[:, None], NOTES)
    return sigmoid(perceptron(weights, "notes", rows)[..., 0])
