"""The `broad` features: the formulas of `robust` on a cleaned note, and those that hits need."""

from functools import cache

import numpy as np
import scipy

from ...audio.condition import ENVELOPE_HOP, RATE, Note
from ...audio.fourier import hann, magnitudes, padded
from ..pitch import Pitch
from ..robust.compute import SECONDS, in_order, robust_values
from ..robust.tracks import ANALYSIS_RATE, FRAME_RATE, Tracks, Values, decibels, track_harmonics
from . import definitions
from .cleaning import opening
from .partials import FoundPitch, find_pitch

_LENGTH, _HOP = 512, 128  # at the analysis rate; twice these at the full one
_EARLY_FRAMES = 14
_TICK = 44  # samples: 1 ms
_SMOOTHERS = np.hanning(5), np.hanning(41)  # over ticks
_LONG = 8192


def broad(note: Note) -> np.ndarray:
    """Version 1 of the set. Every value is finite, whether or not the note has a pitch."""
    head, signal = opening(note)
    found = find_pitch(head)
    values = spectrogram_features(head.samples)
    values |= strike_features(head)
    tracks = track_harmonics(signal, found.pitch.hz)
    values |= low_features(signal) | partial_features(signal, found, tracks)
    added = in_order(values | fading_features(tracks), definitions.STEMS)
    return np.concatenate([robust_values(signal, found.pitch, tracks), added])


def pitch_among(values: np.ndarray, names: list[str]) -> FoundPitch:
    """The pitch that a note's features hold, which saves finding it again."""
    octaves, depth, fit, partials = (
        float(values[names.index(definitions.PREFIX + stem)])
        for stem in ("LogF0", "Aperiodicity", "Fit", "Partials")
    )
    return FoundPitch(Pitch(2**octaves, 10**depth), fit, round(np.expm1(partials)))


@cache
def _bands(edges_hz: tuple[int, ...]) -> np.ndarray:
    """Bands x bins: 1 where the bin is in the band."""
    edges = np.ceil(np.array(edges_hz) * 2 * _LENGTH / RATE)[:, None]
    bins = np.arange(np.ceil(definitions.BAND_EDGES_HZ[-1] * 2 * _LENGTH / RATE))
    return ((bins >= edges[:-1]) & (bins < edges[1:])).astype(np.float32)


def _sums(columns: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The sum between each edge and the next, along the last axis."""
    return np.add.reduceat(columns[..., : edges[-1]], edges[:-1], axis=-1)


def spectrogram_features(samples: np.ndarray) -> Values:
    samples = padded(samples, _LENGTH, int(SECONDS * RATE) + 2 * _LENGTH - len(samples))
    spectra = magnitudes(samples, hann(2 * _LENGTH), 2 * _HOP)
    narrow = _bands(definitions.BAND_EDGES_HZ)
    spectra = spectra[: narrow.shape[1]] / (spectra.max() + 1e-20)
    spectra += 1e-5
    power = np.square(spectra)
    bands = (narrow @ power).T
    edges = np.rint(np.array(definitions.SPAN_EDGES_MS) / 1000 * RATE / (2 * _HOP)).astype(int)
    spans = (_sums(bands.T, edges) / np.diff(edges)).T
    pairs, totals = spans[:, ::2] + spans[:, 1::2], spans.sum(axis=1)
    pairs = pairs + 1e-6 * totals.max()
    shapes = decibels(pairs / pairs.max(axis=0), 1e-4)
    # A silent span takes the spectral centroid of the whole note.
    sizes = np.sqrt(spans + 1e-3 * spans.mean(axis=0))
    stems = [stem for stem in definitions.STEMS if stem.startswith("At")]
    return {
        "Band": decibels(bands.sum(axis=0) / bands.sum(), 1e-6),
        **dict(zip(stems, shapes, strict=True)),
        "Level": decibels(totals / totals.max(), 3e-4),
        "Centroid": sizes @ np.log2(definitions.BAND_EDGES_HZ[1:]) / sizes.sum(axis=1),
        **_texture(spectra, power),
    }


def _texture(spectra: np.ndarray, power: np.ndarray) -> Values:
    """Flatness, level fluctuation and spectral flux in four wide bands, from bins x frames."""
    wide = _bands(definitions.WIDE_EDGES_HZ)
    bands, widths = (wide @ power).T, wide.sum(axis=1)
    weights = np.sqrt(bands.sum(axis=1))
    weights = weights * (weights > 0.03 * weights.max()) + 1e-9

    def mean(columns: np.ndarray, rows: slice) -> np.ndarray:
        return weights[rows] @ columns / weights[rows].sum()

    flatness = (wide @ np.log(spectra)).T * (20 / np.log(10)) / widths
    flatness -= decibels(bands / widths, 1e-10)
    early, late = slice(_EARLY_FRAMES), slice(_EARLY_FRAMES, None)
    curvature = np.abs(np.diff(decibels(bands), 2, axis=0))
    change, sizes = spectra[:, 4:] - spectra[:, :-4], wide @ spectra
    change = (wide @ np.abs(change, out=change) / (sizes[:, 4:] + sizes[:, :-4])).T
    return {
        "EarlyFlatness": mean(flatness[early], early),
        "LateFlatness": mean(flatness[late], late),
        "Flutter": np.log(mean(curvature[3:], slice(5, None)) + 0.02),
        "Flux": np.log(mean(change[3:], slice(7, None)) + 0.005),
    }


def strike_features(note: Note) -> Values:
    samples, envelope = note.samples, note.envelope / (note.envelope.max() + 1e-20)
    after = np.append(np.maximum.accumulate(envelope[::-1])[::-1][envelope.argmax() :], 0)
    falls = [(after < 10 ** (-fall / 20)).argmax() for fall in definitions.FALLS_DB]

    steps = padded(samples, 0, 1_400 * _TICK - len(samples))
    steps[1 : len(samples)] -= samples[:-1]
    treble = np.einsum("ij,ij->i", ticks := steps.reshape(-1, _TICK), ticks)
    quick, slow = (np.convolve(treble, smoother, "same") for smoother in _SMOOTHERS)
    quick, slow = (decibels(each / (each.max() + 1e-20), 1e-3) for each in (quick, slow))
    rises = [np.maximum(np.diff(each), 0).sum() for each in (quick[3:40], quick[40:150], slow[60:])]

    is_loud = np.repeat(envelope >= 0.5 * envelope.max(), ENVELOPE_HOP)[: len(samples)]
    loud = np.abs(samples[is_loud])
    return {
        "Fall": np.log(np.array(falls) * ENVELOPE_HOP / RATE + 0.01),
        "Strike": quick[list(definitions.LEVEL_MOMENTS_MS)],
        "Restrikes": np.log(np.array(rises) + 1),
        "Crest": -0.5 * np.log(loud @ loud / len(loud) + 1e-4),
        "Clipped": np.log(np.count_nonzero(loud > 0.85) / len(loud) + 0.003),
    }


def _spectra(*pieces: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """For each signal and window, each bin's share of the power, from `_LONG` samples."""
    rows = np.zeros((len(pieces), _LONG), np.float32)
    for row, (signal, window) in zip(rows, pieces, strict=True):
        length = min(len(signal), len(window))
        np.multiply(signal[:length], window[:length], out=row[:length])
    power = np.square(np.abs(scipy.fft.rfft(rows))) + 1e-12
    return power / power.sum(axis=1, keepdims=True)


@cache
def _decaying_window(length: int) -> np.ndarray:
    """The falling half of a Hann window with a short fade-in, which keeps the attack."""
    return hann(2 * length)[length:] * np.minimum(np.arange(length, dtype=np.float32) / 64, 1)


def low_features(signal: np.ndarray) -> Values:
    """The partials that tell a kick from a tom, a snare or a conga."""
    spans = [[ms * ANALYSIS_RATE // 1000 for ms in span] for span in definitions.LOW_SPANS_MS]
    pieces = [
        (signal[start:], hann(end - start) if start else _decaying_window(end))
        for start, end in spans
    ]
    whole, *parts = _spectra((signal, _decaying_window(_LONG)), *pieces)
    peaks, focus, bin_hz = [], [], ANALYSIS_RATE / _LONG
    for power, (start, end) in zip(parts, spans, strict=True):
        peak = 10 + int(power[10 : int(1000 / bin_hz)].argmax())
        reach = 2 * _LONG // (end - start)
        peaks.append(np.log2(peak * bin_hz))
        focus.append(power[max(peak - reach, 0) : peak + reach].sum())
    edges = np.append(definitions.LOW_HZ, definitions.LOW_HZ[-1] * 2 ** (1 / 3)) * 2 ** (-1 / 6)
    thirds = _sums(whole, np.rint(edges / bin_hz).astype(int))
    return {
        "LowPeak": peaks,
        "LowFocus": decibels(np.array(focus), 1e-3),
        "Low": decibels(thirds, 1e-5),
    }


def partial_features(signal: np.ndarray, found: FoundPitch, tracks: Tracks) -> Values:
    f0, bin_hz = tracks.f0, ANALYSIS_RATE / _LONG
    later = signal[tracks.arrival * ANALYSIS_RATE // FRAME_RATE // 2 :]
    power, held = _spectra(
        (signal, np.sqrt(hann(_LONG)) * _decaying_window(_LONG)), (later, hann(_LONG))
    )
    centres = np.array(definitions.RATIOS)[:, None] * f0 / bin_hz
    edges = np.rint(centres + np.array([-0.1, 0.1]) * f0 / bin_hz).astype(int)
    between = np.maximum.reduceat(power, np.minimum(edges, len(power) - 1).ravel())[::2]

    numbers = np.arange(1, max(int(9_000 / f0), 2) + 1)
    edges = np.rint((np.arange(len(numbers) + 1) + 0.5) * f0 / bin_hz).astype(int)
    levels = decibels(_sums(held, np.minimum(edges, len(held) - 1)), 1e-7)
    octaves = np.log2(definitions.FORMANT_HZ[0]) + (np.arange(-9, 3 * 28 + 9) - 1) / 18
    line = np.interp(octaves, np.log2(numbers * f0), levels).reshape(-1, 3).mean(axis=1)
    return {
        "Fit": found.fit,
        "Partials": np.log1p(found.partials),
        # A slip: `between` is from `power`, but is divided by the peak of `held`, a later spectrum.
        # Version 1 is frozen with it, since stored tables and models rely on these values.
        "Between": decibels(between / held.max(), 1e-6).clip(max=10),
        "Formant": line[3:-3] - np.convolve(line, np.ones(7) / 7, "valid"),
    }


def fading_features(tracks: Tracks) -> Values:
    """How each of the first harmonics starts and dies away, which tells struck strings apart."""
    levels = decibels(tracks.power[:, : definitions.FOLLOWED] / tracks.total.max(), 1e-7)
    weights = ((tracks.frames >= tracks.arrival) & (tracks.level > -25)) + 1e-6
    weights /= weights.sum()
    time = 10 * (tracks.frames - weights @ tracks.frames) / FRAME_RATE
    levels = levels - weights @ levels
    slopes = (weights * time) @ levels / (weights @ np.square(time) + 0.01)
    shares = decibels(tracks.shares[:, : definitions.FOLLOWED], 1e-6)
    return {
        "Fade": np.arcsinh(slopes),
        "Start": (tracks.attack - tracks.sustain) @ shares,
        "Beat": np.log(weights @ np.abs(levels - np.outer(time, slopes)) + 0.05),
    }
