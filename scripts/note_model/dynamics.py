"""A wind note as it would sound if it were blown much softer or harder.

Most sources hold one dynamic, and a soft horn differs more from a loud one than from a bassoon.
"""

import numpy as np
import scipy.fft
import soxr

from instrumentfs.audio.condition import RATE

_SAMPLES = int(1.7 * RATE)


def softer(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each harmonic above the strongest ones loses a fixed number of decibels more."""
    samples = samples[:_SAMPLES]
    size = scipy.fft.next_fast_len(len(samples) + 2_000, real=True)
    spectrum, hz = scipy.fft.rfft(samples, size), scipy.fft.rfftfreq(size, 1 / RATE)
    power = np.square(np.abs(spectrum))
    centre = float(power @ hz / power.sum())
    above = np.maximum(hz / centre - rng.uniform(0.2, 0.9), 0)
    decibels = np.maximum(-rng.uniform(3, 14) * above, -rng.uniform(20, 40))
    return scipy.fft.irfft(spectrum * 10 ** (decibels / 20).astype("f4"), size)[: len(samples)]


def louder(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The crests of a strong wave outrun its troughs in the bore, which makes brass blare."""
    wave = soxr.resample(samples[:_SAMPLES], 1, 2, quality="LQ")
    size = scipy.fft.next_fast_len(len(wave), real=True)
    # The bell radiates the slope of the pressure in the bore, above its cut-off.
    bell = 1j * scipy.fft.rfftfreq(size, 0.5 / RATE) + rng.uniform(150, 600)
    pressure = scipy.fft.irfft(scipy.fft.rfft(wave, size) / bell.astype("c8"), size)
    slopes = np.diff(pressure[: len(wave)])
    lead = pressure * np.sign(np.mean(slopes.astype(float) ** 3))
    lead *= rng.uniform(0.2, 0.8) / np.quantile(np.abs(slopes[::7]), 0.999)
    times = np.arange(size)
    steepened = np.interp(times, np.maximum.accumulate(times - lead), pressure).astype("f4")
    wave = scipy.fft.irfft(scipy.fft.rfft(steepened) * bell.astype("c8"), size)[: len(wave)]
    return soxr.resample(wave, 2, 1, quality="LQ")
