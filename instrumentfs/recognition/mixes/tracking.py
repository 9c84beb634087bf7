"""From a recording of any length to the pitches in it, each with its likely instruments."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from ..network import log_softmax
from . import patches
from .networks import PITCHED, Weights, perceptron, sigmoid, timbre_outputs
from .patches import HOP, PITCH_BINS, RATE, SPAN, STEP
from .pooling import Pitches

VOICES = 6  # the most pitches that are followed at once
LEAST_SALIENCE = 0.15  # of a pitch that is named

_SAME_NOTE_BINS = 3
_BLOCK, _MARGIN = 200 * STEP * HOP, (SPAN // 2 + STEP) * HOP  # samples; a block is 20 s


class PitchTracker:
    """Takes the mono pieces of a recording, and holds only a block of it at a time."""

    def __init__(self, rate: int, weights: Weights) -> None:
        self._resampler, self._weights = soxr.ResampleStream(rate, RATE, 1), weights
        self._held = np.zeros(_MARGIN, np.float32)  # blocks share a margin at each end
        self._parts: list[tuple[np.ndarray, ...]] = []

    def add(self, piece: np.ndarray, is_last: bool = False) -> None:
        self._held = np.concatenate([self._held, self._resampler.resample_chunk(piece, is_last)])
        while len(self._held) > _BLOCK + 2 * _MARGIN:
            self._parts.append(_track_block(self._held[: _BLOCK + 2 * _MARGIN], self._weights))
            self._held = self._held[_BLOCK:]

    def passing(self, pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Add each piece on its way to another reader."""
        for piece in pieces:
            self.add(np.ascontiguousarray(piece))
            yield piece

    def finish(self) -> Pitches:
        self.add(np.zeros(0, np.float32), is_last=True)
        self._parts.append(_track_block(np.pad(self._held, (0, _MARGIN)), self._weights))
        return Pitches(*map(np.concatenate, zip(*self._parts, strict=True)))


def track_pitches(samples: np.ndarray, rate: int, weights: Weights) -> Pitches:
    tracker = PitchTracker(rate, weights)
    tracker.add(np.ascontiguousarray(samples, np.float32))
    return tracker.finish()


def likeliest_pitches(
    levels: np.ndarray, frames: np.ndarray, weights: Weights
) -> tuple[np.ndarray, np.ndarray]:
    """Frames x `VOICES`: the bins at which the salience peaks, and the salience there."""
    salience = perceptron(weights, "pitch", patches.pitch_inputs(levels, frames))[..., 0]
    padded = np.pad(salience, [(0, 0), (_SAME_NOTE_BINS,) * 2], constant_values=-np.inf)
    nearby = [padded[:, n : n + len(PITCH_BINS)] for n in range(2 * _SAME_NOTE_BINS + 1)]
    peaks = np.where(salience >= np.max(nearby, axis=0), sigmoid(salience), 0)
    best = np.argpartition(-peaks, VOICES, axis=1)[:, :VOICES]
    return PITCH_BINS[best], np.take_along_axis(peaks, best, axis=1)


def _track_block(samples: np.ndarray, weights: Weights) -> tuple[np.ndarray, ...]:
    scale = max(float(np.abs(samples).max()), 1e-30)
    levels, top = patches.spectrogram(samples / np.float32(scale))
    frames = np.arange(_MARGIN, len(samples) - _MARGIN, STEP * HOP) // HOP
    level = (
        top + 20 * np.log10(scale) + (levels[:, frames].max(axis=0) - 255.0) / patches.LEVELS_A_DB
    )
    chords, saliences = likeliest_pitches(levels, frames, weights)
    wide = patches.widened(levels)
    saliences[patches.is_hum(wide, frames, chords)] = 0
    presence = np.zeros(chords.shape, np.float32)
    shares = np.zeros((*chords.shape, len(PITCHED) + 1), np.float16)
    if (is_named := saliences > LEAST_SALIENCE).any():
        rows, bins = np.nonzero(is_named)[0], chords[is_named]
        curves, facts = patches.timbre_inputs(levels, wide, frames[rows], bins)
        around = patches.neighbours(bins, chords[rows], saliences[rows])
        outputs = timbre_outputs(weights, curves, np.hstack([facts, around]))
        presence[is_named] = sigmoid(outputs[:, -1])
        shares[is_named] = np.exp(log_softmax(outputs[:, :-1]))
    drums = sigmoid(perceptron(weights, "drums", patches.drum_inputs(levels, frames))[:, 0])
    return presence, shares, drums * patches.strokes(levels, frames), level
