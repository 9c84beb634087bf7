"""With no option given, every command takes the strictest split that the data allows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneGroupOut, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import instrumentfs as ifs
from instrumentfs.evaluation.recipes import sample_rows
from signals import as_notes, blobs, clustered, note, touch, write

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")

LEFT_OUT, SAME = "each source left out in turn", "for these same recordings only"


def by_scikit_learn(table, cv, groups=None):
    model = make_pipeline(StandardScaler(), SVC(C=5, class_weight="balanced"))
    values, labels = table.filter(regex=r"^f\d").to_numpy(), table["label"].to_numpy(object)
    return cross_val_predict(model, values, labels, groups=groups, cv=cv)


def folds_of(data, **options):
    return ifs.evaluate(data, "knn", jobs=1, **options).predictions["fold"].to_numpy()


@pytest.mark.parametrize("name", ["source", "Source"])
def test_sources_are_left_out_and_are_no_feature(name, rng):
    table = clustered(rng, 8)
    right = by_scikit_learn(table, LeaveOneGroupOut(), table["source"]) == table["label"]
    table = table.rename(columns={"source": name, "label": "kind"})[
        [*table.columns[:6], "kind", name]
    ]
    compared, study = ifs.compare(table, ["all"], jobs=1), ifs.run_study(table, jobs=1)
    assert len(compared["sets"]["all"]["features"]) == 6
    for scores in ifs.evaluate(table, jobs=1), compared["sets"]["all"], study["overall"]:
        assert scores["accuracy"] == right.mean()
    assert study["validation"] == f"each {name} left out in turn"
    assert study["second_test"]["overall"]["accuracy"] > 0.9


def test_random_folds_are_had_on_request_and_say_what_they_are(rng):
    table = clustered(rng, 8)
    found = ifs.evaluate(table, group="none", jobs=1)
    assert found["accuracy"] == ifs.evaluate(table.drop(columns="source"), jobs=1)["accuracy"]
    assert found["validation"] == f"10 stratified random folds, {SAME}"
    study = ifs.run_study(table, group="NONE", folds=2, jobs=1)
    assert study["left_out"] is None
    assert SAME in study.findings[0]


def test_one_source_keeps_random_folds():
    found = ifs.evaluate(blobs().assign(source="iowa"), jobs=1)
    assert found["validation"] == "10 stratified random folds"
    with pytest.raises(ifs.InputError, match="only one value"):
        ifs.evaluate(blobs().assign(source="iowa"), group="source")


def test_rows_without_a_source_are_one_group(rng):
    table = clustered(rng, 4)
    table.loc[table["source"] == "s0", "source"] = None
    assert ifs.evaluate(table, jobs=1)["per_group"]["(not given)"]["n"] == 16


def test_a_source_may_be_the_target_or_be_asked_for():
    table = blobs().rename(columns={"label": "source"})
    assert ifs.evaluate(table, jobs=1)["target"] == "source"
    rooms = blobs().assign(source=list("uv") * 30)
    assert "source" in ifs.compare(rooms, ["all"], columns="source")["sets"]["all"]["features"]


@pytest.mark.parametrize("group", [None, "source"])
def test_a_class_of_one_source_is_learnt_and_untested(group, rng):
    table = pd.concat([clustered(rng, 8), clustered(rng, 1, ["rare"]).assign(source="s9")])
    is_tested = (table["label"] != "rare").to_numpy()
    expected = by_scikit_learn(table, LeaveOneGroupOut(), table["source"])[is_tested]
    found = ifs.evaluate(table, group=group, jobs=1)
    assert found.predictions["predicted"].tolist() == expected.tolist()
    assert found["untested"] == ["rare"]


def test_a_class_of_one_source_does_not_ungroup_a_model(rng, command, tmp_path):
    table = as_notes(pd.concat([clustered(rng, 6), clustered(rng, 1, ["rare"])]), rng)
    ifs.write_table(table, tmp_path / "t.csv")
    said = command("train", tmp_path / "t.csv", "-o", tmp_path / "m.ifs").out
    model = ifs.load_model(tmp_path / "m.ifs")
    assert model.classes == ["a", "b", "rare"]
    assert (model.estimate["validation"], model.estimate["untested"]) == (LEFT_OUT, ["rare"])
    assert model.estimate["accuracy"] < 0.75
    assert model.calibration.temperature > 1
    assert "untested, since each has only one source: rare" in said


def test_a_class_of_one_recording_does_not_part_the_others(rng):
    table = pd.concat([clustered(rng, 10), clustered(rng, 1, ["rare"])], ignore_index=True)
    files = table["source"] + table["label"] + ".wav"
    notes = as_notes(table.drop(columns="source"), rng).assign(path=files, start=table.index / 10)
    found = ifs.evaluate(notes, "knn", jobs=1)
    assert (found.predictions.groupby("path")["fold"].nunique() == 1).all()
    assert (found["untested"], found["n"]) == (["rare"], 160)
    assert ifs.train(notes, folds=3, jobs=1).estimate["untested"] == ["rare"]


def test_where_no_honest_split_exists_the_heading_says_so(demo_table, command, tmp_path):
    own_sources = demo_table.assign(source=demo_table["family"] + " library")
    ifs.write_table(own_sources, tmp_path / "t.csv")
    assert f"random folds, {SAME}" in command("evaluate", tmp_path / "t.csv").out.splitlines()[0]
    one_file = demo_table.assign(path=demo_table["family"], start=demo_table.index / 10)
    found = ifs.evaluate(one_file, jobs=1)
    assert (found["n"], SAME in found["validation"]) == (157, True)
    with pytest.raises(ifs.InputError, match="no source can be left out"):
        ifs.evaluate(own_sources, group="source")


def test_teaching_leaves_sources_out(rng):
    base = ifs.train(as_notes(blobs(["x", "y"]), rng), folds=2, jobs=1)
    lesson = as_notes(clustered(rng, 12), rng)
    grouped = ifs.train(lesson, extend=base, jobs=1).estimate
    assert grouped["group"] == "source"
    assert (
        grouped["accuracy"]
        < 0.7
        < ifs.train(lesson, extend=base, group="none").estimate["accuracy"]
    )


@pytest.mark.parametrize("spelt", [lambda n: n, "fold{}".format])
def test_a_column_of_folds_gives_the_split(spelt, rng):
    table = clustered(rng, 12)
    numbers = table.pop("source").factorize()[0] % 4
    found = ifs.evaluate(table.assign(Fold=list(map(spelt, numbers))), jobs=1)
    assert found["validation"] == "the 4 folds given by Fold"
    expected = by_scikit_learn(table, PredefinedSplit(numbers))
    assert found.predictions["predicted"].tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["split", "subset"])
def test_a_column_of_train_and_test_gives_the_split(name, rng):
    table = clustered(rng, 8).drop(columns="source")
    marked = table.assign(**{name: ["Train"] * 96 + ["test"] * 32})
    expected = ifs.evaluate(table[:96], test=table[96:], jobs=1)["confusion"]
    compared = ifs.compare(marked, ["all", "f0"], jobs=1)
    study = ifs.run_study(marked, jobs=1)
    for scores in ifs.evaluate(marked, jobs=1), compared["sets"]["all"], study["overall"]:
        assert scores["confusion"] == expected
    assert 0 < compared["paired_tests"][0]["p_value"] <= 1
    model = ifs.train(notes := as_notes(marked, rng), jobs=1)
    assert ifs.evaluate(notes, model=model)["confusion"] == model.estimate["confusion"]
    assert model.estimate["n"] == 32


def test_a_slip_in_a_split_column_is_named():
    with pytest.raises(ifs.InputError, match="'split' holds trian"):
        ifs.evaluate(blobs().assign(split=["trian", "test", *["train", "test"] * 29]))


def test_a_column_called_fold_may_be_the_target_or_be_ignored():
    assert ifs.evaluate(blobs().rename(columns={"label": "fold"}), jobs=1)["target"] == "fold"
    gaps = blobs().assign(fold=[1, 2, None] * 20)
    with pytest.raises(ifs.InputError, match="--ignore fold"):
        ifs.evaluate(gaps)
    assert ifs.evaluate(gaps, ignore="fold", jobs=1)["validation"] == "10 stratified random folds"


def test_sources_may_have_decimal_codes():
    assert ifs.evaluate(blobs().assign(source=[1.1, 1.2, 2.1] * 20))["validation"] == LEFT_OUT


def test_a_measurement_called_fold_is_a_feature(rng):
    found = ifs.compare(blobs().assign(fold=rng.random(60)), ["all"], jobs=1)
    assert "fold" in found["sets"]["all"]["features"]


def test_a_given_split_that_mixes_sources_is_used_only_on_request(rng):
    table = clustered(rng, 8).assign(fold=np.arange(128) % 4)
    assert ifs.evaluate(table, jobs=1)["validation"] == LEFT_OUT
    assert ifs.evaluate(table, split="fold")["validation"] == f"the 4 folds given by fold, {SAME}"
    whole = table.assign(fold=np.arange(128) // 32)
    assert ifs.evaluate(whole, jobs=1)["validation"] == "the 4 folds given by fold"


@pytest.mark.parametrize(("parts", "column"), [("fold1 fold2", "fold"), ("train test", "split")])
def test_folders_of_a_split_are_no_classes(parts, column, tmp_path):
    first, second = parts.split()
    touch(tmp_path / "flat", f"{first}/1.wav", f"{second}/2.wav")
    for data in tmp_path / "flat", [tmp_path / "flat" / each for each in (first, second)]:
        with pytest.raises(ifs.InputError, match="are parts of a split, and no classes"):
            ifs.evaluate(data)
    for n, name in enumerate(f"{x}/{kind}" for x in (first, second) for kind in ("dull", "keen")):
        write(tmp_path / "deep" / name / "a.wav", note(200 + 30 * n, tilt=2.5 - 2 * (n % 2)))
    assert set(ifs.scan(tmp_path / "deep")) == {"path", "label", column}
    assert ifs.evaluate(tmp_path / "deep", jobs=1)["validation"].endswith(column)


def test_searches_and_tuning_leave_sources_out_too(rng):
    """`trap` tells the class perfectly, but the other way round in each source."""
    label, source = np.arange(120) % 2, np.arange(120) // 30
    trap = 10 * source + 4 * (label ^ source % 2) + rng.normal(0, 0.1, 120)
    real = 3 * label + rng.normal(size=120)
    table = pd.DataFrame({"trap": trap, "real": real, "source": source, "label": label})
    assert list(ifs.select(table, "sfs", 1)["feature"]) == ["real"]
    assert list(ifs.select(table, "sfs", 1, group="none")["feature"]) == ["trap"]
    assert ifs.evaluate(table, "knn", select="sfs", k=1, jobs=1)["times_selected"] == {"real": 4}
    tuned = ifs.evaluate(clustered(rng, 9), "knn", tune=True, jobs=1)["tuned"]
    assert {each["n_neighbors"] for each in tuned} != {1}


def test_a_search_keeps_copies_together(rng):
    noise = pd.DataFrame(rng.normal(size=(60, 4))).assign(label=list("ab") * 30)
    assert ifs.select(pd.concat([noise] * 3), "sfs", 2)["score"].max() < 0.75


def test_an_audit_finds_a_whole_batch_that_is_wrong(rng):
    table = blobs(["a", "b"], each=60).assign(source=np.arange(120) % 6)
    table["room"] = rng.normal(size=120) + 20 * (table["source"] == 0)
    is_wrong = (table["source"] == 0) & (table["label"] == "a")
    table = table[is_wrong | (table["source"] > 0)].assign(label=table["label"].mask(is_wrong, "b"))
    found = {each["path"] for each in ifs.audit(table)["suspects"]}
    assert found == {f"row {n}" for n in np.flatnonzero(is_wrong)}


@pytest.mark.parametrize("seed", range(10))
def test_every_row_is_tested_once_apart_from_its_group_and_its_copies(seed, demo_table):
    rng = np.random.default_rng(seed)
    table = demo_table.iloc[rng.integers(len(demo_table), size=120)]
    player = table["path"].factorize()[0] % rng.integers(4, 20)
    for group, together in (None, table["path"].to_numpy()), ("player", player):
        folds = folds_of(table.assign(player=player), group=group, folds=5, seed=seed)
        assert (pd.Series(folds).groupby(together).nunique() == 1).all()


def test_folds_are_stratified_and_seeded():
    first, again, other = (folds_of(blobs(), seed=seed) for seed in (0, 0, 1))
    assert (pd.crosstab(first, blobs()["label"]) == 2).all(axis=None)
    assert first.tolist() == again.tolist() != other.tolist()
    assert folds_of(blobs(each=4)).max() == 4


def test_a_sample_keeps_the_proportions_and_the_rarest_class():
    labels = np.repeat(list("abc"), [6000, 3999, 1])
    rows = sample_rows(labels, 100, 0)
    assert pd.Series(labels[rows]).value_counts().to_dict() == pytest.approx(
        {"a": 60, "b": 40, "c": 1}, abs=1
    )
    assert rows.tolist() == sample_rows(labels, 100, 0).tolist()
