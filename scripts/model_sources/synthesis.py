"""Made-up notes, for the classes that have few recordings or none."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.signal

from instrumentfs.audio.augment import log_uniform
from instrumentfs.audio.condition import RATE

Generator = np.random.Generator

_STEP = 63  # samples between the points of a curve
_TIME = np.arange(0, 1.8, _STEP / RATE)
_RAMP = np.arange(_STEP, dtype=np.float32) / _STEP
_HIGHEST_HZ = 15_000

# Lowest and highest key, the partials' ratios, and the seconds in which the lowest key falls by e.
_BARS = {
    "marimba": (40, 96, [1, 4, 10, 17], 0.7),
    "xylophone": (65, 108, [1, 3, 6.2, 10.1], 0.2),
    "vibraphone": (53, 89, [1, 4, 10, 17], 3.0),
    "glockenspiel": (77, 108, [1, 2.76, 5.4, 8.93], 1.5),
    "timpani": (38, 57, [0.83, 1, 1.5, 1.68, 1.98, 2.27, 2.44, 2.9, 3.35, 3.8], 0.8),
}
_VOWELS = [(730, 1100), (600, 950), (450, 800), (330, 750), (520, 1800), (400, 2050), (290, 2250)]


def _hz(low: int, high: int, rng: Generator) -> float:
    return 440 * 2 ** ((rng.integers(low, high + 1) - 69) / 12)


def _samples(curve: np.ndarray) -> np.ndarray:
    """A curve on `_TIME`, at every sample."""
    curve = curve.astype(np.float32)
    return (curve[:, None] + np.diff(curve, append=curve[-1])[:, None] * _RAMP).ravel()


def _wander(rate: float, rng: Generator) -> np.ndarray:
    """A random curve of about unit size, which turns `rate` times a second."""
    knots = np.arange(0, 2 + 1 / rate, 1 / rate)
    return np.interp(_TIME, knots, rng.standard_normal(len(knots)))


def _vibrato(cents: float, rng: Generator) -> np.ndarray:
    cycles = rng.uniform(4.5, 6.8) * _TIME + 0.08 * _wander(3, rng)
    return cents * np.sin(2 * np.pi * cycles) * np.minimum(_TIME / rng.uniform(0.05, 0.8), 1)


def _gate(attack: float, rng: Generator) -> np.ndarray:
    released = np.maximum(_TIME - rng.uniform(0.5, 2.5), 0)
    return (1 - np.exp(-_TIME / attack)) * np.exp(-released / log_uniform(0.01, 0.2, rng))


def _cycles(hz: np.ndarray) -> np.ndarray:
    return np.cumsum(_samples(hz), dtype=np.float64) / RATE


def _partials(hz: np.ndarray, ratios: np.ndarray, levels: np.ndarray, phases: Any) -> np.ndarray:
    """The sum of sines at `ratios` of the curve `hz`, with a curve of `levels` for each."""
    cycles, total = _cycles(hz), np.zeros(len(_TIME) * _STEP, np.float32)
    for ratio, level, phase in zip(
        ratios, levels, np.broadcast_to(phases, len(ratios)), strict=True
    ):
        if ratio * hz.mean() < _HIGHEST_HZ and np.abs(level).max() > 1e-4:
            turns = ratio * cycles + phase
            total += _samples(level) * np.sin(2 * np.pi * (turns - np.rint(turns)).astype("f4"))
    return total


def _noise(low: float, high: float, level: np.ndarray, rng: Generator) -> np.ndarray:
    band = scipy.signal.butter(2, [low, min(high, 20_000)], "bandpass", fs=RATE, output="sos")
    noise = scipy.signal.sosfilt(band, rng.standard_normal(len(_TIME) * _STEP))
    return noise / noise.std() * _samples(level)


def synth(rng: Generator, f0: float | None = None) -> np.ndarray:
    """A bass, lead, pluck or pad: oscillators through a swept filter, or frequency modulation."""
    f0 = f0 or (_hz(26, 55, rng) if rng.random() < 0.4 else _hz(45, 92, rng))
    gate = _gate(
        log_uniform(0.05, 0.5, rng) if rng.random() < 0.2 else log_uniform(1e-3, 0.02, rng), rng
    )
    if rng.random() < 0.45:
        held = rng.choice([0, 0.3])
        gate *= held + (1 - held) * np.exp(-_TIME / log_uniform(0.08, 1, rng))
    hz = f0 * 2 ** (_vibrato(rng.choice([0, 0, 0, 25]), rng) / 1200)
    sweep = np.exp(-_TIME / log_uniform(0.03, 0.8, rng))
    if rng.random() < 0.2:
        angle = 2 * np.pi * _cycles(hz)
        index = _samples(rng.uniform(0.5, 5) * (rng.uniform(0, 1) + sweep))
        return _samples(gate) * np.sin(angle + index * np.sin(rng.choice([1, 2, 3, 3.5]) * angle))
    numbers = np.arange(1, 101)
    odd, pulse = numbers % 2, np.sin(np.pi * numbers * rng.uniform(0.08, 0.45))
    shape = [1, 1, 1, odd, odd, pulse, odd / numbers, numbers == 1][rng.integers(8)] / numbers
    cutoff = f0 * log_uniform(1.5, 60, rng) * 2 ** (rng.choice([0, 0, 2, 4, -2]) * sweep)
    x = numbers[:, None] * f0 / cutoff
    response = 1 / np.hypot(1 - x**2, x / log_uniform(0.6, 6, rng))
    response /= np.hypot(1, x) ** rng.choice([0, 2])
    voices = rng.choice([1, 1, 2, 3, 5])
    tunings = 2 ** (np.linspace(-1, 1, voices) * log_uniform(2, 25, rng) / 1200)
    tunings[0] *= rng.choice([1, 1, 1, 0.5])
    levels = shape[:, None] * response * gate
    return sum(_partials(hz * each, numbers, levels, numbers * rng.random()) for each in tunings)


def organ(rng: Generator) -> np.ndarray:
    """Drawbars with a key click and a turning speaker, or some ranks of pipes."""
    hz = np.full(len(_TIME), _hz(36, 88, rng))
    if rng.random() < 0.4:
        ratios = np.array([0.5, 1.498, 1, 2, 2.997, 4, 5.04, 5.993, 8])
        bars = rng.random(9) * (rng.random(9) < [0.7, 0.5, 1, 0.7, 0.4, 0.4, 0.3, 0.3, 0.4])
        bars[2] += 0.5
        turn = np.sin(2 * np.pi * (rng.choice([0.8, 6.7]) * _TIME + rng.random((9, 1)) / 3))
        levels = bars[:, None] * (1 + rng.uniform(0, 0.4) * turn)
        levels[rng.integers(3, 5)] += rng.choice([0, 1.5]) * np.exp(-_TIME / 0.2)
        hz *= 2 ** (rng.uniform(0, 15) * turn[0] / 1200)
        tone = _partials(hz, ratios, levels * _gate(0.002, rng), rng.random(9))
        return tone + _noise(800, 6000, rng.uniform(0, 0.4) * np.exp(-_TIME / 0.004), rng)
    ranks = np.array([1, 2, 4, 3, 6, 8, 0.5])
    ranks = ranks[rng.random(7) < [1, 0.85, 0.6, 0.3, 0.3, 0.3, 0.25]]
    gate, numbers = _gate(0.002, rng), np.arange(1, 13)
    tone = _noise(
        hz[0], 8 * hz[0], log_uniform(0.003, 0.05, rng) * (gate * (1 + 4 * 1e-9**_TIME)), rng
    )
    for rank in ranks:
        shape = numbers ** -rng.uniform(1, 3) * np.where(numbers % 2, 1, rng.choice([1, 1, 0.15]))
        shape *= np.exp(rng.normal(0, 0.5, 12)) * rng.uniform(0.3, 1)
        speech = 1 - np.exp(-_TIME * rank * hz[0] / rng.uniform(4, 25, (12, 1)))
        pipe = hz * rank * 2 ** ((rng.normal(0, 2) + 0.5 * _wander(12, rng)) / 1200)
        tone += _partials(pipe, numbers, shape[:, None] * speech * gate, rng.random(12))
    return tone


def struck(instrument: str, rng: Generator) -> np.ndarray:
    """The modes of a bar or a kettledrum, with the knock of a mallet."""
    low, high, modes, seconds = _BARS[instrument]
    f0, count = _hz(low, high, rng), len(modes)
    ratios = np.array(modes) * np.exp(rng.normal(0, 0.012, count) * (np.array(modes) != 1))
    octaves = np.log2(f0 / 440) - (low - 69) / 12
    lasting = seconds * 0.58**octaves * log_uniform(0.6, 1.6, rng) / ratios ** rng.uniform(0.6, 1.3)
    hardness = log_uniform(2000, 12_000, rng) if low > 60 else log_uniform(300, 4000, rng)
    strength = np.exp(rng.normal(0, 0.7, count)) / (1 + (ratios * f0 / hardness) ** 2)
    if instrument == "timpani":
        lasting[0] /= 8
        strength /= ratios
    else:
        strength[1:] *= 0.5
    levels = strength[:, None] * np.exp(-_TIME / lasting[:, None]) / strength.max()
    if instrument == "vibraphone" and rng.random() < 0.4:
        levels[0] *= 1 + 0.4 * np.sin(2 * np.pi * rng.uniform(3, 7) * _TIME)
    knock = log_uniform(0.02, 0.4, rng) * np.exp(-_TIME / log_uniform(0.004, 0.03, rng))
    tone = _partials(np.full(len(_TIME), f0), ratios, levels, 0)
    return tone + _noise(min(f0, 300), hardness, knock, rng)


def voice(rng: Generator) -> np.ndarray:
    """A sung vowel: an unsteady glottal tone through five moving formants, with breath."""
    is_high = rng.random() < 0.6
    f0 = _hz(55, 81, rng) if is_high else _hz(41, 67, rng)
    cents = _vibrato(rng.choice([0, 15, 40, 80]), rng) + rng.uniform(5, 18) * _wander(5, rng)
    cents += rng.normal(-60, 90) * np.exp(-_TIME / 0.06) + rng.uniform(2, 7) * _wander(50, rng)
    hz = f0 * 2 ** (cents / 1200)
    start, end = (np.array([*_VOWELS[n], 2600, 3300, 4200]) for n in rng.integers(7, size=2))
    moved = rng.choice([0, 0.15, 1]) * np.minimum(_TIME / rng.uniform(0.1, 1.5), 1)
    formants = (start + np.outer(moved, end - start)) * np.exp(rng.normal(0.14 * is_high, 0.05, 5))
    formants[:, 0] = np.maximum(formants[:, 0], 1.05 * f0)
    numbers = np.arange(1, min(60, int(8000 / f0)))
    harmonics = numbers[:, None] * hz
    response = (numbers ** -rng.uniform(0.7, 1.8))[:, None] * (1 + (harmonics / 3500) ** 4) + 0j
    for formant, width in zip(formants.T, rng.uniform(1, 2) * np.arange(70, 220, 30), strict=True):
        response /= 1 - (harmonics / formant) ** 2 + 1j * harmonics * width / formant**2
    gate = _gate(log_uniform(0.015, 0.15, rng), rng)
    gate *= np.exp(0.15 * _wander(4, rng) + 0.03 * _wander(50, rng))
    levels = np.abs(response) / np.abs(response).max() * gate
    tone = _partials(hz, numbers, levels, np.angle(response[:, 400]) / (2 * np.pi))
    return tone + _noise(900, 6000, log_uniform(0.001, 0.03, rng) * gate, rng)


def clap(rng: Generator) -> np.ndarray:
    """A few bursts of noise in quick succession, and a tail."""
    starts = np.cumsum([0, *rng.uniform(0.006, 0.016, rng.integers(0, 5))])
    since = _TIME - starts[:, None]
    bursts = np.exp(-np.abs(since) / log_uniform(0.002, 0.007, rng)) * (since >= 0)
    tail = np.exp(-np.abs(since[-1]) / log_uniform(0.015, 0.09, rng)) * (since[-1] >= 0)
    level = rng.uniform(0.4, 1, len(starts)) @ bursts + rng.uniform(0.1, 0.7) * tail
    low = log_uniform(550, 1300, rng)
    body = _noise(low, low * rng.uniform(1.5, 3.5), level, rng)
    return body + _noise(low, 12_000, level * rng.uniform(0.1, 0.7), rng)


def _metal(low: float, level: np.ndarray, rng: Generator) -> np.ndarray:
    """Noise, or six clashing square waves, above `low` Hz."""
    time = np.arange(len(_TIME) * _STEP) / RATE
    squares = sum(np.sign(np.sin(2 * np.pi * hz * time)) for hz in rng.uniform(200, 900, 6))
    sound = rng.choice([0, 0.4]) * squares + rng.uniform(0.1, 1) * rng.standard_normal(len(time))
    treble = scipy.signal.butter(rng.integers(1, 5), low, "highpass", fs=RATE, output="sos")
    return scipy.signal.sosfilt(treble, sound) * _samples(level)


def _skin(hz: float, drop: float, seconds: float, rng: Generator) -> np.ndarray:
    """A sine that dies away as it falls to `hz`, from `drop` times as much higher."""
    pitch = hz * (1 + drop * np.exp(-_TIME / log_uniform(0.008, 0.06, rng)))
    return np.sin(2 * np.pi * _cycles(pitch)) * _samples(np.exp(-_TIME / seconds))


def machine_drum(instrument: str, rng: Generator) -> np.ndarray:
    """A hit as a drum machine makes it."""

    def dying(shortest: float, longest: float) -> np.ndarray:
        return np.exp(-_TIME / log_uniform(shortest, longest, rng))

    if instrument == "hat":
        return _metal(log_uniform(3500, 10_000, rng), dying(0.008, 0.16), rng)
    if instrument == "cymbal":
        return _metal(log_uniform(1800, 6000, rng), dying(0.3, 1.2) + dying(0.02, 0.1), rng)
    if instrument == "snare":
        body = _skin(
            log_uniform(150, 280, rng), rng.uniform(0, 0.8), log_uniform(0.02, 0.07, rng), rng
        )
        wires = _noise(
            log_uniform(300, 2500, rng), log_uniform(6000, 18_000, rng), dying(0.03, 0.11), rng
        )
        return body + log_uniform(0.15, 0.9, rng) * wires
    if instrument == "kick":
        body = _skin(
            log_uniform(38, 65, rng), log_uniform(0.6, 6, rng), log_uniform(0.04, 0.3, rng), rng
        )
    else:
        body = _skin(
            log_uniform(80, 190, rng), log_uniform(0.2, 0.9, rng), log_uniform(0.08, 0.3, rng), rng
        )
    click = log_uniform(0.003, 0.25, rng) * _noise(500, 8000, dying(0.002, 0.015), rng)
    return np.tanh(log_uniform(0.3, 3, rng) * (body + click))


MAKERS: dict[str, Callable[[Generator], np.ndarray]] = {
    "synth": synth,
    "organ": organ,
    "voice": voice,
    "clap": clap,
    **{name: partial(struck, name) for name in _BARS},
}
