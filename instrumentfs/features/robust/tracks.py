"""Follow a note's first 20 harmonics through time."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import scipy
import soxr

from ...audio.fourier import frame, padded

ANALYSIS_RATE = 22_050
FRAME_RATE = 150
HARMONICS = np.arange(1, 21)
# Harmonics x groups, for the groups 1, 2, 3-4, 5-8 and 9-20.
GROUPS = np.eye(5, dtype=np.float32)[np.searchsorted([1, 2, 4, 8], HARMONICS)]
EARLY_FRAMES = 60  # an attack is over by then

Values = dict[str, np.ndarray | list | float]  # the features that share a stem in their names

_SAMPLES_PER_PERIOD = 48
_PERIODS, _SHORTEST_WINDOW_SECONDS = 7, 0.014
_FLOOR = 1e-10  # of the strongest bin
_SUSTAIN_DB = -15


def decibels(power: np.ndarray, floor: float = 1e-9) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, floor))


def normalised(weights: np.ndarray) -> np.ndarray:
    """Float32 weights that sum to 1."""
    return (weights / weights.sum(axis=0)).astype(np.float32)


@lru_cache(maxsize=512)
def blackman(length: int) -> np.ndarray:
    """The periodic Blackman window, whose sidelobes let a weak harmonic show beside a strong."""
    return np.blackman(length + 1)[:-1].astype(np.float32)


@dataclass
class Tracks:
    """Arrays of frames x harmonics, and what several features derive from them.

    `noise` is the power halfway to the next harmonic. `cents` is each harmonic's distance from its
    multiple of `f0`, and `glide` that of the frame's pitch. `phasors` have unit length.
    Harmonics that are not `present`, being above 10 kHz, hold the floor.
    """

    f0: float
    present: np.ndarray
    power: np.ndarray
    noise: np.ndarray
    cents: np.ndarray
    phasors: np.ndarray
    glide: np.ndarray

    @cached_property
    def total(self) -> np.ndarray:
        return self.power.sum(axis=1, keepdims=True)

    @cached_property
    def level(self) -> np.ndarray:
        """Each frame's level in dB below the loudest."""
        return decibels(self.total[:, 0] / self.total.max())

    @cached_property
    def frames(self) -> np.ndarray:
        return np.arange(len(self.power))

    @cached_property
    def arrival(self) -> int:
        """The frame that ends the attack: the first within 4 dB of the early peak."""
        early = self.level[:EARLY_FRAMES]
        return int((early >= early.max() - 4).argmax())

    @cached_property
    def end(self) -> int:
        """The frame after the sustain."""
        return int(np.flatnonzero(self.level > _SUSTAIN_DB)[-1]) + 1

    @cached_property
    def sustain(self) -> np.ndarray:
        """Weights for the frames of the sustain: their amplitude, faded in after the attack."""
        fade = np.clip((self.frames - self.arrival + 1) / 8, 0.02, 1)
        return normalised(10 ** (self.level / 20) * (self.level > _SUSTAIN_DB) * fade)

    @cached_property
    def attack(self) -> np.ndarray:
        """Weights for the frames of the attack."""
        return self.weights_until(max(self.arrival, 4) + 2)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each harmonic's share of its frame's power."""
        return self.power / self.total

    @cached_property
    def group_shares(self) -> np.ndarray:
        """Each group's share of its frame's power, in dB."""
        return decibels(self.shares @ GROUPS, 1e-7)

    @cached_property
    def profile(self) -> np.ndarray:
        """Each harmonic's mean share in the sustain, in dB."""
        return self.sustain @ decibels(self.shares, 1e-7)

    @cached_property
    def salience(self) -> np.ndarray:
        """Weights for the harmonics, favouring the strong ones."""
        return normalised(self.present * 10 ** (self.profile / 40))

    @cached_property
    def group_salience(self) -> np.ndarray:
        """`salience` inside each group. A group that is not present repeats the last that is."""
        last = np.count_nonzero(self.present @ GROUPS) - 1
        return normalised(GROUPS[:, np.minimum(np.arange(5), last)] * self.salience[:, None])

    @cached_property
    def brightness(self) -> np.ndarray:
        """Each frame's amplitude-weighted mean of log2(harmonic number)."""
        amplitude = np.sqrt(self.shares)
        return smoothed(amplitude @ np.log2(HARMONICS, dtype=np.float32) / amplitude.sum(axis=1), 1)

    def weights_until(self, last: float) -> np.ndarray:
        """Weights for the frames up to `last`, in which soft ones count nearly as much as loud."""
        return normalised((self.frames <= last) * 10 ** (self.level / 40))


def smoothed(tracks: np.ndarray, frames: float) -> np.ndarray:
    """A Gaussian moving average along the first axis, with a deviation of `frames`."""
    kernel, sums = _gaussian(frames)
    size = len(tracks)
    return ((kernel[:size, :size] @ tracks).T / sums[size - 1, :size]).T


@lru_cache
def _gaussian(deviation: float) -> tuple[np.ndarray, np.ndarray]:
    """The weights between any two frames, and their sums up to each frame."""
    distance = np.abs(np.subtract.outer(np.arange(256), np.arange(256))) / deviation
    kernel = np.exp(-0.5 * distance**2) * (distance < 5)
    return kernel.astype(np.float32), kernel.cumsum(axis=0).astype(np.float32)


def track_harmonics(signal: np.ndarray, f0: float) -> Tracks:
    """Track the harmonics of up to 1.7 s of samples at `ANALYSIS_RATE`."""
    # A low note is resampled, so that every pitch costs about the same.
    hop = min(int(np.ceil(_SAMPLES_PER_PERIOD * f0 / FRAME_RATE)), ANALYSIS_RATE // FRAME_RATE)
    rate = hop * FRAME_RATE
    if rate != ANALYSIS_RATE:
        signal = soxr.resample(signal, ANALYSIS_RATE, rate, quality="MQ")
    length = int(rate * max(_PERIODS / f0, _SHORTEST_WINDOW_SECONDS))
    n_fft = scipy.fft.next_fast_len(2 * length, real=True)
    frames = frame(padded(signal, length // 2, length // 4), length, hop)
    spectra = scipy.fft.rfft(frames * blackman(length), n_fft)
    power = np.square(np.abs(spectra))
    power /= max(power.max(), 1e-30)
    power += np.float32(_FLOOR)

    spacing = f0 * n_fft / rate  # bins from one harmonic to the next
    tuning = _tuning(power, spacing)[:, None]
    nominal = (HARMONICS * spacing).astype(np.float32)
    bins, offsets, peaks = _peaks(power, tuning * nominal, max(1, int(0.2 * spacing)))
    rows = np.arange(len(power))[:, None]
    between = np.rint(tuning * (nominal + spacing / 2)).astype(np.intp)
    noise = power[rows, np.minimum(between, power.shape[1] - 1)]
    cents = 1200 * np.log2(np.maximum(bins + offsets, 0.5) / nominal, dtype=np.float32)
    # Phases are those at the centre of the window.
    centring = np.exp(1j * np.pi * length / n_fft * np.arange(power.shape[1])).astype(np.complex64)
    phasors = spectra[rows, bins] * centring[bins]
    phasors /= np.abs(phasors) + np.float32(1e-20)

    present = ((HARMONICS + 0.5) * f0 < 0.46 * rate) | (HARMONICS == 1)
    peaks[:, ~present] = noise[:, ~present] = _FLOOR
    cents[:, ~present] = phasors[:, ~present] = 0
    return Tracks(f0, present, peaks, noise, cents, phasors, 1200 * np.log2(tuning[:, 0]))


def _tuning(power: np.ndarray, spacing: float) -> np.ndarray:
    """Each frame's pitch over the note's: a least-squares fit to the first six harmonics."""
    position = np.arange(power.shape[1], dtype=np.float32) / np.float32(spacing)
    nearest = np.round(position) * ((position > 0.6) & (position < 6.5))
    return np.clip(power @ (nearest * position) / (power @ np.square(nearest)), 0.9, 1.1)


def _peaks(
    power: np.ndarray, expected: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The strongest bin near each expected one, with its interpolated offset and power."""
    flat, starts = power.ravel(), np.arange(0, power.size, power.shape[1])[:, None]
    centres = np.clip(np.rint(expected).astype(np.intp), reach + 1, power.shape[1] - reach - 2)
    steps = np.arange(-reach, reach + 1)
    best = starts + centres
    best += steps[flat.take(best[..., None] + steps).argmax(axis=2)]
    below, at, above = (np.log(flat[best + step]) for step in (-1, 0, 1))
    offsets = np.clip(0.5 * (below - above) / np.minimum(below - 2 * at + above, -1e-6), -0.5, 0.5)
    return best - starts, offsets, np.exp(at - 0.25 * (below - above) * offsets)
