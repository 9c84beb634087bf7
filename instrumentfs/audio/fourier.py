"""Frames of a signal, and their magnitude spectra."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import as_strided

from ..kernels import accelerated

_BLOCK_VALUES = 1 << 17  # transformed at once, so that they stay in the processor's cache


@accelerated("spectra")
def magnitudes(
    samples: np.ndarray,
    window: np.ndarray,
    hop: int,
    n_fft: int | None = None,
    bins: np.ndarray | None = None,
) -> np.ndarray:
    """The magnitude spectrum of each `frame` of mono samples, as float32 bins x frames.

    Frames are padded with zeros to `n_fft`, and `bins` picks rows.
    """
    frames, size = frame(samples, len(window), hop), n_fft or len(window)
    spectra = np.empty((size // 2 + 1, len(frames)), np.float32)
    step = max(_BLOCK_VALUES // size, 1)
    for first in range(0, len(frames), step):
        windowed = frames[first : first + step] * window
        np.abs(scipy.fft.rfft(windowed.T, size, axis=0), out=spectra[:, first : first + step])
    return spectra if bins is None else spectra[bins]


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
