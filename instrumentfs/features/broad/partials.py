"""A note's pitch from YIN, checked against the peaks of its spectrum.

YIN needs a periodic wave. A piano's lowest strings are too inharmonic for it, its highest are
masked by the hammer's noise, and the partials of a bar are not harmonic.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from ...audio.condition import RATE, Note
from ..pitch import HIGHEST_HZ, LOWEST_HZ, Pitch, estimate_pitch

_LENGTH = 16_384
_BIN_HZ = RATE / _LENGTH
_FLOOR_EDGES = np.unique(np.rint(np.geomspace(60, 4_000, 22) - 59).astype(int))  # in bins
_FLOOR_BANDS = list(zip(_FLOOR_EDGES.tolist(), _FLOOR_EDGES[2:].tolist(), strict=False))
_NOISE_DB = 11  # the peaks of noise stand this far above its median
_MOST_PARTIALS, _LEADING = 40, 6
# Partial n lies at n * sqrt(1 + stiffness * n**2). Each number is tried with each stiffness.
_STIFFNESS = np.repeat([0, 0.7e-4, 1.4e-4, 2.2e-4, 3.2e-4, 4.5e-4], 12)
_NUMBERS = np.resize(np.arange(1, 13), len(_STIFFNESS))
_RATIOS = _NUMBERS * np.sqrt(1 + _STIFFNESS * _NUMBERS**2)
_CLEAN_APERIODICITY = 0.01
_CLEAR_FIT = 0.42


class Partials(NamedTuple):
    """The peaks of a spectrum, clearest first."""

    hz: np.ndarray
    weights: np.ndarray


class FoundPitch(NamedTuple):
    """`fit` is how well the harmonics of the pitch match the partials, from 0 to 1."""

    pitch: Pitch
    fit: float
    partials: int

    @property
    def is_clear(self) -> bool:
        return self.pitch.is_clear or self.fit > _CLEAR_FIT


def find_pitch(note: Note) -> FoundPitch:
    """YIN's pitch, unless another explains the partials much better."""
    periodic = estimate_pitch(note)
    partials = find_partials(note)
    if not len(partials.hz):
        return FoundPitch(periodic, 0.0, 0)
    candidates = partials.hz[:_LEADING, None] / _RATIOS
    stiffness = np.concatenate([[0], *[_STIFFNESS] * len(candidates)])
    candidates = np.append(periodic.hz, candidates)
    fits = _fits(partials, candidates, stiffness)
    if not periodic.is_clear:  # then the partials place the same pitch more exactly
        fits[0] = 0
    fits[(candidates < LOWEST_HZ) | (candidates > 1.03 * HIGHEST_HZ)] = 0
    best = int(fits.argmax())
    margin = 0.15 if periodic.is_clear else 0
    if periodic.aperiodicity < _CLEAN_APERIODICITY:
        margin = 0.3
    is_same = abs(np.log2(candidates[best] / periodic.hz)) < 0.04 and periodic.aperiodicity < 0.1
    if is_same or fits[best] <= fits[0] + margin:
        best = 0
    pitch = periodic._replace(hz=float(candidates[best]))
    return FoundPitch(pitch, float(fits[best]), len(partials.hz))


def find_partials(note: Note) -> Partials:
    """The peaks that stand out of the noise in 0.37 s from where the note gets loud."""
    sizes = np.abs(note.samples)
    start = int((sizes > 0.25 * sizes.max()).argmax())
    signal = note.samples[start : start + _LENGTH]
    spectrum = scipy.fft.rfft(signal * _window(len(signal)), _LENGTH)[: _FLOOR_EDGES[-1]]
    levels = 20 * np.log10(np.abs(spectrum) + 1e-9)
    levels = np.maximum(levels - levels.max(), -70)
    floors = [np.sort(levels[low:high])[(high - low) // 3] + 2 for low, high in _FLOOR_BANDS]

    inner = levels[1:-1]
    bins = 1 + np.flatnonzero((inner > levels[:-2]) & (inner >= levels[2:]) & (inner > -50))
    prominence = levels[bins] - np.interp(bins, _FLOOR_EDGES[1:-1], floors)
    weights = np.clip(prominence - _NOISE_DB, 0, 28) ** 2 / 20 * 10 ** (levels[bins] / 40)
    n_peaks = min(np.count_nonzero(weights), 3 * _MOST_PARTIALS)
    order = np.argsort(-weights, kind="stable")[:n_peaks]
    bins, weights = bins[order], weights[order]
    # Vibrato and beating split a partial into several peaks, of which one will do.
    is_near = np.abs(bins[:, None] - bins) < np.maximum(0.02 * bins, 4)
    kept = np.flatnonzero(~np.tril(is_near, -1).any(axis=1))[:_MOST_PARTIALS]
    bins, weights = bins[kept], weights[kept]
    below, at, above = (levels[bins + step] for step in (-1, 0, 1))
    return Partials((bins + 0.5 * (below - above) / (below - 2 * at + above)) * _BIN_HZ, weights)


@lru_cache(maxsize=2)
def _window(length: int) -> np.ndarray:
    return np.hanning(length).astype(np.float32)


def _fits(partials: Partials, candidates: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    """The share of the partials that each candidate explains, penalised for missing harmonics."""
    ratios = partials.hz / candidates[:, None]
    numbers = ratios * np.sqrt(2 / (1 + np.sqrt(1 + 4 * stiffness[:, None] * ratios**2)))
    nearest = np.maximum(np.rint(numbers), 1)
    matches = np.exp(-np.square((numbers - nearest) / np.minimum(0.03 * nearest, 0.14)))
    weights = matches * partials.weights
    explained = weights.sum(axis=1) / (partials.weights.sum() + 2)
    # Most harmonics up to 1.3 times the mean matched harmonic number should be present.
    reach = (weights * nearest).sum(axis=1) / (weights.sum(axis=1) + 1e-9)
    reach = np.maximum(np.rint(1.3 * reach), 1)
    found = (matches * (nearest <= reach[:, None])).sum(axis=1)
    return explained * np.sqrt(np.minimum(found / reach, 1)) * (1 - 40 * stiffness)
