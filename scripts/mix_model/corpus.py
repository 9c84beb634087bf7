"""Many short performances as one spectrogram, with the truth at each decision."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from instrumentfs.features.mix import patches
from instrumentfs.features.mix.networks import Weights
from instrumentfs.features.mix.patches import BINS_A_KEY, LOWEST_KEY, SPAN, STEP
from instrumentfs.features.mix.tracking import LEAST_SALIENCE, likeliest_pitches

from .ensembles import NAMES, Performance

_MOST_SOUNDING = 8
_NEAR_STROKE = 9  # frames
_AT_ONCE = 128


class Clip(NamedTuple):
    """`bins` and `names` are decisions x sounding notes, with NaN bins where there are fewer."""

    levels: np.ndarray
    frames: np.ndarray
    bins: np.ndarray
    names: np.ndarray
    drums: np.ndarray
    sources: set[str]


def clip_of(played: Performance) -> Clip:
    levels = patches.spectrogram(played.samples)[0]
    frames = np.arange(SPAN // 2, len(played.strokes) - SPAN // 2, 2 * STEP)
    keys = np.pad(played.keys[:, frames].T, [(0, 0), (0, _MOST_SOUNDING)], constant_values=np.nan)
    order = np.argsort(keys, axis=1)[:, :_MOST_SOUNDING]
    bins = (np.take_along_axis(keys, order, axis=1) - LOWEST_KEY) * BINS_A_KEY
    names = np.pad(played.names, (0, _MOST_SOUNDING))[order]
    drums = np.convolve(played.strokes, np.ones(2 * _NEAR_STROKE + 1), "same")[frames] > 0
    return Clip(levels, frames, bins.astype("f4"), names.astype("i1"), drums, played.sources)


class Candidates(NamedTuple):
    """The pitches that are put to the timbre network. `shares` are 0 for one that is no note."""

    decisions: np.ndarray
    bins: np.ndarray
    chords: np.ndarray  # all the pitches that were proposed with it
    saliences: np.ndarray  # of those
    shares: np.ndarray


class Corpus:
    def __init__(self, clips: Iterable[Clip]) -> None:
        levels, frames, bins, names, drums, self._sources = zip(*clips, strict=True)
        starts = np.cumsum([0, *(each.shape[1] for each in levels[:-1])])
        self.levels = np.hstack(levels)
        self.wide = patches.widened(self.levels)
        self.frames = np.concatenate([start + x for start, x in zip(starts, frames, strict=True)])
        self.bins, self.names, self.drums = map(np.concatenate, (bins, names, drums))
        self._clips = np.repeat(np.arange(len(frames)), list(map(len, frames)))

    def without(self, sources: Collection[str]) -> np.ndarray:
        """The decisions of the performances in which none of these sources plays."""
        return np.flatnonzero(np.array([x.isdisjoint(sources) for x in self._sources])[self._clips])

    def candidates(self, decisions: np.ndarray, weights: Weights) -> Candidates:
        """What the pitch network proposes, each with the instruments that truly play it."""
        parts = []
        for part in np.array_split(decisions, len(decisions) // _AT_ONCE + 1):
            chords, saliences = likeliest_pitches(self.levels, self.frames[part], weights)
            at, voices = np.nonzero(saliences > LEAST_SALIENCE)
            rows, bins = part[at], chords[at, voices]
            plays = np.abs(self.bins[rows] - bins[:, None]) <= BINS_A_KEY / 2
            counts = (plays[..., None] * np.eye(len(NAMES), dtype="f4")[self.names[rows]]).max(
                axis=1
            )
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            parts.append((rows, bins, chords[at].astype("i2"), saliences[at], shares))
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))
