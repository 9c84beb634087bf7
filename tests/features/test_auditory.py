import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
import soxr

from instrumentfs.audio.condition import condition
from instrumentfs.features.auditory import (
    CHANNEL_HZ,
    IMAGE_RATE,
    MODEL_RATE,
    _band_to_hz,
    nerve_image,
)
from instrumentfs.features.catalogue import feature_set
from signals import RATE, tone


def steady(hz, gain=0.02):
    """The image of a tone once the gain control has settled."""
    return nerve_image(2 * gain * tone(hz))[int(IMAGE_RATE / 2) : -100]


def by_scipy(samples):
    """The model, one channel and one filter at a time."""
    w = 2 * MODEL_RATE * np.tan(np.pi * 4_000 / MODEL_RATE)
    ear = scipy.signal.bilinear([w**2], [1, w / 1.5, w**2], MODEL_RATE)
    signal = scipy.signal.lfilter(*ear, soxr.resample(samples, RATE, MODEL_RATE))
    low_pass = scipy.signal.butter(4, 1_250, fs=MODEL_RATE, output="sos")
    rates = -np.expm1(-1 / (MODEL_RATE * np.array([0.008, 0.040])))
    for band in 2 + np.arange(40) / 2:
        edges = _band_to_hz(band + np.array([-0.5, 0.5]))
        band_pass = scipy.signal.butter(2, edges, "band", fs=MODEL_RATE, output="sos")
        rectified = np.maximum(scipy.signal.sosfilt(band_pass, signal), 0)
        fast, slow = (scipy.signal.lfilter([rate], [1, rate - 1], rectified) for rate in rates)
        gain = 1 / np.square(np.sqrt(0.86 * fast + 0.14 * slow) + 0.1)
        yield scipy.signal.sosfilt(low_pass, gain * rectified)[7::8]


@pytest.mark.parametrize("level", [1e-4, 1])
def test_the_compiled_loop_equals_scipys_filters(level, rng):
    samples = np.pad(level * rng.normal(size=9_001), 3_000).astype(np.float32)
    expected = np.column_stack(list(by_scipy(samples)))
    np.testing.assert_allclose(nerve_image(samples), expected, atol=1e-6 * expected.max())


@pytest.mark.slow
def test_processes_that_compile_at_once_leave_a_cache_that_works(tmp_path):
    code = (
        "import numpy, instrumentfs.features.auditory as a;"
        "print(a.nerve_image(numpy.ones(999, 'f4')).sum(), len(a._firing.stats.cache_hits))"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def start():
        return subprocess.Popen([sys.executable, "-c", code], env=env, stdout=subprocess.PIPE)

    totals = {each.communicate()[0].split()[0] for each in [start(), start(), start()]}
    total, hits = start().communicate()[0].split()
    assert (totals, hits) == ({total}, b"1")


def test_channels_and_rate():
    assert IMAGE_RATE == 2756.25
    assert CHANNEL_HZ[[0, -1]] == pytest.approx([141, 8877], rel=0.005)
    assert nerve_image(tone(seconds=4)).shape == (11_025, 40)


@pytest.mark.parametrize("channel", [0, 5, 17, 28, 36])
def test_a_tone_excites_its_own_place(channel):
    assert steady(CHANNEL_HZ[channel]).mean(axis=0).argmax() == channel


def test_loud_tones_are_compressed_and_soft_ones_are_not():
    levels = [steady(CHANNEL_HZ[17], gain)[:, 17].mean() for gain in (1e-6, 1e-5, 0.1, 1)]
    assert levels[1] / levels[0] == pytest.approx(10, rel=0.05)
    assert 1 < levels[3] / levels[2] < 2


def test_phase_locking_is_lost_at_high_frequencies():
    def ripple(channel):
        firing = steady(CHANNEL_HZ[channel])[:, channel]
        return firing.std() / firing.mean()

    assert ripple(4) > 1
    assert ripple(32) < 0.02


def test_an_onset_fires_more_than_the_steady_tone():
    firing = nerve_image(tone(CHANNEL_HZ[32]))[:, 32]
    assert firing[:50].max() > 2 * firing[1000:2000].mean()


def test_only_centroid_bandwidth_and_flux_differ_from_timbre44():
    sound = condition(tone(1000), RATE)
    auditory, fourier = (feature_set(name).compute(sound) for name in ("auditory44", "timbre44"))
    assert np.flatnonzero(auditory != fourier).tolist() == [5, 6, 7, 8, 9, 10]
    assert auditory[5] == pytest.approx(1000, rel=0.4)
