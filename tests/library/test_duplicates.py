"""What `duplicates` groups, and which file it says to keep."""

import shutil

import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

import instrumentfs as ifs
from instrumentfs.audio import null_test
from signals import RATE, note, write


def riff(pitches):
    return np.concatenate([note(220 * 2 ** (pitch / 12), seconds=0.4) for pitch in pitches])


def hat(decay, rng):
    times = np.arange(RATE) / RATE
    return np.diff(rng.uniform(-0.3, 0.3, RATE + 1)) * np.exp(-times / decay)


def kick(click):
    times = np.arange(RATE // 2) / RATE
    body, beater = (np.sin(2 * np.pi * hz * times) for hz in (55, 900))
    return 0.7 * body * np.exp(-times / 0.1) + click * beater * np.exp(-times / 0.004)


@pytest.mark.parametrize("suffix", ["wav", "ogg"])
def test_sounds_that_only_start_alike_are_kept_apart(suffix, tmp_path):
    sounds = [riff([0, 2, 7, 0, 2, third, 7]) for third in (3, 4)]
    sounds += [hat(decay, np.random.default_rng(0)) for decay in (0.05, 0.07)]
    sounds += [kick(0.1), kick(0.25)]
    for number, sound in enumerate(sounds):
        write(tmp_path / f"{number}.{suffix}", sound)
    assert ifs.duplicates(tmp_path)["groups"] == []


def test_the_riffs_and_the_drum_machine(shared):
    assert ifs.duplicates(shared / "more-faults/riffs")["groups"] == []
    assert ifs.duplicates(shared / "more-sounds/tr808-fischer")["groups"] == []


def test_each_group_and_file_says_how_it_matches(tmp_path):
    major, minor = (riff([0, 2, 7, 0, 2, third, 7]) for third in (4, 3))
    shutil.copy(write(tmp_path / "a.wav", major), tmp_path / "a2.wav")
    shutil.copy(write(tmp_path / "b.wav", minor), tmp_path / "b2.wav")
    write(
        tmp_path / "b3.flac",
        np.pad(-0.5 * scipy.signal.resample_poly(minor, 160, 294), 777),
        24_000,
    )
    found = [
        (x["match"], [y["match"] for y in x["files"]]) for x in ifs.duplicates(tmp_path)["details"]
    ]
    assert found == [
        ("identical", ["identical", "identical"]),
        ("same recording", ["same recording", "identical", "same recording"]),
    ]


def test_a_lossy_copy_does_not_join_two_lossless_files(tmp_path, rng):
    sound = riff([0, 4, 7, 12])
    hiss = rng.normal(size=len(sound)) * sound.std() / 30
    paths = [write(tmp_path / x, y) for x, y in [("a.wav", sound), ("b.mp3", sound)]]
    write(tmp_path / "with hiss.wav", sound + hiss)
    assert ifs.duplicates(tmp_path)["groups"] == [list(map(str, paths))]


def test_a_comparison_is_cached(own_cache, tmp_path, monkeypatch):
    for name in ("a.wav", "a.flac"):
        write(tmp_path / "in" / name, note())
    groups = ifs.duplicates(tmp_path / "in")["groups"]
    monkeypatch.setattr(null_test, "residual_db", None)
    assert ifs.duplicates(tmp_path / "in")["groups"] == groups != []


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_long_loop_is_compared_to_its_end(is_changed, rng):
    rate = 8_000
    loop = np.tile(rng.normal(size=rate // 2).astype(np.float32) / 9, 150)
    copy = np.pad(loop, (3 * rate + 5, 0))
    copy[-rate:] *= 0.5 if is_changed else 1
    takes = [null_test.Take(np.array_split(x, n), rate, 16) for x, n in [(loop, 7), (copy, 2)]]
    for pair in (takes, takes[::-1]):
        residual = null_test.residual_db(*pair)
        assert residual == np.inf if is_changed else residual < -50


def test_planted_copies_are_grouped_and_the_original_is_kept(demo_files, command, tmp_path):
    expected = []
    for n, file in enumerate(demo_files[::5][:30]):
        samples, rate = soundfile.read(file)
        if n % 3 == 0:  # a short hit
            samples = samples[: rate // 2] * np.exp(-np.arange(rate // 2) / (rate / 10))
        new_rate, suffix = [(48_000, "mp3"), (22_050, "flac"), (44_100, "ogg"), (32_000, "aiff")][
            n % 4
        ]
        copy = np.pad(0.3 * soxr.resample(samples, rate, new_rate), (n * 300, 9_000))
        pair = (
            write(tmp_path / f"in/z{n}.wav", samples, rate),
            write(tmp_path / f"in/a{n}.{suffix}", copy, new_rate),
        )
        expected.append(list(map(str, pair)))
    groups = command("duplicates", tmp_path / "in", "--json", "-o", tmp_path / "d.csv").json[
        "groups"
    ]
    assert len(groups) >= 29
    assert all(group in expected for group in groups)
    assert ifs.read_table(tmp_path / "d.csv")["keep"].tolist() == ["True", "False"] * len(groups)


@pytest.mark.usefixtures("needs_links")
def test_takes_and_links_are_not_copies(library):
    (library / "link.ogg").symlink_to(library / "pack1/3.ogg")
    assert ifs.duplicates(library)["groups"] == ifs.duplicates(ifs.demo_notes())["groups"] == []


@pytest.mark.usefixtures("needs_links")
def test_hard_links_count_once_and_no_link_is_kept_over_its_target(tmp_path):
    target = write(tmp_path / "in/pack/original.wav", note())
    (tmp_path / "elsewhere.wav").hardlink_to(target)
    (tmp_path / "in/pack/same file.wav").hardlink_to(target)
    (tmp_path / "in/a.wav").symlink_to(target)
    found = ifs.duplicates(tmp_path / "in")
    assert (found["n"], found["groups"]) == (1, [])
    copy = write(tmp_path / "in/b.flac", note())
    assert ifs.duplicates(tmp_path / "in")["groups"] == [[str(target), str(copy)]]


@pytest.mark.parametrize("folder", ["$RECYCLE.BIN", "$Recycle.Bin", "#recycle", "@eaDir"])
def test_a_deleted_file_is_no_copy(folder, tmp_path):
    for name in (f"{folder}/a.wav", "a pack with a long name/a.wav"):
        write(tmp_path / name, note())
    assert ifs.duplicates(tmp_path)["n"] == 1


def test_stereo_is_not_called_a_higher_resolution(tmp_path):
    write(tmp_path / "a.wav", note())
    stereo = write(tmp_path / "two.wav", np.c_[note(), note()])
    (group,) = ifs.duplicates(tmp_path)["details"]
    assert (group["keep"], group["reason"]) == (str(stereo), "it is in stereo")
