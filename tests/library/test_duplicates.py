"""What `duplicates` groups, and which file it says to keep."""

import shutil
import struct
from pathlib import Path

import av
import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

import instrumentfs as ifs
from instrumentfs.audio.residual import Signal, residual_db
from signals import RATE, note, tone, write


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
    monkeypatch.setattr("instrumentfs.library.duplicates.open_stream", None)
    assert ifs.duplicates(tmp_path / "in")["groups"] == groups != []


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_long_loop_is_compared_to_its_end(is_changed, rng):
    rate = 8_000
    loop = np.tile(rng.normal(size=rate // 2).astype(np.float32) / 9, 150)
    copy = np.pad(loop, (3 * rate + 5, 0))
    copy[-rate:] *= 0.5 if is_changed else 1
    takes = [Signal(np.array_split(x[:, None], n), rate, 16) for x, n in [(loop, 7), (copy, 2)]]
    for pair in (takes, takes[::-1]):
        residual = residual_db(*pair)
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


def bright(rng, seconds=1.0, rate=RATE):
    """A note with a hiss that fills the whole band."""
    sound = note(220, seconds=seconds, rate=rate)
    return sound + rng.normal(size=len(sound)) * np.abs(sound).max() / 60


def in_a_room(sound, rng):
    rooms = rng.normal(size=(2, 2_000)) / 120
    return np.column_stack([sound + scipy.signal.fftconvolve(sound, x, "same") for x in rooms])


def advice(folder):
    """The name of the file to keep, and what each file has, by name."""
    (group,) = ifs.duplicates(folder)["details"]
    has = {Path(each["path"]).name: " ".join(each["has"]) for each in group["files"]}
    return group["keep"] and Path(group["keep"]).name, has


@pytest.mark.parametrize("suffix", ["wav", "ogg", "mp3"])
@pytest.mark.parametrize("effect", ["auto-pan", "widen", "pan", "swap"])
def test_another_stereo_image_is_another_sound(effect, suffix, tmp_path, rng):
    sound = riff([0, 4, 7, 12])
    first = np.c_[sound, sound] * ([1, 0.5] if effect == "swap" else 1)
    side = {
        "auto-pan": 0.5 * sound * np.sin(np.arange(len(sound)) / 3_000),
        "widen": 0.2 * np.roll(sound, 500),
        "pan": 0.3 * sound,
    }.get(effect)
    other = first[:, ::-1] if side is None else first + np.c_[side, -side]
    write(tmp_path / "a.wav", first)
    write(tmp_path / f"b.{suffix}", other)
    assert ifs.duplicates(tmp_path)["groups"] == []
    write(tmp_path / "mono.wav", sound)
    assert max(map(len, ifs.duplicates(tmp_path)["groups"])) == 2


def test_the_reference_loop_and_its_effect(shared):
    assert ifs.duplicates(shared / "wrong-defaults/stereo")["groups"] == []


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3"])
def test_a_stereo_copy_is_found(suffix, tmp_path, rng):
    write(tmp_path / "master.wav", sound := in_a_room(riff([0, 4, 7]), rng), subtype="PCM_24")
    write(tmp_path / f"a.{suffix}", sound / 2)
    assert advice(tmp_path)[0] == "master.wav"


def test_the_master_is_kept_over_a_trimmed_mono_copy(tmp_path, rng):
    master = in_a_room(note(seconds=1, rate=96_000), rng)
    write(
        tmp_path / "masters/stereo.wav",
        np.pad(master, [(0, 19_200), (0, 0)]),
        96_000,
        subtype="PCM_24",
    )
    write(tmp_path / "a.wav", soxr.resample(master.mean(axis=1), 96_000, RATE))
    keep, has = advice(tmp_path)
    assert (keep, has["a.wav"]) == ("stereo.wav", "")
    assert "stereo" in has["stereo.wav"]
    assert "24 bits" in has["stereo.wav"]


def test_a_quiet_tail_is_sound_too(tmp_path, rng):
    tail = np.sin(np.arange(RATE // 5) / 9) * 4e-4
    write(tmp_path / "a.wav", note())
    write(tmp_path / "with its tail.wav", np.r_[note(), tail])
    assert advice(tmp_path)[0] == "with its tail.wav"


CHUNKS = {
    "root note": b"smpl" + struct.pack("<I9I", 36, 0, 0, 0, 57, 0, 0, 0, 0, 0),
    "loop": b"smpl" + struct.pack("<I15I", 60, 0, 0, 0, 57, 0, 0, 0, 1, 0, 0, 0, 100, 9_000, 0, 0),
    "tuning": b"smpl" + struct.pack("<I9I", 36, 0, 0, 0, 57, 1 << 30, 0, 0, 0, 0),
    "key mapping": b"inst" + struct.pack("<I8B", 7, 57, 0, 0, 0, 127, 1, 127, 0),
    "tempo": b"acid" + struct.pack("<IIHHfIHHf", 24, 0, 60, 0, 0, 4, 4, 4, 70),
}


def with_chunk(file, chunk):
    content = file.read_bytes() + chunk
    file.write_bytes(content[:4] + struct.pack("<I", len(content) - 8) + content[8:])


@pytest.mark.parametrize("name", CHUNKS)
def test_a_stripped_copy_is_not_kept(name, tmp_path):
    write(tmp_path / "a.wav", note())
    with_chunk(write(tmp_path / "deep/original.wav", note()), CHUNKS[name])
    keep, has = advice(tmp_path)
    assert (keep, f"a stored {name}" in has["original.wav"]) == ("original.wav", True)


@pytest.mark.parametrize("loop", [(1, 100, 9_000), (0, 101, 9_000)])
def test_another_direction_or_start_is_another_loop(loop, tmp_path):
    other = b"smpl" + struct.pack("<I15I", 60, 0, 0, 0, 57, 0, 0, 0, 1, 0, 0, *loop, 0, 0)
    for name, chunk in ("a", CHUNKS["loop"]), ("b", other):
        with_chunk(write(tmp_path / f"{name}.wav", note()), chunk)
    assert advice(tmp_path)[0] is None


def test_more_bits_count_only_if_the_rest_is_rounding(tmp_path):
    """A codec leaves very little of its own in a low thump."""
    time = np.arange(RATE) / RATE
    thump = 0.7 * np.sin(2 * np.pi * 50 * time) * np.exp(-4 * time) * np.hanning(RATE) ** 0.1
    error = 4e-5 * np.sin(2 * np.pi * 90 * time) * np.exp(-4 * time)
    write(tmp_path / "original.flac", thump)
    for sound, kept in (thump, "24.wav"), (thump + error, None):
        write(tmp_path / "24.wav", sound, subtype="PCM_24")
        assert advice(tmp_path)[0] == kept


def test_files_that_each_store_something_are_all_kept(command, tmp_path):
    for name in ("loop", "tempo"):
        with_chunk(write(tmp_path / f"in/{name}.wav", note()), CHUNKS[name])
    has = {"loop.wav": "a stored root note a stored loop", "tempo.wav": "a stored tempo"}
    assert advice(tmp_path / "in") == (None, has)
    assert "keep all: this has a stored tempo" in command("duplicates", tmp_path / "in").out
    command("duplicates", tmp_path / "in", "-o", tmp_path / "d.csv")
    assert set(ifs.read_table(tmp_path / "d.csv")["keep"]) == {"True"}


def test_a_tempo_in_the_tags_counts(tmp_path):
    write(tmp_path / "a.wav", note())
    with av.open(str(write(tmp_path / "b.flac", note()))) as plain:
        frames = list(plain.decode())
    with av.open(str(tmp_path / "b.flac"), "w") as tagged:
        tagged.metadata["BPM"] = "128"
        track = tagged.add_stream("flac", RATE, layout="mono")
        tagged.mux([packet for frame in [*frames, None] for packet in track.encode(frame)])
    assert advice(tmp_path) == ("b.flac", {"a.wav": "", "b.flac": "a stored tempo"})


@pytest.mark.parametrize("has_treble", [True, False])
def test_a_file_that_was_decoded_from_a_lossy_one_is_not_kept(has_treble, tmp_path, rng):
    sound = bright(rng) if has_treble else note(seconds=1)
    write(tmp_path / "in/original.flac", sound)
    coding = {"compression_level": 0.3 if has_treble else 0, "bitrate_mode": "CONSTANT"}
    decoded = soundfile.read(write(tmp_path / "lossy.mp3", sound, **coding))[0]
    write(tmp_path / "in/a.wav", decoded)
    assert advice(tmp_path / "in")[0] in ["original.flac", *[None] * (not has_treble)]


def test_a_narrow_lossless_file_does_not_stand_for_a_wide_lossy_one(tmp_path, rng):
    write(tmp_path / "wide.mp3", sound := bright(rng))
    write(tmp_path / "narrow.wav", soxr.resample(sound, RATE, 22_050), 22_050)
    keep, has = advice(tmp_path)
    assert (keep, has["narrow.wav"], "kHz" in has["wide.mp3"]) == (None, "lossless coding", True)


@pytest.mark.parametrize("copy", ["kick copy.wav", "Drum Pack/kick (1).wav", "Desktop/kick.wav"])
def test_the_packs_own_file_is_kept(copy, tmp_path):
    write(tmp_path / copy, note())
    own = write(tmp_path / "Drum Pack/kick 01 punchy.wav", note())
    write(tmp_path / "Drum Pack/tom.wav", note(300))
    assert advice(tmp_path)[0] == own.name


@pytest.mark.parametrize("suffix", ["ogg", "mp3"])
@pytest.mark.parametrize("hz", [60, 440, 2_501])  # none is in phase with its own reverse
def test_a_quarter_second_played_backwards_is_a_change(hz, suffix, tmp_path):
    sound = tone(hz + 0.37, (1, 0.5, 0.3), seconds=3)
    write(tmp_path / "a.ogg", sound)
    sound[2 * RATE :][: RATE // 4] = sound[2 * RATE :][: RATE // 4][::-1]
    write(tmp_path / f"b.{suffix}", 0.7 * sound)
    assert ifs.duplicates(tmp_path)["groups"] == []
