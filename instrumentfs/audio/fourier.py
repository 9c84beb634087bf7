"""Frames of a signal, their windows and their magnitude spectra."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import scipy
from numpy.lib.stride_tricks import as_strided

_BLOCK_VALUES = 1 << 17  # transformed at once, so that they stay in the processor's cache
_BATCH_FRAMES = 16  # SciPy transforms several frames at once, and any left over singly


def magnitudes(samples: np.ndarray, window: np.ndarray, hop: int) -> np.ndarray:
    """The magnitude spectrum of each `frame` of mono samples, as float32 bins x frames."""
    return np.concatenate(list(magnitude_blocks(samples, window, hop))).T


def magnitude_blocks(
    samples: np.ndarray,
    window: np.ndarray,
    hop: int,
    n_fft: int | None = None,
    bins: np.ndarray | slice = slice(None),
) -> Iterator[np.ndarray]:
    """The same spectra in blocks of frames x bins, so that a long note needs little memory.

    Frames are padded with zeros to `n_fft`, and `bins` picks columns.
    """
    frames, size = frame(samples, len(window), hop), n_fft or len(window)
    step = max(_BLOCK_VALUES // size // _BATCH_FRAMES, 1) * _BATCH_FRAMES
    buffer = np.zeros((min(step, len(frames)), size), np.float32)
    for first in range(0, len(frames), step):
        block = frames[first : first + step]
        windowed = buffer[: len(block)]
        np.multiply(block, window, out=windowed[:, : len(window)])
        yield np.abs(scipy.fft.rfft(windowed)[:, bins])


def frame(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """A read-only view of whole frames from sample 0. Only a too short signal is padded."""
    if samples.ndim != 1:
        raise ValueError(f"expected mono samples, not the shape {samples.shape}; mix the channels")
    if len(samples) < length:
        samples = padded(samples, 0, length - len(samples))
    count, step = 1 + (len(samples) - length) // hop, samples.strides[0]
    return as_strided(samples, (count, length), (hop * step, step), writeable=False)


def padded(samples: np.ndarray, before: int, after: int) -> np.ndarray:
    """Pad with zeros. `np.pad` is ten times slower, because of its argument handling."""
    return np.concatenate(
        [np.zeros(before, samples.dtype), samples, np.zeros(after, samples.dtype)]
    )


@lru_cache(maxsize=256)
def hamming(length: int) -> np.ndarray:
    """The periodic Hamming window."""
    return _raised_cosine(length, 0.54)


@lru_cache(maxsize=16)
def hann(length: int) -> np.ndarray:
    """The periodic Hann window."""
    return _raised_cosine(length, 0.5)


def _raised_cosine(length: int, mean: float) -> np.ndarray:
    window = mean - (1 - mean) * np.cos(2 * np.pi / length * np.arange(length))
    window = window.astype(np.float32)
    window.flags.writeable = False
    return window
