"""A spectrogram on a scale of pitch, and the patches of it that the networks read.

On that scale a harmonic is always the same number of bins above its fundamental, so one network
serves every pitch. All levels in a patch are relative, so a recording's own level does not matter.
"""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from .networks import DECISIONS_A_SECOND

RATE, HOP = 16_000, 400
STEP = RATE // (HOP * DECISIONS_A_SECOND)  # frames from one decision to the next
SPAN = 40  # frames in a pitch's patch: a second, centred on its decision
LOWEST_KEY, BINS_A_KEY, BINS = 24, 5, 460  # from C1 to 6.6 kHz
PITCH_BINS = np.arange(10, 381)  # from D1 to E7
LEVELS_A_DB = 2
# The multiples of a pitch whose levels are read: its harmonics, and places below and between them.
N_HARMONICS = 24
RATIOS = np.r_[1 : N_HARMONICS + 1, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1.5:11, 13.5, 17.5]
FLOOR = -1.75  # of the levels in a patch, in which the strongest low harmonic is at 1.5

_WINDOW, _N_FFT = 1600, 2048
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_UNIT = 20 * LEVELS_A_DB  # a network's inputs count in 20 dB


def _hz(bins: np.ndarray) -> np.ndarray:
    return 440 * 2 ** ((LOWEST_KEY + bins / BINS_A_KEY - 69) / 12)


def _offsets(ratios: np.ndarray) -> np.ndarray:
    return np.rint(12 * BINS_A_KEY * np.log2(ratios)).astype(np.intp)


_CENTRES = _hz(np.arange(BINS)) * _N_FFT / RATE  # in the transform's own bins
_EDGES = np.ceil(_hz(np.arange(BINS + 1) - 0.5) * _N_FFT / RATE).astype(np.intp)
_HARMONICS, _BETWEEN = np.split(_offsets(RATIOS), [N_HARMONICS])
_FOLLOWED = _HARMONICS[:8]  # whose small changes of frequency show a vibrato
_PITCH_OFFSETS = np.r_[
    _HARMONICS[:10], _BETWEEN[:8], _HARMONICS[:3] - 2, _HARMONICS[:3] + 2, _HARMONICS[11]
]
_FORMANTS_HZ = np.geomspace(150, 6_200, 28)
_FURTHEST_NEIGHBOUR = 30  # semitones
# Mains hum and its multiples. All lie a third of a semitone or more from the notes of the scale.
_HUM_BINS = BINS_A_KEY * (
    69 - LOWEST_KEY + 12 * np.log2(np.outer([50, 60], [1, 2, 3, 4, 6]).ravel() / 440)
)
_HUM_DB, _STROKE_DB = 3, (2.5, 4)  # the most that hum rises, and the least that a stroke does
_FIRST_STROKE_BIN = 220  # 415 Hz: below that, noise wavers as much as a stroke
_DRUM_BANDS, _DRUM_SPAN = np.r_[0, 40, 70:BINS:15], 24


def spectrogram(samples: np.ndarray) -> tuple[np.ndarray, float]:
    """Bins x frames of uint8 levels, and the decibels that 255 stands for.

    Frame n is centred on sample `n * HOP`. A last, empty row stands for every pitch off the scale.
    """
    padded = np.pad(samples.astype(np.float32), _WINDOW // 2)
    frames = sliding_window_view(padded, _WINDOW)[::HOP]
    heights = np.abs(scipy.fft.rfft(frames * _TAPER, _N_FFT)[:, : _EDGES[-1]]).T.copy()
    below, share = _CENTRES.astype(np.intp), (_CENTRES % 1).astype(np.float32)[:, None]
    bands = (1 - share) * heights[below] + share * heights[below + 1]
    for step in range(np.diff(_EDGES).max()):  # a wide band takes its highest bin
        wide = np.flatnonzero(np.diff(_EDGES) > step)
        bands[wide] = np.maximum(bands[wide], heights[_EDGES[wide] + step])
    decibels = 20 * np.log10(bands + np.float32(1e-20))
    top = float(decibels.max())
    levels = np.rint(255 + LEVELS_A_DB * (decibels - top)).clip(0).astype(np.uint8)
    return np.pad(levels, [(0, 1), (0, 0)]), top


def widened(levels: np.ndarray) -> np.ndarray:
    """Each bin's highest neighbour, so that a partial that wavers keeps its level."""
    wide = levels.copy()
    np.maximum(wide[1:-1], levels[:-2], out=wide[1:-1])
    np.maximum(wide[:-2], levels[1:-1], out=wide[:-2])
    return wide


def _on_scale(bins: np.ndarray) -> np.ndarray:
    return np.where((bins < 0) | (bins >= BINS), BINS, bins)


def pitch_inputs(levels: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Frames x `PITCH_BINS` x inputs: the levels at and between a pitch's harmonics."""
    near = np.mean([levels[:, frames + shift].T for shift in (-1, 0, 1)], axis=0, dtype=np.float32)
    near = np.maximum(near - near.max(axis=1, keepdims=True), -3.5 * _UNIT) / _UNIT + 2
    places = np.broadcast_to(
        PITCH_BINS.astype(np.float32) / 100 - 2, (len(frames), len(PITCH_BINS))
    )
    return np.dstack([near[:, _on_scale(PITCH_BINS[:, None] + _PITCH_OFFSETS)], places])


def timbre_inputs(
    levels: np.ndarray, wide: np.ndarray, frames: np.ndarray, bins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For pitches at frames: pitches x time x curves, and pitches x facts that do not change.

    The curves are the levels of the harmonics and between them, and each low harmonic's lean. The
    facts are the harmonics' levels at fixed frequencies, which show formants, and the pitch.
    """
    starts = frames[:, None] - SPAN // 2

    def curves(source: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        rows = _on_scale(bins[:, None] + offsets)
        return sliding_window_view(source, SPAN, axis=1)[rows, starts].astype(np.float32)

    harmonics = curves(wide, _HARMONICS)
    middle = slice(SPAN // 2 - 1, SPAN // 2 + 2)
    own = harmonics[:, :6, middle].mean(axis=2).max(axis=1)[:, None, None]
    leans = curves(levels, _FOLLOWED + 1) - curves(levels, _FOLLOWED - 1)
    formants = curves(wide, _offsets(formant_ratios(bins)))[:, :, middle].mean(
        axis=2, keepdims=True
    )

    def relative(values: np.ndarray) -> np.ndarray:
        return np.maximum((values - own) / _UNIT + 1.5, FLOOR)

    changing = [relative(harmonics), relative(curves(levels, _BETWEEN)), np.tanh(leans / 16)]
    places = np.maximum(1 - np.abs(bins[:, None] - np.arange(10, 400, 20)) / 30, 0)
    facts = np.hstack([relative(formants)[:, :, 0], places.astype(np.float32)])
    return np.concatenate(changing, axis=1).transpose(0, 2, 1), facts


def formant_ratios(bins: np.ndarray) -> np.ndarray:
    """For each pitch, the numbers of the harmonics that are nearest to some fixed frequencies."""
    return np.maximum(np.rint(_FORMANTS_HZ / _hz(bins)[:, None]), 1)


def neighbours(bins: np.ndarray, chords: np.ndarray, saliences: np.ndarray) -> np.ndarray:
    """Pitches x intervals: how surely a pitch sounds that many semitones away.

    That tells which harmonics are shared, and whether this is the bass or the melody. `chords` and
    `saliences` have a row for each pitch, with all the pitches of its moment.
    """
    apart = np.rint((chords - bins[:, None]) / BINS_A_KEY).astype(np.intp)
    columns = apart.clip(-_FURTHEST_NEIGHBOUR, _FURTHEST_NEIGHBOUR) + _FURTHEST_NEIGHBOUR
    rows = np.zeros((len(bins), 2 * _FURTHEST_NEIGHBOUR + 1), np.float32)
    np.add.at(rows, (np.arange(len(bins))[:, None], columns), saliences)
    return rows


def drum_inputs(levels: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Frames x values: the mean level of wide bands over time. It passes over narrow partials."""
    first, last = frames.min() - _DRUM_SPAN // 2, frames.max() + _DRUM_SPAN // 2
    sums = np.add.reduceat(levels[:BINS, first:last], _DRUM_BANDS, dtype=np.float32)
    bands = sums / np.diff(_DRUM_BANDS, append=BINS).astype(np.float32)[:, None]
    patches = sliding_window_view(bands, _DRUM_SPAN, axis=1)[:, frames - frames.min()]
    rows = patches.transpose(1, 0, 2).reshape(len(frames), -1)
    return np.maximum(rows - rows.max(axis=1, keepdims=True), -3 * _UNIT) / _UNIT + 1.5


def band_levels(levels: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Frames x the drums' wide bands, in decibels."""
    sums = np.add.reduceat(levels[:BINS, frames], _DRUM_BANDS, dtype=np.float32)
    return sums.T / np.diff(_DRUM_BANDS, append=BINS).astype(np.float32) / LEVELS_A_DB


def is_hum(wide: np.ndarray, frames: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Frames x pitches: whether one is of the mains, and no louder than it nearly always is."""
    rows = _on_scale(bins[..., None] + _HARMONICS[:6])
    floors = np.quantile(wide[:, frames], 0.2, axis=1)[rows]
    strongest = wide[rows, frames[:, None, None]].max(axis=2)
    is_of_mains = np.abs(bins[..., None] - _HUM_BINS).min(axis=2) < 1.6
    return is_of_mains & (strongest - floors.max(axis=2) < _HUM_DB * LEVELS_A_DB)


def strokes(levels: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """From 0 to 1: whether the level changes near each frame. Steady noise is no drum.

    The start and the end of a recording are no change.
    """
    level = levels[_FIRST_STROKE_BIN:BINS].mean(axis=0) / LEVELS_A_DB
    near = frames[:, None] + np.arange(-_DRUM_SPAN // 2, _DRUM_SPAN // 2)
    near = near.clip(frames[0] + 2, max(frames[-1] - 2, frames[0] + STEP))
    return np.interp(np.ptp(level[near], axis=1), _STROKE_DB, (0, 1)).astype(np.float32)
