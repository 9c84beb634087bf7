import numpy as np
import pytest
import soxr

import instrumentfs as ifs
from instrumentfs.audio.condition import condition
from instrumentfs.audio.copies import SIGNATURE_BYTES, same_sounds, signature
from instrumentfs.audio.decode import decode
from signals import RATE, note, tone, write


def sign(samples, rate=RATE):
    return signature(condition(samples.astype(np.float32), rate))


def sign_file(path):
    recording = decode(path)
    return sign(recording.samples, recording.rate)


def hit(seed):
    """Every seed gives another stroke of one drum: the same envelope and spectrum."""
    time = np.arange(RATE // 4) / RATE
    noise = np.convolve(np.random.default_rng(seed).normal(size=len(time)), np.hanning(9), "same")
    return 0.08 * (noise + 3 * np.sin(2 * np.pi * 180 * time)) * np.exp(-25 * time)


def struck(seed):
    """Every seed gives the same partials, in other phases."""
    time, partials = np.arange(RATE) / RATE, np.arange(1, 13)[:, None]
    phases = np.random.default_rng(seed).uniform(0, 7, partials.shape)
    waves = np.sin(2 * np.pi * 196 * partials * time + phases) / partials
    return 0.2 * waves.sum(axis=0) * np.exp(-3 * time) * np.minimum(100 * time, 1)


@pytest.fixture(scope="module")
def originals():
    recorded = [decode(path).samples for path in sorted(ifs.demo_notes().glob("*/*/*"))[::12]]
    phrase = np.concatenate([note(hz) for hz in (220, 247, 277, 294, 330)])
    return [*recorded, hit(0), struck(0), note(31, seconds=1), note(2637), phrase]


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.mp3", 44_100, {"compression_level": 0.8, "bitrate_mode": "CONSTANT"}),
        ("a.ogg", 22_050, {}),
        ("a.ogg", 48_000, {"subtype": "OPUS"}),
        ("a.flac", 16_000, {}),
        ("a.wav", 44_100, {"subtype": "PCM_U8"}),
    ],
)
def test_altered_copies_join_their_originals(name, rate, options, originals, tmp_path):
    copies = []
    for samples in originals:
        altered = np.pad(soxr.resample(samples, RATE, rate), (1234, 4321)) / -abs(samples).max()
        copies.append(sign_file(write(tmp_path / name, 0.8 * altered, rate, **options)))
    own, found = np.split(same_sounds([*map(sign, originals), *copies]), 2)
    assert own.tolist() == list(range(len(originals)))
    assert not set(found[found != own]) & set(own)
    # What Opus writes depends on the processor, and leaves the highest piano note on the threshold.
    assert (found != own).sum() <= (options.get("subtype") == "OPUS")


@pytest.mark.parametrize(
    "sounds",
    [
        lambda: map(hit, range(20)),
        lambda: map(struck, range(20)),
        lambda: (tone(hz) for hz in (55, 56, 440, 441, 442, 4000, 4004, 7000, 7500, 8000)),
        lambda: (note(220, tilt) for tilt in (0.5, 0.75, 1, 1.25, 1.5, 2, 3)),
        lambda: (tone(330, weights) for weights in [(1,), (1, 0.5), (1, 0.7), (1, 0.5, 0.05)]),
        lambda: (np.concatenate([tone(seconds=1.5), note(seconds=s)]) for s in (0.1, 2)),
        lambda: (decode(path).samples for path in ifs.demo_notes().glob("*/*/*")),
    ],
    ids=["strokes", "phases", "pitches", "tilts", "weights", "endings", "recorded notes"],
)
def test_other_sounds_stay_apart(sounds):
    signatures = [sign(each) for each in sounds()]
    assert same_sounds(signatures).tolist() == list(range(len(signatures)))


def test_many_copies_among_many_sounds(rng):
    """More than fit in one comparison, and thousands that are identical."""
    near = [sign(hit(0) + rng.normal(0, 1e-3, RATE // 4)) for _ in range(300)]
    others = [sign(hit(seed)) for seed in range(1, 301)]
    copies = [sign(np.pad(-hit(seed), 99) + rng.normal(0, 1e-4, 11_223)) for seed in range(1, 301)]
    groups = same_sounds(near + near[:1] * 5000 + others + copies)
    assert groups.tolist() == [0] * 5300 + 2 * list(range(1, 301))


@pytest.mark.parametrize("seconds", [0.031, 4, 200])
def test_a_signature_has_one_size(seconds):
    assert len(sign(tone(seconds=seconds))) == SIGNATURE_BYTES <= 512


def test_none_one_and_a_wrong_size():
    assert same_sounds([]).tolist() == []
    assert same_sounds([sign(tone())]).tolist() == [0]
    with pytest.raises(ValueError, match="bytes"):
        same_sounds([b"short"])
