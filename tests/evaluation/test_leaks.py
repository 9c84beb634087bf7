"""Each way to score well on noise is closed, or named in a warning."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import instrumentfs as ifs
from instrumentfs.errors import collected_warnings
from signals import blobs, write_classes


def noise(rng, rows=60, columns=10):
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("f")
    return table.assign(label=rng.permutation(np.resize(["a", "b"], rows)))


def evaluated(data, *arguments, **options):
    """The accuracy, and the warnings as one text."""
    with collected_warnings() as said:
        result = ifs.evaluate(data, *arguments, jobs=1, **options)
    return result["accuracy"], "\n".join(said)


@pytest.mark.parametrize(("column", "suffix"), [("path", ".wav"), ("Path", ""), ("file", ".wav")])
def test_rows_of_one_file_stay_on_one_side(column, suffix, rng):
    table = noise(rng).assign(**{column: [f"take{n}{suffix}" for n in range(60)]})
    again = table.copy()
    again.iloc[:, :10] += rng.normal(size=(60, 10)) / 20
    accuracy, said = evaluated(pd.concat([table, again]), "knn")
    assert accuracy < 0.7
    assert f"60 rows with the same {column}" in said


def test_stacked_feature_sets_stay_on_one_side(demo_table, rng):
    table = demo_table.assign(family=rng.permutation(demo_table["family"]))
    again = table.assign(CentroidM=table["CentroidM"] * 1.1)
    again.attrs = {}
    accuracy, said = evaluated(pd.concat([table, again]), "knn")
    assert accuracy < 0.5
    assert "copies could not be checked in 314 rows" in said


@pytest.mark.parametrize(
    "rounded",
    [
        lambda x: x.round(1),
        lambda x: x.round(4),
        lambda x: x.map(lambda value: float(f"{value:.3g}")),
        lambda x: x.astype(np.float32).astype(float),
    ],
)
def test_rounded_copies_are_named(rounded, rng):
    table = noise(rng)
    copies = rounded(table.iloc[:, :10]).assign(label=table["label"])
    assert "60 rows with the same features" in evaluated(pd.concat([table, copies]), "knn")[1]
    assert "60 of 60 test rows equal" in evaluated(table, "knn", test=copies)[1]


@pytest.mark.parametrize("name", ["wine", "breast_cancer", "digits"])
def test_ordinary_tables_get_no_warning(name):
    assert evaluated(getattr(datasets, f"load_{name}")(as_frame=True).frame, "nb")[1] == ""


@pytest.mark.parametrize("kind", [int, bool])
def test_one_hot_labels_are_named(kind):
    table = blobs(tuple("abcd"))
    table = table.drop(columns="label").join(pd.get_dummies(table["label"], dtype=kind))
    assert "'a', 'b', 'c' together give 'd' away" in evaluated(table, target="d")[1]
    assert evaluated(table, target="d", ignore=list("abc"))[1] == ""


def test_a_label_that_goes_with_a_class_is_named(demo_table, rng):
    dynamics = rng.choice(["p", "mf", "f"], len(demo_table))
    assert "confounded" not in evaluated(demo_table.assign(dynamic=dynamics))[1]
    dynamics[demo_table["family"] == "string"] = "mf"
    said = evaluated(demo_table.assign(dynamic=dynamics))[1]
    assert "'dynamic' is confounded with 'family': 100% of string is 'mf'" in said


@pytest.mark.parametrize("suffix", ["csv", "arff"])
def test_a_selected_table_remembers_it(suffix, rng, tmp_path):
    ifs.select(noise(rng, columns=200), "fisher", 5, output=(file := tmp_path / f"few.{suffix}"))
    assert "--select" in evaluated(file)[1]
    assert "--select" not in evaluated(file, test=noise(rng, columns=200))[1]


def test_notes_that_a_model_has_learnt_are_not_left_out(demo_files, rng, tmp_path):
    notes = pd.DataFrame({"path": demo_files[::2][:60], "label": rng.choice(["a", "b"], 60)})
    ifs.train(notes[:40], folds=2, jobs=1, output=(base := tmp_path / "base.ifs"))
    with pytest.warns(ifs.DataWarning, match="already learnt 40 of your 60"):
        assert ifs.train(notes, extend=base, jobs=1).estimate["n"] == 20
    assert "accuracy" not in ifs.train(notes[:40], extend=base, jobs=1).estimate
    assert "learnt from 40 of these 60" in evaluated(notes, model=base)[1]


def test_a_model_is_not_tested_on_its_own_answers(tmp_path):
    ifs.predict(ifs.demo_notes() / "brass", output=tmp_path / "answers.csv")
    assert "own predictions" in evaluated(tmp_path / "answers.csv", model="bundled")[1]


@pytest.mark.parametrize("kept", [157, 80, 1])
def test_a_record_does_not_vouch_for_rows_from_elsewhere(kept, demo_table, tmp_path):
    ifs.write_table(demo_table, file := tmp_path / "t.csv")
    other = demo_table.assign(CentroidM=demo_table["CentroidM"] * 1.1)
    pd.concat([demo_table[:kept], other[kept % 157 :]]).to_csv(file, index=False)
    with pytest.warns(ifs.DataWarning, match="another feature set"):
        assert "feature_set" not in ifs.read_table(file).attrs
    for part in (demo_table[:kept], demo_table.query("family == 'piano'"), demo_table[::-1]):
        part.to_csv(file, index=False)
        assert ifs.read_table(file).attrs["feature_set"] == "timbre44"


def test_a_changed_function_is_noticed(tmp_path):
    def level(scale):
        return lambda y, sr: {"spread": scale * y.std(), "chance": np.random.default_rng().random()}

    notes = write_classes(tmp_path / "notes")
    ifs.train(notes, features=level(1), folds=2, jobs=1, output=tmp_path / "m.ifs")
    with collected_warnings() as said:
        model = ifs.load_model(tmp_path / "m.ifs", features=level(1))
    assert said == []
    with pytest.warns(ifs.DataWarning, match="has changed"):
        ifs.load_model(tmp_path / "m.ifs", features=level(2))
    ifs.extract(notes, features=level(2), jobs=1, output=tmp_path / "t.csv")
    with pytest.warns(ifs.DataWarning, match="has changed"):
        model.predict_features(ifs.read_table(tmp_path / "t.csv"))


def test_a_function_cannot_give_one_column_twice(demo_files):
    with pytest.raises(ifs.InputError, match="two values for the column 'm_1'"):
        ifs.extract(demo_files[0], features=lambda y, sr: {"m": [1, 2], "m_1": 3}, jobs=1)
