"""Several labels as a task: cross-validation, a model of them, and the scores of a timeline."""

import zipfile
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import instrumentfs as ifs
from signals import RATE, tone, write

QUICK = {"folds": 3, "jobs": 1, "verbose": False}
# Three made-up instruments: each one's lowest pitch and its harmonics.
VOICES = {
    "drone": (110, [1, 1, 1, 1, 1]),
    "reed": (310, [1, 0, 0.7, 0, 0.5]),
    "whistle": (1050, [1]),
}
SETS = [each for size in (1, 2, 3) for each in combinations(VOICES, size)]

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")


def played(names, rng, seconds=1):
    """Each voice takes a new pitch every half second, at moments of its own."""
    voices = []
    for lowest, harmonics in map(VOICES.get, names):
        notes = [tone(lowest * 1.4 ** rng.random(), harmonics, 0.5) for _ in range(2 * seconds + 1)]
        voices.append(np.concatenate(notes)[rng.integers(RATE // 2) :][: seconds * RATE])
    return sum(voices) / len(VOICES)


def clips(folder, times, rng):
    rows = [
        (write(folder / f"{n}.wav", played(names, rng)), ";".join(names))
        for n, names in enumerate(SETS * times)
    ]
    return pd.DataFrame(rows, columns=["path", "tags"])


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    return clips(tmp_path_factory.mktemp("clips"), 5, np.random.default_rng(1))


@pytest.fixture(scope="module")
def model(learnt):
    return ifs.train(learnt, **QUICK)


def table_of(rng, n=150, noise=0.5):
    truth = rng.random((n, 3)) < [0.5, 0.3, 0.15]
    table = pd.DataFrame(truth + noise * rng.normal(size=truth.shape), columns=["x", "y", "z"])
    return table.assign(tags=[";".join(np.array(list("abc"))[row]) for row in truth])


def test_the_scores_are_scikit_learns(rng):
    result = ifs.evaluate(table_of(rng), "linear", **QUICK)
    rows, encode = result.predictions, MultiLabelBinarizer(classes=list("abc")).fit_transform
    truth, listed = (encode(rows[x].str.replace(";", "")) for x in ("tags", "predicted"))
    micro = metrics.precision_recall_fscore_support(truth, listed, average="micro")[:3]
    assert [result[key] for key in ("precision", "recall", "f1")] == pytest.approx(micro)
    assert result["macro_f1"] == pytest.approx(metrics.f1_score(truth, listed, average="macro"))
    always = metrics.f1_score(truth, np.ones_like(truth), average="micro")
    assert result["f1_of_listing_all"] == pytest.approx(always)
    precision = metrics.average_precision_score(truth, rows[["p_a", "p_b", "p_c"]])
    assert result["mean_average_precision"] == pytest.approx(precision)
    alarms = metrics.multilabel_confusion_matrix(truth, listed)[:, 0, 1]
    assert [result["per_label"][x]["false_alarms"] for x in "abc"] == list(alarms)
    assert 0.6 < result["interval"][0] < result["f1"] < result["interval"][1] < 0.9


def test_a_folds_answers_use_none_of_its_labels(rng):
    table = table_of(rng).assign(fold=np.arange(150) % 3)
    changed = table.assign(tags=table["tags"].mask(table["fold"] == 0, "a;c"))
    one, other = (ifs.evaluate(x, **QUICK).predictions for x in (table, changed))
    columns = ["predicted", "p_a", "p_b", "p_c"]
    assert one[columns][::3].equals(other[columns][::3])
    assert not one[columns][1::3].equals(other[columns][1::3])


def test_sources_are_left_out_and_a_label_of_one_is_untested(rng):
    sets = ["a", "b", "a;b", "a", "b;lone", "a;b"] * 2
    sets[4] = "b"
    centres = 3 * rng.normal(size=(12, 5)).repeat(10, axis=0)
    table = pd.DataFrame(centres + 0.1 * rng.normal(size=centres.shape)).add_prefix("f")
    table = table.assign(source=np.repeat(list("ABCDEFGHIJKL"), 10), tags=np.repeat(sets, 10))
    honest, random = (ifs.evaluate(table, group=x, **QUICK) for x in (None, "none"))
    assert random["f1"] > 0.98 > 0.85 > honest["f1"]
    assert (honest["untested"], list(honest["per_label"])) == (["lone"], ["a", "b"])


@pytest.mark.parametrize("form", ["spans", "column"])
def test_clips_of_one_recording_stay_together(form, learnt, tmp_path, rng):
    if form == "spans":
        paths = [write(tmp_path / f"{n}.wav", played(x, rng, 3)) for n, x in enumerate(SETS)]
        rows = [
            (p, s, s + 1, ";".join(x)) for p, x in zip(paths, SETS, strict=True) for s in range(3)
        ]
        table = pd.DataFrame(rows, columns=["path", "start", "end", "tags"])
    else:
        table = learnt.assign(recording=np.arange(len(learnt)) // 5)
    found = ifs.evaluate(table, features="timbre44", **QUICK).predictions
    assert (
        found.groupby(np.arange(len(found)) // (3 if form == "spans" else 5))["fold"]
        .nunique()
        .max()
        == 1
    )


def test_a_plain_tables_recordings_stay_together(rng):
    table = table_of(rng).assign(recording=np.arange(150) // 5)
    found = ifs.evaluate(table, "linear", target="tags", **QUICK).predictions
    assert found.groupby(table["recording"])["fold"].nunique().max() == 1


def test_a_test_set_shares_spellings_but_no_file(tmp_path, rng):
    paths = [write(tmp_path / f"{n}.wav", played(x, rng, 2)) for n, x in enumerate(SETS)]
    table = pd.DataFrame({"path": paths, "start": 0, "end": 1, "tags": map(";".join, SETS)})
    tested = table.assign(start=1, end=2, tags=table["tags"].str.upper())
    result = ifs.evaluate(table, test=tested, features="timbre44", **QUICK)
    assert list(result["per_label"]) == list(VOICES)
    assert "these same recordings only" in result["validation"]


def test_a_short_label_is_listed_however_long_the_rest(model, rng):
    for rest in (2, 20):
        sound = np.r_[played(["whistle"], rng, 1), played(["drone"], rng, rest)]
        assert list(model.predict(sound, sr=RATE)["label"]) == ["drone;whistle"]


def test_a_separate_test_set_and_a_comparison(rng, tmp_path):
    tested = ifs.evaluate(table_of(rng, noise=0.1), test=table_of(rng, 40, 0.1), **QUICK)
    assert (tested["n"], tested["f1"]) == (40, 1)
    result = ifs.compare(table_of(rng, noise=0.2), ["all", "z"], output=tmp_path, **QUICK)
    (test,) = result["paired_tests"]
    assert test["difference"] == pytest.approx(
        result["sets"]["z"]["f1"] - result["sets"]["all"]["f1"]
    )
    assert "does best on all, with an F1 of" in result.findings[0]
    assert "threshold" in (tmp_path / "methods.md").read_text("utf-8")


def test_what_needs_one_label_refuses_several(rng, model):
    table = table_of(rng)
    for call in (
        lambda: ifs.rank(table),
        lambda: ifs.select(table, "jmi", 1),
        lambda: ifs.run_study(table),
        lambda: ifs.evaluate(table, select="ig", k=1),
        lambda: ifs.compare(table, ["all", "jmi:1"]),
        lambda: ifs.train(table, extend="bundled"),
        lambda: ifs.duplicates(ifs.demo_notes(), model=model),
    ):
        with pytest.raises(ifs.InputError, match="several"):
            call()


def test_a_model_lists_the_labels_of_new_clips(model, learnt, tmp_path, rng, command):
    assert (model.classes, model.seconds, model.spec.features) == (list(VOICES), 1, "mix")
    assert model.estimate["f1"] > 0.9
    model.save(file := tmp_path / "my.ifs")
    (new := clips(tmp_path, 2, rng)).to_csv(tmp_path / "new.csv", index=False)
    result = command("evaluate", tmp_path / "new.csv", "--model", file, "--json").json
    assert (result["n"], result["f1"] > 0.9) == (14, True)
    table = ifs.extract(new, features="mix", jobs=1, verbose=False)
    assert ifs.evaluate(table, model=file)["f1"] == pytest.approx(result["f1"])
    assert list(ifs.load_model(file).predict(new["path"][3])["label"]) == ["drone;reed"]
    assert list(model.predict(new["path"][3], among="reed,whistle")["label"]) == ["reed"]
    assert ifs.evaluate(pd.concat([learnt, new]), model=file, jobs=1)["learnt"] == len(learnt)


def test_a_models_own_answers_are_no_test(model, tmp_path, rng):
    ifs.predict(list(clips(tmp_path, 1, rng)["path"]), model, output=tmp_path / "a.csv", jobs=1)
    with pytest.raises(ifs.InputError, match="own predictions"):
        ifs.evaluate(tmp_path / "a.csv", model=model)


def test_a_damaged_model_is_refused(model, tmp_path):
    model.save(tmp_path / "whole.ifs")
    with (
        zipfile.ZipFile(tmp_path / "whole.ifs") as whole,
        zipfile.ZipFile(tmp_path / "m.ifs", "w") as copy,
    ):
        for name in whole.namelist():
            copy.writestr(name, whole.read("mean.npy" if name == "bias.npy" else name))
    with pytest.raises(ifs.InputError, match="damaged"):
        ifs.load_model(tmp_path / "m.ifs")


def test_a_timeline_of_a_long_recording_and_its_score(model, tmp_path, rng, command):
    parts = [played(["drone"], rng, 4), played(["drone", "reed"], rng, 4), np.zeros(3 * RATE)]
    file = write(tmp_path / "long.wav", np.concatenate([*parts, played(["whistle"], rng, 5)]))
    true = pd.DataFrame({"start": [0, 4, 11], "end": [8, 8, 16], "label": list(VOICES)})
    found = model.timeline(file)
    assert list(found["label"]) == list(VOICES)
    np.testing.assert_allclose(found[["start", "end"]], true[["start", "end"]], atol=0.7)
    result = ifs.evaluate(true.assign(path=file), model=model)
    assert (result["n"], result["recall"], result["f1"] > 0.85) == (16, 1, True)
    assert result["always"] == pytest.approx({"precision": 17 / 48, "recall": 1, "f1": 34 / 65})
    model.save(tmp_path / "my.ifs")
    outputs = [word for x in ("csv", "txt", "png") for word in ("-o", tmp_path / f"t.{x}")]
    assert (
        command("predict", file, "--model", tmp_path / "my.ifs", "--timeline", *outputs).status == 0
    )
    assert "whistle" in command("predict", file, "--model", tmp_path / "my.ifs").out
