import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st

from instrumentfs.audio.fourier import magnitude_blocks, magnitudes
from signals import RATE, tone


def joined(*arguments):
    return np.concatenate(list(magnitude_blocks(*arguments))).T


def by_numpy(samples, window, hop, size):
    samples = np.pad(samples, (0, max(len(window) - len(samples), 0))).astype(np.float64)
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(window))[::hop]
    return np.abs(np.fft.rfft(frames * window, size)).T


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(8, 3_000), st.integers(0, 500), st.integers(1, 900), st.floats(0, 40))
def test_spectra_equal_numpys_for_any_framing(length, padding, hop, frames):
    rng = np.random.default_rng(length)
    size = scipy.fft.next_fast_len(length + padding, real=True) if padding else length
    window = rng.random(length)
    # Reading past either end of the samples would meet NaN.
    room = np.full(int(length - 5 + frames * hop) + 64, np.nan, np.float32)
    samples = room[32:-32]
    samples[:] = rng.normal(size=len(samples))
    expected = by_numpy(samples, window, hop, size)
    found = joined(samples, window, hop, size)
    np.testing.assert_allclose(found, expected, atol=2e-6 * expected.max())
    bins = rng.integers(size // 2 + 1, size=7)
    np.testing.assert_array_equal(joined(samples, window, hop, size, bins), found[bins])


def test_a_silent_frame_beside_a_loud_one_is_exactly_silent():
    found = magnitudes(np.repeat(np.float32([1, 0, 1]), 64), np.ones(64, "f4"), 64)
    assert found[0].tolist() == [64, 0, 64]
    assert not found[:, 1].any()


def test_a_tone_peaks_at_its_frequency_and_stereo_is_refused():
    window, stereo = np.hanning(4_500), np.column_stack([tone(1_000)] * 2)
    peak = magnitudes(stereo[:, 0], window, 999).sum(axis=1).argmax()
    assert peak * RATE / len(window) == pytest.approx(1_000, abs=5)
    for samples in (stereo, stereo.T):
        with pytest.raises(ValueError, match="mono"):
            magnitudes(samples, window, 999)
