import os
import shutil
import sys

import numpy as np
import pytest
import soundfile
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import instrumentfs as ifs
from signals import RATE, note, write, write_classes


def test_the_table(demo_table):
    assert list(demo_table.columns[:4]) == ["path", "family", "instrument", "ZC"]
    assert demo_table.shape == (157, 47)
    assert set(demo_table.dtypes.iloc[3:]) == {np.dtype("float32")}
    assert "family/instrument" in demo_table.attrs["labels"]


def test_the_demo_notes_are_small_alike_and_credited():
    from instrumentfs.data.packaged import MANIFESTS

    files = sorted(ifs.demo_notes().rglob("*.ogg"))
    assert sum(file.stat().st_size for file in files) < 5e6
    assert (
        len({(i.frames, i.samplerate, i.channels, i.subtype) for i in map(soundfile.info, files)})
        == 1
    )
    listed = ifs.read_table(MANIFESTS / "demo/notes.csv")
    assert sorted(ifs.demo_notes() / name for name in listed["file"]) == files


def test_bad_and_missing_files_are_named_and_the_rest_go_on(tmp_path):
    write(tmp_path / "good.wav", note())
    (tmp_path / "bad.wav").write_text("words")
    (tmp_path / "list.csv").write_text("path,label\ngone.wav,a\ngood.wav,b\nbad.wav,c\n.,d\n")
    with pytest.warns(
        ifs.DataWarning, match=r"skipped 3 files: gone.wav \(the file does not exist"
    ):
        table = ifs.extract(tmp_path / "list.csv")
    assert table[["path", "label"]].values.tolist() == [["good.wav", "b"]]
    with pytest.raises(ifs.InputError, match=r"no file could be used: .*bad.wav"):
        ifs.extract(tmp_path / "bad.wav")


def test_identical_files_are_reported_and_both_kept(tmp_path, command):
    write_classes(tmp_path, each=1)
    shutil.copy(tmp_path / "dark/0.wav", tmp_path / "bright/copy.wav")
    done = command("extract", tmp_path, "-o", tmp_path / "t.csv")
    assert "bright/copy.wav = dark/0.wav" in done.err
    assert len(ifs.read_table(tmp_path / "t.csv")) == 3


def test_split_notes_gives_a_row_for_each(tmp_path):
    path = write(
        tmp_path / "run.wav",
        np.concatenate([np.pad(note(hz), (0, RATE // 2)) for hz in (200, 300, 400)]),
    )
    table = ifs.extract(path, split_notes=True)
    np.testing.assert_allclose(table["start"], [0, 0.9, 1.8], atol=0.06)
    np.testing.assert_allclose(table["HC"] / table["HC"][0], [1, 1.5, 2], rtol=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not text")
@pytest.mark.parametrize("suffix", ["csv", "arff", "parquet"])
def test_a_name_that_is_not_text(suffix, command, tmp_path):
    folder = write_classes(tmp_path / "notes", each=3)
    (folder / "dark/0.wav").rename(folder / os.fsdecode(b"dark/fl\xfbte.wav"))
    (folder / "dark").rename(folder / os.fsdecode(b"d\xe9j\xe0"))
    assert command("extract", folder, "-o", tmp_path / f"t.{suffix}").status == 0
    assert len(ifs.read_table(tmp_path / f"t.{suffix}")) == 6
    assert command("evaluate", folder, "-o", tmp_path / "p.csv", "--json").json["n"] == 6


def test_the_transformer_takes_paths_and_arrays(tmp_path):
    sound = np.float32(note())
    path = write(tmp_path / "a.wav", sound, subtype="FLOAT")
    extractor = ifs.TimbreExtractor().set_output(transform="pandas")
    rows = extractor.transform([path, str(path), sound, (np.c_[sound, sound], RATE)])
    expected = ifs.extract(path).drop(columns="path")
    assert list(rows) == list(expected)
    np.testing.assert_allclose(rows, expected.iloc[[0] * 4], rtol=1e-4, atol=1e-5)
    with pytest.raises(ifs.InputError, match="note 1: it is silent"):
        extractor.transform([sound, 0 * sound])
    with pytest.raises(ifs.InputError, match="in a list"):
        extractor.transform(sound)


def test_the_transformer_in_a_pipeline():
    sounds = [note(200 + 9 * n, tilt) for tilt in (0.5, 3) for n in range(6)]
    pipeline = make_pipeline(ifs.TimbreExtractor(), StandardScaler(), SVC())
    assert cross_val_score(pipeline, sounds, [0] * 6 + [1] * 6, cv=3).mean() > 0.8
