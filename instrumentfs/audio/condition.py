"""Bring a recording to the one form that every feature expects."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import soxr

from ..errors import AudioError
from .limits import MIN_HIT_SECONDS, MIN_NOTE_SECONDS, check_not_too_short

RATE = 44_100
ENVELOPE_HOP = 58  # samples: 1.3 ms
AUDIBLE = 0.02  # of the envelope's maximum

_HOPS_PER_WINDOW = 19  # 25 ms


@dataclass
class Note:
    """Float32 samples at `RATE`: trimmed, free of DC and, unless told otherwise, peaking at 1.

    `gain` is the factor that restores the recorded level where the caller asked to keep it, and
    1 otherwise. Features add to `warnings` what the user should know about their values.
    """

    samples: np.ndarray
    gain: float = 1.0
    warnings: list[str] = field(default_factory=list)
    lead_in: float = 0.0  # the seconds that were trimmed from its start
    pitch_hz: float | None = None  # or 0 if none is clear, once a feature has had to find it
    shared: dict[str, Any] = field(default_factory=dict)  # work that several sets need

    @property
    def played(self) -> np.ndarray:
        """The samples at the recorded level, if that is kept."""
        return self.samples * np.float32(self.gain)

    @cached_property
    def envelope(self) -> np.ndarray:
        """RMS over 25 ms, centred on each run of `ENVELOPE_HOP` samples."""
        return rms_envelope(self.samples)


def condition(
    samples: np.ndarray, rate: int, *, keep_level: bool = False, hits: bool = False
) -> Note:
    """Remove DC, resample, trim the silent ends and scale mono samples to a peak of 1.

    A sound that is too short for a note is refused or, with `hits`, filled out with silence.
    """
    lowest, highest = float(samples.min()), float(samples.max())
    # Scaling first keeps the squares of very loud or very soft float files inside float32.
    span = highest - lowest
    if span < 1e-30:
        raise AudioError("it is silent")
    check_not_too_short(len(samples) / rate, MIN_HIT_SECONDS if hits else MIN_NOTE_SECONDS)
    signal = samples * np.float32(1 / span)
    # Digital silence at the ends has no offset to remove.
    is_sound = (signal != 0).tobytes()
    recorded = signal[is_sound.find(1) : is_sound.rfind(1) + 1]
    if len(recorded) >= MIN_HIT_SECONDS * rate:  # a click's mean is its sound
        recorded -= recorded.mean()
    if rate != RATE:
        signal = soxr.resample(signal, rate, RATE)
    audible = _audible_part(signal)
    signal = signal[audible]
    if hits and len(signal) < MIN_NOTE_SECONDS * RATE:
        signal = np.pad(signal, (0, math.ceil(MIN_NOTE_SECONDS * RATE) - len(signal)))
    check_not_too_short(len(signal) / RATE, MIN_NOTE_SECONDS)
    signal -= signal.mean()
    peak = max(float(signal.max()), -float(signal.min()))
    if peak < 1e-6:
        raise AudioError("it is silent apart from a change of DC offset")
    signal *= np.float32(1 / peak)
    return Note(signal, gain=span * peak if keep_level else 1.0, lead_in=audible.start / RATE)


def rms_envelope(samples: np.ndarray) -> np.ndarray:
    """RMS over 25 ms for each run of `ENVELOPE_HOP` samples, with silence beyond both ends."""
    whole = len(samples) // ENVELOPE_HOP * ENVELOPE_HOP
    runs, rest = samples[:whole].reshape(-1, ENVELOPE_HOP), samples[whole:]
    energy = np.einsum("ij,ij->i", runs, runs)
    if len(rest):
        energy = np.append(energy, np.square(rest).sum())
    reach = _HOPS_PER_WINDOW // 2
    summed = np.convolve(energy, np.ones(_HOPS_PER_WINDOW))[reach:-reach]
    return np.sqrt(summed / (_HOPS_PER_WINDOW * ENVELOPE_HOP))


def _audible_part(samples: np.ndarray) -> slice:
    envelope = rms_envelope(samples)
    threshold = np.float32(AUDIBLE * envelope.max())
    starts = ENVELOPE_HOP * np.flatnonzero(envelope > threshold)

    def audible(starts: np.ndarray) -> np.ndarray:
        """The loud samples of the first of these runs that has any."""
        for start in starts:
            if len(loud := np.flatnonzero(abs(samples[start : start + ENVELOPE_HOP]) > threshold)):
                return start + loud
        return np.array([0, len(samples) - 1])

    return slice(int(audible(starts)[0]), int(audible(starts[::-1])[-1]) + 1)
