"""A note's fundamental frequency: the median of YIN on three loud frames."""

from typing import NamedTuple

import numpy as np
import scipy

from ..audio.condition import ENVELOPE_HOP, RATE, Note

LOWEST_HZ, HIGHEST_HZ = 26.0, 4_400.0  # the piano's range, with room for stretched tuning
UNPITCHED = "no clear pitch, so its harmonic features mean little"

_FRAME = 4096
_MAX_APERIODICITY = 0.4


class Pitch(NamedTuple):
    """`hz` is always finite and in range; `aperiodicity` is 0 for a steady tone, 1 for noise."""

    hz: float
    aperiodicity: float

    @property
    def is_clear(self) -> bool:
        return self.aperiodicity < _MAX_APERIODICITY


def estimate_pitch(note: Note) -> Pitch:
    """Estimate one pitch for the whole note (de Cheveigné and Kawahara's YIN)."""
    dips = [_first_dip(row) for row in _difference(_loud_frames(note))]
    periods, depths = zip(*dips, strict=True)
    hz = min(max(RATE / sorted(periods)[1], LOWEST_HZ), HIGHEST_HZ)
    return Pitch(hz, sorted(depths)[1])


def pitch_and_length(note: Note) -> np.ndarray:
    """The pitch in Hz, or 0 if none is clear, and the trimmed length in seconds."""
    pitch = estimate_pitch(note)
    return np.array([pitch.hz if pitch.is_clear else 0.0, len(note.samples) / RATE])


def _loud_frames(note: Note) -> np.ndarray:
    """Frames that start at the quartiles of the time spent above 30% of the envelope's peak."""
    loud = np.flatnonzero(note.envelope >= 0.3 * note.envelope.max())
    length = min(_FRAME, len(note.samples))
    starts = loud[len(loud) * np.arange(1, 4) // 4] * ENVELOPE_HOP
    starts = np.minimum(starts, len(note.samples) - length)
    return np.stack([note.samples[start : start + length] for start in starts])


def _difference(frames: np.ndarray) -> np.ndarray:
    """YIN's difference function: each frame's start against the frame at every lag, by FFT."""
    frames = frames.astype(np.float64)
    lags = min(int(RATE / LOWEST_HZ) + 2, frames.shape[1] // 2)
    head = frames.shape[1] - lags
    both = np.zeros((2, len(frames), _FRAME))
    both[0, :, : frames.shape[1]], both[1, :, :head] = frames, frames[:, :head]
    spectra = scipy.fft.rfft(both)
    cross = spectra[0] * spectra[1].conj()
    # The energy of the head plus that of the lagged window, updated by one sample at each lag.
    energy = np.empty((len(frames), lags))
    energy[:, 0] = 2 * np.vecdot(frames[:, :head], frames[:, :head])
    energy[:, 1:] = np.square(frames[:, head:-1]) - np.square(frames[:, : lags - 1])
    return np.maximum(energy.cumsum(axis=1) - 2 * scipy.fft.irfft(cross)[:, :lags], 0)


def _first_dip(difference: np.ndarray) -> tuple[float, float]:
    """The period in samples, and the normalised difference there."""
    shortest = int(RATE / HIGHEST_HZ)
    inner = difference[shortest:-1]
    lags = shortest + np.flatnonzero(
        (inner < difference[shortest - 1 : -2]) & (inner <= difference[shortest + 1 :])
    )
    if not len(lags):
        return float(len(difference)), 1.0
    # A parabola gives each dip's true depth: a high note's period falls between two lags.
    before, at, after = difference[lags - 1], difference[lags], difference[lags + 1]
    shift = 0.5 * (before - after) / (before - 2 * at + after)
    depth = (at - 0.25 * (before - after) * shift) * lags / np.cumsum(difference)[lags]
    # YIN's threshold follows the deepest dip: a fixed one sends noisy notes an octave down,
    # and clean notes with a weak fundamental an octave up.
    best = int((depth <= 3 * max(depth.min(), 0) + 0.03).argmax())
    return float(lags[best] + shift[best]), min(max(float(depth[best]), 0.0), 1.0)
