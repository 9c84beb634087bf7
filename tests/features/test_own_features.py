"""A user's own functions, librosa's set, the frames, and arrays in place of paths."""

import threading
import zipfile

import librosa
import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from signals import RATE, note, tone, write, write_classes

SCALE = 1


def crest(y, sr):
    return {"crest": SCALE * np.abs(y).max() / np.sqrt(np.mean(y**2))}


def roughness(y, sr):
    return np.abs(np.diff(y, 2)).mean() / np.abs(np.diff(y)).mean()


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("notes"))


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_function_sees_the_conditioned_note_and_is_never_stale(jobs, tmp_path, monkeypatch):
    path = write(tmp_path / "a.wav", np.pad(0.1 * tone(rate=22_050), 9_000), 22_050)
    table = ifs.extract(path, features=[crest, lambda y, sr: [len(y) / sr, y.max()]], jobs=jobs)
    expected = {"crest": 2**0.5, "own_1": 1, "own_2": 1}
    assert table.iloc[0, 1:].to_dict() == pytest.approx(expected, abs=0.02)
    monkeypatch.setitem(globals(), "SCALE", 10)
    assert ifs.extract(path, features=crest, jobs=jobs)["crest"][0] == pytest.approx(14.14, 0.02)


def test_a_function_that_cannot_be_sent_runs_here(notes):
    lock = threading.Lock()
    assert ifs.extract(notes, features=lambda y, sr: lock.locked(), jobs=2)["own"].sum() == 0


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda: 1 / 0, "picky raised ZeroDivisionError"),
        (lambda: {"size": np.nan}, "picky gave 'size' a value that is not finite"),
        (lambda: {"size": "large"}, "picky gave 'size' as str"),
        (lambda: {"other": 1}, r"picky gave 1 column \(other\)"),
    ],
)
def test_a_failure_costs_one_file(fault, reason):
    def picky(y, sr):
        return fault() if len(y) > sr else {"size": len(y)}

    with pytest.warns(ifs.DataWarning, match=f"array 1 \\({reason}"):
        table = ifs.extract(
            [note(), tone(seconds=2), note(300)], sr=RATE, features=["timbre44", picky]
        )
    assert table["path"].tolist() == ["array 0", "array 2"]


@pytest.mark.parametrize("suffix", ["csv", "arff", "parquet"])
def test_own_columns_stay_features(suffix, notes, tmp_path):
    file = tmp_path / f"t.{suffix}"
    ifs.extract(notes, features=["timbre44", crest], jobs=1, output=file)
    assert len(ifs.rank(file, ["fisher"])) == 45
    assert ifs.compare(file, ["timbre44", "crest"], folds=2)["sets"]["crest"]["features"] == [
        "crest"
    ]
    ifs.select(file, "fisher", 2, keep="crest", output=tmp_path / "two.csv")
    assert len(ifs.rank(tmp_path / "two.csv", ["fisher"])) == 2
    with pytest.raises(ifs.InputError, match="needs your function crest"):
        ifs.evaluate(file, test=notes)


def test_compare_extracts_what_it_names(notes):
    sets = ifs.compare(notes, ["timbre44", "auditory44", roughness], folds=2, jobs=1)["sets"]
    assert {name: len(each["features"]) for name, each in sets.items()} == {
        "timbre44": 44,
        "auditory44": 44,
        "roughness": 1,
    }
    assert not set(sets["timbre44"]["features"]) & set(sets["auditory44"]["features"])
    assert sets["roughness"]["accuracy"] == 1


def test_a_model_names_its_function_and_stores_no_code(notes, command, tmp_path):
    file = tmp_path / "m.ifs"
    model = ifs.train(notes, features=roughness, folds=2, augment=1, jobs=1, output=file)
    sounds = [note(230, 0.5), note(230, 2.5)]
    assert model.predict(sounds, sr=RATE)["label"].tolist() == ["bright", "dark"]
    assert b"diff" not in zipfile.ZipFile(file).read("model.json")
    done = command("predict", notes, "--model", file)
    assert (done.status, "needs your feature function roughness" in done.err) == (2, True)
    assert (
        ifs.load_model(file, features=roughness)
        .predict(sounds, sr=RATE)
        .equals(model.predict(sounds, sr=RATE))
    )
    assert (
        len(ifs.load_model(file).predict_features(ifs.extract(sounds, sr=RATE, features=roughness)))
        == 2
    )


def test_the_librosa_set_is_librosas():
    y = tone(330, (1, 0.5, 0.3))
    y /= np.abs(y).max()
    row = ifs.extract([y, y[:2_000]], sr=RATE, features="timbre44+librosa").iloc[0]
    at_22k = librosa.resample(y, orig_sr=RATE, target_sr=22_050)
    assert row["librosa_mfcc2_mean"] == pytest.approx(
        librosa.feature.mfcc(y=at_22k)[1].mean(), rel=0.02
    )
    assert row["librosa_rolloff_mean"] == pytest.approx(
        librosa.feature.spectral_rolloff(y=at_22k).mean(), rel=0.02
    )
    assert row.filter(regex=r"chroma\d+_mean").astype(float).idxmax() == "librosa_chroma5_mean"  # E


def test_the_frames_are_the_curves_behind_the_statistics(demo_table):
    for _, row in demo_table[::40].iterrows():
        curves = ifs.frames(ifs.demo_notes() / row["path"], jobs=1)
        for name in curves:
            slack = 0.15 * row[f"{name}D"] if name.startswith("MFCC") else 0
            assert curves[name].mean() == pytest.approx(row[f"{name}M"], rel=1e-4, abs=slack)
            assert curves[name].std(ddof=0) == pytest.approx(row[f"{name}D"], rel=1e-3, abs=slack)


def test_frames_keep_the_recordings_time(command, tmp_path):
    path = write(tmp_path / "a.wav", np.pad(note(seconds=1), RATE))
    assert ifs.frames(path, jobs=1)["RMS"].idxmax() == pytest.approx(1.2, abs=0.02)
    assert command("extract", path, "--frames", "-o", tmp_path / "f.csv").status == 0
    assert list(pd.read_csv(tmp_path / "f.csv"))[:3] == ["path", "time", "ZCR"]


def test_arrays_serve_wherever_a_path_does(tmp_path):
    y = np.float32(note(rate=22_050))
    path, model = write(tmp_path / "a.wav", y, 22_050, subtype="FLOAT"), ifs.load_model()
    for given in ({"paths": y, "sr": 22_050}, {"paths": [(np.array([y, y]), 22_050)]}):
        assert model.predict(**given)["confidence"][0] == pytest.approx(
            model.predict(path)["confidence"][0]
        )
    assert model.timeline(y, sr=22_050).equals(model.timeline(path))
    assert ifs.inspect_note(y, sr=22_050)["features"] == ifs.inspect_note(path)["features"]
    assert ifs.frames((y, 22_050)).equals(ifs.frames(path, jobs=1))
    with pytest.raises(ifs.InputError, match="needs its sample rate"):
        model.predict([y])
    sounds = [note(200 + 9 * n, tilt) for tilt in (0.5, 3) for n in range(4)]
    labelled = pd.DataFrame({"path": sounds, "label": list("aaaabbbb")})
    assert ifs.evaluate(labelled, "nb", sr=RATE, folds=4)["accuracy"] == 1
