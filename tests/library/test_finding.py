"""`similar`, `duplicates` and `audit`."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import scipy.stats
import soundfile
import soxr

import instrumentfs as ifs
from instrumentfs.util.pitches import named_pitch
from processes import Watched
from signals import RATE, blobs, note, write, write_classes


def names(match):
    return [Path(each["path"]).name for each in match["similar"]]


def test_level_and_format_do_not_matter(demo_files, tmp_path):
    originals = demo_files[::20]
    queries = []
    for n, file in enumerate(originals):
        samples, rate = soundfile.read(file)
        queries.append(
            write(tmp_path / f"{n}.mp3", 0.05 * soxr.resample(samples, rate, 48_000), 48_000)
        )
    matches = ifs.similar(queries, ifs.demo_notes(), k=3)["matches"]
    assert [Path(each["similar"][0]["path"]) for each in matches] == originals
    scores = [each["similarity"] for each in matches[0]["similar"]]
    assert scores == sorted(scores, reverse=True)


def duller(samples, rate, step):
    return scipy.signal.sosfilt(
        scipy.signal.butter(2, 3_000 / 2**step, fs=rate, output="sos"), samples
    )


def noisier(samples, rate, step):
    noise = np.random.default_rng(0).normal(size=len(samples)) * np.abs(samples).max()
    return samples + noise * np.abs(samples) * 0.05 * 2**step / np.abs(samples).max()


def harsher(samples, rate, step):
    return np.tanh(2**step * samples / np.abs(samples).max())


@pytest.mark.parametrize("alter", [duller, noisier, harsher])
def test_a_larger_alteration_is_further_away(alter, demo_files):
    agreements = []
    for file in demo_files[5::25]:
        samples, rate = soundfile.read(file)
        graded = [alter(samples, rate, step) for step in range(5)]
        (match,) = ifs.similar(samples, graded, sr=rate)["matches"]
        agreements.append(scipy.stats.spearmanr([int(x[-1]) for x in names(match)], range(5))[0])
    assert np.mean(agreements) > 0.9


def test_filters(command, demo_files):
    query = next(file for file in demo_files if file.match("oboe/D4.ogg"))

    def found(*flags):
        done = command("similar", query, "--in", ifs.demo_notes(), "--json", "-k", 4, *flags)
        return done.json["matches"][0]["similar"]

    assert str(query) not in [each["path"] for each in found()]
    assert {each["label"] for each in found("--class", "Pianos")} == {"piano"}
    assert {each["label"] for each in found("--class", "strings")} <= {
        "violin",
        "viola",
        "cello",
        "double_bass",
    }
    assert {each["pitch"] for each in found("--pitch", "same")} == {"D4"}
    assert all(each["pitch"][-1] == "2" for each in found("--pitch", "c2-B2"))
    assert found("--max-length", 0.1) == []
    for flags in (["--class", "kazoo"], ["--pitch", "H9"], ["--min-length", 2, "--max-length", 1]):
        assert command("similar", query, "--in", query.parent, *flags).status == 2


def test_a_manifests_labels_serve_the_filter(library, tmp_path):
    manifest = ifs.scan(library, output=tmp_path / "m.csv")
    ifs.similar(library / "pack0/0.ogg", manifest, classes=["pack1"], output=tmp_path / "out/s.csv")
    paths = ifs.read_table(tmp_path / "out/s.csv")["path"]
    assert [(tmp_path / "out" / path).resolve().parent.name for path in paths] == ["pack1"] * 8


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="watches POSIX processes")
def test_every_command_shares_one_description(own_cache, tmp_path):
    watched, folder = Watched(tmp_path / "watch"), write_classes(tmp_path / "notes", each=13)
    assert watched.run("predict", folder)[0] == 0
    assert len(watched.decoded()) == 26
    for words in (
        ["similar", folder / "dark/0.wav", "--in"],
        ["duplicates"],
        ["audit"],
        ["sort", "-o", tmp_path / "s"],
        ["predict"],
    ):
        assert watched.run(*words, folder)[0] == 0
    assert len(watched.decoded()) == 26


def test_a_cached_search_loads_nothing_heavy(library):
    arguments = [
        "-X",
        "importtime",
        "-m",
        "instrumentfs",
        "similar",
        library / "pack0/0.ogg",
        "--in",
        library,
    ]
    for _ in range(2):
        run = subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, check=True
        )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert not imported & {"sklearn", "av", "numba", "scipy.fft"}


@pytest.mark.parametrize("silence", [0, RATE // 4])
def test_a_hit_under_30_ms_is_heard(silence, library, tmp_path, rng):
    for size in (220, 660):
        hit = rng.uniform(-0.5, 0.5, size) * np.linspace(1, 0, size)
        write(library / f"tick{size}.wav", np.pad(hit, silence))
    assert len(ifs.predict(library, strict=True)["predictions"]) == 18
    assert len(ifs.sort(library, tmp_path / "out", strict=True)["sorted"]) == 18
    (match,) = ifs.similar(library / "tick220.wav", library, k=1, strict=True)["matches"]
    assert match["similar"][0]["path"] == str(library / "tick660.wav")


def test_a_sound_after_a_minute_of_silence_is_heard():
    late = np.pad(note()[::4], (70 * RATE // 4, 0))
    assert len(ifs.predict(late, sr=RATE // 4, strict=True)["predictions"]) == 1


def test_audit_reads_lower_case_notes_and_counts_names_without_one(command, tmp_path):
    for name, hz in {
        "x/tpt_a4": 349.2,
        "x/tpt_c5": 523.3,
        "y/HornD4": 293.7,
        "y/take1": 200,
    }.items():
        write(tmp_path / f"{name}.wav", note(hz))
    done = command("audit", tmp_path, "--json")
    wrong = [Path(each["path"]).name for each in done.json["faults"] if each["fault"] == "pitch"]
    assert wrong == ["tpt_a4.wav"]
    assert "No note is named for 1 of 4 files" in done.err


def swapped(table, size, rng):
    families, rows = sorted(set(table["family"])), rng.choice(len(table), size, replace=False)
    truth = table["family"].to_numpy()[rows].copy()
    table = table.copy()
    table.iloc[rows, table.columns.get_loc("family")] = [
        rng.choice([x for x in families if x != right]) for right in truth
    ]
    return table, dict(zip(table["path"].to_numpy()[rows], truth, strict=True))


def recovered(suspects, truth):
    return sum(
        Path(each["path"]).as_posix().endswith(path) and each["suggested"] == right
        for each in suspects
        for path, right in truth.items()
    )


def test_swapped_labels_come_first(rng):
    table, truth = swapped(ifs.scan(ifs.demo_notes()), 8, rng)
    assert recovered(ifs.audit(table)["suspects"][:10], truth) >= 7


@pytest.mark.slow
def test_swapped_labels_among_400_reference_notes(shared, rng):
    index = pd.read_csv(shared / "notes/index.csv").sample(400, random_state=0)[["path", "family"]]
    index.attrs["root"] = shared / "notes"
    table, truth = swapped(index, 20, rng)
    assert recovered(ifs.audit(table)["suspects"][:25], truth) >= 18


def test_a_feature_table_can_be_audited(command, tmp_path):
    table = blobs()
    table.loc[5, "label"] = "c"
    ifs.write_table(table, tmp_path / "t.csv")
    first = command("audit", tmp_path / "t.csv", "--json").json["suspects"][0]
    assert (first["path"], first["label"], first["suggested"]) == ("row 7", "c", "a")


def test_faulty_takes_are_named(tmp_path, rng):
    for name in ("trumpet", "cello"):
        shutil.copytree(next(ifs.demo_notes().glob(f"*/{name}")), tmp_path / name)
    first, second, third = sorted((tmp_path / "cello").iterdir())[:3]
    samples, rate = soundfile.read(first)
    write(tmp_path / "cello/loud.wav", (8 * samples / np.abs(samples).max()).clip(-1, 1), rate)
    samples = np.pad(soundfile.read(second)[0], rate // 2)
    write(
        tmp_path / "cello/hiss.wav",
        samples + rng.normal(size=len(samples)) * samples.std() / 3,
        rate,
    )
    write(
        tmp_path / "trumpet/clatter.wav",
        rng.normal(size=9_000) * np.exp(-np.arange(9_000) / 900) / 4,
    )
    third.rename(tmp_path / "cello/take_G#6.ogg")
    faults = {(Path(each["path"]).stem, each["fault"]) for each in ifs.audit(tmp_path)["faults"]}
    assert {
        ("loud", "clipped"),
        ("hiss", "noisy"),
        ("clatter", "outlier"),
        ("take_G#6", "pitch"),
    } <= faults
    assert len({name for name, _ in faults}) <= 5


def test_a_folder_may_count_octaves_from_another_c(tmp_path):
    for name, hz in {"A3": 440, "B3": 493.9, "C4": 523.3, "D4": 587.3, "E4": 329.6}.items():
        write(tmp_path / f"a/{name}.wav", note(hz))
        write(tmp_path / f"b/{hz}.wav", note(hz, 3))
    assert [Path(each["path"]).name for each in ifs.audit(tmp_path)["faults"]] == ["E4.wav"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("oboe_Bb4_ff", 70),
        ("C#-1", 1),
        ("Ds4v10", 63),
        ("Tuba.ff.C3C4", None),
        ("BD2", None),
        ("tpt_a4", 69),
        ("tpt_ab4", 68),
        ("bb3", 58),
        ("vln f#5 ff", 78),
        ("PianoC4", 60),
        ("Oboe_C5_f1", 72),
        ("snare1", None),
        ("bd2", None),
        ("c3c4", None),
        ("A440", None),
        ("C4 to G4", None),
    ],
)
def test_pitches_in_names(text, number):
    assert named_pitch(text) == number
