"""A whole sound as one row of numbers: its shape in time, its rhythm, and its notes' mean timbre.

A stored categoriser reads these values, so a change to any of them needs a new `PROFILE_VERSION`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from ...audio.condition import RATE, Note
from ...audio.fourier import hann, magnitudes, padded
from ..notes import NoteEvent, note_weights
from .tempo import Tempo, loop_tempo

FRAME_RATE, _WINDOW, _FEWEST_FRAMES = 100, 512, 16
_LONGEST_SECONDS = 6  # a longer sound counts as this long, so that length alone decides nothing
_BAND_EDGES = np.unique(np.geomspace(1, 187, 32).astype(int)) - 1  # in bins of 86 Hz
_BANDS = np.eye(len(_BAND_EDGES) - 1, dtype=np.float32).repeat(np.diff(_BAND_EDGES), axis=1)
_MODULATION_HZ = np.array([0.4, 1, 2, 3.5, 6, 10, 17, 30, 50])
_CHORD_SIZE = 16_384
_CHORD_BINS = np.arange(34, 750)  # 90 Hz to 2 kHz
_THIRD_OF_SEMITONE = np.rint(36 * np.log2(_CHORD_BINS)).astype(int) % 36


class Profile(NamedTuple):
    """With what was measured on the way to it."""

    values: np.ndarray
    onsets: np.ndarray  # their strength in each frame
    bpm: float  # if it is a loop
    brightness: float  # the centroid of the mean spectrum, in Hz


def sound_profile(
    whole: Note, seconds: float, notes: list[NoteEvent], broad: np.ndarray
) -> Profile:
    """`whole` is trimmed of silence, `seconds` is not, and `broad` has each note's features."""
    hop = RATE // FRAME_RATE
    samples = padded(whole.samples, _WINDOW, max(_FEWEST_FRAMES * hop - len(whole.samples), 0))
    spectra = magnitudes(samples, hann(_WINDOW), hop)
    spectrum = np.einsum("ft->f", spectra)
    centroid = spectrum @ np.arange(len(spectrum)) / spectrum.sum() * RATE / _WINDOW
    bands = _BANDS @ spectra[: _BAND_EDGES[-1]]
    bands /= bands.max() + np.float32(1e-20)
    envelope = bands.sum(axis=0) + np.float32(1e-4)
    envelope /= envelope.max()
    roots = np.sqrt(bands)
    onsets = np.maximum(roots[:, 1:] - roots[:, :-1], 0).sum(axis=0)
    middle = np.sort(onsets)[(len(onsets) - 1) // 2 : len(onsets) // 2 + 1]  # np.median is slow
    onsets = np.maximum(onsets - middle.sum() / len(middle), 0)
    tempo = loop_tempo(onsets, FRAME_RATE, seconds)
    cepstra = _cosines() @ np.log(bands + np.float32(2e-3))
    weights = note_weights(notes) + 1e-30
    weights /= weights.sum()
    parts = [
        _extent(whole, seconds),
        _envelope_shape(envelope),
        _colour(cepstra, envelope),
        _rhythm(onsets, roots, tempo, seconds),
        _harmony(whole.samples, envelope),
        _melody(notes, weights),
        np.einsum("n,nf->f", weights, broad),
    ]
    return Profile(np.concatenate(parts).astype(np.float16), onsets, tempo.bpm, float(centroid))


def _extent(whole: Note, seconds: float) -> np.ndarray:
    """How long it sounds, and the silence before and after. A loop has little."""
    sounding = len(whole.samples) / RATE
    after = max(seconds - sounding - whole.lead_in, 0)
    return np.log(np.minimum([sounding, whole.lead_in, after], [_LONGEST_SECONDS, 0.3, 0.5]) + 0.02)


def _means(values: np.ndarray, n_parts: int) -> np.ndarray:
    """The mean of each of some equal parts."""
    edges = np.arange(n_parts + 1) * len(values) // n_parts
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)


def _envelope_shape(envelope: np.ndarray) -> np.ndarray:
    """The level in each eighth and at both ends, how often it is loud, and how much it rises."""
    ends = envelope[1:4].max(), envelope[-4:].mean()
    loud = [np.count_nonzero(envelope > level) / len(envelope) for level in (0.5, 0.2, 0.05)]
    smooth = np.convolve(np.sqrt(envelope), np.full(5, 0.2), "valid")
    rises = np.maximum(smooth[4:] - smooth[:-4], 0).sum()
    peak = float(envelope.argmax())
    levels = np.log(np.concatenate([_means(envelope, 8), ends]) + 3e-3)
    return np.concatenate([levels, loud, [peak / len(envelope)], np.log1p([peak, min(rises, 40)])])


def _colour(cepstra: np.ndarray, envelope: np.ndarray) -> np.ndarray:
    """The mean spectrum, and how far and how fast it moves. Speech moves at a few hertz."""
    weights = envelope / envelope.sum()
    mean = cepstra @ weights
    centred = cepstra - mean[:, None]
    moves = [np.abs(centred) @ weights]
    for lag in (2, 8):
        both = np.minimum(envelope[lag:], envelope[:-lag])
        moves.append(np.abs(cepstra[:, lag:] - cepstra[:, :-lag]) @ both / both.sum())
    size = scipy.fft.next_fast_len(max(len(envelope), 3 * FRAME_RATE), real=True)
    power = np.square(np.abs(scipy.fft.rfft(centred[:6] * np.sqrt(weights), size)))
    edges = (_MODULATION_HZ[:-1] * size / FRAME_RATE).astype(int)
    modulation = np.add.reduceat([power[0], power[1:].sum(axis=0)], edges, axis=1) / size
    drift = _means(centred[1] * envelope, 4) / _means(envelope, 4)
    return np.concatenate([mean, np.log(np.ravel(moves) + 0.02), *np.log(modulation + 1e-3), drift])


def _rhythm(onsets: np.ndarray, roots: np.ndarray, tempo: Tempo, seconds: float) -> np.ndarray:
    """How sharp and regular the onsets are, and how like itself the sound is some beats later."""
    later = onsets[10:] if len(onsets) > 10 else onsets  # the first attack is no rhythm
    beats = tempo.bpm * seconds / 60
    is_cut = abs(beats - round(beats)) < 1e-3
    centred = roots - roots.mean(axis=1, keepdims=True)
    centred = centred[:, 2:] - centred[:, :-2]
    repeats = []
    for lag in np.rint(np.array([0.5, 1, 2, 4]) * 60 / tempo.bpm * FRAME_RATE).astype(int):
        one, other = centred[:, lag:], centred[:, : max(centred.shape[1] - lag, 0)]
        squares = np.einsum("ij,ij->", one, one) + np.einsum("ij,ij->", other, other)
        repeats.append(2 * np.einsum("ij,ij->", one, other) / (squares + 1e-2))
    # Among many onsets, a good fit is no accident.
    n_onsets = min(onsets.sum() ** 2 / (onsets @ onsets + 1e-9), 150)
    strengths = np.array([tempo.strength, tempo.cut_strength, tempo.free_strength])
    sizes = [later.mean(), later.max(), later.std(), onsets.max(), n_onsets]
    return np.concatenate(
        [
            np.log(np.array(sizes) + 3e-3),
            strengths,
            strengths * np.sqrt(n_onsets),
            [is_cut, is_cut and round(beats) in (4, 8, 16, 32)],
            [tempo.strength / (tempo.free_strength + 1e-3)],
            repeats,
        ]
    )


def _harmony(samples: np.ndarray, envelope: np.ndarray) -> np.ndarray:
    """The strengths of the pitch classes where it is first loud, in order, and their intervals."""
    start = int((envelope > 0.6).argmax()) * (RATE // FRAME_RATE)
    part = samples[max(min(start, len(samples) - _CHORD_SIZE), 0) :][:_CHORD_SIZE]
    taper = hann(_CHORD_SIZE)
    if len(part) < _CHORD_SIZE:
        taper = taper[(np.arange(len(part)) * (_CHORD_SIZE / len(part))).astype(int)]
    heights = np.abs(scipy.fft.rfft(part * taper, _CHORD_SIZE)[_CHORD_BINS]) + 1e-9
    thirds = np.bincount(_THIRD_OF_SEMITONE, np.square(heights / heights.max()), 36)
    classes = np.sqrt(
        thirds.take(np.arange(-1, 35) + thirds.argmax(), mode="wrap").reshape(12, 3).sum(axis=1)
    )
    classes /= classes.max()
    ranked = np.sort(classes)[::-1]
    clear = np.maximum(classes - ranked[8], 0)
    intervals = np.correlate(np.concatenate([clear, clear]), clear)[1:7]
    in_tune = thirds.reshape(12, 3).sum(axis=0).max() / thirds.sum()
    return np.concatenate([np.log(ranked[1:10] + 0.01), np.sqrt(intervals), [in_tune]])


def _melody(notes: list[NoteEvent], weights: np.ndarray) -> np.ndarray:
    """How many notes there are, how long, and whether their pitches vary and are in one tuning."""
    lengths = np.log([min(note.end - note.start, _LONGEST_SECONDS) for note in notes])
    keys = 12 * np.log2([note.hz or 1 for note in notes])
    pitched = weights * (keys > 0)
    centre = pitched @ keys / (pitched.sum() + 1e-9)
    spread = pitched @ np.minimum(np.abs(keys - centre), 7)
    in_tune = abs(pitched @ np.exp(2j * np.pi * keys))
    counts = np.log([min(len(notes), 12), min(1 / (weights @ weights), 12)])
    return np.array([*counts, weights @ lengths, lengths.std(), pitched.sum(), spread, in_tune])


@cache
def _cosines() -> np.ndarray:
    """The cosine transform from the bands to twelve cepstral coefficients."""
    return scipy.fft.dct(np.eye(len(_BANDS)), norm="ortho", axis=0)[:12].astype("f4")
