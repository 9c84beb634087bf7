"""The notes of a recording: finding them, weighing them, and measuring their defects."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..audio.attacks import Spans, cut_at_attacks
from ..audio.condition import RATE, Note
from ..audio.fourier import hann, magnitudes
from ..audio.split import split_notes
from ..features.broad.cleaning import without_hum
from ..features.pipeline import Audio, Segment

FULL_NOTE_SECONDS = 1.0  # a longer note gets no more weight

_WINDOW_SECONDS = 40  # a longer recording is split a window at a time
_POOLED_PER_SECOND, _ALWAYS_POOLED = 1, 8
_LEAD_IN_SECONDS = 0.15
_AT_PEAK = 0.985
_NOISE_WINDOW, _NOISE_SECONDS = 4096, 2
_OCTAVES = (20, 80, 160, 320, 640, 1280)  # bins: from 215 Hz to 14 kHz


class NoteEvent(NamedTuple):
    """One note of a recording."""

    start: float  # in seconds
    end: float
    peak: float  # as it was recorded
    hz: float | None  # None without a clear pitch
    clipped: float = 0.0  # the share of its loud samples that are clipped
    noise: float = -90.0  # the steady noise, in dB


def note_weights(notes: list[NoteEvent]) -> np.ndarray:
    """Each note's weight in its recording's answer, up to 1: long and loud notes weigh most."""
    seconds = np.array([note.end - note.start for note in notes])
    return _weights(seconds, np.array([note.peak for note in notes]))


def find_notes(audio: Audio, *, every_note: bool, ignore_hum: bool) -> Iterator[Segment]:
    """Split a recording of any length into notes: all, or as many of the clearest as are needed."""
    rate = audio.rate

    def split(samples: np.ndarray) -> Spans:
        spans = split_notes(without_hum(samples, rate) if ignore_hum else samples, rate)
        # The models for notes and categories learnt from the plain spans.
        return cut_at_attacks(samples, rate, spans) if every_note else spans

    for offset, samples, spans in _windows(audio.pieces, _WINDOW_SECONDS * rate, split):
        spans = spans or [(0, len(samples))]  # conditioning will say what is wrong with it
        for start, end in spans if every_note else _clearest(samples, spans, rate):
            # A lone note is measured whole, as in `extract`, except that a long lead-in is cut.
            first = 0 if len(spans) == 1 and start < _LEAD_IN_SECONDS * rate else start
            last = len(samples) if len(spans) == 1 else end
            peak = _half_range(samples[start:end])
            yield Segment(samples[first:last], offset + start, offset + end, peak)


def clipped_share(samples: np.ndarray) -> float:
    """The share of the loud samples that stay at the highest or the lowest value."""
    top, bottom = float(samples.max()), float(samples.min())
    sizes = samples - np.float32((top + bottom) / 2)
    np.abs(sizes, out=sizes)
    at_peak, near_peak, loud = (
        int(np.count_nonzero(sizes > share * (top - bottom) / 2))
        for share in (_AT_PEAK, 0.85, 0.25)
    )
    # An unclipped wave has twice as many samples just under its peak as at it.
    excess = max(at_peak - (near_peak - at_peak) - 3, 0)
    return excess / max(loud, 1)


def noise_level(note: Note) -> float:
    """The steady noise between the partials, in dB relative to the loudest 0.1 s."""
    if len(note.samples) < 2 * _NOISE_WINDOW:
        return -90.0
    start = note.samples[: _NOISE_SECONDS * RATE]
    power = np.square(magnitudes(start, hann(_NOISE_WINDOW), _NOISE_WINDOW))
    floors = [
        np.sort(power[low:high], axis=0)[(high - low) // 4].min() * (high - low)
        for low, high in pairwise(_OCTAVES)
    ]
    # The lower quartile of noise, in its quietest frame, is about a quarter of its mean.
    return float(10 * np.log10(4 * sum(floors) / np.einsum("ij->j", power).max() + 1e-9))


def _windows(
    pieces: Iterable[np.ndarray], size: int, split: Callable[[np.ndarray], Spans]
) -> Iterator[tuple[int, np.ndarray, Spans]]:
    """Each window's offset, samples and notes. A last note that may be cut off goes to the next."""
    offset, samples = 0, np.zeros(0, np.float32)
    for piece in pieces:
        samples = np.concatenate([samples, piece]) if len(samples) else piece
        while len(samples) > size:
            spans = split(samples[:size])
            used = spans.pop()[0] if spans and spans[-1][0] > size // 2 else size
            if spans:
                yield offset, samples[:used], spans
            offset, samples = offset + used, samples[used:]
    yield offset, samples, split(samples)


def _clearest(samples: np.ndarray, spans: Spans, rate: int) -> Spans:
    seconds = np.diff(spans).ravel() / rate
    most = _ALWAYS_POOLED + int(_POOLED_PER_SECOND * seconds.sum())
    if len(spans) <= most:
        return spans
    peaks = np.array([_half_range(samples[start:end]) for start, end in spans])
    return [spans[n] for n in sorted(np.argsort(-_weights(seconds, peaks), kind="stable")[:most])]


def _weights(seconds: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    return np.minimum(seconds / FULL_NOTE_SECONDS, 1) * np.sqrt(peaks / peaks.max())


def _half_range(samples: np.ndarray) -> float:
    return float(samples.max() / 2 - samples.min() / 2)
