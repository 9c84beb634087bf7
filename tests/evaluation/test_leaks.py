"""Each way to score well on noise is closed, or refused."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold

import instrumentfs as ifs
from instrumentfs.errors import collected_warnings
from signals import blobs, write, write_classes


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
    assert evaluated(pd.concat([table, again]), "knn")[0] < 0.7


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
def test_rounded_copies_stay_on_one_side(rounded, rng):
    table = noise(rng)
    copies = rounded(table.iloc[:, :10]).assign(label=table["label"])
    folds = ifs.evaluate(pd.concat([table, copies]), jobs=1).predictions["fold"].to_numpy()
    assert (folds[:60] == folds[60:]).all()
    apart = ifs.evaluate(table[30:], "knn", test=copies[:30])["confusion"]
    marked = pd.concat([table.assign(part="train"), copies[:30].assign(part="test")])
    assert ifs.evaluate(table, "knn", test=copies[:30])["confusion"] == apart
    assert ifs.evaluate(marked, "knn", split="part")["confusion"] == apart
    with pytest.raises(ifs.InputError, match="every training row is also among the test rows"):
        ifs.evaluate(table, test=copies)


@pytest.mark.parametrize(
    "copied",
    [lambda x: x.round(2), lambda x: x.assign(batch=1), lambda x: x.round(1).assign(batch=1)],
)
def test_copies_of_rows_that_were_rounded_already(copied, rng):
    table = noise(rng, 200, 30).round(3).assign(batch=0)
    both = pd.concat([table, copied(table)])
    folds = ifs.evaluate(both, target="label", jobs=1).predictions["fold"].to_numpy()
    assert (folds[:200] == folds[200:]).all()


def test_blanks_and_small_classes_hide_no_copy_of_the_label(rng):
    table = blobs(list("abcdefghij"), each=6)
    hot = pd.get_dummies(table["label"], dtype=float)
    copies = hot.assign(code=table["label"].factorize()[0]).mask(rng.random((60, 11)) < 0.03)
    assert ifs.evaluate(table.join(copies), jobs=1)["set_aside"] == list(copies)
    rated = noise(rng).assign(label=(rating := rng.random(60)), percent=100 * rating)
    rated.loc[:2, "percent"] = np.nan
    assert ifs.evaluate(rated, task="regression", jobs=1)["set_aside"] == ["percent"]


@pytest.mark.parametrize("columns", [2, 4, 7])
def test_rows_that_are_equal_by_chance_are_no_copies(columns, rng):
    """Parity can be learnt only from rows with the very same answers."""
    answers = rng.integers(2, size=(12 * 2**columns, columns))
    table = pd.DataFrame(answers).assign(label=answers.sum(axis=1) % 2)
    assert evaluated(table, "knn")[0] > 0.99


@pytest.mark.parametrize("name", ["vote", "soybean", "iris"])
def test_real_tables_that_repeat_by_chance_keep_their_folds(name, shared):
    found = ifs.evaluate(shared / f"oracles/data/{name}.csv", "nb", folds=5, jobs=1).predictions
    expected = StratifiedKFold(5, shuffle=True, random_state=0).split(found, found.iloc[:, 1])
    assert np.flatnonzero(found["fold"] == 1).tolist() == next(expected)[1].tolist()


@pytest.mark.parametrize("name", ["wine", "breast_cancer", "digits"])
def test_ordinary_tables_get_no_warning(name):
    assert evaluated(getattr(datasets, f"load_{name}")(as_frame=True).frame, "nb")[1] == ""


@pytest.mark.parametrize("kind", [int, bool])
def test_one_hot_labels_are_set_aside(kind):
    table = blobs(tuple("abcd"))
    hot = pd.get_dummies(table["label"], dtype=kind)
    found = ifs.evaluate(table.join(hot), jobs=1)
    assert (found["set_aside"], found["confusion"]) == (list(hot), ifs.evaluate(table)["confusion"])
    assert ifs.evaluate(table, join={"hot": hot.to_numpy()}, jobs=1)["set_aside"] == [
        f"hot_{n}" for n in range(1, 5)
    ]
    unlabelled = table.drop(columns="label").join(hot)
    assert ifs.evaluate(unlabelled, target="d", jobs=1)["set_aside"] == list("abc")


@pytest.mark.parametrize(
    "code",
    [
        blobs()["label"].map({"a": 7, "b": 0.5, "c": 2}),
        blobs()["label"].str.upper() + "!",
        np.arange(60) // 10,
    ],
)
def test_a_column_that_settles_the_class_is_set_aside(code):
    table = blobs().assign(code=code)
    assert "code" not in ifs.compare(table, ["all"], jobs=1)["sets"]["all"]["features"]
    assert "code" not in set(ifs.rank(table, ["ig"])["ig"]["feature"])
    with pytest.warns(ifs.DataWarning, match="in another form: code"):
        assert "code" in ifs.compare(table, ["all"], columns="code")["sets"]["all"]["features"]


def test_a_column_that_marks_one_class_of_several_stays():
    table = blobs(["mammal", "bird", "fish"])
    assert ifs.evaluate(table.assign(milk=table["label"] == "mammal"))["set_aside"] == []


def test_a_measured_target_in_another_unit_is_set_aside(rng):
    table = noise(rng).assign(label=(rating := rng.random(60)), log=np.log(rating))
    found = ifs.evaluate(table, "linear", task="regression", jobs=1)
    assert (found["set_aside"], found["r2"] < 0.1) == (["log"], True)


def test_repeated_rows_do_not_make_every_column_a_code(rng):
    assert ifs.evaluate(pd.concat([noise(rng, 40)] * 6), jobs=1)["set_aside"] == []


def test_a_label_that_goes_with_a_class_is_named(demo_table, rng):
    dynamics = rng.choice(["p", "mf", "f"], len(demo_table))
    assert "confounded" not in evaluated(demo_table.assign(dynamic=dynamics))[1]
    dynamics[demo_table["family"] == "string"] = "mf"
    said = evaluated(demo_table.assign(dynamic=dynamics))[1]
    assert "'dynamic' is confounded with 'family': 100% of string is 'mf'" in said


@pytest.mark.parametrize("suffix", ["csv", "arff"])
def test_a_selected_table_gets_no_score_from_its_own_rows(suffix, rng, command, tmp_path):
    noise(rng, columns=200).to_csv(wide := tmp_path / "wide noise.csv", index=False)
    few = tmp_path / f"few.{suffix}"
    command("select", wide, "--method", "ig", "-k", 5, "--discretize", "quantile", "-o", few)
    refused = command("evaluate", few)
    assert refused.status == 2
    fair = command(*shlex.split(refused.err.partition(": instrumentfs ")[2]), "--json").json
    expected = ifs.evaluate(wide, select="ig", k=5, discretize="quantile")
    assert fair["confusion"] == expected["confusion"]
    assert ifs.evaluate(few, test=noise(rng, columns=200))["n"] == 60
    table = ifs.read_table(few)
    with pytest.raises(ifs.InputError, match="selected by ig"):
        ifs.evaluate(table[:30], test=table[30:])


def test_a_selected_table_gives_a_model_without_an_estimate(demo_table, tmp_path):
    ifs.select(demo_table, "jmi", 8, output=tmp_path / "few.csv")
    model = ifs.train(tmp_path / "few.csv", folds=2, jobs=1)
    assert "accuracy" not in model.estimate
    assert (len(model.features), model.calibration.temperature >= 1) == (8, True)
    with pytest.raises(ifs.InputError, match="selected by jmi"):
        ifs.evaluate(demo_table[["path", "family"]], join=tmp_path / "few.csv", jobs=1)


def test_a_searchs_score_is_headed_for_what_it_is(rng, command, tmp_path):
    noise(rng).to_csv(file := tmp_path / "t.csv", index=False)
    for words in ("select", "--method", "sfs", "-k", 2), ("rank", "--method", "sfs", "-k", 2):
        assert "score (not an accuracy on new data)" in command(*words, file).out
    assert "--set best=ig:10" in command("rank", file).out


def test_a_set_may_be_selected_inside_each_fold(rng, command, tmp_path):
    noise(rng, columns=200).to_csv(file := tmp_path / "t.csv", index=False)
    sets = ["--set", "all", "--set", "best=fisher:10", "--set", "few=f1?,fisher:2"]
    found = command("compare", file, *sets, "--json").json
    expected = ifs.evaluate(file, select="fisher", k=10)
    assert found["sets"]["best"]["confusion"] == expected["confusion"]
    assert set(found["sets"]["few"]["times_selected"]) <= {f"f1{n}" for n in range(10)}
    assert not found["paired_tests"][0]["same_columns"]
    assert "must be a whole number" in command("compare", file, "--set", "jmi:ten").err


@pytest.fixture(scope="module")
def learnt(demo_files, tmp_path_factory):
    """Notes under arbitrary labels, and a model of the first 64.

    Prediction cuts a few of them in two, or cuts their lead-in, whereas training hears them whole.
    """
    labels = np.random.default_rng(0).choice(["a", "b"], 157)
    notes = pd.DataFrame({"path": demo_files, "label": labels}).sample(frac=1, random_state=0)[:100]
    model = tmp_path_factory.mktemp("learnt") / "model.ifs"
    ifs.train(notes[:64], folds=2, jobs=1, output=model)
    return notes, ifs.load_model(model)


@pytest.mark.parametrize("has_signatures", [True, False])
def test_only_notes_that_a_model_has_not_learnt_are_scored(has_signatures, learnt):
    notes, model = learnt
    model = model if has_signatures else replace(model, signatures=None)
    expected = (model.predict(notes["path"][64:])["label"] == notes["label"][64:].to_numpy()).mean()
    found = ifs.evaluate(notes, model=model, jobs=1)
    assert (found["n"], found["learnt"], found["accuracy"]) == (36, 64, expected)
    assert ifs.evaluate(ifs.extract(notes, features="broad", jobs=1), model=model)["n"] == 36
    assert ifs.train(notes, extend=model, jobs=1).estimate["n"] == 36
    assert "accuracy" not in ifs.train(notes[:64], extend=model, jobs=1).estimate


def test_a_model_knows_a_copy_of_a_learnt_note(learnt, tmp_path):
    notes, model = learnt
    copies = [
        write(tmp_path / f"{n}.mp3", 0.5 * soundfile.read(path)[0])
        for n, path in enumerate(notes["path"][54:74])
    ]
    assert ifs.evaluate(notes[54:74].assign(path=copies), model=model, jobs=1)["n"] == 10


def test_the_bundled_model_is_not_tested_on_the_demos_notes():
    with pytest.raises(ifs.InputError, match="has learnt from all of these 38"):
        ifs.evaluate(ifs.demo_notes() / "brass", model="bundled", jobs=1)


def test_a_model_is_not_tested_on_its_own_answers(learnt, tmp_path):
    notes, model = learnt
    ifs.predict(notes["path"][64:], model, output=(file := tmp_path / "answers.csv"))
    cut = ifs.read_table(file)[["path", "label", "confidence"]]
    for data in file, ifs.extract(file, features="broad", jobs=1), [file, file], cut:
        with pytest.raises(ifs.InputError, match="own predictions"):
            ifs.evaluate(data, model=model)
    sheet = pd.read_csv(file).assign(truth=notes["label"][64:].to_numpy())
    sheet.loc[:4, "label"] = sheet["label"][:5].map({"a": "b", "b": "a"})
    sheet.to_csv(file, index=False)
    found = ifs.evaluate(file, model=model)
    assert (found["n"], found["unchecked"], found["accuracy"]) == (5, 31, 0)
    assert ifs.evaluate(file, model=model, target="truth")["n"] == 36


def test_a_corrected_family_is_the_users_label(tmp_path):
    ifs.predict(ifs.demo_notes() / "brass/tuba", output=(file := tmp_path / "answers.csv"))
    sheet = pd.read_csv(file)
    sheet.loc[:1, "family"] = "string"
    sheet.to_csv(file, index=False)
    assert ifs.evaluate(file, model="bundled", target="family")["per_class"] == {"string": 0}


def test_the_browse_pages_unchecked_labels_are_not_scored(learnt):
    notes, model = learnt
    answers = model.predict(notes["path"][64:])[["path", "label"]].assign(doubtful_guess="")
    with pytest.raises(ifs.InputError, match="own predictions"):
        ifs.evaluate(answers, model=model)


def test_rows_with_no_values_are_skipped_and_named(rng):
    table = noise(rng).assign(path=[f"{n}.wav" for n in range(60)])
    matrix = rng.normal(size=(60, 5))
    matrix[table["label"] == "a"] *= np.where(np.arange(30) < 20, np.nan, 1)[:, None]
    empty = table["path"][np.isnan(matrix[:, 0])].tolist()
    merged = pd.DataFrame(matrix).assign(path=table["path"], label=table["label"])
    for data, options in (table, {"join": matrix}), (merged, {}):
        with pytest.warns(ifs.DataWarning, match="skipped 20 files"):
            found = ifs.evaluate(data, jobs=1, **options)
        assert (found["n"], [each["path"] for each in found["skipped"]]) == (40, empty)
        with pytest.warns(ifs.DataWarning), pytest.raises(ifs.InputError, match="--strict"):
            ifs.evaluate(data, strict=True, **options)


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
