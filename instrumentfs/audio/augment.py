"""Data augmentation: a note as another player, room or recorder might give it."""

import io

import numpy as np
import scipy
import soundfile
import soxr

from .condition import ENVELOPE_HOP, RATE, rms_envelope

MAX_SECONDS = 1.6

_FILTER_SECONDS = 0.6
_SMOOTHING = 48  # samples
_SWELL_KNOTS = RATE * np.array([0, 0.12, 0.35, 0.8, 1.6])


def alter(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A randomly altered float32 copy of the first 1.6 s of a conditioned note.

    The copy is retuned and equalised. It may also be softer, shorter or part of a phrase, and get
    reverberation, noise, hum, clipping, a narrower band or MP3 coding. A held note may lose its
    attack, swell or gain vibrato. A struck one keeps its attack, and may be damped or compressed.
    """
    signal = samples[: int(MAX_SECONDS * RATE)]
    is_struck, in_phrase = _is_struck(signal), rng.random() < 0.15
    semitones = rng.uniform(-1, 1) * (2 if is_struck else 1.4)
    signal = soxr.resample(signal, RATE, RATE * 2 ** (semitones / 12), quality="MQ")
    signal = _alter_struck(signal, rng) if is_struck else _alter_held(signal, in_phrase, rng)
    for _ in range(rng.integers(1, 3) if in_phrase and not is_struck else rng.random() < 0.04):
        signal = _add_previous_note(signal, rng)
    if not in_phrase and rng.random() < (0.3 if is_struck else 0.55):
        signal = shortened(signal, rng)
    response = room(in_phrase, rng) if in_phrase or rng.random() < 0.5 else None
    signal = equalised(signal, response, rng)
    if in_phrase:  # the next note cuts it off
        signal = signal[: int(log_uniform(0.11, 0.9, rng) * RATE)]
    return _degrade(signal, rng).astype(np.float32)


def _is_struck(signal: np.ndarray) -> bool:
    """Whether the sound peaks at once and then dies away."""
    envelope, hops = rms_envelope(signal), RATE // ENVELOPE_HOP
    later = envelope[int(0.45 * hops) :]
    return bool(envelope.argmax() < 0.07 * hops and later.max(initial=0) < 0.7 * envelope.max())


def _alter_struck(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Perhaps damp the sound, or compress its dynamic range."""
    if rng.random() < 0.25:
        return signal * _decay(len(signal), log_uniform(0.4, 5, rng))
    if rng.random() < 0.2:
        envelope = np.repeat(rms_envelope(signal), ENVELOPE_HOP)[: len(signal)]
        return signal * (envelope / envelope.max() + 0.05).astype("f4") ** -rng.uniform(0.1, 0.5)
    return signal


def _alter_held(signal: np.ndarray, in_phrase: bool, rng: np.random.Generator) -> np.ndarray:
    """Perhaps give a held note vibrato, another attack or a swell."""
    if rng.random() < 0.2:
        signal = _add_vibrato(signal, rng)
    if rng.random() < (0.7 if in_phrase else 0.2):
        signal = _replace_attack(signal, rng)
    if rng.random() < 0.3:
        decibels = np.interp(np.arange(0, len(signal), 64), _SWELL_KNOTS, rng.normal(0, 3.5, 5))
        signal = signal * np.repeat(10 ** (decibels / 20), 64)[: len(signal)].astype(np.float32)
    return signal


def _degrade(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Perhaps add the flaws of a recording: noise, hum, a late start, clipping and coding."""
    signal = signal / np.abs(signal).max()
    if rng.random() < 0.07:
        signal = np.pad(signal, (int(rng.uniform(0.03, 0.4) * RATE), 0))
        signal = signal + noise(len(signal), rng) * 10 ** (-rng.uniform(27, 45) / 20)
    elif rng.random() < 0.6:
        signal = signal + noise(len(signal), rng) * signal.std() * 10 ** (-rng.uniform(20, 65) / 20)
    if rng.random() < 0.07:
        signal = signal + hum(len(signal), rng) * 10 ** (-rng.uniform(18, 42) / 20)
    if rng.random() < 0.13:
        driven = signal * 10 ** (rng.uniform(3, 20) / 20)
        signal = np.clip(driven, -1, 1) if rng.random() < 0.8 else np.tanh(driven)
    return _through_mp3(signal, rng) if rng.random() < 0.12 else signal


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _add_vibrato(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Modulate the pitch by up to 20 cents, at 4.5 to 6.5 Hz."""
    doubled = soxr.resample(signal, 1, 2, quality="MQ")  # keeps linear interpolation clean
    step = 2 * np.pi * rng.uniform(4.5, 6.5) / RATE
    swing = (2 ** (rng.uniform(3, 20) / 1200) - 1) / step
    index = np.arange(len(signal))
    position = index + swing * np.sin((step * index + rng.uniform(0, 7)).astype(np.float32))
    return np.interp(2 * position, np.arange(len(doubled)), doubled).astype(np.float32)


def _replace_attack(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Start a little late and fade in, as a slurred or cropped note does."""
    signal = signal[min(int(rng.uniform(0, 0.15) * RATE), len(signal) // 4) :].copy()
    rise = min(int(log_uniform(0.003, 0.1, rng) * RATE), len(signal) // 4)
    signal[:rise] *= np.linspace(0, 1, rise, dtype=np.float32)
    return signal


def _add_previous_note(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mix in the decaying tail of a nearby pitch, as the previous note of a phrase leaves."""
    held = signal[len(signal) // 4 :][: int(0.4 * RATE)]
    semitones = rng.choice([-7, -5, -4, -3, -2, -2, -1, 1, 2, 2, 3, 4, 5, 7])
    tail = soxr.resample(held, 1, 2 ** (semitones / 12), quality="LQ")[: len(signal)]
    tail *= rng.uniform(0.1, 0.6) * _decay(len(tail), log_uniform(0.05, 0.9, rng))
    return signal + np.pad(tail, (0, len(signal) - len(tail)))


def shortened(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Let the note die away after 0.1 to 1.1 s, its upper partials first."""
    held = int(log_uniform(0.1, 1.1, rng) * RATE)
    release = log_uniform(0.05, 0.5, rng)
    signal = signal[: held + int(release * RATE)].copy()
    if len(tail := signal[held:]) > _SMOOTHING:
        width = int(rng.integers(8, _SMOOTHING))
        dull = np.convolve(signal, np.full(width, 1 / width, np.float32), "same")[held:]
        bright = (tail - dull) * _decay(len(tail), release / rng.uniform(1, 2.5))
        signal[held:] = dull * _decay(len(tail), release) + bright
    return signal


def _decay(length: int, seconds: float) -> np.ndarray:
    """A gain that falls by 43 dB in `seconds`."""
    return np.exp(-5 / (seconds * RATE) * np.arange(length, dtype=np.float32))


def equalised(
    signal: np.ndarray, response: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Apply an equaliser and any room's response, in one transform."""
    length = len(signal) + (0 if response is None else len(response) // 2)
    size = scipy.fft.next_fast_len(len(signal) + int(_FILTER_SECONDS * RATE), real=True)
    spectrum = scipy.fft.rfft(signal, size)
    hz = scipy.fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    power = np.square(np.abs(spectrum))
    spectrum *= equaliser(hz, float(power @ hz / power.sum()), rng)
    if response is not None:
        spectrum *= scipy.fft.rfft(response, size)
    return scipy.fft.irfft(spectrum, size)[:length]


def equaliser(hz: np.ndarray, centre: float, rng: np.random.Generator) -> np.ndarray:
    """A random gain at each frequency, for a sound whose power is centred at `centre` Hz."""
    octaves = np.linspace(np.log2(30), np.log2(RATE / 2), 96)

    def above(corner: float) -> np.ndarray:
        return np.maximum(octaves - np.log2(corner), 0)

    decibels = np.interp(octaves, octaves[::8], rng.normal(0, 2.5, 12))
    decibels += rng.normal(0, 2) * above(log_uniform(300, 2000, rng))
    if rng.random() < 0.35:  # softer or louder playing
        tilt = rng.uniform(-11, -2) if rng.random() < 0.75 else rng.uniform(2, 6)
        decibels += tilt * np.minimum(above(max(centre, 100) * log_uniform(0.6, 1.6, rng)), 3)
    if rng.random() < 0.4:  # another body, or another place for the microphone
        decibels += np.interp(octaves, octaves[::2], rng.normal(0, 2.5, 48))
    if rng.random() < 0.25:  # a small microphone
        decibels -= 12 * np.maximum(np.log2(log_uniform(40, 180, rng)) - octaves, 0)
    if rng.random() < 0.2:  # a low sample rate or bit rate
        decibels -= 200 * above(log_uniform(5000, 15_000, rng))
    return np.interp(hz, 2**octaves, 10 ** (decibels / 20)).astype(np.float32)


def room(is_hall: bool, rng: np.random.Generator) -> np.ndarray:
    """An impulse response: the direct sound, a few reflections and a tail that grows dull."""
    time = np.arange(int(_FILTER_SECONDS * RATE), dtype=np.float32) / RATE
    decay = -6.9 / log_uniform(0.4 if is_hall else 0.15, 2, rng) * time
    bright = rng.standard_normal(len(time), dtype=np.float32)
    dull = np.convolve(bright, np.full(6, 1 / 6, np.float32), "same")
    response = dull * np.exp(decay) + (bright - dull) * np.exp(rng.uniform(1, 3) * decay)
    response *= np.minimum(time / 0.02, 1)
    response *= 10 ** (rng.uniform(-16 if is_hall else -26, 0) / 20) / np.linalg.norm(response)
    response[rng.integers(RATE // 1000, RATE // 40, 4)] += rng.normal(0, 0.15, 4)
    response[0] = 1
    return response


def noise(length: int, rng: np.random.Generator) -> np.ndarray:
    """Hiss or rumble, of unit power."""
    size = scipy.fft.next_fast_len(length, real=True)
    hz = scipy.fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    spectrum = rng.standard_normal(2 * len(hz), dtype=np.float32).view(np.complex64)
    spectrum *= np.maximum(hz, 30) ** np.float32(-max(rng.uniform(-0.2, 1.2), 0))
    noise = scipy.fft.irfft(spectrum, size)[:length]
    return noise / noise.std()


def hum(length: int, rng: np.random.Generator) -> np.ndarray:
    """The mains and some of their harmonics, peaking at 1."""
    hz = float(rng.choice([50, 60]) + rng.normal(0, 0.04))
    angle = 2 * np.pi * hz / RATE * np.arange(length, dtype=np.float32)
    hum = np.sin(angle + rng.uniform(0, 7))
    for number in range(2, rng.integers(2, 8)):
        hum += rng.uniform(0, 2) / number * np.sin(number * angle + rng.uniform(0, 7))
    return hum / np.abs(hum).max()


def _through_mp3(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pass through MP3 at about 48 to 112 kbit/s, where libsndfile has that format."""
    level, file = rng.uniform(0.72, 0.93), io.BytesIO()
    if "MP3" not in soundfile.available_formats():
        return signal
    quiet = signal * (0.5 / np.abs(signal).max())
    soundfile.write(
        file, quiet, RATE, format="MP3", compression_level=level, bitrate_mode="CONSTANT"
    )
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]
