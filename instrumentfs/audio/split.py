"""Find the notes in a recording of one instrument."""

from functools import reduce
from itertools import pairwise

import numpy as np
import soxr

from .fourier import magnitudes, padded
from .limits import MIN_NOTE_SECONDS

# Times below are in frames of 10 ms, and levels in decibels.
_RATE, _HOP, _WINDOW = 12_800, 128, 1024
_FRAMES_PER_SECOND = _RATE // _HOP
_BLOCK_FRAMES = 512
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_BANDS = np.unique(np.geomspace(2, _WINDOW // 2, 320).astype(int))  # a bin, or 0.3 semitone
# For each offset into a band: the first band that is wide enough, and the bins from there on.
_LAST_BINS = np.append(_BANDS[1:] - 1, _WINDOW // 2)
_STEPS = [
    (
        first := int((_BANDS + step <= _LAST_BINS).argmax()),
        np.minimum(_BANDS + step, _LAST_BINS)[first:],
    )
    for step in range(1, (_LAST_BINS - _BANDS).max() + 1)
]
_NARROW_BANDS = int(np.searchsorted(_BANDS, 40))  # from here up, a bin is under half a semitone

_RANGE_DB = 48  # sound further below the loudest frame is silence
_SOFTEST_SOUND_DB = 24  # sound closer to it is not the noise floor, unless it is hiss
_LOUDEST_HISS_DB = 10
_HISS_FLATNESS = 0.75  # the spectral flatness above which the noise floor is hiss
_QUIETEST_NOTE_DB = 36  # a note comes at least this close to the loudest frame
_OVER_FLOOR_DB = 5
_LONGEST_GAP = 3
_SHORTEST_NOTE = 9
_SCOOP = 18  # a note after silence may take this long to find its pitch

_LOOK_BACK, _SKIP, _LOOK_AHEAD = 10, 3, 6
_BEFORE, _AFTER = _LOOK_BACK + _SKIP, _SKIP + _LOOK_AHEAD
_NEW_SPECTRUM = 0.3
_ALL_NEW_SPECTRUM = 0.55
_DIP_DB = 9
_RELEASE_DB = 12


def split_notes(samples: np.ndarray, rate: int) -> list[tuple[int, int]]:
    """Each note's first sample and the one after its last, in order. Empty for silence.

    Notes are separated by silence, by a dip in level before a new attack, or by new partials, as in
    a slur. `samples` are mono, and their level does not matter.
    """
    if len(samples) < MIN_NOTE_SECONDS * rate:
        return []
    if (span := float(samples.max()) - float(samples.min())) < 1e-30:
        return []
    signal = np.asarray(samples, np.float32) * np.float32(1 / span)
    signal -= signal.mean()
    level = _level(signal, rate)
    # With this padding, transform `_BEFORE + n` is centred on the start of frame n.
    margins = _BEFORE * _HOP + _WINDOW // 2, (_AFTER + 2) * _HOP + _WINDOW
    signal = padded(soxr.resample(signal, rate, _RATE, quality="LQ"), *margins)
    novelty = _novelty(signal, len(level))
    notes: list[tuple[int, int]] = []
    for start, end in _sounding(level, _silence_threshold(level, signal)):
        onsets = _onsets(level[start:end], novelty[start:end])
        notes += pairwise([start, *(start + onset for onset in onsets), end])
    edges = np.minimum(np.array(notes, np.int64) * rate // _FRAMES_PER_SECOND, len(samples))
    return [(start, end) for start, end in edges.tolist() if end - start >= MIN_NOTE_SECONDS * rate]


def _level(signal: np.ndarray, rate: int) -> np.ndarray:
    """The power of each frame and its neighbours, less any drift, relative to the loudest."""
    starts = np.arange(-(-len(signal) * _FRAMES_PER_SECOND // rate)) * rate // _FRAMES_PER_SECOND
    sizes, sums, squares = (
        np.convolve(totals, np.ones(3))[1:-1]
        for totals in (
            np.diff(starts, append=len(signal)),
            np.add.reduceat(signal, starts),
            np.add.reduceat(np.square(signal), starts),
        )
    )
    power = np.maximum(squares / sizes - np.square(sums / sizes), 1e-12)
    return 10 * np.log10(power / power.max())


def _band_peaks(signal: np.ndarray, first: int, frames: int) -> np.ndarray:
    """The highest magnitude in each band, as bands x frames."""
    spectra = magnitudes(signal[first * _HOP :][: (frames - 1) * _HOP + _WINDOW], _TAPER, _HOP)
    peaks = spectra[_BANDS]
    for band, bins in _STEPS:
        np.maximum(peaks[band:], spectra[bins], out=peaks[band:])
    return peaks


def _novelty(signal: np.ndarray, count: int) -> np.ndarray:
    """The share of the spectrum just after each frame that was not there just before it."""
    blocks = []
    for first in range(0, count, _BLOCK_FRAMES):
        size = min(_BLOCK_FRAMES, count - first)
        peaks = _band_peaks(signal, first, _BEFORE + size + _AFTER)
        old = reduce(
            np.maximum, [peaks[:, lag : lag + size] for lag in range(0, _LOOK_BACK + 1, 2)]
        )
        lags = range(_BEFORE + _SKIP, _BEFORE + _AFTER + 1, 3)
        new = reduce(np.minimum, [peaks[:, lag : lag + size] for lag in lags])
        total = new.sum(axis=0) + 1e-9
        swell = np.maximum(total / (old.sum(axis=0) + 1e-9), 1)  # a crescendo is not an onset
        # Nor is a partial that a vibrato or a scoop has moved into the next band.
        sides = np.maximum(old[_NARROW_BANDS - 1 : -2], old[_NARROW_BANDS + 1 :])
        np.maximum(old[_NARROW_BANDS:-1], sides, out=old[_NARROW_BANDS:-1])
        old *= swell
        blocks.append((np.maximum(new, old) - old).sum(axis=0) / total)
    return np.concatenate(blocks)


def _silence_threshold(level: np.ndarray, signal: np.ndarray) -> float:
    """The level under which nothing is being played."""
    floor = float(np.interp((len(level) - 1) / 10, np.arange(len(level)), np.sort(level)))
    quiet = np.flatnonzero(level <= floor)
    starts = (_BEFORE + quiet[:: len(quiet) // 16 + 1]) * _HOP
    joined = np.concatenate([signal[start : start + _WINDOW] for start in starts.tolist()])
    spectrum = magnitudes(joined, _TAPER, _WINDOW)[4:300].mean(axis=1) + 1e-9
    is_hiss = np.exp(np.log(spectrum).mean()) > _HISS_FLATNESS * spectrum.mean()
    highest = -_LOUDEST_HISS_DB if is_hiss and floor < -_LOUDEST_HISS_DB else -_SOFTEST_SOUND_DB
    return min(max(floor + _OVER_FLOOR_DB, -_RANGE_DB), highest)


def _sounding(level: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """Runs of frames that stand out from the silence or the noise floor."""
    loud = np.flatnonzero(level > threshold)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_GAP + 1) + 1)
    needed = max(0.75 * threshold, -_QUIETEST_NOTE_DB)  # not a tail that hovers at the threshold
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if level[run].max() > needed]


def _onsets(level: np.ndarray, novelty: np.ndarray) -> list[int]:
    """The frames inside one run of sound at which a further note starts."""
    reach = _SHORTEST_NOTE
    # A row of frame indices for each shift, up to twice the reach either way, clipped at the ends.
    shifts = np.arange(-2 * reach, 2 * reach + 1)[:, None] + np.arange(len(level))
    around = novelty.take(shifts[reach:-reach], mode="clip").max(axis=0)
    slurred = (novelty >= _NEW_SPECTRUM) & (novelty == around)

    ahead = level.take(shifts[2 * reach :], mode="clip")
    coming = ahead[:reach].max(axis=0)
    lowest = level <= level.take(shifts[2 * reach - 4 : 2 * reach + 5], mode="clip").min(axis=0)
    struck = lowest & (coming - level >= _DIP_DB)

    onsets = [0]
    for frame in np.flatnonzero(slurred | struck).tolist():
        if min(frame - onsets[-1], len(level) - frame) < _SHORTEST_NOTE:
            continue
        peak = level[onsets[-1] : frame].max()
        is_ghost_note = struck[frame] and around[frame] >= _ALL_NEW_SPECTRUM
        is_release = ahead[_SKIP:, frame].max() < peak - _RELEASE_DB and not is_ghost_note
        is_same_attack = peak < coming[frame] - _DIP_DB and peak - level[frame] < _DIP_DB
        is_scoop = frame < _SCOOP and not struck[frame]
        if not (is_release or is_same_attack or is_scoop):
            onsets.append(frame)
    return onsets[1:]
