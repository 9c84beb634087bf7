"""From a recording of any length to the pitches in it, each with its likely instruments."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import soxr

from . import patches
from .definitions import HIDDEN_UNITS, PITCHED
from .networks import Weights, perceptron, sigmoid, timbre_outputs
from .patches import HOP, PITCH_BINS, RATE, SPAN, STEP

VOICES = 6  # the most pitches that are followed at once
LEAST_SALIENCE = 0.15  # of a pitch that is named

_SAME_NOTE_BINS = 3
_BLOCK, _MARGIN = 200 * STEP * HOP, (SPAN // 2 + STEP) * HOP  # samples; a block is 20 s
_QUIET_DB = 40  # further below the loudest moments, nothing counts
_LOUDEST_DECISIONS = 20  # or a twentieth of them, if that is fewer


class Pitches(NamedTuple):
    """What was heard at each decision. The first three arrays have a row of voices for each."""

    keys: np.ndarray  # the pitch, as a MIDI number with a fraction
    presence: np.ndarray  # the probability that a voice's pitch is a note, and no echo or overtone
    shares: np.ndarray  # then, for each of `PITCHED` and `OTHER`, that of its playing that note
    drums: np.ndarray  # the probability of a drum stroke nearby
    level: np.ndarray  # of the strongest partial, in decibels

    def part(self, decisions: slice | np.ndarray) -> "Pitches":
        return Pitches(*(each[decisions] for each in self))


def audible(pitches: Pitches) -> np.ndarray:
    """Whether each decision is loud enough to count."""
    loudest = np.sort(pitches.level)[-min(len(pitches.level) // 20, _LOUDEST_DECISIONS) - 1]
    return pitches.level > loudest - _QUIET_DB


class PitchTracker:
    """Takes the mono pieces of a recording, and holds only a block of it at a time.

    With `keeps_timbre`, `timbre` gains a row for each decision: the most that each of the naming
    network's last hidden units gives to any pitch, and then the levels of wide bands.
    """

    def __init__(self, rate: int, weights: Weights, keeps_timbre: bool = False) -> None:
        self.timbre: list[np.ndarray] | None = [] if keeps_timbre else None
        self._resampler, self._weights = soxr.ResampleStream(rate, RATE, 1), weights
        self._held = np.zeros(_MARGIN, np.float32)  # blocks share a margin at each end
        self._parts: list[Pitches] = []

    def add(self, piece: np.ndarray, is_last: bool = False) -> None:
        self._held = np.concatenate([self._held, self._resampler.resample_chunk(piece, is_last)])
        while len(self._held) > _BLOCK + 2 * _MARGIN:
            self._track(self._held[: _BLOCK + 2 * _MARGIN])
            self._held = self._held[_BLOCK:]

    def passing(self, pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Add each piece on its way to another reader."""
        for piece in pieces:
            self.add(np.ascontiguousarray(piece))
            yield piece

    def finish(self) -> Pitches:
        self.add(np.zeros(0, np.float32), is_last=True)
        self._track(np.pad(self._held, (0, _MARGIN)))
        return Pitches(*map(np.concatenate, zip(*self._parts, strict=True)))

    def _track(self, samples: np.ndarray) -> None:
        weights = self._weights
        scale = max(float(np.abs(samples).max()), 1e-30)
        levels, top = patches.spectrogram(samples / np.float32(scale))
        frames = np.arange(_MARGIN, len(samples) - _MARGIN, STEP * HOP) // HOP
        level = (
            top
            + 20 * np.log10(scale)
            + (levels[:, frames].max(axis=0) - 255.0) / patches.LEVELS_A_DB
        )
        chords, saliences = likeliest_pitches(levels, frames, weights)
        wide = patches.widened(levels)
        saliences[patches.is_hum(wide, frames, chords)] = 0
        presence = np.zeros(chords.shape, np.float32)
        shares = np.zeros((*chords.shape, len(PITCHED) + 1), np.float16)
        units = np.zeros((len(frames), HIDDEN_UNITS), np.float32)
        if (is_named := saliences > LEAST_SALIENCE).any():
            rows, bins = np.nonzero(is_named)[0], chords[is_named]
            curves, facts = patches.timbre_inputs(levels, wide, frames[rows], bins)
            around = patches.neighbours(bins, chords[rows], saliences[rows])
            outputs, hidden = timbre_outputs(weights, curves, np.hstack([facts, around]))
            presence[is_named] = sigmoid(outputs[:, -1])
            odds = np.exp(outputs[:, :-1] - outputs[:, :-1].max(axis=1, keepdims=True))
            shares[is_named] = odds / odds.sum(axis=1, keepdims=True)
            if self.timbre is not None:
                named, firsts = np.unique(rows, return_index=True)
                units[named] = np.maximum.reduceat(hidden * presence[is_named][:, None], firsts)
        drums = sigmoid(perceptron(weights, "drums", patches.drum_inputs(levels, frames))[:, 0])
        drums *= patches.strokes(levels, frames)
        keys = (patches.LOWEST_KEY + chords / patches.BINS_A_KEY).astype(np.float32)
        self._parts.append(Pitches(keys, presence, shares, drums, level))
        if self.timbre is not None:
            self.timbre.append(np.hstack([units, patches.band_levels(levels, frames)]))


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
