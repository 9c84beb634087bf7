import numpy as np
import pytest

import instrumentfs as ifs
from instrumentfs.audio.condition import RATE, Note
from instrumentfs.features.cnn.compute import Convolution, _convolved, patches, spectrogram


def tone(band, seconds=2):
    """At the centre of one of the quarter-tones from F1."""
    hz = 43.65 * 2 ** (band / 24)
    return np.sin(2 * np.pi * hz / RATE * np.arange(seconds * RATE), dtype=np.float32)


def test_the_spectrogram_spreads_80_decibels_over_a_byte():
    levels = spectrogram(Note(tone(140) + tone(164) / 100))[20:40, :, 0].astype(int)
    assert (levels.argmax(axis=1) == 140).all()
    assert levels[:, 140] - levels[:, 164] == pytest.approx(255 * 40 / 80, abs=3)


def test_a_short_note_is_followed_by_silence():
    levels = spectrogram(Note(tone(100)[: RATE // 10]))
    assert levels.max() == 255
    assert not levels[20:].any()


def test_a_patch_is_two_frames_of_four_bands(rng):
    levels = rng.integers(256, size=(48, 192, 2), dtype=np.uint8)
    assert patches(levels)[5, 7].tolist() == levels[10:12, 28:32].ravel().tolist()


def test_a_convolution_is_the_sum_over_its_kernel(rng):
    maps, kernel = rng.normal(size=(6, 8, 3)).astype("f4"), rng.normal(size=(3, 4, 3, 5))
    found = _convolved(maps, Convolution(5, (3, 4), (1, 2), (1, 1)), kernel.reshape(-1, 5))
    whole = np.pad(maps, [(1, 1), (1, 1), (0, 0)])
    expected = [
        [np.tensordot(whole[t : t + 3, f : f + 4], kernel, 3) for f in range(0, 7, 2)]
        for t in range(6)
    ]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_level_and_the_other_sets_change_nothing(rng):
    sound = tone(80) * np.linspace(1, 0, 2 * RATE) + rng.normal(0, 0.01, 2 * RATE)
    alone = ifs.extract([sound], sr=RATE, features="cnn").filter(like="cnn_")
    joined = ifs.extract([sound / 64], sr=RATE, features="broad+cnn").filter(like="cnn_")
    assert alone.shape == (1, 128)
    np.testing.assert_allclose(alone, joined, atol=1e-4)
