"""A note's log-frequency spectrogram, and the network that reads it, run from plain arrays."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import as_strided

from ...audio.condition import Note
from ...audio.fourier import frame, hann, padded
from ..broad.cleaning import opening
from ..mix.networks import Weights, bundled_weights
from ..robust.tracks import ANALYSIS_RATE

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")


class Convolution(NamedTuple):
    """Each pair is for time and frequency."""

    channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int]
    padding: tuple[int, int]


# The last spans every frequency, so what follows it knows where in the spectrum a pattern lay.
CONVOLUTIONS = (
    Convolution(32, (3, 3), (1, 1), (1, 1)),
    Convolution(64, (2, 4), (2, 2), (0, 1)),
    Convolution(64, (3, 3), (2, 1), (1, 1)),
    Convolution(96, (1, 4), (1, 2), (0, 1)),
    Convolution(192, (1, 12), (1, 1), (0, 0)),
)

_HZ = 43.65 * 2 ** (np.arange(192) / 24)  # quarter-tones from F1 to 11 kHz
# The frames are closest in the attack.
_CENTRES = (1.25 * (np.arange(48) / 47) ** 1.6 * ANALYSIS_RATE).astype(int)
_LONG, _SHORT = 2048, 512  # windows: one parts the harmonics, and the other the moments
_RANGE_DB = 80


def cnn(note: Note, weights: Weights | None = None) -> np.ndarray:
    """Version 1 of the set. Its values rest on the bundled weights."""
    weights = weights or bundled_weights(WEIGHTS_FILE)
    maps = patches(spectrogram(note)) * np.float32(1 / 85) - 1
    for number, layer in enumerate(CONVOLUTIONS):
        maps = _convolved(maps, layer, weights[f"convolutions.{number}.weight"])
        maps += weights[f"convolutions.{number}.bias"]
        np.maximum(maps, 0, out=maps)
    moments = maps[:, 0]
    pooled = np.concatenate([moments.mean(axis=0), moments.max(axis=0), moments[0]])
    return weights["units.weight"] @ pooled + weights["units.bias"]


def spectrogram(note: Note) -> np.ndarray:
    """Bytes, as frames x bands x windows: 255 at each window's peak, and 0 from 80 dB down."""
    signal = opening(note).resampled
    signal = padded(signal, _LONG // 2, max(_CENTRES[-1] + _LONG // 2 - len(signal), 0))
    levels = []
    for size in _LONG, _SHORT:
        frames = frame(signal, size, 1)[_CENTRES + (_LONG - size) // 2] * hann(size)
        spectra = np.square(np.abs(scipy.fft.rfft(frames)))
        power = np.hstack([spectra[:, bins] @ shapes for bins, shapes in _bands(size)])
        levels.append(np.log10(power / (power.max() + 1e-30) + 1e-12))
    return np.clip(255 + np.stack(levels, -1) * (2550 / _RANGE_DB), 0, 255).astype(np.uint8)


def patches(spectrograms: np.ndarray) -> np.ndarray:
    """Two frames of four bands become one point of 16 channels, which makes the maps small."""
    lead = spectrograms.shape[:-3]
    blocks = spectrograms.reshape(*lead, 24, 2, -1).view(np.uint64)  # a block moves as one number
    return np.ascontiguousarray(blocks.swapaxes(-1, -2)).view(np.uint8)


@cache
def _bands(size: int) -> list[tuple[slice, np.ndarray]]:
    """Each band is a triangle that reaches the next band, or else the next bin.

    They come two octaves at a time, as the bins that those cover and a matrix of bins x bands.
    """
    spacing = ANALYSIS_RATE / size
    widths = np.maximum(np.gradient(_HZ), spacing)
    shapes = np.maximum(1 - np.abs(np.arange(size // 2 + 1)[:, None] * spacing - _HZ) / widths, 0)
    parts = np.hsplit(shapes / shapes.sum(axis=0) * widths / spacing, 4)
    covered = (np.flatnonzero(part.any(axis=1)) for part in parts)
    return [
        (slice(bins[0], bins[-1] + 1), part[bins].astype(np.float32))
        for part, bins in zip(parts, covered, strict=True)
    ]


def _convolved(maps: np.ndarray, layer: Convolution, weight: np.ndarray) -> np.ndarray:
    """`maps` are frames x bands x channels, and `weight` is the kernel's values x new channels."""
    (rows, columns), (down, across), (top, left) = layer.kernel, layer.stride, layer.padding
    frames, bands, channels = maps.shape
    whole = np.zeros((frames + 2 * top, bands + 2 * left, channels), np.float32)
    whole[top : top + frames, left : left + bands] = maps
    shape = (whole.shape[0] - rows) // down + 1, (whole.shape[1] - columns) // across + 1
    frame_step, band_step, step = whole.strides
    strides = down * frame_step, across * band_step, frame_step, step
    windows = as_strided(whole, (*shape, rows, columns * channels), strides)
    return (windows.reshape(-1, len(weight)) @ weight).reshape(*shape, -1)
