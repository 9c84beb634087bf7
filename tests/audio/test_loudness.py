"""Loudness, peak and brightness."""

from contextlib import suppress

import av
import numpy as np
import pytest
import soundfile
import soxr

import instrumentfs as ifs
from instrumentfs.audio.loudness import Meter
from signals import RATE, beat, write


def sine(seconds, rate=48_000, hz=997):
    return np.sin(2 * np.pi * hz / rate * np.arange(round(seconds * rate)), dtype="f8")[:, None]


def loudness(samples, rate=48_000, pieces=1):
    meter = Meter()
    for block in np.array_split(np.float32(samples), pieces):
        meter.add(block, rate)
    return meter.loudness


def by_ffmpeg(samples, rate):
    layout, graph, found = (
        {1: "mono", 2: "stereo", 6: "5.1"}[samples.shape[1]],
        av.filter.Graph(),
        0,
    )
    source = graph.add("abuffer", f"sample_rate={rate}:sample_fmt=flt:channel_layout={layout}")
    graph.link_nodes(
        source, graph.add("ebur128", "metadata=1"), graph.add("abuffersink")
    ).configure()
    frame = av.AudioFrame.from_ndarray(np.float32(samples).reshape(1, -1), "flt", layout)
    frame.sample_rate, frame.pts = rate, 0
    graph.push(frame)
    graph.push(None)
    with suppress(EOFError):
        while True:
            found = graph.pull().metadata.get("lavfi.r128.I", found)
    return float(found)


@pytest.mark.parametrize("rate", [8_000, 44_100, 192_000])
def test_the_standards_own_tone(rate):
    assert loudness(sine(2, rate), rate) == pytest.approx(-3.01, abs=0.25)
    assert loudness(sine(2, rate).repeat(2, 1) / 10, rate) == pytest.approx(-20, abs=0.25)


def test_quiet_stretches_are_gated_out():
    """The third case of EBU Tech 3341."""
    parts = [sine(x) * 10 ** (level / 20) for x, level in [(10, -36), (60, -23), (10, -36)]]
    assert loudness(np.vstack(parts).repeat(2, 1), pieces=7) == pytest.approx(-23, abs=0.1)
    assert loudness(sine(1) * 1e-5) == -70


def test_a_short_hit_is_spread_over_one_block():
    assert loudness(sine(0.04)) == pytest.approx(-13.01, abs=0.1)


@pytest.mark.skipif(not hasattr(av.AudioFrame, "metadata"), reason="PyAV cannot give the figure")
@pytest.mark.parametrize(("rate", "channels"), [(8_000, 1), (44_100, 2), (96_000, 1), (48_000, 6)])
def test_it_agrees_with_ffmpegs_meter(rate, channels, demo_files, rng):
    for sound in [beat(120, rng), *(soundfile.read(file)[0] for file in demo_files[::40])]:
        mono = soxr.resample(sound, RATE, rate)
        samples = np.column_stack([np.roll(mono, 999 * n) / (1 + n) for n in range(channels)])
        found = loudness(samples, rate, pieces=int(rng.integers(1, 50)))
        assert found == pytest.approx(by_ffmpeg(samples, rate), abs=0.3)


def test_an_answer_has_the_figures_of_the_files_own_channels(tmp_path):
    samples = sine(2, RATE) * [0.5, -0.5]
    with pytest.warns(ifs.DataWarning, match="cancel"):
        found = ifs.predict([write(tmp_path / "a.wav", samples), (samples, RATE)])["predictions"]
    for answer in found:
        figures = [answer[name] for name in ("seconds", "loudness", "peak")]
        assert figures == pytest.approx([2, -6.02, -6.02], abs=0.05)
        assert answer["brightness"] == pytest.approx(997, rel=0.03)


def test_white_noise_is_as_bright_as_half_of_its_band(rng):
    (answer,) = ifs.predict(rng.normal(size=RATE) / 9, sr=RATE)["predictions"]
    assert answer["brightness"] == pytest.approx(RATE / 4, rel=0.02)
