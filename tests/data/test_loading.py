"""One way in: several folders, records that travel with a table, and manifests from predict."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import instrumentfs as ifs
from signals import RATE, note, touch, write, write_classes

QUICK = {"jobs": 1, "folds": 2}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("sets") / "notes")


@pytest.fixture(scope="module")
def others(notes):
    for n in range(6):
        name, tilt = [("bright", 0.5), ("dark", 2.5)][n % 2]
        write(notes.with_name("others") / name / f"{n}.wav", note(205 + 8 * n, tilt))
    return notes.with_name("others")


@pytest.fixture(scope="module")
def auditory(notes):
    return ifs.extract(notes, features="auditory44", keep_level=True, jobs=1)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "arff", "parquet"])
def test_a_table_remembers_how_it_was_made(suffix, auditory, notes, others, command, tmp_path):
    file = tmp_path / f"deep/t.{suffix}"
    ifs.write_table(auditory, file)
    back = ifs.read_table(file)
    assert list(back) == list(auditory)
    assert back.attrs["root"] == str(notes)
    assert (back.attrs["feature_set"], back.attrs["keep_level"]) == ("auditory44", True)

    done = command("train", file, "-o", tmp_path / "m.ifs", "--folds", 2)
    spec = ifs.load_model(tmp_path / "m.ifs").spec
    assert (spec.features, spec.keep_level) == ("auditory44", True)
    assert "assumed" not in done.err
    direct = ifs.evaluate(notes, "nb", test=others, features="auditory44", keep_level=True, jobs=1)
    assert ifs.evaluate(file, "nb", test=others, jobs=1).predictions.equals(direct.predictions)


def test_the_test_table_says_how_to_measure_the_training_audio(auditory, others):
    assert ifs.evaluate(others, "nb", test=auditory, jobs=1)["accuracy"] == 1


def test_tables_made_differently_are_not_mixed(auditory, others):
    with pytest.raises(ifs.InputError, match=r"holds auditory44 with the level kept .* timbre44"):
        ifs.evaluate(auditory, test=ifs.extract(others, jobs=1))
    with pytest.raises(ifs.InputError, match=r"holds auditory44 .* not robust"):
        ifs.train(auditory, features="robust")


@pytest.mark.parametrize("name", ["timbre44", "auditory44"])
@pytest.mark.parametrize("keep_level", [False, True])
def test_a_table_without_its_record_is_measured_again(name, keep_level, notes, tmp_path):
    table = ifs.extract(notes, features=name, keep_level=keep_level, jobs=1)
    table = table.assign(path=f"{notes}/" + table["path"])
    table.to_csv(old := tmp_path / "old.csv", index=False, float_format="%.4g")
    model = ifs.train(old, **QUICK)
    assert (model.spec.features, model.spec.keep_level) == (name, keep_level)
    assert list(model.predict_features(pd.read_csv(old))["label"]) == list(table["label"])
    other = ifs.train(notes, features=name, keep_level=not keep_level, **QUICK)
    with pytest.raises(ifs.InputError, match="the model reads"):
        other.predict_features(pd.read_csv(old))
    table.iloc[:, 2:] *= 2
    table.to_csv(old, index=False)
    with pytest.raises(ifs.InputError, match="no feature set gives its values"):
        ifs.train(old, **QUICK)


def test_a_table_without_its_record_or_its_audio_must_be_explained(auditory, others, tmp_path):
    auditory.to_csv(old := tmp_path / "old.csv", index=False)
    told = {"features": "auditory44", "keep_level": True}
    model = ifs.train(old, **told, **QUICK)
    assert model.spec.features == "auditory44"
    for attempt in (
        lambda: ifs.train(old, **QUICK),
        lambda: ifs.evaluate(old, test=others, jobs=1),
        lambda: ifs.evaluate(old, model=model),
        lambda: model.predict_features(pd.read_csv(old)),
    ):
        with pytest.raises(ifs.InputError, match=r"no record .* --features"):
            attempt()
    assert len(model.predict_features(pd.read_csv(old), features="auditory44")) == 12
    assert ifs.evaluate(old, test=others, jobs=1, **told)["accuracy"] == 1
    assert ifs.evaluate(pd.read_csv(old)[::2], test=pd.read_csv(old)[1::2])["n"] == 6


def test_a_side_file_outlives_edits_but_not_another_table(auditory, notes, tmp_path):
    ifs.write_table(auditory, file := tmp_path / "t.csv")
    edited = auditory[::-1][:7].assign(label="x").drop(columns="ZC").round(4)
    edited.to_csv(file, sep=";", decimal=",", index=False)
    assert ifs.read_table(file).attrs["feature_set"] == "auditory44"
    ifs.extract(notes, jobs=1).to_csv(file, index=False)
    with pytest.warns(ifs.DataWarning, match="describes other values"):
        assert "feature_set" not in ifs.read_table(file).attrs
    (tmp_path / "t.csv.meta.json").write_text("{")
    with pytest.warns(ifs.DataWarning, match="damaged"):
        assert len(ifs.read_table(file)) == 12
    (tmp_path / "t.csv.meta.json").write_text('{"format": 2}')
    with pytest.raises(ifs.InputError, match="newer"):
        ifs.read_table(file)
    ifs.write_table(pd.DataFrame({"a": [1]}), file)
    left = sorted(each.name for each in tmp_path.iterdir())  # the edited table keeps its side file
    assert left == ["t.csv", "t.old1.csv", "t.old1.csv.meta.json"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            ["violin/1.wav", "Oboe/2.wav"],
            {"family": ["string", "woodwind"], "instrument": ["violin", "oboe"]},
        ),
        (["riser/1.wav", "drone/2.wav"], {"label": ["riser", "drone"]}),
        (["a/riser/1.wav", "b/drone/2.wav"], {"source": ["a", "b"], "label": ["riser", "drone"]}),
        (
            ["a/strings/cello/1.wav", "b/Flute/2.wav"],
            {
                "source": ["a", "b"],
                "family": ["string", "woodwind"],
                "instrument": ["cello", "flute"],
            },
        ),
    ],
)
def test_several_folders(files, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(touch(tmp_path, *files))
    folders = [name.partition("/")[0] for name in files]
    assert ifs.scan([*folders, folders[0]]).to_dict("list") == {"path": files} | expected


@pytest.mark.parametrize("glob", ["*loop*", "LOOPS", "loops/", "loops/*", "**/loops/**", "x_*.wav"])
def test_exclude_acts_before_the_labels_are_read(glob, tmp_path):
    touch(tmp_path, "oboe/1.wav", "horn/2.wav", "loops/deep/x_1.wav")
    assert ifs.scan(tmp_path, exclude=[glob])["instrument"].tolist() == ["horn", "oboe"]


def test_exclude_and_small_classes_in_a_table(demo_table, command, notes, others):
    assert "piano" not in ifs.evaluate(demo_table, exclude="piano", **QUICK)["per_class"]
    with pytest.warns(ifs.DataWarning, match="matches no file"):
        ifs.rank(demo_table, ["ig"], exclude="kazoo")
    sizes = demo_table["instrument"].value_counts()
    result = ifs.evaluate(
        demo_table, target="instrument", min_class_size=sizes.median().astype(int) + 1, **QUICK
    )
    assert set(result["per_class"]) == set(sizes.index[sizes > sizes.median()])
    done = command("evaluate", notes, others, "--exclude", "0.wav", "--min-class-size", 2, "--json")
    assert done.json["n"] == 15
    assert done.json["group"] == "source"


@pytest.mark.parametrize("name", ["p.csv", "p.arff", "p.parquet", "p.json"])
@pytest.mark.parametrize("flags", [[], ["--timeline"]])
def test_predictions_are_a_manifest_from_anywhere(name, flags, command, tmp_path, monkeypatch):
    shutil.copytree(ifs.demo_notes() / "woodwind/oboe", tmp_path / "here/oboe")
    monkeypatch.chdir(tmp_path / "here")
    answers = command("predict", "oboe", "-o", f"../out/{name}", "--json", *flags).json[
        "predictions"
    ]
    monkeypatch.chdir(tmp_path.parent)
    table = ifs.extract(tmp_path / "out" / name, jobs=1, strict=True)
    rows = [row for answer in answers for row in answer.get("timeline", [answer])]
    assert table["instrument"].tolist() == [row["instrument"] for row in rows]
    assert "confidence" not in table


@pytest.mark.parametrize("column", ["label", "instrument"])
def test_a_corrected_prediction_sets_the_family(column, tmp_path):
    ifs.predict(sorted((ifs.demo_notes() / "piano").rglob("*.ogg"))[:2], output=tmp_path / "p.csv")
    sheet = pd.read_csv(tmp_path / "p.csv")
    sheet.loc[0, column] = "French Horn"
    sheet.to_csv(tmp_path / "p.csv", index=False)
    table = ifs.extract(tmp_path / "p.csv", jobs=1)
    assert table[["family", "instrument"]].values.tolist() == [["brass", "horn"], ["piano"] * 2]


def test_a_manifest_may_name_parts_of_files(tmp_path):
    low, high = note(200), note(400)
    write(tmp_path / "both.wav", np.r_[low, high], subtype="FLOAT")
    (tmp_path / "m.csv").write_text(
        "path,start,end\nboth.wav,0,0.4\nboth.wav,0.4,0.8\nboth.wav,5,6"
    )
    with pytest.warns(ifs.DataWarning, match="no sound from 5 to 6 s"):
        table = ifs.extract(tmp_path / "m.csv", jobs=1)
    np.testing.assert_allclose(table["HC"], ifs.extract([low, high], sr=RATE)["HC"], rtol=1e-5)


def test_own_columns_beside_paths_that_exist(notes, rng):
    manifest = ifs.scan(notes)
    wide = manifest.assign(**{name: rng.normal(size=12) for name in "abcd"})
    assert len(ifs.rank(wide, ["fisher"])) == 4
    with pytest.warns(ifs.DataWarning, match="not used as features.*: a, b, c, d"):
        assert len(ifs.rank(wide, ["fisher"], features="timbre44", jobs=1)) == 44
    rated = manifest.assign(rating=np.repeat([8.0, 2.0], 6) + rng.normal(size=12) / 9)
    assert ifs.evaluate(rated, "knn", target="rating", folds=6, jobs=1)["r2"] > 0.5


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Real notes under arbitrary labels, each beside a renamed, quieter, padded MP3 of itself."""
    folder = tmp_path_factory.mktemp("pairs")
    for n, file in enumerate(sorted(ifs.demo_notes().rglob("*.ogg"))[::7]):
        samples, rate = soundfile.read(file)
        write(folder / "abc"[n % 3] / f"note{n:02}.wav", samples, rate)
        altered = np.pad(0.4 * soxr.resample(samples, rate, 32_000), 9_000)
        write(folder / "abc"[n % 3] / f"take{n:02}.mp3", altered, 32_000)
    return folder


@pytest.mark.parametrize("way", ["audio", "table without its audio", "older table"])
def test_copies_by_sound_stay_in_one_fold(way, pairs, tmp_path):
    data = pairs
    if way != "audio":
        table, data = ifs.extract(pairs, jobs=1), tmp_path / "t.csv"
        table.attrs["root"] = str(tmp_path / "gone")
        ifs.write_table(table, data)
    if way == "older table":
        table.assign(path=f"{pairs}/" + table["path"]).to_csv(data, index=False)
    predictions = ifs.evaluate(data, "knn", folds=5, jobs=1).predictions
    assert (predictions.groupby(predictions["path"].str[-6:-4])["fold"].nunique() == 1).all()


def test_copies_by_sound_do_not_cross_into_a_test_set(pairs):
    listed = ifs.scan(pairs)
    is_copy = listed["path"].str.endswith("mp3")
    originals, test = listed[~is_copy].reset_index(drop=True), listed[is_copy][::5]
    found = ifs.evaluate(originals, "knn", test=test, jobs=1)
    apart = ifs.evaluate(originals.drop(originals.index[::5]), "knn", test=test, jobs=1)
    assert found.predictions.equals(apart.predictions)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["evaluate", "compare", "train", "run", "model"])
def test_every_command_that_scores_checks_for_leaks(name, command, tmp_path):
    for n in range(12):
        label, rate = [("flute", 44_100), ("oboe", 22_050)][n % 2]
        write(tmp_path / "in" / label / f"{n}.wav", note(200 + 9 * n, rate=rate), rate)
    shutil.copy(tmp_path / "in/oboe/1.wav", tmp_path / "in/oboe/again.wav")
    flags = {"evaluate": [], "compare": ["--set", "all"], "model": ["--model", "bundled"]}
    flags = flags.get(name, ["-o", tmp_path / "out"])
    done = command(
        name.replace("model", "evaluate"), tmp_path / "in", "--folds", 2, "--jobs", 1, *flags
    )
    assert "ample rate alone gives away flute, oboe" in done.err
    assert name == "model" or "oboe/1.wav = oboe/again.wav" in done.err


@pytest.mark.slow
def test_the_reference_folder_of_faulty_audio_gets_a_right_report(shared, command, tmp_path):
    folder = write_classes(tmp_path / "in", ["tone"], each=8)
    shutil.copytree(shared / "faults/audio", folder / "cello")
    results = command("run", folder, "-o", tmp_path / "out", "--folds", 2, "--json").json
    assert results["data"]["classes"] == {"cello": 16, "tone": 8}
    assert results["data"]["skipped"] == []
    assert "damaged" not in json.dumps(results["warnings"])


@pytest.mark.parametrize("start", [pd.Timestamp("2020-01-01", tz="UTC"), pd.Timedelta(0)])
def test_times_have_one_zero_in_a_training_and_a_test_set(start):
    def table(days):
        labels = np.where(days % 20 < 10, "early", "late")
        return pd.DataFrame({"when": start + pd.to_timedelta(days, "D"), "label": labels})

    train, test = table(np.arange(40.0)), table(np.arange(10, 40) + 0.1)
    assert ifs.evaluate(train, "knn", test=test, columns=["when"], jobs=1)["accuracy"] == 1


def test_a_frame_of_unknown_origin_is_saved_without_a_folder(tmp_path):
    notes = write_classes(tmp_path / "notes")
    ifs.extract(notes, output=notes / "all.csv", jobs=1)
    ifs.select(pd.read_csv(notes / "all.csv"), "jmi", 5, output=notes / "five.csv")
    assert ifs.read_table(notes / "five.csv").attrs["root"] == str(notes.resolve())


def test_a_table_comes_back_with_its_users_own_attrs(demo_table):
    table = demo_table.copy()
    table.attrs |= {"note": "mine", "skipped": None}
    assert ifs.extract(table).attrs["note"] == "mine"


def test_rows_without_times_are_scored_among_those_with_them(tmp_path, monkeypatch):
    monkeypatch.chdir(write_classes(tmp_path))
    table = ifs.extract(".", jobs=1).assign(start=[0.0, np.nan] * 6, end=[0.2, np.nan] * 6)
    table.attrs = {}
    with pytest.warns(ifs.DataWarning, match="could not be checked in 6 rows"):
        assert ifs.evaluate(table, folds=3, jobs=1)["n"] == 12
