import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from instrumentfs import InputError, evaluate, read_table, write_table

CLEAN = "size,weight,kind\n1.5,10,cat\n2.25,-3,dog\n0.125,7,NA\n"
EXPECTED = {"size": [1.5, 2.25, 0.125], "weight": [10, -3, 7], "kind": ["cat", "dog", "NA"]}
AWKWARD = [
    "<b>",
    "$x_^$",
    "=1+1",
    "'=1",
    "@a",
    "-x",
    "a,b;c",
    'say "x"',
    "it's",
    "50%",
    "{x}",
    "a\\b",
    "é木",
    "007",
]

WEKA = Path("/usr/share/java/weka.jar")


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_table(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        'size,weight,kind\n"1,5",10,cat\n"2,25",-3,dog\n"0,125",7,NA\n',
        "\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",\n"),
        "Pets\n" + CLEAN,
        "Pets,,\nWeighed on Monday, by hand\n\n" + CLEAN,
        ",size,weight,kind\n0,1.5,10,cat\n1,2.25,-3,dog\n2,0.125,7,NA",
    ],
)
def test_csv_as_people_save_it(text, read):
    assert read(text).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "header row"),
        ("a,b\n", "header row"),
        ("5.1,3.5,1.4,cat\n4.9,3.0,1.4,dog\n", "row 1 holds numbers"),
        ("a,b,c\n1,2,x\n\n1,2\n3,4,y\n", "row 4 has 2 cells"),
        ("a,b,c\n1,2,x\n1,2,5,y\n3,4,y\n", "row 3 has 4 cells"),
        ("a,a,c\n1,2,x\n", "two columns are called 'a'"),
        ('a,b\n"1,234",x\n"2,500",y\n', "'1,234' in row 2 of column 'a' may be"),
        ("a;b;c\n1,5;1.234;x\n2,5;12;y\n", "'1.234' in row 2 of column 'b' may be"),
        ("a;b;c\n1,234;0.5;x\n987;1.5;y\n", "'1,234' in row 2 of column 'a' may be"),
        ('a,b\n1,"x\n2,y\n3,z\n', "row 2 has a quote"),
    ],
)
def test_what_cannot_be_read_is_explained(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused_with_the_way_round(encoding, read):
    with pytest.raises(InputError, match="UTF-8"):
        read("a,b\n1,é\n", encoding=encoding)


def test_messages_number_rows_as_a_spreadsheet_does(tmp_path):
    (tmp_path / "t.csv").write_text("Title\n\na,b\n1,x\n\n2,\n3,y\n")
    with pytest.raises(InputError, match="row 6"):
        evaluate(tmp_path / "t.csv")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "arff", "parquet"])
def test_text_and_numbers_read_back_unchanged(suffix, rng, tmp_path):
    size = len(AWKWARD)
    table = pd.DataFrame(
        {
            "=single": np.float32(rng.normal(size=size) * 1e-7),
            "a b's": np.append(rng.normal(size=size - 1), np.nan),
            "label": AWKWARD,
        }
    )
    write_table(table, tmp_path / f"t.{suffix}")
    back = read_table(tmp_path / f"t.{suffix}")
    assert list(back) == list(table)
    assert list(back["label"]) == AWKWARD
    np.testing.assert_array_equal(np.float32(back["=single"]), table["=single"])
    np.testing.assert_array_equal(back["a b's"], table["a b's"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text("ab ,;\t'\"=+-@%{}\\?|\n", max_size=6), min_size=1, max_size=4),
    st.sampled_from(["csv", "tsv", "arff"]),
)
def test_any_label_reads_back(tmp_path_factory, texts, suffix):
    path = tmp_path_factory.mktemp("table") / f"t.{suffix}"
    labels = [f"{text.strip()}x" for text in texts]
    write_table(pd.DataFrame({"n": range(len(labels)), "label": labels}), path)
    assert list(read_table(path)["label"]) == labels


def test_no_cell_is_a_formula(tmp_path):
    write_table(pd.DataFrame({"=a": AWKWARD, "n": -1.5}), tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8").splitlines()))
    assert not any(row[0].startswith(("=", "+", "-", "@")) for row in rows)
    assert rows[1][1] == "-1.5"


@pytest.mark.parametrize("text", ["a;=1+1", "a\t=1+1", "a\r=1+1"])
def test_no_other_separator_lets_a_formula_out(text, tmp_path):
    write_table(pd.DataFrame({"label": [text], "n": np.float32(0.1)}), tmp_path / "t.csv")
    assert f'\n"{text}",'.encode() in (tmp_path / "t.csv").read_bytes()
    assert np.float32(read_table(tmp_path / "t.csv")["n"][0]) == np.float32(0.1)


def test_a_file_name_that_is_no_text_is_written(tmp_path):
    names = pd.Series(["caf\udce9.wav", None], dtype=object)
    write_table(pd.DataFrame({"name": names, "n": [1, 2]}).set_axis([7, 7]), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == b"name,n\ncaf\\udce9.wav,1\n,2\n"


ARFF = """% a comment
@RELATION 'my data'
@attribute 'leaf size'\tREAL % cm
@Attribute count integer
@attribute colour {red, 'dark blue', "?"}
@attribute seen date "yyyy-MM-dd"
@data
1.5, 2.5, 'dark blue', 2020-01-01
?,3,?,?

{0 4, 3 2021-02-03}
2,1,'?',2020-01-01
"""


def test_arff(read):
    table = read(ARFF, "t.arff")
    np.testing.assert_array_equal(table["leaf size"], [1.5, np.nan, 4, 2])
    assert table["count"].tolist() == [2.5, 3, 0, 1]
    assert table["colour"].cat.codes.tolist() == [1, -1, 0, 2]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("big,1,red,?", "line 13: 'big' in 'leaf size' is not a number"),
        ("1,1,green,?", "line 13: 'green' in 'colour'"),
        ("1,1", "line 13 has 2 values"),
        ("{9 1}", "line 13 is not a list"),
        ("1,1,'red,?", "line 13 has a quote"),
    ],
)
def test_bad_arff_rows_are_named(row, message, read):
    with pytest.raises(InputError, match=message):
        read(ARFF + row, "t.arff")


@pytest.fixture
def weka(require):
    require(WEKA.exists() and shutil.which("java"), "Weka")

    def run(*arguments):
        command = ["java", "-Dfile.encoding=UTF-8", "-cp", WEKA, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    return run


def test_weka_opens_our_arff(weka, read, tmp_path):
    table = pd.DataFrame({"a b's": [np.nan, *np.arange(1.5, len(AWKWARD))], "label": AWKWARD})
    write_table(table, tmp_path / "ours.arff")
    for way in ("AllFilter", "unsupervised.instance.NonSparseToSparse"):
        theirs = weka(f"weka.filters.{way}", "-i", tmp_path / "ours.arff")
        back = read(theirs, "theirs.arff")
        assert list(back["label"]) == AWKWARD
        np.testing.assert_array_equal(back["a b's"], table["a b's"])


@pytest.mark.slow
def test_we_open_wekas_examples(weka):
    examples = sorted(Path("/usr/share/doc/weka/examples").glob("*.arff"))
    if not examples:
        pytest.skip("the package's documentation is not installed")
    for path in examples:
        summary = weka("weka.core.Instances", path).split()
        shape = [int(summary[summary.index(word) + 1]) for word in ("Instances:", "Attributes:")]
        assert list(read_table(path).shape) == shape, path


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(table, file, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "t.csv").write_text("old")
    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_cells_that_only_look_like_numbers_or_a_header(read):
    assert read("n,label\n1,1.1\n2,1.10\n")["label"].tolist() == ["1.1", "1.10"]
    assert read("n,way\n1,road\n2,path\n3,road\n")["way"].tolist() == ["road", "path", "road"]


def test_a_lone_column_with_commas_reads_back_from_a_tsv(tmp_path):
    write_table(table := pd.DataFrame({"name": ["a,b", "c,d", "e,f"]}), tmp_path / "x.tsv")
    assert read_table(tmp_path / "x.tsv").to_dict("list") == table.to_dict("list")
