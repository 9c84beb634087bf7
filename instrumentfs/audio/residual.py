"""Whether two recordings are one, by a null test: align them, match their levels, and subtract.

The limits lie between what altered copies leave, and what loops with one changed beat and
drum-machine sounds one knob setting apart leave. `scripts/benchmarks/copies.py` counts both.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from .streams import resampled

_HIGHEST_RATE = 48_000
_PASSBAND = 0.38  # of the sample rate; resamplers differ above it
_HOP_SECONDS, _FRAMES_AT_ONCE = 0.023, 512
_ALIGNED_SECONDS = 60
_EDGES_HZ = [30, 125, 250, 500, 1000, 2000, 3000, 4500, 6500, 9000, 13_000, np.inf]
# Every codec keeps the waveform from 125 to 2000 Hz, and the level up to 4500 Hz.
_WAVEFORM_BANDS, _LEVEL_BANDS = slice(1, 5), slice(1, 7)
_QUIET = 1e-3  # a band or frame with less of the energy than this is judged more leniently
_MASKING = 0.1  # of a frame's energy, added to that of each of its bands
_SAME_IMAGE = 10 ** (-24 / 10)  # of the energy
_PASSAGE_FRAMES = 6  # a codec's error seldom stays high for so long


class Signal(NamedTuple):
    """Blocks of frames x channels. `depth` is the bits of a sample, or None if it is lossy."""

    blocks: Iterable[np.ndarray]
    rate: int
    depth: int | None
    format: str = ""


def residual_db(one: Signal, other: Signal) -> float:
    """What is left beyond rounding, or infinity if it is more than any conversion leaves."""
    rate = min(one.rate, other.rate, _HIGHEST_RATE)
    hop = scipy.fft.next_fast_len(round(_HOP_SECONDS * rate))
    signals = _aligned([resampled(x.blocks, x.rate, rate) for x in (one, other)], rate)
    by_part = _band_energies(signals, rate, hop)
    first, second, cross = by_part.sum(axis=2)
    if not (first[:, _LEVEL_BANDS].any() and second[:, _LEVEL_BANDS].any()):
        return np.inf
    gain = np.sqrt(first[:, : _LEVEL_BANDS.stop].sum() / second[:, : _LEVEL_BANDS.stop].sum())
    by_part *= np.array([1, gain**2, gain * np.sign(cross.sum())])[:, None, None, None]
    first, second, cross = by_part.sum(axis=2)
    residual = first + second - 2 * cross
    steps = [x.depth and scale * 2.0 ** (1 - x.depth) for x, scale in [(one, 1), (other, gain)]]
    rounding = 3 / 8 * hop**2 * sum(step**2 for step in steps if step)  # at most, in one frame
    left = _differences(first, second, residual, rounding := rounding * by_part.shape[2])
    is_same = _is_explained(left, one, other, gain) and _has_one_image(by_part, rounding)
    if not is_same:
        return np.inf
    # Rounding spreads evenly over the bands. A codec's error may be as small, but gathers in a few.
    widths = np.diff(np.minimum(np.divide(_EDGES_HZ, rate), _PASSBAND)) / _PASSBAND
    beyond = np.maximum(residual.sum(axis=0) - rounding * len(residual) * widths, 0).sum()
    return float(10 * np.log10(max(beyond / first.sum(), 1e-12)))


def _has_one_image(by_part: np.ndarray, rounding: float) -> bool:
    """Whether what lies between the channels has the same level, and cancels as their sum does."""
    first, second, cross = by_part[..., : _LEVEL_BANDS.stop].sum(axis=1)  # parts x bands
    residual, energy = first + second - 2 * cross, (first + second).sum() / 2
    level_gap = np.square(np.sqrt(first[1:].sum(axis=0)) - np.sqrt(second[1:].sum(axis=0))).sum()
    allowed = _SAME_IMAGE * energy + rounding * by_part.shape[1]
    return bool(level_gap < allowed and residual[1:].sum() < max(allowed, 4 * residual[0].sum()))


def _is_explained(left: "_Differences", one: Signal, other: Signal, gain: float) -> bool:
    if min(one.depth or 0, other.depth or 0) >= 16:
        return left.whole < -35 and left.band < -32 and left.frame < -25
    band_limit = max(-20, left.whole + 8)
    if (one.format, one.rate) == (other.format, other.rate) and 0.9 < gain < 1.1:
        band_limit = max(-26, left.whole + 4)  # more often neighbours in a pack than copies
    elif "MP3" in one.format + other.format:
        band_limit = -8  # it may drop most of a weak band
    # A codec's error is spread evenly. A change stands out from the rest, in a band or in time.
    return (
        left.whole < -2.5
        and left.envelope < -14
        and left.band < band_limit
        and left.low_frame < max(-7, left.whole + 6)
        and left.cell < max(-12, left.whole + 10)
        and left.passage < max(-18, left.usual + 10)
    )


class _Differences(NamedTuple):
    """In decibels, each relative to the sound in the same place."""

    whole: float  # the residual
    frame: float  # the residual of the worst frame
    low_frame: float  # the same, in `_WAVEFORM_BANDS`
    envelope: float  # the gap in level of the worst frame
    band: float  # the gap in level of the worst of `_LEVEL_BANDS`
    cell: float  # the gap in level of the worst band in any one frame
    passage: float  # the residual that lasts through the worst passage, up to 4500 Hz
    usual: float  # the same, in a usual frame


def _differences(
    first: np.ndarray, second: np.ndarray, residual: np.ndarray, rounding: float
) -> _Differences:
    energy = (first + second) / 2
    frames = energy.sum(axis=1)
    # A codec smears an attack into the frames around it.
    nearby = scipy.ndimage.maximum_filter1d(frames, 5) + _QUIET * frames.max()
    around = scipy.ndimage.maximum_filter1d(energy, 3, axis=0) + _MASKING * nearby[:, None]
    all_rounding = rounding * np.count_nonzero(frames > rounding / 10)

    bands = np.array([first.sum(axis=0), second.sum(axis=0)])
    gaps = np.maximum(np.ptp(np.sqrt(bands), axis=0) - np.sqrt(all_rounding) / 2, 0) ** 2
    in_both = bands.min(axis=0) > 0.3 * bands.max(axis=0)  # a codec may drop the treble
    levels = [np.sqrt(each[:, in_both].sum(axis=1)) for each in (first, second)]
    lower, lower_left = (each[:, : _LEVEL_BANDS.stop].sum(axis=1) for each in (energy, residual))
    floor = _QUIET * lower.max()
    by_frame = (lower_left - rounding) / (scipy.ndimage.maximum_filter1d(lower, 3) + floor)
    shares = [
        (residual.sum() - all_rounding) / frames.sum(),
        (residual.sum(axis=1) - rounding) / nearby,
        (residual[:, _WAVEFORM_BANDS].sum(axis=1) - rounding) / nearby,
        (np.square(levels[0] - levels[1]) - rounding) / nearby,
        (gaps / (bands.mean(axis=0) + _QUIET * frames.sum()))[_LEVEL_BANDS],
        (((np.sqrt(first) - np.sqrt(second)) ** 2 - rounding) / around)[:, in_both],
        scipy.ndimage.minimum_filter1d(by_frame, _PASSAGE_FRAMES, mode="constant"),
        np.median(by_frame[lower > floor]),
    ]
    return _Differences(*(float(10 * np.log10(np.max(x, initial=1e-12))) for x in shares))


def _aligned(signals: list[Iterator[np.ndarray]], rate: int) -> list[Iterator[np.ndarray]]:
    """The same signals, with silence before the earlier one."""
    size = _ALIGNED_SECONDS * rate
    starts = [_read(each, size) for each in signals]
    # The fade favours the first of a loop's equal repeats.
    fade = 1 - np.arange(min(max(map(len, starts)), size), dtype="f")[:, None] / size
    first, second = (x[:size] * fade[: len(x)] for x in starts)
    length = scipy.fft.next_fast_len(len(first) + len(second), real=True)
    spectrum = sum(
        scipy.fft.rfft(one, length) * scipy.fft.rfft(other, length).conj()
        for one, other in zip(first.T, second.T, strict=True)
    )
    best = int(np.abs(scipy.fft.irfft(spectrum, length)).argmax())
    delays = (0, best) if best < len(first) else (length - best, 0)
    return [
        chain([np.pad(start, [(delay, 0), (0, 0)])], rest)
        for delay, start, rest in zip(delays, starts, signals, strict=True)
    ]


def _read(blocks: Iterator[np.ndarray], size: int, start: Iterable[np.ndarray] = ()) -> np.ndarray:
    """The next blocks, joined to any `start`: `size` samples or more, unless they end first."""
    taken = list(start)
    while sum(map(len, taken)) < size and (piece := next(blocks, None)) is not None:
        taken.append(piece)
    return taken[0] if len(taken) == 1 else np.concatenate(taken)


def frame_blocks(blocks: Iterator[np.ndarray], hop: int) -> Iterator[np.ndarray]:
    """Blocks of frames x channels x samples, of frames that overlap by half."""
    first, size = next(blocks), (_FRAMES_AT_ONCE + 1) * hop
    samples = np.zeros((hop, first.shape[1]), np.float32)
    blocks = chain([first], blocks, [samples, samples])
    while len(samples := _read(blocks, size, [samples])) >= 2 * hop:
        yield sliding_window_view(samples[:size], 2 * hop, axis=0)[::hop]
        samples = samples[size - hop :]


def _spectra(blocks: Iterator[np.ndarray], hop: int) -> Iterator[np.ndarray]:
    """Blocks of frames x parts x bins. The first part is the channels' sum, as in mid and side."""
    window = np.hanning(2 * hop + 1)[:-1].astype(np.float32)
    for frames in frame_blocks(blocks, hop):
        parts = scipy.fft.dct(frames, axis=1, norm="ortho") if frames.shape[1] > 1 else frames
        yield scipy.fft.rfft(parts * window).astype(complex)  # its products nearly cancel


def _band_energies(signals: list[Iterator[np.ndarray]], rate: int, hop: int) -> np.ndarray:
    """Frames x parts x bands of each signal's energy, and of their product."""
    cycles = scipy.fft.rfftfreq(2 * hop)  # a sample
    in_band = np.digitize(cycles * rate, _EDGES_HZ)[:, None] == np.arange(1, len(_EDGES_HZ))
    in_band &= cycles[:, None] < _PASSBAND
    energies, shift = [], None
    for pair in zip_longest(*(_spectra(each, hop) for each in signals)):
        longer = max((each for each in pair if each is not None), key=len)
        first, second = (
            0 * longer if x is None else np.pad(x, [(0, len(longer) - len(x)), (0, 0), (0, 0)])
            for x in pair
        )
        cross = first * second.conj()
        if shift is None and cross.any():
            shift = _fractional_delay(cross.sum(axis=(0, 1)) * in_band.any(axis=1), cycles)
        products = abs(first) ** 2, abs(second) ** 2, (cross * (1 if shift is None else shift)).real
        energies.append([np.tensordot(each, in_band.astype(np.float64), 1) for each in products])
    return np.concatenate(energies, axis=1)


def _fractional_delay(cross: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """The factor for each bin that takes out the delay which is left, of under a sample."""
    per_sample = 64
    correlation = scipy.fft.irfft(cross, per_sample * 2 * (len(cross) - 1))
    lags = np.arange(-per_sample, per_sample + 1)
    delay = lags[np.abs(correlation[lags]).argmax()] / per_sample
    return np.exp(2j * np.pi * cycles * delay)
