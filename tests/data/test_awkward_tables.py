"""Tables as other programs write them give the result of the clean one, or name the cause."""

import csv
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

import instrumentfs as ifs
from instrumentfs.selection import RankSelector
from signals import blobs

CLEAN = blobs().round(4)
NAMES = [f"take{n * 37 % 60}.wav" for n in range(60)]


def scores(data, **options):
    """Each feature's Fisher score, which any change to its values or to the labels would move."""
    ranked = ifs.rank(data, ["fisher"], jobs=1, **options)["fisher"]
    return dict(zip(ranked["feature"], ranked["score"], strict=True))


def wrapped(form):
    return CLEAN.assign(x=CLEAN["x"].map(form.format))


def as_r_writes(path, separator):
    CLEAN.set_axis(NAMES).to_csv(
        path, sep=separator, index_label=False, quoting=csv.QUOTE_NONNUMERIC
    )


def misnamed_arff(path):
    ifs.write_table(CLEAN, path.with_suffix(".arff"))
    path.with_suffix(".arff").rename(path)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.csv", CLEAN.to_csv(index=False))
        archive.writestr("__MACOSX/._t.csv", "")


SAVED = {
    "brackets.csv": wrapped("[{}]"),
    "nested.csv": wrapped("[[ {}]]"),
    "numpy.csv": wrapped("np.float64({})"),
    "torch.csv": wrapped("tensor([{}], dtype=torch.float64)"),
    "names.csv": CLEAN.assign(filename=NAMES)[["filename", *CLEAN]],
    "names-last.csv": CLEAN.assign(clip=[name[:-4] for name in NAMES]),
    "path.csv": CLEAN.assign(path=NAMES)[["path", *CLEAN]],
    "id.csv": CLEAN.assign(sample_id=np.arange(60) * 7919 % 1009),
    "shuffled.csv": CLEAN.assign(n=np.arange(60) * 37 % 60),
    "saved-index.csv": CLEAN.assign(**{"Unnamed: 0": np.arange(60) % 20}),
    "index.csv": lambda path: CLEAN.set_axis(NAMES).to_csv(path),
    "r-spaces.txt": lambda path: as_r_writes(path, " "),
    "r-commas.csv": lambda path: as_r_writes(path, ","),
    "aligned.txt": lambda path: path.write_text(CLEAN.to_string(index=False)),
    "joined.csv": lambda path: path.write_text(
        CLEAN[:9].to_csv(index=False) + CLEAN[9:].to_csv(index=False)
    ),
    "arff.csv": misnamed_arff,
    "csv.arff": CLEAN,
    "t.csv.gz": CLEAN,
    "t.csv.bz2": CLEAN,
    "t.csv.xz": CLEAN,
    "t.zip": zipped,
}


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
@pytest.mark.parametrize("name", SAVED)
def test_the_result_is_that_of_the_clean_table(name, tmp_path):
    save = SAVED[name]
    save(tmp_path / name) if callable(save) else save.to_csv(tmp_path / name, index=False)
    assert scores(tmp_path / name) == pytest.approx(scores(CLEAN), rel=1e-12)


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
def test_columns_brings_back_what_was_set_aside(tmp_path):
    assert "id" not in scores(CLEAN.assign(id=range(60)))
    assert "id" in scores(CLEAN.assign(id=range(60)), columns=["ID"])
    CLEAN.to_csv(tmp_path / "t.csv")
    assert "column 1" in scores(tmp_path / "t.csv", columns=["column 1"])


def test_a_count_that_happens_to_be_distinct_is_a_feature(rng):
    assert "crossings" in scores(CLEAN.assign(crossings=rng.choice(9999, 60, False)))


def test_added_columns_are_not_dropped_without_a_word(demo_table):
    with pytest.warns(ifs.DataWarning, match="not used as features.*: loudness, room"):
        scores(demo_table.assign(loudness=demo_table["RMSM"], room="a"))


def test_arrays_in_cells():
    table = CLEAN.assign(x=[np.array([x]) for x in CLEAN["x"]])
    assert scores(table) == pytest.approx(scores(CLEAN))
    with pytest.raises(ifs.InputError, match="give each number a column of its own"):
        scores(CLEAN.assign(x=[np.array([x, 1]) for x in CLEAN["x"]]))


@pytest.mark.parametrize("form", ["{}:30", "<{}", "{}/4"])
def test_numbers_are_never_silently_nominal(form):
    with pytest.warns(ifs.DataWarning, match="'x' .* is read as nominal"):
        scores(CLEAN.assign(x=[form.format(n % 9) for n in range(60)]))


@pytest.mark.parametrize("mark", ["#N/A", "NA", "n/a", "NaN", "null", "#REF!", "<NA>"])
def test_a_mark_of_a_missing_label_is_no_class(mark):
    table = CLEAN.assign(label=[mark, *CLEAN["label"][1:]])
    with pytest.raises(ifs.InputError, match=f"missing in 1 row: row 0, marked '{mark}'"):
        scores(table)


def test_north_america_is_a_class():
    assert list(ifs.evaluate(blobs(["EU", "NA"]), "knn", jobs=1)["per_class"]) == ["EU", "NA"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"sun,hot,no\nsun,mild,yes\nrain,hot,no\n", "row 1 holds values where the header"),
        (b"y,y,n,left\nn,y,y,right\ny,n,n,left\n", "row 1 holds values where the header"),
        (b"a.wav,flute\nb.wav,oboe\n", "row 1 holds values where the header"),
        (b"a,b\n1,x\n2," + b"y" * 200_000 + b"\n", "row 3 has a cell that is too long"),
        (gzip.compress(b"a,b\n1,2\n"), "a workbook or a compressed file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_true_cause(content, message, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(ifs.InputError, match=message):
        ifs.read_table(tmp_path / "t.csv")


def test_the_limit_on_classes():
    table = pd.DataFrame({"x": 0.5, "label": [f"c{n}" for n in range(2001)] * 2})
    with pytest.raises(ifs.InputError, match="2,001 classes, which is past the limit of 2,000"):
        scores(table)


@pytest.mark.filterwarnings("error::instrumentfs.DataWarning")
def test_good_features_are_no_leak(rng):
    assert ifs.evaluate(CLEAN.assign(dice=rng.integers(6, size=60)), jobs=1)["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("values", "is_measured"),
    [
        (load_diabetes().target, True),
        (np.random.default_rng(0).normal(50, 12, 2000).round(), True),
        (np.arange(15) / 7, True),
        (np.arange(2600) % 26, False),
        (np.repeat(np.arange(101, 131), 9), False),
        (np.repeat(np.arange(40), np.arange(3, 43)), False),
        (np.tile([1.0, 1.5, 2.0], 9), False),
    ],
)
def test_which_targets_are_measured(values, is_measured):
    X = np.random.default_rng(0).random((len(values), 1))
    assert (RankSelector("fisher").fit(X, values).task_ == "regression") == is_measured


def test_a_measured_target_of_whole_numbers(command, tmp_path):
    table = load_diabetes(as_frame=True, scaled=False).frame
    table.astype({"target": int}).to_csv(file := tmp_path / "t.csv", index=False)
    done = command("rank", file, "--method", "pearson", "--json")
    expected = {"feature": "bmi", "score": pytest.approx(table["bmi"].corr(table["target"]))}
    assert done.json["rankings"]["pearson"][0] == expected
    assert "read as a measured target" in done.err
    forced = command("rank", file, "--method", "pearson", "--task", "classification", "--json")
    assert forced.json["rankings"]["pearson"][0]["score"] < 0.1
    for arguments in (
        ["rank", "--method", "relief"],
        ["evaluate", "--classifier", "nb"],
        ["run", "--classifier", "nb", "-o", tmp_path / "r"],
    ):
        done = command(*arguments, file)
        assert done.status == 2
        assert "measured target" in done.err.splitlines()[-1]


@pytest.mark.slow
def test_the_reference_folder_of_faulty_tables(shared, command):
    def evaluate(name):
        return command("evaluate", shared / "faults/tables" / name, "--json")

    clean = evaluate("clean.csv")
    assert "warning" not in clean.err
    faults = {
        "missing-labels.csv": "'label' is missing",
        "no-header.csv": "where the header should be",
    }
    for file in (shared / "faults/tables").iterdir():
        done = evaluate(file.name)
        if file.name in faults:
            assert faults[file.name] in done.err
        else:
            assert done.json | {"set_aside": []} == clean.json
