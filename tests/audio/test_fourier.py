import llvmlite.binding as llvm
import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st

from instrumentfs import vectors
from instrumentfs.audio import fourier
from instrumentfs.audio.fourier import magnitudes


def by_numpy(samples, window, hop, size):
    samples = np.pad(samples, (0, max(len(window) - len(samples), 0))).astype(np.float64)
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(window))[::hop]
    return np.abs(np.fft.rfft(frames * window, size)).T


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(16, 3_000), st.integers(0, 500), st.integers(1, 900), st.floats(0, 40))
def test_spectra_equal_numpys_for_any_window_padding_hop_and_length(length, padding, hop, frames):
    rng = np.random.default_rng(length)
    size = scipy.fft.next_fast_len(length + padding, real=True)
    window = rng.random(length, np.float32)
    # Reading past either end of the samples would meet NaN.
    room = np.full(int(length - 5 + frames * hop) + 64, np.nan, np.float32)
    samples = room[32:-32]
    samples[:] = rng.normal(size=len(samples))
    expected = by_numpy(samples, window, hop, size)
    found = magnitudes(samples, window, hop, size)
    np.testing.assert_allclose(found, expected, atol=2e-6 * expected.max())
    bins = rng.integers(size // 2 + 1, size=7)
    np.testing.assert_array_equal(magnitudes(samples, window, hop, size, bins), found[bins])


def test_a_long_signal_comes_in_blocks_that_join(rng):
    samples, window = rng.normal(size=300_000).astype("f4"), np.hanning(1024).astype("f4")
    blocks = list(fourier.magnitude_blocks(samples, window, 100))
    assert len(blocks) > 2
    np.testing.assert_allclose(np.hstack(blocks), by_numpy(samples, window, 100, 1024), atol=1e-4)


def test_a_silent_frame_beside_a_loud_one_is_exactly_silent():
    found = magnitudes(np.repeat(np.float32([1, 0, 1]), 64), np.ones(64, "f4"), 64)
    assert found[0].tolist() == [64, 0, 64]
    assert not found[:, 1].any()


@pytest.mark.parametrize(
    ("length", "hop", "size", "bins"),
    [(8, 4, 8, None), (64, 0, 64, None), (64, 8, 32, None), (64, 8, 70, None), (64, 8, 64, [33])],
)
def test_what_would_leave_the_arrays_is_refused(length, hop, size, bins):
    with pytest.raises(ValueError, match=r"do not suit|prime factor"):
        magnitudes(np.ones(500, "f4"), np.ones(length, "f4"), hop, size, bins and np.array(bins))


def test_a_window_of_another_type_is_refused():
    with pytest.raises(TypeError, match="float64"):
        magnitudes(np.ones(500, "f4"), np.ones(64), 8)


def test_the_plainest_processor_gives_the_same_bits(rng, monkeypatch):
    arguments = rng.normal(size=9_000).astype("f4"), rng.random(700, "f4"), 300, 1_440
    native = magnitudes(*arguments)
    monkeypatch.setattr(llvm, "get_host_cpu_name", lambda: "")
    monkeypatch.setattr(llvm, "get_host_cpu_features", llvm.FeatureMap)
    monkeypatch.setattr(fourier, "_magnitudes", vectors.kernel(fourier._magnitudes.__wrapped__))
    np.testing.assert_array_equal(magnitudes(*arguments), native)
