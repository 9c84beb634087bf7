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
_SYNTH_KEYS = {"bass": (26, 50), "lead": (55, 92), "pad": (45, 80)}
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


def _dying(shortest: float, longest: float, rng: Generator) -> np.ndarray:
    return np.exp(-_TIME / log_uniform(shortest, longest, rng))


def synth(rng: Generator, f0: float | None = None, kind: str = "") -> np.ndarray:
    """A bass, lead or pad: oscillators through a swept filter, or frequency modulation."""
    is_pad = kind == "pad" if kind else rng.random() < 0.2
    f0 = f0 or _hz(*_SYNTH_KEYS[kind], rng)
    gate = _gate(log_uniform(*((0.08, 0.6) if is_pad else (1e-3, 0.02)), rng), rng)
    if not is_pad and rng.random() < 0.45:
        held = rng.choice([0, 0.3])
        gate *= held + (1 - held) * _dying(0.08, 1, rng)
    hz = f0 * 2 ** (_vibrato(rng.choice([0, 0, 0, 25]), rng) / 1200)
    sweep = _dying(0.03, 0.8, rng)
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
    voices = rng.choice([1, 1, 2, 3, 5][2 * is_pad :])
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
    knock = log_uniform(0.02, 0.4, rng) * _dying(0.004, 0.03, rng)
    tone = _partials(np.full(len(_TIME), f0), ratios, levels, 0)
    return tone + _noise(min(f0, 300), hardness, knock, rng)


def electric_piano(rng: Generator) -> np.ndarray:
    """A struck tine or reed, heard through a pickup that distorts its wider swings."""
    f0, force = _hz(30, 92, rng), rng.uniform(0.15, 1)
    lasting = 2.2 * (f0 / 110) ** -0.6 * log_uniform(0.5, 1.6, rng)
    ratios = np.array([1, rng.uniform(6.3, 7.6), rng.uniform(17, 22)])
    strengths = np.array([1, log_uniform(0.005, 0.12, rng), log_uniform(0.001, 0.03, rng)])
    decays = lasting / np.array([1, log_uniform(5, 25, rng), log_uniform(15, 60, rng)])
    levels = strengths[:, None] * np.exp(-_TIME / decays[:, None]) * -np.expm1(-_TIME * f0 * 2)
    swing = _partials(np.full(len(_TIME), f0), ratios, levels, 0)
    swing *= min(force * (f0 / 220) ** -0.7 * log_uniform(0.5, 1.4, rng), 2.5)
    if rng.random() < 0.8:  # a magnet senses the change of flux, and a capacitor the gap
        tone = np.gradient(1 / (1 + (swing - rng.uniform(0.1, 0.9)) ** 2))
    else:
        tone = 1 / (1 - 0.9 * np.tanh(swing)) - 1
    amplifier = scipy.signal.butter(2, log_uniform(2000, 9000, rng), fs=RATE, output="sos")
    tone = scipy.signal.sosfilt(amplifier, tone / np.abs(tone).max())
    knock = log_uniform(0.003, 0.08, rng) * _dying(0.008, 0.04, rng)
    tremolo = 1 + rng.choice([0, 0, 0, 0.3]) * np.sin(2 * np.pi * rng.uniform(3, 6) * _TIME)
    gate = _gate(1e-4, rng) * tremolo
    return _samples(gate) * (tone + _noise(40, log_uniform(200, 900, rng), knock, rng))


def banjo(rng: Generator) -> np.ndarray:
    """A thin string on a drumhead, whose many resonances make it loud and soon take its energy."""
    f0, numbers = _hz(48, 84, rng), np.arange(1, 61)
    ratios = numbers * np.sqrt(1 + log_uniform(5e-6, 6e-5, rng) * numbers**2)
    hz, head = ratios * f0, rng.uniform(220, 380)
    response = np.exp(rng.normal(0, 0.6, len(hz))) / np.hypot(1, (head / hz) ** 3)
    for formant in rng.uniform(600, 1000), rng.uniform(2500, 4000):
        response *= 1 + rng.uniform(0.3, 2) * np.exp(-np.square(np.log2(hz / formant) / 0.5))
    pluck = np.abs(np.sin(np.pi * numbers * rng.uniform(0.06, 0.22))) + 0.05
    strengths = response * pluck / numbers / np.hypot(1, (hz / log_uniform(2000, 8000, rng)) ** 2)
    rates = log_uniform(3, 8, rng) * (f0 / 220) ** 0.4 * (0.5 + response / 2) + hz / 400
    fading = np.exp(-np.outer(rates, _TIME)) + 0.12 * np.exp(-np.outer(rates / 3.5, _TIME))
    levels = strengths[:, None] / strengths.max() * fading
    pitch = f0 * 2 ** (rng.uniform(0, 14) * np.exp(-_TIME / 0.1) / 1200)
    thump = log_uniform(0.08, 0.6, rng) * _dying(0.012, 0.04, rng)
    tone = _partials(pitch, ratios, levels, rng.random(len(hz)))
    return tone + _noise(head, log_uniform(900, 3000, rng), thump, rng)


def _grains(level: np.ndarray, rate: float, rng: Generator) -> np.ndarray:
    """Collisions at random, about `rate` a second where the curve `level` is at its peak."""
    level = _samples(level / level.max())
    return (rng.random(len(level)) < np.sqrt(level) * rate / RATE) * rng.normal(0, np.sqrt(level))


def _shaken(attack: float, seconds: float, rng: Generator) -> np.ndarray:
    """The curve of one shake, and perhaps of the way back."""
    since = np.maximum(_TIME - np.array([[0], [rng.uniform(0.04, 0.2)]]), 0)
    strokes = np.minimum(since / attack, 1) ** 2 * np.exp(-np.maximum(since - attack, 0) / seconds)
    return np.array([1, rng.choice([0, 0, 1]) * log_uniform(0.15, 1.5, rng)]) @ strokes


def shaker(rng: Generator) -> np.ndarray:
    """Seeds in a shell. It swells, as no struck cymbal does."""
    level = _shaken(log_uniform(0.008, 0.09, rng), log_uniform(0.01, 0.055, rng), rng)
    low = log_uniform(2000, 7000, rng)
    edges = [low, min(low * rng.uniform(1.5, 5), 20_000)]
    shell = scipy.signal.butter(rng.integers(1, 3), edges, "bandpass", fs=RATE, output="sos")
    return scipy.signal.sosfilt(shell, _grains(level, log_uniform(1500, 30_000, rng), rng))


def tambourine(rng: Generator) -> np.ndarray:
    """Small cymbals that clash again and again, each with a few modes, and perhaps a skin."""
    level = _shaken(log_uniform(0.001, 0.04, rng), log_uniform(0.02, 0.09, rng), rng)
    time = np.arange(RATE // 2) / RATE
    modes = log_uniform(2100, 3000, rng) * np.array([1, 2.1, 2.4, 3.1, 3.7, 4.4, 5.3])
    modes *= np.exp(rng.normal(0, 0.06, 7))
    strengths = np.exp(rng.normal(0, 0.5, 7)) * [0.2, 0.7, 1, 1, 1, 0.8, 0.6]
    lasting, tone = log_uniform(0.015, 0.09, rng), np.zeros(len(_TIME) * _STEP)
    for _ in range(rng.integers(3, 8)):
        ring = strengths @ np.sin(2 * np.pi * np.outer(modes * rng.normal(1, 0.025, 7), time))
        clashes = _grains(level, log_uniform(150, 900, rng), rng)
        tone += scipy.signal.fftconvolve(clashes, ring * np.exp(-time / lasting))[: len(tone)]
    tone = tone / np.abs(tone).max() + _noise(4500, 18_000, level * rng.uniform(0.02, 0.15), rng)
    return tone + rng.choice([0, 0, 0, 0.4]) * _skin(log_uniform(180, 450, rng), 0.1, 0.04, rng)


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
    pitch = hz * (1 + drop * _dying(0.008, 0.06, rng))
    return np.sin(2 * np.pi * _cycles(pitch)) * _samples(np.exp(-_TIME / seconds))


def _modes(hz: np.ndarray, strengths: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    levels = strengths[:, None] / strengths.max() * np.exp(-_TIME / seconds[:, None])
    return _partials(np.ones(len(_TIME)), hz, levels, 0)


def rim(rng: Generator) -> np.ndarray:
    """A stick on a drum's hoop: a few low modes that die at once, and a crack."""
    hz = np.array(
        [log_uniform(*x, rng) for x in ((190, 330), (400, 650), (850, 1400), (1500, 2600))]
    )
    seconds = log_uniform(0.004, 0.022, rng) * np.exp(rng.normal(0, 0.35, 4))
    tone = _modes(hz, np.exp(rng.normal([-0.7, 0, -0.3, 0], 0.8)), seconds)
    crack = log_uniform(0.03, 0.5, rng) * _dying(0.002, 0.02, rng)
    tone = tone + _noise(log_uniform(500, 2000, rng), log_uniform(4000, 14_000, rng), crack, rng)
    return np.tanh(log_uniform(0.3, 4, rng) * tone)


def cowbell(rng: Generator) -> np.ndarray:
    """Two square waves about a fifth apart through a band-pass filter, or the modes of a bell."""
    f0 = log_uniform(420, 780, rng)
    if rng.random() < 0.35:
        numbers = np.arange(1, 16, 2)
        hz = np.outer([f0, f0 * rng.uniform(1.42, 1.53)], numbers).ravel()
        response = 1 / np.hypot(1, rng.uniform(1, 4) * np.log(hz / rng.uniform(800, 1800)))
        level = _dying(0.008, 0.025, rng) + rng.uniform(0.1, 0.5) * _dying(0.06, 0.2, rng)
        levels = np.outer(response / np.tile(numbers, 2), level)
        return _partials(np.ones(len(_TIME)), hz, levels, 0)
    ratios = np.r_[1, rng.uniform(1.1, 1.6), np.exp(rng.uniform(np.log(1.8), np.log(16), 22))]
    strengths = np.exp(rng.normal(0, 0.6, 24)) / ratios ** rng.uniform(0.6, 1.6)
    seconds = log_uniform(0.03, 0.16, rng) * np.exp(rng.normal(0, 0.3, 24)) / np.sqrt(ratios)
    knock = log_uniform(0.05, 0.5, rng) * _dying(0.002, 0.01, rng)
    return _modes(f0 * ratios, strengths, seconds) + _noise(700, 8000, knock, rng)


def hat(shortest: float, longest: float, rng: Generator) -> np.ndarray:
    return _metal(log_uniform(3500, 10_000, rng), _dying(shortest, longest, rng), rng)


def cymbal(rng: Generator) -> np.ndarray:
    level = _dying(0.3, 1.2, rng) + _dying(0.02, 0.1, rng)
    return _metal(log_uniform(1800, 6000, rng), level, rng)


def snare(rng: Generator) -> np.ndarray:
    body = _skin(log_uniform(150, 280, rng), rng.uniform(0, 0.8), log_uniform(0.02, 0.07, rng), rng)
    edges = log_uniform(300, 2500, rng), log_uniform(6000, 18_000, rng)
    return body + log_uniform(0.15, 0.9, rng) * _noise(*edges, _dying(0.03, 0.11, rng), rng)


def boom(ranges: tuple[tuple[float, float], ...], rng: Generator) -> np.ndarray:
    """A drum machine's kick, tom or bass, from the ranges of `_skin`'s arguments and of a drive."""
    hz, drop, seconds, drive = (log_uniform(*each, rng) for each in ranges)
    click = log_uniform(0.003, 0.25, rng) * _noise(500, 8000, _dying(0.002, 0.015, rng), rng)
    return np.tanh(drive * (_skin(hz, drop, seconds, rng) + click))


def _bass(rng: Generator) -> np.ndarray:
    """Two in five are a drum machine's kick that is tuned, and left to ring as a note."""
    if rng.random() < 0.6:
        return synth(rng, kind="bass")
    tone = boom(((30, 80), (0.05, 4), (0.45, 3), (0.3, 6)), rng)
    return tone * _samples(_gate(1e-5, rng)[np.r_[1, 1 : len(_TIME)]])


MAKERS: dict[str, Callable[[Generator], np.ndarray]] = {
    "synth:bass": _bass,
    "synth:lead": partial(synth, kind="lead"),
    "synth:pad": partial(synth, kind="pad"),
    "kick": partial(boom, ((38, 65), (0.6, 6), (0.04, 0.22), (0.3, 3))),
    "tom": partial(boom, ((80, 190), (0.2, 0.9), (0.08, 0.3), (0.3, 3))),
    "hat:closed": partial(hat, 0.008, 0.04),
    "hat:open": partial(hat, 0.075, 0.22),
    **{name: partial(struck, name) for name in _BARS},
    **{each.__name__: each for each in (organ, voice, electric_piano, banjo, clap, cymbal)},
    **{each.__name__: each for each in (snare, rim, cowbell, shaker, tambourine)},
}
