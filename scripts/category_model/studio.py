"""What a producer does to a sound before it goes into a sample pack."""

import numpy as np
import scipy.signal
import soxr

from instrumentfs.audio import augment
from instrumentfs.audio.augment import log_uniform
from instrumentfs.audio.condition import RATE

Generator = np.random.Generator


def retuned(samples: np.ndarray, semitones: float) -> np.ndarray:
    return soxr.resample(samples.astype(np.float32), 1, 2 ** (-semitones / 12), quality="LQ")


def faded(samples: np.ndarray, rise: float, fall: float) -> np.ndarray:
    """With a fade in and a fade out, in seconds."""
    times = np.arange(1, len(samples) + 1, dtype=np.float32) / RATE
    return samples * np.minimum(times / rise, 1) * np.minimum(times[::-1] / fall, 1) ** 2


def excerpt(samples: np.ndarray, seconds: float, rng: Generator) -> np.ndarray:
    """A part that starts where the sound is loud."""
    size, loud = int(seconds * RATE), np.abs(samples) > 0.3 * np.abs(samples).max()
    starts = np.flatnonzero(loud[: max(len(samples) - size, 0)])
    start = max((rng.choice(starts) if len(starts) else loud.argmax()) - RATE // 30, 0)
    return faded(
        samples[start : start + size], log_uniform(1e-3, 0.03, rng), log_uniform(3e-3, 0.3, rng)
    )


def echoed(samples: np.ndarray, rng: Generator) -> np.ndarray:
    delay, gain = int(rng.uniform(0.08, 0.4) * RATE), rng.uniform(0.15, 0.5)
    total = np.pad(samples, (0, 4 * delay))
    for repeat in range(1, 5):
        total[repeat * delay :][: len(samples)] += gain**repeat * samples
    return total


def chorused(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """With copies that are a little out of tune."""
    copies = [retuned(samples, rng.normal(0, 0.12))[: len(samples)] for _ in range(2)]
    return samples + sum(np.pad(each, (0, len(samples) - len(each))) for each in copies)


def swept(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """As through a low-pass filter that closes, opens or wobbles."""
    low_pass = scipy.signal.butter(2, log_uniform(200, 1_500, rng), fs=RATE, output="sos")
    dull, times = scipy.signal.sosfilt(low_pass, samples), np.arange(len(samples)) / RATE
    closing = np.exp(-times / log_uniform(0.05, 1.5, rng))
    curves = closing, closing, 1 - closing, np.sin(log_uniform(0.5, 8, rng) * times) ** 2
    return np.float32(dull + (samples - dull) * curves[rng.integers(4)])


def mastered(
    samples: np.ndarray, rng: Generator, is_loop: bool = False, is_padded: bool = True
) -> np.ndarray:
    """Equalised, and perhaps in a room, driven, or kept at a low rate and depth."""
    room = augment.room(rng.random() < 0.6, rng) if rng.random() < 0.35 else None
    sound = augment.equalised(samples, room, rng)[: len(samples) if is_loop else None]
    sound = sound / (np.abs(sound).max() + 1e-9)
    if rng.random() < 0.2:
        driven = sound * log_uniform(1.5, 8, rng)
        sound = np.tanh(driven) if rng.random() < 0.6 else driven.clip(-1, 1)
    if rng.random() < 0.15:
        rate = rng.choice([8_000, 11_025, 16_000, 22_050])
        steps = 2.0 ** rng.choice([5, 7, 7, 15])
        sound = soxr.resample(np.rint(soxr.resample(sound, RATE, rate) * steps) / steps, rate, RATE)
    if is_padded and rng.random() < (0.1 if is_loop else 0.5):
        margins = (
            (0.03, 0.3) if is_loop else (log_uniform(1e-3, 0.5, rng), log_uniform(0.01, 1.5, rng))
        )
        sound = np.pad(sound, (RATE * rng.random(2) * margins).astype(int))
    if rng.random() < 0.35:
        sound = sound + augment.noise(len(sound), rng) * 10 ** (-rng.uniform(38, 70) / 20)
    return sound.astype(np.float32)
