"""The `robust` features, from a note's harmonic tracks."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import scipy
import soxr

from ...audio.condition import RATE, Note
from ...audio.fourier import hann, magnitudes, padded
from ..pitch import Pitch, estimate_pitch
from .definitions import STEMS
from .tracks import (
    ANALYSIS_RATE,
    EARLY_FRAMES,
    FRAME_RATE,
    GROUPS,
    HARMONICS,
    Tracks,
    Values,
    blackman,
    decibels,
    normalised,
    smoothed,
    track_harmonics,
)

SECONDS = 1.3

_HARMONIC_FLOOR_DB = -60

_ENVELOPE_OCTAVES = np.log2(100) + (np.arange(80) - 1.5) / 12  # four points to a third-octave
_BODY_OCTAVES = np.log2(56) + np.arange(104) / 24  # eight points to a third-octave
_BURST_EDGES_HZ = (0, 300, 700, 1500, 3000, 6000, 10_000)
_BURST_LENGTH, _BURST_HOP, _BURST_FRAMES = 256, 64, 8
_SPECTRUM_FLOOR_DB = -65

_MOMENTS = np.array([0.015, 0.04, 0.08, 0.16])  # seconds from the start
_GLIDE_MOMENTS = np.array([0, 0.03, 0.07, 0.15])  # seconds from 10 dB below the early peak
_AUDIBLE_DB = -30

# The columns of the matrix of tracks.
_LEVELS, _CENTS = slice(0, len(HARMONICS)), slice(len(HARMONICS), 2 * len(HARMONICS))
_LEVEL, _PITCH, _BRIGHTNESS = -3, -2, -1

_FEWEST_FRAMES = 6
_FAST_FRAMES, _SLOW_FRAMES = 1.5, 10  # Gaussian smoothers, with half gain at 19 Hz and 2.8 Hz
_RATE_BINS = [0, 7, 13, 25, 50]  # of 256: from 0, 4, 8, 15 and 29 Hz

_BEND_HARMONICS = 12
_N_COUPLED = 8  # harmonics


def robust(note: Note) -> np.ndarray:
    """Version 1 of the set. Every value is finite, whether or not the note has a pitch."""
    head = note.samples[: int(SECONDS * RATE)]
    pitch = estimate_pitch(Note(head))
    signal = soxr.resample(head, RATE, ANALYSIS_RATE, quality="MQ")
    return robust_values(signal, pitch, track_harmonics(signal, pitch.hz))


def robust_values(signal: np.ndarray, pitch: Pitch, tracks: Tracks) -> np.ndarray:
    """The set's formulas, for samples at `ANALYSIS_RATE`."""
    values = spectrum_features(signal, tracks)
    values |= {"LogF0": np.log2(pitch.hz), "Aperiodicity": np.log10(pitch.aperiodicity + 1e-4)}
    for part in (harmonic_features, attack_features, modulation_features, waveform_features):
        values |= part(tracks)
    return in_order(values, STEMS)


def in_order(values: Values, stems: Iterable[str]) -> np.ndarray:
    return np.concatenate([values[stem] for stem in stems], axis=None, dtype=np.float32)


def harmonic_features(tracks: Tracks) -> Values:
    profile = np.maximum(tracks.profile, _HARMONIC_FLOOR_DB)
    # From the second harmonic on: its level over the mean of its neighbours'.
    prominence = (profile[1:-1] - (profile[:-2] + profile[2:]) / 2) * tracks.present[2:]
    counts = np.maximum(np.add.reduceat(tracks.present[2:].astype(int), [0, 3, 8]), [3, 1, 1])
    upper = [tracks.profile[10:14].mean(), tracks.profile[14:].mean()]

    amplitude, octaves = normalised(10 ** (tracks.profile / 20)), np.log2(HARMONICS)
    centre = amplitude @ octaves
    strongest = normalised(amplitude**3) @ octaves

    noise = decibels(tracks.noise @ GROUPS / (tracks.power @ GROUPS))
    noise = np.clip(noise, _HARMONIC_FLOOR_DB, 0)
    stretch = tracks.sustain @ tracks.cents
    stretch -= stretch[:4] @ normalised(tracks.salience[:4])
    return {
        "Harmonic": [*profile[:10], *np.maximum(upper, _HARMONIC_FLOOR_DB - 5)],
        "Prominence": prominence[[0, 1, 2, 4]],
        "Irregularity": np.log1p(np.add.reduceat(np.abs(prominence), [0, 3, 8]) / counts),
        "CentreHarmonic": centre,
        "SpreadHarmonic": np.sqrt(amplitude @ np.square(octaves - centre)),
        "CentreFrequency": centre + np.log2(tracks.f0),
        "PeakFrequency": strongest + np.log2(tracks.f0),
        "Noise": tracks.sustain @ noise,
        "AttackNoise": tracks.attack @ noise,
        "Stretch": np.arcsinh(stretch @ tracks.group_salience / 2),
        "Inharmonicity": np.log(np.abs(stretch) @ tracks.salience + 0.1),
    }


def spectrum_features(signal: np.ndarray, tracks: Tracks) -> Values:
    f0 = tracks.f0 * 2 ** (float(tracks.sustain @ tracks.glide) / 1200)
    start, end = (n * ANALYSIS_RATE // FRAME_RATE for n in (tracks.arrival, tracks.end))
    return {
        **_envelope(signal, start, end, f0),
        "Body": _body(signal[:end], f0),
        "Burst": _burst(signal),
    }


def _mean_spectrum(signal: np.ndarray, length: int) -> np.ndarray:
    """The square of the frames' mean magnitude, as a share of its sum."""
    spectra = magnitudes(signal, blackman(length), length // 3)
    power = np.square(spectra @ np.ones(spectra.shape[1], np.float32), dtype=np.float64)
    return power / max(power.sum(), 1e-30) + 1e-13


def _envelope(signal: np.ndarray, start: int, end: int, f0: float) -> Values:
    """The spectral envelope, interpolated between the harmonics up to 10 kHz, at third-octaves."""
    length = scipy.fft.next_fast_len(int(max(1024, 12 * ANALYSIS_RATE / f0)), real=True)
    sustain = signal[min(start, max(len(signal) - length, 0)) : max(end, length)]
    running = np.concatenate([[0], np.cumsum(_mean_spectrum(sustain, length))])

    def power_below(multiples: np.ndarray) -> np.ndarray:
        bins = multiples * f0 * length / ANALYSIS_RATE + 0.5
        return np.interp(bins, np.arange(len(running)), running)

    numbers = np.arange(1, max(2, int(10_000 / f0)) + 1)
    levels = decibels(power_below(numbers + 0.5) - power_below(numbers - 0.5))
    line = 10 ** (np.interp(_ENVELOPE_OCTAVES, np.log2(numbers * f0), levels) / 20)
    bands = line.reshape(-1, 4).mean(axis=1)
    envelope = np.maximum(20 * np.log10(bands / bands.max()), _SPECTRUM_FLOOR_DB)
    highest = np.array([np.flatnonzero(envelope > -fall)[-1] for fall in (6, 15, 30, 45)])
    return {
        "Envelope": envelope,
        "EnvelopeRipple": scipy.fft.dct(envelope, norm="ortho")[1:9],
        "Edge": np.log2(100) + highest / 3,
        "Subharmonic": decibels(np.diff(power_below(np.array([0.3, 0.72]))), 1e-7),
    }


def _body(signal: np.ndarray, f0: float) -> np.ndarray:
    """The spectrum between and below the harmonics, where noise excites the body's resonances."""
    periods = int(np.clip(32 * ANALYSIS_RATE / f0, 2048, 8192))
    length = scipy.fft.next_fast_len(periods, real=True)
    levels = decibels(_mean_spectrum(padded(signal, length // 3, 0), length)[1:], 1e-10)
    hz = np.arange(1, len(levels) + 1) * ANALYSIS_RATE / length
    clear = (np.abs(hz / f0 - np.round(hz / f0)) > 0.25) | (hz < f0 / 2)
    bands = np.interp(_BODY_OCTAVES, np.log2(hz[clear]), levels[clear]).reshape(-1, 8).mean(axis=1)
    return bands - bands.mean()


def _burst(signal: np.ndarray) -> np.ndarray:
    """Six bands' level in the first 23 ms, over their upper quartile in the first 0.3 s."""
    head = padded(signal[: int(0.3 * ANALYSIS_RATE)], _BURST_LENGTH // 2, 0)
    power = np.square(magnitudes(head, hann(_BURST_LENGTH), _BURST_HOP)).T @ _burst_bands()
    levels = decibels(power / max(power.max(), 1e-30), 1e-7)
    usual = np.sort(levels, axis=0)[3 * len(levels) // 4]
    return np.clip(levels[:_BURST_FRAMES].mean(axis=0) - usual, -45, 25)


@cache
def _burst_bands() -> np.ndarray:
    hz = np.fft.rfftfreq(_BURST_LENGTH, 1 / ANALYSIS_RATE)[:, None]
    return ((hz >= _BURST_EDGES_HZ[:-1]) & (hz < _BURST_EDGES_HZ[1:])).astype(np.float32)


def attack_features(tracks: Tracks) -> Values:
    groups = decibels(tracks.power @ GROUPS / tracks.total.max(), 1e-8)
    early = np.column_stack([tracks.level, groups])[:EARLY_FRAMES]
    # When the whole note, and then each group, comes within so many dB of its early peak.
    within20, within10, within3 = (_first_time(early - early.max(axis=0), -n) for n in (20, 10, 3))
    time, sustain = tracks.frames / FRAME_RATE, tracks.sustain

    def at(track: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return np.interp(seconds, time[: tracks.end], track[: tracks.end])

    def growth(frames: np.ndarray) -> np.ndarray:
        frames = frames & (tracks.level > _AUDIBLE_DB)
        return np.clip(_slope(tracks.level, tracks.group_shares, frames + 1e-6), -1.5, 1.5)

    after_attack = tracks.frames - tracks.arrival
    just_after = (after_attack >= 0) & (after_attack < 0.2 * FRAME_RATE)
    glide = at(tracks.glide, within10[0] + _GLIDE_MOMENTS) - sustain @ tracks.glide
    return {
        "Rise": np.log([within10[0] + 0.01, within3[0] + 0.01, within3[0] - within10[0] + 0.005]),
        "GroupRise": np.log(within3[1:] - within20[1:] + 0.01),
        "Delay": np.arcsinh((within10[1:] - within10[0]) / 0.01) * (tracks.present @ GROUPS > 0),
        "AttackBalance": (tracks.attack - sustain) @ tracks.group_shares,
        "LevelAt": np.maximum(at(tracks.level, _MOMENTS), -35),
        "BrightnessAt": at(tracks.brightness, _MOMENTS) - sustain @ tracks.brightness,
        "GlideAt": np.arcsinh(glide / 8),
        **_attack_irregularity(tracks),
        "AttackGrowth": growth(after_attack <= 6),
        "SustainGrowth": growth(after_attack >= 0),
        "Decay": np.arcsinh(_slope(10 * time, tracks.level, sustain)),
        "EarlyDecay": np.arcsinh(_slope(10 * time, tracks.level, just_after + 1e-6)),
        "BrightnessDecay": np.arcsinh(10 * _slope(10 * time, tracks.brightness, sustain)),
    }


def _first_time(levels: np.ndarray, threshold: float) -> np.ndarray:
    """The second at which each column first reaches `threshold`, between frames."""
    reached = (levels >= threshold).argmax(axis=0)
    before, columns = np.maximum(reached - 1, 0), np.arange(levels.shape[1])
    low, high = levels[before, columns], levels[reached, columns]
    return (before + (reached > 0) * (threshold - low) / np.maximum(high - low, 1e-6)) / FRAME_RATE


def _slope(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A weighted regression slope, shrunk towards 0 where `x` hardly varies."""
    weights = normalised(weights)
    x = x - weights @ x
    return (weights * x) @ (y - weights @ y) / (weights @ np.square(x) + 0.5)


def _attack_irregularity(tracks: Tracks) -> Values:
    """How unevenly the first eight harmonics rise, until 0.1 s after the attack."""
    power = tracks.power[: tracks.arrival + 15, : min(tracks.present.sum(), 8)]
    levels = decibels(power / tracks.total.max(), 1e-8)
    levels = np.maximum(levels, levels.max(axis=0) - 30)
    steps = np.diff(levels, axis=0) if len(levels) > 1 else np.zeros((1, 1))
    return {
        "Blips": np.log(np.maximum(-steps, 0).sum(axis=0).mean() + 0.3),
        "Asynchrony": np.log(steps.std(axis=1).mean() + 0.02),
    }


def modulation_features(tracks: Tracks) -> Values:
    moving, weights = _detrended_sustain(tracks)
    without_fast, slow = smoothed(moving, _FAST_FRAMES), smoothed(moving, _SLOW_FRAMES)
    values = {
        f"{band}{stem}": value
        for band, part in (("Fast", moving - without_fast), ("Mid", without_fast - slow))
        for stem, value in _band_modulation(part, weights, tracks).items()
    }
    values["SlowPitch"] = np.log(weights @ np.abs(slow[:, _PITCH]) + 0.1)
    values["SlowScatter"] = np.log(_level_scatter(slow, weights, tracks.salience) + 0.02)
    return values | _rates(moving - slow, weights)


def _detrended_sustain(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """Every track in the sustain, less its linear trend, and weights that fade at both ends."""
    levels = decibels(tracks.power / tracks.total.max(), 1e-8)
    columns = [levels, tracks.cents, tracks.level, tracks.glide, tracks.brightness]
    first = min(tracks.arrival, max(tracks.end - _FEWEST_FRAMES, 0))
    rows = slice(first, max(tracks.end, _FEWEST_FRAMES))
    moving = np.column_stack(columns)[rows]
    time = np.arange(len(moving), dtype=np.float32)
    fade = np.minimum((np.minimum(time, time[::-1]) + 1) / _FEWEST_FRAMES, 1)
    weights = normalised((tracks.sustain[rows] + 1e-9) * fade)
    time -= weights @ time
    moving -= weights @ moving
    moving -= np.outer(time, (weights * time) @ moving / (weights @ np.square(time) + 1e-6))
    return moving, weights


def _level_scatter(part: np.ndarray, weights: np.ndarray, salience: np.ndarray) -> np.ndarray:
    """The mean distance of a harmonic's level from what all have in common."""
    levels = part[:, _LEVELS]
    return weights @ np.abs(levels - (levels @ salience)[:, None]) @ salience


def _band_modulation(part: np.ndarray, weights: np.ndarray, tracks: Tracks) -> Values:
    """The depth and the coherence of the modulation in one band of modulation frequencies."""
    salience = tracks.salience
    depth = weights @ np.abs(part)
    shimmer = depth[_LEVELS] @ salience + 0.005
    level_scatter = _level_scatter(part, weights, salience) + 0.005
    pitch_scatter = weights @ np.abs(part[:, _CENTS] - part[:, [_PITCH]]) @ salience + 0.02

    scaled = part / np.sqrt(weights @ np.square(part) + 1e-6)
    neighbours = weights @ (scaled[:, :-1] * scaled[:, 1:])
    pairs = np.clip(tracks.present.sum() - 1, 1, 9)
    with_pitch = (weights * scaled[:, _PITCH]) @ scaled
    return {
        "Shimmer": np.log(depth[_LEVELS] @ tracks.group_salience + 0.005),
        "Jitter": np.log(depth[_CENTS] @ tracks.group_salience + 0.02),
        "Depth": np.log(depth[_LEVEL:] + np.array([0.005, 0.02, 0.0005])),
        "Scatter": np.log([level_scatter, pitch_scatter]),
        "ScatterShare": np.log([level_scatter / shimmer, pitch_scatter / (depth[_PITCH] + 0.02)]),
        "ShimmerPerCent": np.log(shimmer / (depth[_PITCH] + 0.05)),
        "Correlation": [
            neighbours[0],
            neighbours[_LEVELS][:pairs].mean(),
            neighbours[_CENTS][:pairs].mean(),
            with_pitch[_LEVELS] @ salience,
            np.abs(with_pitch[_LEVELS]) @ salience,
            with_pitch[_LEVEL],
            weights @ (scaled[:, _LEVEL] * scaled[:, _BRIGHTNESS]),
        ],
    }


def _rates(moving: np.ndarray, weights: np.ndarray) -> Values:
    """The share of the modulation's power in each band of modulation frequencies."""
    chosen = moving[:, [_LEVEL, _PITCH, 0, 1, 2, 3]] * np.sqrt(weights)[:, None]
    power = np.square(np.abs(scipy.fft.rfft(chosen, 256, axis=0)))
    bands = np.add.reduceat(np.add.reduceat(power, [0, 1, 2], axis=1), _RATE_BINS) + 1e-6
    shares = np.log(normalised(bands) + 0.003)[1:].T
    return dict(zip(("LevelRate", "PitchRate", "HarmonicRate"), shares, strict=True))


def waveform_features(tracks: Tracks) -> Values:
    phasors, shares = tracks.phasors[:, :_BEND_HARMONICS], tracks.shares[:, :_BEND_HARMONICS]
    # A bend is the second difference of phase across harmonics. A time shift leaves it unchanged.
    bends = phasors[:, :-2] * np.square(phasors[:, 1:-1].conj()) * phasors[:, 2:]
    count = max(int(tracks.present[2:_BEND_HARMONICS].sum()), 1)
    strength = np.sqrt(np.sqrt(shares[:, :-2] * shares[:, 2:]))
    strength /= strength.sum(axis=1, keepdims=True)

    early = tracks.level[:EARLY_FRAMES]
    onset = tracks.weights_until(int((early >= early.max() - 10).argmax()) + 3)
    in_sustain, in_attack, in_onset = np.stack([tracks.sustain, tracks.attack, onset]) @ bends
    parts = np.stack([tracks.sustain, onset])
    strong = parts @ (bends * strength).sum(axis=1)

    # phase(k + 1) - phase(k) - phase(1), which is the same for every k in an asymmetric wave.
    couplings = phasors[:, 1:_N_COUPLED] * (phasors[:, : _N_COUPLED - 1] * phasors[:, :1]).conj()
    coupled = max(int(tracks.present[1:_N_COUPLED].sum()), 1)
    drift = (np.abs(np.diff(bends, axis=0, prepend=bends[:1])) * strength).sum(axis=1)
    return {
        "Pulse": [
            in_sustain.real[:3].mean(),
            in_sustain.real[3:].sum() / max(count - 3, 1),
            in_attack.real.sum() / count,
            *strong.real,
        ],
        "Chirp": [in_sustain.imag.sum() / count, *strong.imag],
        "PhaseLock": [
            np.abs(in_sustain[:3]).mean(),
            np.abs(in_sustain).sum() / count,
            np.abs(in_attack).sum() / count,
        ],
        "PhaseCoupling": np.abs(parts @ couplings.sum(axis=1)) / coupled,
        "ShapeKept": (in_onset * in_sustain.conj()).real.sum() / count,
        "PhaseDrift": np.log([tracks.sustain @ drift + 0.003, tracks.attack @ drift + 0.003]),
    }
