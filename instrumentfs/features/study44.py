"""The study's 44 features: perception-based, MPEG-7 and cepstral."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import scipy

from ..audio.condition import AUDIBLE, ENVELOPE_HOP, RATE, Note
from ..audio.fourier import frame, hamming, hann, magnitude_blocks
from .pitch import UNPITCHED, estimate_pitch

Curves = list[np.ndarray]

_LENGTH, _HOP = 2048, 512
_BIN_HZ = np.fft.rfftfreq(_LENGTH, 1 / RATE).astype(np.float32)

COEFFICIENTS = 13
_MFCC_LENGTH, _MFCC_HOP, _N_FFT = 256, RATE // 100, 512
_PRE_EMPHASIS = np.float32(0.97)

_PERIODS = 8
_TOP_HARMONIC_HZ, _MIN_HARMONICS, _MAX_HARMONICS = 11_025, 3, 30
_SEARCH = 0.1  # of the fundamental, either side of each harmonic
_LOUD = 0.1  # of the strongest frame's harmonic amplitude
_WELCH_LENGTH = 1024
_MIN_ATTACK_SECONDS = 0.001

_FLOOR = 1e-7  # of the strongest band or harmonic, near the noise of float32


def timbre44(note: Note) -> np.ndarray:
    """The 44 features, with Centroid, Bandwidth and Flux from Fourier spectra."""
    return study_features(note, _fourier_shape(note))


def study_features(note: Note, shape: Curves) -> np.ndarray:
    """The 44 features in the catalogue's order, given the curves of the spectrum's shape."""
    crossings = _zero_crossings(note)
    curves = [*_waveform_curves(note, crossings), *shape]
    perception = [mean_and_deviation(each) if len(each) else [0, 0] for each in curves]
    cepstral = mean_and_deviation(mfcc(note.samples, note.gain))
    parts = [[len(crossings)], *perception, _mpeg7_features(note), cepstral]
    return np.concatenate(parts).astype(np.float32)


def frame_curves(note: Note) -> np.ndarray:
    """For each frame: the time of its centre, ZCR, RMS, Centroid, Bandwidth, Flux and the MFCCs.

    The MFCCs use shorter and more frames, so they are subsampled evenly.
    """
    rate, level = _waveform_curves(note, _zero_crossings(note))
    centroid, bandwidth, flux = _fourier_shape(note)
    steps, cepstra = np.arange(len(level)), mfcc(note.samples, note.gain)
    times = (steps * _HOP + min(_LENGTH, len(note.samples)) / 2) / RATE
    nearest = ((steps + 0.5) * len(cepstra) / len(steps)).astype(np.intp)
    curves = [times, rate, level, centroid, bandwidth, np.append(np.nan, flux), cepstra[nearest]]
    return np.column_stack(curves)


def mean_and_deviation(tracks: np.ndarray) -> np.ndarray:
    """Each column's mean and standard deviation over the rows, interleaved."""
    columns = tracks.reshape(len(tracks), -1).T.astype(np.float64, order="C")
    means = columns.sum(axis=1, keepdims=True) / len(tracks)
    columns -= means
    return np.hstack([means, np.sqrt(np.vecdot(columns, columns) / len(tracks))[:, None]]).ravel()


def shape_curves(blocks: Iterable[np.ndarray], hz: np.ndarray) -> Curves:
    """Centroid and Bandwidth of each frame, and Flux from the second frame on.

    `blocks` are consecutive runs of magnitude spectra (frames x bands), with bands at `hz`.
    """
    centroids, bandwidths, fluxes = [], [], []
    ones, previous = np.ones_like(hz), None
    for block in blocks:
        total = block @ ones + np.finfo(np.float32).tiny  # several times faster than `sum`
        centroid = block @ hz / total
        distance = hz - centroid[:, None]
        centroids.append(centroid)
        bandwidths.append(np.vecdot(block, np.abs(distance, out=distance)) / total)
        if previous is not None:
            fluxes.append(_distances(block[:1], previous))
        fluxes.append(_distances(block[1:], block[:-1]))
        previous = block[-1:]
    return [np.concatenate(centroids), np.concatenate(bandwidths), np.concatenate(fluxes)]


def _distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    change = rows - others
    return np.sqrt(np.vecdot(change, change))


def _fourier_shape(note: Note) -> Curves:
    blocks = magnitude_blocks(note.samples, hann(_LENGTH), _HOP)
    centroid, bandwidth, flux = shape_curves(blocks, _BIN_HZ)
    return [centroid, bandwidth, flux * np.float64(note.gain)]


def _zero_crossings(note: Note) -> np.ndarray:
    negative = note.samples < 0
    return np.flatnonzero(negative[1:] != negative[:-1])


def _waveform_curves(note: Note, crossings: np.ndarray) -> Curves:
    """ZCR and RMS."""
    framed = frame(note.samples, _LENGTH, _HOP)
    starts = _HOP * np.arange(len(framed))
    counts = crossings.searchsorted(starts + _LENGTH - 1) - crossings.searchsorted(starts)
    return [counts * (RATE / _LENGTH), np.sqrt(np.vecdot(framed, framed) / _LENGTH) * note.gain]


def mfcc(samples: np.ndarray, gain: float = 1.0) -> np.ndarray:
    """c0 to c12 of each frame (frames x 13) of `gain` times the samples."""
    emphasised = np.empty_like(samples)
    emphasised[0] = 0
    np.multiply(samples[:-1], -_PRE_EMPHASIS, out=emphasised[1:])
    emphasised += samples
    filters = _triangles()
    blocks = magnitude_blocks(
        emphasised, hamming(_MFCC_LENGTH), _MFCC_HOP, _N_FFT, slice(len(filters))
    )
    bands = np.concatenate([block @ filters for block in blocks])
    levels = np.log10(np.maximum(bands, max(_FLOOR * bands.max(), 1e-30)))
    levels += np.float32(np.log10(gain))
    return levels @ _cosines()


@cache
def _triangles() -> np.ndarray:
    """The mel filter bank: 40 triangles of unit area (bins x bands), up to the top edge."""
    linear = 400 / 3 + 200 / 3 * np.arange(13)
    edges = np.concatenate([linear, linear[-1] * 1.0711703 ** np.arange(1, 30)])
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    hz = np.arange(0, edges[-1], RATE / _N_FFT)[:, None]
    shape = np.minimum((hz - low) / (centre - low), (high - hz) / (high - centre))
    return (np.maximum(shape, 0) * 2 / (high - low)).astype(np.float32)


@cache
def _cosines() -> np.ndarray:
    """The orthonormal cosine transform, as bands x coefficients."""
    return scipy.fft.dct(np.eye(_triangles().shape[1]), norm="ortho")[:, :COEFFICIENTS].copy()


def _mpeg7_features(note: Note) -> np.ndarray:
    """HC, HD, HS, HV, SC, TC and LAT."""
    pitch = estimate_pitch(note)
    note.pitch_hz = pitch.hz if pitch.is_clear else 0.0
    if not pitch.is_clear:
        note.warnings.append(UNPITCHED)
    harmonic = _harmonic_features(*_harmonic_peaks(note.samples, pitch.hz))
    return np.array([*harmonic, _spectral_centroid(note.samples), *_temporal(note.envelope)])


def _harmonic_peaks(samples: np.ndarray, f0: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequency and amplitude of each harmonic in each frame (harmonics x frames)."""
    length = round(_PERIODS * RATE / f0)
    n_fft = scipy.fft.next_fast_len(2 * length, real=True)
    bin_hz = RATE / n_fft
    number = min(max(int(_TOP_HARMONIC_HZ / f0), _MIN_HARMONICS), _MAX_HARMONICS)
    harmonics = np.arange(1, number + 1)
    first = np.ceil((harmonics - _SEARCH) * f0 / bin_hz).astype(np.intp)
    last = np.floor((harmonics + _SEARCH) * f0 / bin_hz).astype(np.intp)
    # Candidates x harmonics; a narrower range repeats its last bin.
    bins = np.minimum(first + np.arange((last - first).max() + 1)[:, None], last)
    blocks = magnitude_blocks(samples, hamming(length), length // 2, n_fft, bins.ravel())
    candidates = np.concatenate(list(blocks)).T.reshape(*bins.shape, -1)
    amplitude = candidates.max(axis=0)
    peak_bin, below_peak = np.tile(first[:, None], amplitude.shape[1]), True
    for candidate in candidates[:-1]:
        below_peak = below_peak & (candidate < amplitude)
        peak_bin += below_peak
    return peak_bin.astype(np.float32) * np.float32(bin_hz), amplitude


def _harmonic_features(hz: np.ndarray, amplitude: np.ndarray) -> list[float]:
    amplitude = np.maximum(amplitude / max(amplitude.max(), 1e-30), _FLOOR)
    power = np.square(amplitude)
    norm = np.sqrt(power.sum(axis=0))
    loud = norm > _LOUD * norm.max()

    centroid = (hz * amplitude).sum(axis=0) / amplitude.sum(axis=0)
    spread = np.sqrt((power * np.square(hz - centroid)).sum(axis=0)) / norm / centroid

    smoothed = amplitude.copy()
    smoothed[1:] += amplitude[:-1]
    smoothed[:-1] += amplitude[1:]
    smoothed[1:-1] /= 3
    smoothed[[0, -1]] /= 2
    deviation = np.abs(np.log(amplitude / smoothed)).mean(axis=0)

    # Half the squared distance of unit vectors is 1 - cosine, without its float32 cancellation.
    variation = 0.5 * np.square(np.diff(amplitude / norm)).sum(axis=0)[loud[1:]]
    means = [float(track[loud].mean()) for track in (centroid, deviation, spread)]
    return [*means, float(variation.mean()) if len(variation) else 0.0]


def _spectral_centroid(samples: np.ndarray) -> float:
    power = np.zeros(_WELCH_LENGTH // 2 + 1)
    for block in magnitude_blocks(samples, hamming(_WELCH_LENGTH), _WELCH_LENGTH // 2):
        power += np.einsum("ij,ij->j", block, block)
    power[1:-1] *= 2  # a one-sided spectrum
    weights = np.sqrt(power)
    return float(np.fft.rfftfreq(_WELCH_LENGTH, 1 / RATE) @ weights / max(weights.sum(), 1e-30))


def _temporal(envelope: np.ndarray) -> list[float]:
    step = ENVELOPE_HOP / RATE
    centroid = step * ((np.arange(len(envelope)) + 0.5) * envelope).sum() / envelope.sum()
    attack = step * (envelope.argmax() - (envelope > AUDIBLE * envelope.max()).argmax())
    return [centroid, np.log10(max(attack, _MIN_ATTACK_SECONDS))]
