"""Cut a recording just before each sharp attack, even where hits follow each other closely."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .fourier import hann, magnitude_blocks, padded

Spans = list[tuple[int, int]]


class _Test(NamedTuple):
    """How far a band must rise over its highest level lately, and over a floor."""

    back: int
    rise: float
    floor: float  # below the loudest moment


# Times below are in frames of about a millisecond, and levels in decibels.
_FRAMES_A_SECOND, _WINDOW = 1_000, 4
_BAND_EDGES_HZ = np.array([0, 400, 1_200, 3_000, 6_000, 11_000])
_AHEAD, _GUARD = 10, 2
# A clear attack outlasts the period of the lowest note. A faint one counts only in a beat.
_CLEAR, _FAINT = _Test(36, 8, 36), _Test(8, 3.5, 60)
_BEAT_REACH, _BEAT_ATTACKS = 1_000, 4
_LONE_HIT_DB, _DECAY_DB, _SAME_ATTACK_DB = 18, 4, 9
_CLOSEST, _LEAD = 68, 5
_FOOT, _SURE = 0.3, 3  # an attack has begun at this share of its power, or so far past the test
# How early and how late a span's start may be, and still stand for an attack.
_EARLY, _EARLY_AFTER_SILENCE, _LATE = 55, 30, 25


def cut_at_attacks(samples: np.ndarray, rate: int, spans: Spans) -> Spans:
    """The spans of `split_notes`, with each start moved to its attack, and cut at any other.

    A note with no sharp attack keeps its start.
    """
    if not spans:
        return spans
    hop = round(rate / _FRAMES_A_SECOND)
    powers, starts = _band_powers(samples, rate, hop), np.array(spans)[:, 0]
    attacks = hop * np.maximum(_attacks(powers, starts // hop) - _LEAD, 0)
    joined = {end for _, end in spans} & {start for start, _ in spans}
    firsts, lasts = ([x[side] for x in spans if x[side] not in joined] for side in (0, 1))
    cut = Spans()
    for first, last in zip(firsts, lasts, strict=True):  # each run of sound
        inside = _between(attacks, first - _LATE * hop, last - _LATE * hop)
        edges = inside.tolist()
        if not edges or edges[0] > first + _EARLY_AFTER_SILENCE * hop:
            edges = [first, *(x for x in edges if x > first + _CLOSEST * hop)]
        slurs = _between(starts, first + 1, last).tolist()
        edges += [x for x in slurs if np.abs(inside - x).min(initial=rate) > _EARLY * hop]
        edges.sort()
        if cut and cut[-1][1] > edges[0]:
            cut[-1] = cut[-1][0], edges[0]
        cut += zip(edges, [*edges[1:], last], strict=True)
    return cut


def _between(ordered: np.ndarray, low: int, high: int) -> np.ndarray:
    return ordered[slice(*np.searchsorted(ordered, [low, high]))]


def _band_powers(samples: np.ndarray, rate: int, hop: int) -> np.ndarray:
    """Frames x wide bands. Frame n is centred on sample `n * hop`."""
    size = _WINDOW * hop
    signal = padded((samples - samples.mean()) / np.ptp(samples), size // 2, size // 2)
    edges = np.ceil(_BAND_EDGES_HZ[0.4 * rate > _BAND_EDGES_HZ] * size / rate).astype(int)
    blocks = magnitude_blocks(signal, hann(size), hop)
    return np.vstack([np.add.reduceat(np.square(x), edges, axis=1) for x in blocks])


def _attacks(powers: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The rises that are in a beat, near one of the notes' `starts`, or a second hit by themselves.

    A held note has others, as it swells or when a key clicks.
    """
    powers = np.pad(powers, [(0, 3 * _AHEAD), (0, 0)])
    means = sliding_window_view(powers, _AHEAD, axis=0).mean(axis=2)  # from each frame on
    level = 10 * np.log10(means.sum(axis=1) / means.sum(axis=1).max() + 1e-12)
    clear = _rises(powers, means, _CLEAR)

    def is_second_hit(frame: int) -> bool:
        last = level[max(frame - 2 * _CLOSEST, 0) : max(frame - _AHEAD, 1)]
        coming = level[frame:][:_CLOSEST].max()
        is_after_hit = last[-2 * _AHEAD :].max() < last.max() - _DECAY_DB
        return is_after_hit and -_LONE_HIT_DB < coming < last.max() + _SAME_ATTACK_DB

    return np.array(
        [
            frame
            for frame in _rises(powers, means, _FAINT).tolist()
            if len(_between(clear, frame - _BEAT_REACH, frame + _BEAT_REACH)) >= _BEAT_ATTACKS
            or len(_between(starts, frame - _EARLY, frame + _LATE))
            or (len(_between(clear, frame - _AHEAD, frame + _AHEAD)) and is_second_hit(frame))
        ],
        int,
    )


def _rises(powers: np.ndarray, means: np.ndarray, test: _Test) -> np.ndarray:
    """The frames at which the test is first passed. Of two that are close, the steeper counts."""
    earlier = np.pad(means, [(test.back + _GUARD + _AHEAD, 0), (0, 0)])
    before = sliding_window_view(earlier, test.back + 1, axis=0)[: len(means)].max(axis=2)
    needed = (before + means.max() * 10 ** (-test.floor / 10)) * 10 ** (test.rise / 10)
    excess = (means / needed).max(axis=1)
    firsts = np.flatnonzero(np.diff(excess > 1, prepend=False) & (excess > 1))
    is_free, found = np.ones(len(means), bool), []
    for first in sorted(firsts.tolist(), key=lambda n: -excess[n:][: 2 * _AHEAD].max()):
        if is_free[first]:
            is_free[max(first - _CLOSEST, 0) : first + _CLOSEST] = False
            found.append(_beginning(powers, first, needed[first]))
    return np.sort(np.array(found, int))


def _beginning(powers: np.ndarray, first: int, needed: np.ndarray) -> int:
    """Where a rise begins. A mean shows it up to `_AHEAD` frames early."""
    coming = (powers[first:][: 2 * _AHEAD] / needed).max(axis=1)
    return first + int((coming > np.clip(_FOOT * coming.max(), 1, _SURE)).argmax())
