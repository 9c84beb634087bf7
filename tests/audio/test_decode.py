import struct
import warnings

import numpy as np
import pytest
import soxr

import instrumentfs as ifs
from instrumentfs.audio.decode import CHANNELS_CANCEL, decode, from_array
from instrumentfs.audio.streams import CUT_OFF
from instrumentfs.errors import AudioError
from signals import RATE, note, write


def features(path):
    """Of the decoded samples, which spares each case the start of a worker."""
    recording = decode(path)
    with warnings.catch_warnings(action="error", category=ifs.DataWarning):
        return ifs.TimbreExtractor().transform([(recording.samples, recording.rate)])[0]


@pytest.fixture(scope="module")
def cello():
    return decode(sorted(ifs.demo_notes().glob("string/cello/*"))[3]).samples


@pytest.fixture
def distance(cello, demo_table, tmp_path):
    """How far a file's features are from the clean note's, in standard deviations."""
    clean = features(write(tmp_path / "clean.wav", cello, subtype="PCM_24"))
    return lambda path: (abs(features(path) - clean) / demo_table.iloc[:, -44:].std()).max()


SAME = {
    "UPPER.WAV": (lambda x: x, {}),
    "extensible.wav": (lambda x: x, {"format": "WAVEX", "subtype": "PCM_32"}),
    "above-full-scale.wav": (lambda x: 9 * x, {"subtype": "FLOAT"}),
    "tiny.wav": (lambda x: 1e-15 * x, {"subtype": "DOUBLE"}),
    "little-endian.aifc": (lambda x: x, {"format": "AIFF", "endian": "LITTLE"}),
    "really-flac.wav": (lambda x: x, {"format": "FLAC"}),
    "really-wav.mp3": (lambda x: x, {"format": "WAV"}),
    "quiet.flac": (lambda x: 0.01 * x, {"subtype": "PCM_24"}),
    "96k.flac": (lambda x: soxr.resample(x, RATE, 96_000), {"rate": 96_000}),
    "stereo.w64": (lambda x: np.c_[x, x], {}),
    "right-only.caf": (lambda x: np.c_[0 * x, x], {}),
    "one-of-eight.wav": (lambda x: np.outer(x, np.arange(8) == 5), {}),
    "offset.au": (lambda x: 0.5 * x + 0.3, {}),
    "offset-then-padded.wav": (lambda x: np.pad(0.1 * x + 0.01, RATE), {"subtype": "FLOAT"}),
    "padded.rf64": (lambda x: np.pad(x, 2 * RATE), {}),
    "Flûte #1 [ff].wav": (lambda x: x, {}),
}


@pytest.mark.parametrize("name", SAME)
def test_other_ways_of_saving_give_the_same_features(name, cello, distance, tmp_path):
    change, options = SAME[name]
    path = write(tmp_path / name, change(cello), **options)
    assert distance(path) < 0.1
    assert decode(path).warnings == []


def test_channels_that_cancel(cello, distance, tmp_path):
    path = write(tmp_path / "inverted.flac", np.c_[cello, -cello])
    assert distance(path) < 0.1
    assert decode(path).warnings == [CHANNELS_CANCEL]


def test_mp3_is_close(cello, distance, tmp_path):
    assert distance(write(tmp_path / "lossy.mp3", cello, compression_level=0.1)) < 1


@pytest.mark.parametrize("kind", ["wav", "aiff", "flac", "ogg", "w64", "rf64", "au", "mp3"])
def test_a_cut_off_file_warns_and_the_decoder_stays_quiet(kind, cello, tmp_path, capfd):
    path = write(tmp_path / f"cut.{kind}", cello)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    recording = decode(path)
    assert recording.warnings == [CUT_OFF]
    assert 0 < len(recording.samples) < len(cello)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"not audio at all, only words", "not audio"),
        (np.zeros(RATE), "silent"),
        (np.full(RATE, 0.25), "silent"),
        (note(seconds=0.01), "too short"),
        (np.pad(note(seconds=0.01), RATE), "too short"),
        (np.append(note(), np.nan), "not finite"),
        (np.append(note(), np.inf), "not finite"),
        (np.zeros(0), "no samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_bad_file_has_its_own_reason(content, reason, tmp_path):
    path = tmp_path / "bad.wav"
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        write(path, content, subtype="FLOAT")
    with pytest.raises(ifs.InputError, match=reason):
        ifs.extract(path, jobs=1)


@pytest.mark.parametrize(
    ("rate", "channels", "seconds", "limit"),
    [
        (4_000, 1, 1, "8 to 384 kHz"),
        (768_000, 1, 1, "8 to 384 kHz"),
        (8_000, 65, 1, "64"),
        (8_000, 1, 601, "10 minutes"),
    ],
)
def test_limits_are_read_from_the_header(rate, channels, seconds, limit, tmp_path, monkeypatch):
    size = rate * channels * seconds
    header = struct.pack(
        "<4sI8sIHHIIHH4sI",
        b"RIFF",
        36 + size,
        b"WAVEfmt ",
        16,
        1,
        channels,
        rate,
        rate * channels,
        channels,
        8,
        b"data",
        size,
    )
    (tmp_path / "big.wav").write_bytes(header + bytes(size))
    monkeypatch.delattr("soundfile.SoundFile.read")
    with pytest.raises(AudioError, match=limit):
        decode(tmp_path / "big.wav")


def test_an_array_may_have_its_channels_first(cello):
    stereo = np.c_[cello, 0.5 * cello]
    assert np.allclose(from_array(stereo.T, RATE).samples, 0.75 * cello)
    assert np.allclose(from_array(stereo, RATE).samples, 0.75 * cello)


@pytest.mark.parametrize(
    "samples",
    [
        np.array([-(2**15), 0, 2**14], np.int16),
        np.array([-(2**31), 0, 2**30], np.int32),
        np.array([0, 128, 192], np.uint8),
        [-(2**15), 0, 2**14],
        np.array([-1, 0, 0.5], object),
    ],
)
def test_integers_are_scaled_as_pcm(samples):
    assert from_array(samples, RATE).samples.tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize(
    "thing",
    [None, "0.5", ["a"], {"a": 1}, [[1, 2], [3]], np.ones(9, complex), 3.0, np.ones((2,) * 3)],
)
def test_what_is_no_array_of_samples_is_refused(thing):
    with pytest.raises(AudioError, match="expected"):
        from_array(thing, RATE)


def test_the_reference_folder_of_odd_files(shared, command, tmp_path):
    done = command("extract", shared / "odd-audio", "-o", tmp_path / "odd.csv", "--json")
    skipped = {each["path"]: each["reason"] for each in done.json["skipped"]}
    assert set(skipped) == {"empty.wav", "text.wav", "silent.flac", "too-short.wav", "nan.wav"}
    assert len(set(skipped.values())) == 5
    assert "cut-off.wav: shorter than its header" in done.err
    assert "stereo-inverted.flac: the channels cancel" in done.err
    assert "._clean" not in done.err + (tmp_path / "odd.csv").read_text()


@pytest.mark.parametrize("kind", ["mp3", "flac", "ogg"])
def test_damage_in_the_middle_keeps_the_start(kind, cello, tmp_path, capfd):
    path = write(tmp_path / f"hole.{kind}", np.tile(cello, 3))
    content = bytearray(path.read_bytes())
    content[len(content) * 2 // 3 : len(content) * 5 // 6] = bytes(len(content) // 6)
    path.write_bytes(content)
    recording = decode(path)
    assert len(recording.samples) > len(cello)
    assert len(recording.warnings) == 1
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("right", [-1, -0.8])
def test_a_stretch_in_opposite_phase_is_not_lost(right, tmp_path):
    low, high = (np.tile(note(hz, seconds=1), 6) for hz in (200, 500))
    channels = np.r_[np.c_[low, low], np.c_[high, right * high][: 2 * RATE], np.c_[low, low]]
    file = write(tmp_path / "a.wav", channels, subtype="FLOAT")
    recording = decode(file)
    np.testing.assert_allclose(recording.samples, channels[:, 0], atol=1e-6)
    assert "cancel" in recording.warnings[0]
    mono = write(tmp_path / "mono.wav", channels[:, 0], subtype="FLOAT")
    with pytest.warns(ifs.DataWarning, match="cancel"):
        found, expected = ifs.predict([file, mono], timeline=True)["predictions"]
    assert found["probabilities"] == pytest.approx(expected["probabilities"], abs=0.01)


def test_a_loud_stretch_in_opposite_phase_does_not_cost_the_other_channel(tmp_path):
    quiet, loud = 0.1 * note(200, seconds=1), np.tile(note(500, seconds=1), 3)
    channels = np.r_[np.c_[0 * quiet, quiet], np.c_[loud, -0.8 * loud]]
    samples = decode(write(tmp_path / "a.wav", channels, subtype="FLOAT")).samples
    np.testing.assert_allclose(samples[: RATE // 2], quiet[: RATE // 2] / 2, atol=1e-6)
    np.testing.assert_allclose(samples[RATE:], loud, atol=1e-6)


def test_a_moment_of_opposite_phase_between_microphones_is_mixed_as_usual(tmp_path):
    time = np.arange(4 * RATE) / RATE
    channels = np.c_[np.sin(2 * np.pi * 440 * time), 0.8 * np.sin(2 * np.pi * 440.5 * time)] / 2
    recording = decode(write(tmp_path / "a.wav", channels, subtype="FLOAT"))
    np.testing.assert_allclose(recording.samples, channels.mean(axis=1), atol=1e-6)
