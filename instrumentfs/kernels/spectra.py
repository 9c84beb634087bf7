"""Short-time magnitude spectra and their shape, with a frame in each lane of a vector.

Windowing, the transform and the magnitude are one pass over data that stays in the processor's
cache, which is several times faster than three calls to a library. Each frame's even and odd
samples are the real and imaginary parts of a signal of half its length. That is transformed in
place by decimation in frequency, and only the wanted bins are read from the digit-reversed result.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .memory import aligned_empty
from .vectors import LANES, Floats, Index, Indices, Vector, count, kernel, summed

_RADICES = (5, 3, 2, 4)  # in the order of their passes


def magnitudes(
    samples: np.ndarray,
    window: np.ndarray,
    hop: int,
    n_fft: int | None = None,
    bins: np.ndarray | None = None,
) -> np.ndarray:
    length, size = len(window), n_fft or len(window)
    bins = np.arange(size // 2 + 1) if bins is None else bins.astype(np.int64)
    fits = LANES <= length <= min(size, len(samples)) and 0 <= bins.min() <= bins.max() <= size / 2
    if samples.ndim != 1 or hop < 1 or not fits:
        raise NotImplementedError
    if size % 2:  # every second bin of a transform twice as long
        size, bins = 2 * size, 2 * bins
    frames = 1 + (len(samples) - length) // hop
    samples, window = (np.ascontiguousarray(each, np.float32) for each in (samples, window))
    work, out = aligned_empty((size, LANES)), np.empty((len(bins), max(frames, LANES)), np.float32)
    framing = samples, frames, hop, window, length
    _magnitudes(*framing, size, *_plan(size), work, bins, len(bins), out, out.shape[1])
    return out[:, :frames]


class _Plan(NamedTuple):
    roots: np.ndarray  # of unity, as cosine and sine in turn
    spans: np.ndarray  # for each pass, the points in each of the transforms that it splits
    ends: np.ndarray  # the first pass of each radix, and the end of the last
    places: np.ndarray  # where each bin of the complex transform ends up, with 0 again at the end


@lru_cache(maxsize=256)
def _plan(size: int) -> _Plan:
    rest, passes = size // 2, {}
    for radix in sorted(_RADICES, reverse=True):
        passes[radix] = 0
        while rest % radix == 0:
            rest, passes[radix] = rest // radix, passes[radix] + 1
    if rest > 1:
        raise NotImplementedError(f"{size} has a prime factor above 5")
    radices = [radix for radix in _RADICES for _ in range(passes[radix])]
    places = np.arange(size // 2, dtype=np.int64).reshape(radices).T.ravel()
    return _Plan(
        np.exp(-2j * np.pi / size * np.arange(size)).astype(np.complex64).view(np.float32),
        np.array([math.prod(radices[n:]) for n in range(len(radices))], np.int64),
        np.cumsum([0, *(passes[radix] for radix in _RADICES)], dtype=np.int64),
        np.append(places, 0),
    )


class _Complex:
    def __init__(self, real: Vector, imag: Vector) -> None:
        self.real, self.imag = real, imag

    def __add__(self, other: "_Complex") -> "_Complex":
        return _Complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: "_Complex") -> "_Complex":
        return _Complex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: "_Complex | float") -> "_Complex":
        if not isinstance(other, _Complex):
            return _Complex(self.real * other, self.imag * other)
        real = self.real * other.real - self.imag * other.imag
        return _Complex(real, self.real * other.imag + self.imag * other.real)

    def minus_and_plus_i(self, other: "_Complex") -> tuple["_Complex", "_Complex"]:
        """Return `self - i * other` and `self + i * other`."""
        less = _Complex(self.real + other.imag, self.imag - other.real)
        return less, _Complex(self.real - other.imag, self.imag + other.real)


@kernel
def _magnitudes(
    samples: Floats,
    frames: Index,
    hop: Index,
    window: Floats,
    length: Index,
    size: Index,
    roots: Floats,
    spans: Indices,
    ends: Indices,
    places: Indices,
    work: Floats,
    bins: Indices,
    n_bins: Index,
    out: Floats,
    width: Index,
) -> None:
    def point(place: Index) -> _Complex:
        return _Complex(work[place * 2 * LANES], work[place * 2 * LANES + LANES])

    def root(power: Index) -> _Complex:
        return _Complex(roots.repeated(power * 2), roots.repeated(power * 2 + 1))

    # A last group of frames, or tile of samples, that is not whole overlaps the one before it.
    for group in count(0, frames, LANES):
        first = group.at_most(width - LANES)
        starts = [(first + lane).at_most(frames - 1) * hop for lane in range(LANES)]
        for tile in count(0, length, LANES):
            at = tile.at_most(length - LANES)
            taper = window[at] * 0.5  # separating the even and odd spectra needs a factor of 1/2
            for n, column in enumerate(_transposed([samples[x + at] * taper for x in starts])):
                work[(at + n) * LANES] = column
        for padding in count(length, size):
            work[padding * LANES] = 0.0

        for number, radix in enumerate(_RADICES):
            for each in count(ends[number], ends[number + 1]):
                span = spans[each]
                gap, turn = span // radix, size // span
                for start in count(0, size // 2, span):
                    for offset in count(0, gap):
                        where = [start + offset + gap * n for n in range(radix)]
                        for n, value in enumerate(_butterfly(list(map(point, where)))):
                            value = value * root(offset * turn * n) if n else value
                            work[where[n] * 2 * LANES] = value.real
                            work[where[n] * 2 * LANES + LANES] = value.imag

        for row in count(0, n_bins):
            wanted = bins[row]
            own, mirror = point(places[wanted]), point(places[size // 2 - wanted])
            even = _Complex(own.real + mirror.real, own.imag - mirror.imag)
            odd = _Complex(own.imag + mirror.imag, mirror.real - own.real)
            value = even + odd * root(wanted)
            out[row * width + first] = (value.real * value.real + value.imag * value.imag).sqrt()


def _transposed(rows: list[Vector]) -> list[Vector]:
    """Transpose a square tile by interleaving the two halves of its rows log2(LANES) times."""
    half = LANES // 2
    masks = [[at + n // 2 + n % 2 * LANES for n in range(LANES)] for at in (0, half)]
    for _ in range(LANES.bit_length() - 1):
        rows = [rows[n].shuffled(rows[n + half], lanes) for n in range(half) for lanes in masks]
    return rows


def _butterfly(points: list[_Complex]) -> list[_Complex]:
    """The discrete Fourier transform of 2 or 4 points, or of an odd number."""
    radix, first = len(points), points[0]
    if radix == 2:
        return [first + points[1], first - points[1]]
    if radix == 4:
        even, odd = _butterfly(points[::2]), _butterfly(points[1::2])
        one, three = even[1].minus_and_plus_i(odd[1])
        return [even[0] + odd[0], one, even[0] - odd[0], three]
    steps = range(1, radix // 2 + 1)
    sums = {n: points[n] + points[-n] for n in steps}
    differences = {n: points[n] - points[-n] for n in steps}
    result = [sum(sums.values(), first)] * radix
    for k in steps:
        angle = 2 * math.pi * k / radix
        sines = [differences[n] * math.sin(angle * n) for n in steps]
        cosines = sum((sums[n] * math.cos(angle * n) for n in steps), first)
        result[k], result[-k] = cosines.minus_and_plus_i(sum(sines[1:], sines[0]))
    return result


def spectral_shape(block: np.ndarray, hz: np.ndarray) -> np.ndarray:
    frames = block.shape[1]
    wide = block if frames > LANES else np.hstack([block, np.zeros((len(hz), LANES), "f4")])
    curves = np.empty((3, wide.shape[1]), np.float32)
    _shape(np.ascontiguousarray(wide), *wide.shape, hz, curves)
    return curves[:, :frames]


@kernel
def _shape(block: Floats, bands: Index, frames: Index, hz: Floats, out: Floats) -> None:
    def measure(at: Index) -> None:
        def size(band: Index) -> Vector:
            return block[band * frames + at]

        total = summed(bands, size) + float(np.finfo(np.float32).tiny)
        centroid = summed(bands, lambda band: size(band) * hz.repeated(band)) / total
        spread = summed(bands, lambda band: size(band) * abs(hz.repeated(band) - centroid))
        out[at], out[frames + at] = centroid, spread / total

    def compare(at: Index) -> None:
        def square(band: Index) -> Vector:
            change = block[band * frames + at + 1] - block[band * frames + at]
            return change * change

        out[frames * 2 + at] = summed(bands, square)

    for group in count(0, frames, LANES):
        measure(group.at_most(frames - LANES))
        compare(group.at_most(frames - LANES - 1))
