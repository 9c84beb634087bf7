"""Tables as Orange, pandas, openSMILE and polars give them."""

import gzip

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.data.tables import files
from signals import blobs

CLEAN = blobs(noise_columns=2).round(4)


def confusion(data):
    return ifs.evaluate(data, "knn", folds=3, jobs=1)["confusion"]


@pytest.mark.parametrize(
    "header",
    [
        "discrete\tcontinuous\tcontinuous\tcontinuous\tcontinuous\tdiscrete\nclass\t\t\t\t\tmeta",
        "a b c\tc\tc\tc\tc\td\nc\t\t\t\t\ti",
    ],
)
def test_oranges_types_and_roles(header, tmp_path):
    table = (
        CLEAN.iloc[:, [4, 0, 1, 2, 3]]
        .set_axis(["kind", *"pqrs"], axis=1)
        .assign(label=["u", "v"] * 30)
    )
    names, _, body = table.to_csv(sep="\t", index=False, lineterminator="\n").partition("\n")
    (file := tmp_path / "t.tab").write_text(f"{names}\n{header}\n{body}")
    assert confusion(file) == confusion(ifs.read_table(file)) == confusion(CLEAN)
    assert ifs.evaluate(file, target="label", jobs=1)["target"] == "label"


def test_an_orange_table_of_words(tmp_path):
    (file := tmp_path / "t.tab").write_text("a\tb\nd\td\n\tclass\nx\tyes\ny\tno\n")
    assert ifs.read_table(file)["b"].tolist() == ["yes", "no"]
    file.write_text("a\tb\nd\tc\nc\tc\nx\ty\n")
    assert len(ifs.read_table(file)) == 3


@pytest.mark.parametrize("index", [None, "numbers", "named"])
@pytest.mark.parametrize(
    "levels",
    [
        [["zcr", "zcr", "rms", "rms", "label"], ["mean", "std", "mean", "std", ""]],
        [["a", "b", "c", "d", "label"], ["mean"] * 4 + [""]],
        [["mfcc"] * 4 + ["label"], ["mean", "mean", "std", "std", ""], ["1", "2", "1", "2", ""]],
    ],
)
def test_pandas_header_of_several_rows(levels, index, tmp_path):
    table = CLEAN.set_axis(pd.MultiIndex.from_arrays(levels), axis=1)
    table.rename_axis("track_id" if index == "named" else None).to_csv(
        tmp_path / "t.csv", index=bool(index)
    )
    names = ["_".join(filter(None, parts)) for parts in zip(*levels, strict=True)]
    assert list(ifs.read_table(tmp_path / "t.csv"))[-5:] == (
        levels[0] if "a" in levels[0] else names
    )
    assert confusion(tmp_path / "t.csv") == confusion(CLEAN)


def test_opensmiles_unknown_type(tmp_path):
    ifs.write_table(CLEAN, file := tmp_path / "t.arff")
    file.write_text(file.read_text().replace("{a,b,c}", "unknown"))
    assert confusion(file) == confusion(CLEAN)


def test_polars():
    polars = pytest.importorskip("polars")
    table = polars.DataFrame(CLEAN.to_dict("list"), schema_overrides={"label": polars.Categorical})
    assert confusion(table) == confusion(table.lazy()) == confusion(CLEAN)


def test_rows_are_numbered_from_zero(tmp_path):
    ifs.write_table(CLEAN, tmp_path / "t.csv")
    joined = pd.concat([ifs.read_table(tmp_path / "t.csv"), pd.DataFrame(np.ones((60, 1)))], axis=1)
    assert joined.notna().all(axis=None)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_a_table_past_the_limit_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_MOST_MEGABYTES", 1)
    content = b"a,b\n" * 300_000
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    with pytest.raises(ifs.InputError, match="limit of 1 MB"):
        ifs.read_table(tmp_path / name)


@pytest.mark.parametrize("slip", ["oboe.", "\uff4f\uff42\uff4f\uff45", "o-boe"])
def test_a_class_of_one_row_that_is_nearly_another(slip):
    table = blobs(("oboe", "horn"))
    table.loc[0, "label"] = slip
    with pytest.warns(ifs.DataWarning, match="only by punctuation or letter width"):
        ifs.rank(table, ["ig"])
