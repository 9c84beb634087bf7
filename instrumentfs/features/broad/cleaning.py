"""Take mains hum, and the room noise before a note, out of a recording."""

import operator
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import soxr

from ...audio.condition import ENVELOPE_HOP, RATE, Note
from ...audio.fourier import hann
from ..robust.compute import SECONDS
from ..robust.tracks import ANALYSIS_RATE

_MAINS_HZ, _HUM_HARMONICS = (50, 60), range(1, 11)
_HUM_SECONDS = 2  # the mains drift, so they are followed in pieces this long
_FEWEST_FRAMES = 4
_STEADY = 0.3
_FAINTEST_HUM, _LOUDEST_HUM = 0.002, 0.25  # of the peak; a louder steady tone is music

_ATTACK_LEVEL = 0.4  # of the envelope's peak
_SHORTEST_LEAD = 45  # envelope hops: 60 ms


def without_hum(samples: np.ndarray, rate: int) -> np.ndarray:
    """The samples less any steady tones at multiples of 50 or 60 Hz."""
    if rate < 2_000 or len(samples) < (_FEWEST_FRAMES + 1) * (rate // 10):
        return samples
    peak = float(samples.max()) / 2 - float(samples.min()) / 2
    pieces = np.array_split(samples, max(round(len(samples) / rate / _HUM_SECONDS), 1))
    clean = [_without_steady_hum(piece, rate, peak) for piece in pieces]
    return samples if all(map(operator.is_, clean, pieces)) else np.concatenate(clean)


def _without_steady_hum(samples: np.ndarray, rate: int, peak: float) -> np.ndarray:
    hop = rate // 10
    blocks = samples[: len(samples) // hop * hop].reshape(-1, hop)
    # Most recordings have no hum, and testing two harmonics shows that at a fifth of the cost.
    lowest = tuple(mains * number for mains in _MAINS_HZ for number in (1, 2))
    is_present = _steady_tones(blocks, lowest, rate, peak).is_hum
    for mains in compress(_MAINS_HZ, is_present[::2] | is_present[1::2]):
        hz = tuple(mains * number for number in _HUM_HARMONICS)
        amplitude, deviation, is_hum = _steady_tones(blocks, hz, rate, peak)
        if np.abs(amplitude[is_hum]).max(initial=0) < _LOUDEST_HUM * peak:
            is_steady = deviation < 2 * _STEADY * abs(amplitude)
            amplitudes = _block_phasors(hz, rate, len(blocks)) * amplitude * is_steady
            hum = amplitudes.astype(np.complex64) @ _waves(hz, rate)[0]
            return samples - hum.real.ravel()[: len(samples)]
    return samples


class _Tones(NamedTuple):
    """Each tone's median complex amplitude over the blocks, and its median absolute deviation."""

    amplitude: np.ndarray
    deviation: np.ndarray
    is_hum: np.ndarray


def _steady_tones(blocks: np.ndarray, hz: tuple[int, ...], rate: int, peak: float) -> _Tones:
    halves = (blocks @ _waves(hz, rate)[1]).view(np.complex64)
    phasors = _block_phasors(hz, rate, len(blocks))
    tones = halves[:-1, : len(hz)] / phasors[:-2] + halves[1:, len(hz) :] / phasors[1:-1]
    amplitude = _median(tones.view(np.float64)).view(np.complex128)
    size, deviation = np.abs(amplitude), _median(np.abs(tones - amplitude))
    is_hum = (deviation < _STEADY * size) & (size > _FAINTEST_HUM * peak)
    return _Tones(amplitude, deviation, is_hum)


def _median(rows: np.ndarray) -> np.ndarray:
    """The median of each column. On so few rows, `np.median` is ten times slower."""
    ordered = np.sort(rows, axis=0)
    return (ordered[(len(rows) - 1) // 2] + ordered[len(rows) // 2]) / 2


@lru_cache(maxsize=128)
def _block_phasors(hz: tuple[int, ...], rate: int, blocks: int) -> np.ndarray:
    """Each tone's phase at the start of each block, and at the end of the last."""
    return np.exp(2j * np.pi * (rate // 10) / rate * np.outer(range(blocks + 1), hz))


@lru_cache(maxsize=12)
def _waves(hz: tuple[int, ...], rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Complex sinusoids of 0.1 s, and their DFT kernels for each half of a 0.2 s Hann window."""
    hop = rate // 10
    waves = np.exp(2j * np.pi / rate * np.outer(hz, np.arange(hop)))
    halves = [waves.conj() * half * 2 / hop for half in hann(2 * hop).reshape(2, hop)]
    measures = np.ascontiguousarray(np.vstack(halves).T, np.complex64)
    return waves.astype(np.complex64), measures.view(np.float32)


def onset(note: Note) -> int:
    """The sample at which the note rises out of the steady noise before it, or else 0."""
    envelope = note.envelope
    risen = int((envelope > _ATTACK_LEVEL * envelope.max()).argmax())
    if risen < _SHORTEST_LEAD:
        return 0
    lead = envelope[8 : risen // 2 + 8]
    floor = float(_median(lead))
    earlier, later = (float(_median(half)) for half in np.array_split(lead, 2))
    is_steady = later < 1.3 * earlier and floor < _ATTACK_LEVEL / 2 * envelope.max()
    threshold = max(1.7 * floor if is_steady else 0, 0.02 * float(envelope.max()))
    quiet = np.flatnonzero(envelope[8:risen] < threshold)
    if not len(quiet):
        return 0
    start = (8 + int(quiet[-1])) * ENVELOPE_HOP
    # The envelope is centred, so it rises up to 13 ms before a sharp attack.
    return start + int((np.abs(note.samples[start : start + RATE // 70]) > 2 * threshold).argmax())


class Opening(NamedTuple):
    """The start of a note from its onset, without hum and scaled to a peak of 1."""

    head: Note
    resampled: np.ndarray  # at `ANALYSIS_RATE`


def opening(note: Note) -> Opening:
    if "opening" not in note.shared:
        whole = Note(without_hum(note.samples[: 4 * RATE], RATE))
        start = min(onset(whole), max(len(whole.samples) - RATE // 20, 0))
        samples = whole.samples[start : start + int(SECONDS * RATE)]
        samples = samples / max(np.abs(samples).max(), np.float32(1e-9))
        resampled = soxr.resample(samples, RATE, ANALYSIS_RATE, quality="MQ")
        note.shared["opening"] = Opening(Note(samples), resampled)
    return note.shared["opening"]
