"""A note's audio fingerprint, which survives lossy coding but differs between takes.

Codecs keep the strongest partial of each narrow band, phase included, and put their noise where
that partial masks it. Two takes may have the same levels, but their partials' phases differ.
"""

import numpy as np
import scipy

from .condition import RATE, Note

BANDS, STRETCHES = 152, 52
SIGNATURE = np.dtype(
    [
        ("level", "u1", BANDS),  # of each band's strongest partial, as a cube root; 255 is the most
        ("place", "u1", BANDS),  # its frequency, in 256ths of the band
        ("phase", "u1", BANDS),  # at the centre of the energy, in 256ths of a turn
        ("envelope", "u1", STRETCHES),  # RMS of ever longer stretches, in 255ths of the highest
        ("spread", "<f2"),  # of the energy about its centre, in seconds
        ("whistle", "<u2"),  # the bin of a tone above the bands that dwarfs them, or 0
    ]
)

_DECIMATION, _SIZE = 3, 16_384  # 1.1 s at 14.7 kHz
_BIN_HZ = RATE / _DECIMATION / _SIZE
# The bands are half a semitone wide, and stop below what a copy at 16 kHz loses.
_EDGES = np.round((np.geomspace(122, 6400, BANDS + 1) - 100) / _BIN_HZ).astype(np.intp)
_WIDTHS = np.diff(_EDGES)
PLACE_HZ = (_WIDTHS * _BIN_HZ / 256).astype(np.float32)
LOWEST_HZ = ((_EDGES[:-1] - 0.5) * _BIN_HZ).astype(np.float32)

_BLOCK = 60  # samples that one row of the filter's matrices takes
_LEAD = 1470  # decimated samples before the onset: 0.1 s
_TAPER = np.minimum(
    np.sin(np.pi / 2 * np.minimum(np.arange(_SIZE) / (0.7 * _LEAD), 1)) ** 2,
    np.sin(np.pi / 2 * np.minimum(np.arange(_SIZE)[::-1] / (0.4 * _SIZE), 1)) ** 2,
).astype(np.float32)
_TIMES = (np.arange(_SIZE) * _DECIMATION / RATE).astype(np.float32)
_SUMMED, _SUMS_PER_HOP = 8, 16  # the envelope's hop is 2.9 ms
_HOP = _SUMMED * _SUMS_PER_HOP
_STRETCH_HOPS = np.geomspace(0.06, 15, STRETCHES) * RATE / _HOP  # 2.4 minutes in all
_STRETCH_ENDS = np.cumsum(_STRETCH_HOPS)


def _decimator() -> np.ndarray:
    """A low-pass filter, as the matrix that turns two blocks into one block's decimated samples."""
    taps = np.sinc((np.arange(_BLOCK + 1) - _BLOCK / 2) / _DECIMATION) * np.kaiser(_BLOCK + 1, 5)
    rows = [np.pad(taps, (n, _BLOCK - 1 - n)) for n in range(0, _BLOCK, _DECIMATION)]
    return np.array(rows, np.float32).T.copy()


_DECIMATOR = _decimator()


def signature(note: Note) -> bytes:
    """What `same_sounds` compares: the partials of the first second, and the whole envelope."""
    energy = _energy(note.samples)
    onset = _onset(energy)
    found = np.zeros((), SIGNATURE)
    found["envelope"] = _envelope(energy, onset)

    start = _decimated(note.samples, round(onset * _HOP) - _LEAD * _DECIMATION) * _TAPER
    power = np.square(start)
    power /= power.sum() + np.float32(1e-30)
    centre = float(power @ _TIMES)
    found["spread"] = np.sqrt(power @ np.square(_TIMES - centre))

    spectrum = scipy.fft.rfft(start)
    heights = np.abs(spectrum)
    highest = np.maximum.reduceat(heights[: _EDGES[-1]], _EDGES[:-1])
    tops = _EDGES[0] + np.flatnonzero(
        heights[_EDGES[0] : _EDGES[-1]] == np.repeat(highest, _WIDTHS)
    )
    bins = tops[np.searchsorted(tops, _EDGES[:-1])]
    # Parabolic interpolation refines each peak's frequency and level.
    below, top, above = np.log(heights[bins + np.array([[-1], [0], [1]])] + 1e-20)
    shift = np.clip((above - below) / np.maximum(4 * top - 2 * (above + below), 1e-6), -0.5, 0.5)
    top += (above - below) * shift / 4 * (np.abs(shift) < 0.5)
    found["level"] = np.round(255 * np.exp((top - top.max()) / 3))
    found["place"] = np.minimum((bins + shift + 0.5 - _EDGES[:-1]) / _WIDTHS * 256, 255)
    turns = np.angle(spectrum[bins]) / (2 * np.pi) + bins * _BIN_HZ * centre
    found["phase"] = np.round(256 * turns) % 256
    if heights[strongest := heights.argmax()] > 10 * highest.max():
        found["whistle"] = strongest
    return found.tobytes()


def _energy(samples: np.ndarray) -> np.ndarray:
    """The energy of each hop, low-passed by summing samples, since a copy may lack the treble."""
    hops = samples[: len(samples) // _HOP * _HOP].reshape(-1, _SUMMED)
    sums = (hops @ np.ones(_SUMMED, np.float32)).reshape(-1, _SUMS_PER_HOP)
    return np.einsum("ij,ij->i", sums, sums) + 1e-20


def _onset(energy: np.ndarray) -> float:
    """The mean of the hops at which the sound first reaches each level from 15% to 50%.

    A single threshold is unstable on a slow swell; the mean over many thresholds is not.
    """
    reached = np.sqrt(np.maximum.accumulate(np.convolve(energy, np.ones(8))))
    return float(np.clip((0.5 - reached / reached[-1]) / 0.35, 0, 1).sum())


def _envelope(energy: np.ndarray, onset: float) -> np.ndarray:
    total = np.concatenate([[0], np.cumsum(energy, dtype=np.float64)])
    within = np.interp(onset + _STRETCH_ENDS, np.arange(len(total)), total)
    within[1:] -= within[:-1]
    rms = np.sqrt(np.maximum(within, 0) / _STRETCH_HOPS)
    return np.round(255 * rms / rms.max())


def _decimated(samples: np.ndarray, first: int) -> np.ndarray:
    """`_SIZE` samples at the lower rate, from `first` on, with silence beyond the note's ends."""
    blocks = np.zeros((_SIZE * _DECIMATION // _BLOCK + 2, _BLOCK), np.float32)
    present = samples[max(first, 0) : first + blocks.size]
    blocks.reshape(-1)[max(-first, 0) :][: len(present)] = present
    return (blocks[:-1] @ _DECIMATOR[:_BLOCK] + blocks[1:] @ _DECIMATOR[_BLOCK:]).ravel()[:_SIZE]
