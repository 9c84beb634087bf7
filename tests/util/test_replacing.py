"""The program replaces only what it wrote itself, and nobody has changed since."""

import contextlib
import os
import subprocess
import sys

import pandas as pd
import pytest

import instrumentfs as ifs
from signals import blobs, write_classes

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")

QUICK = {"folds": 2, "jobs": 1}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("notes"))


def contents(folder):
    files = (x for x in folder.rglob("*") if x.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize(
    ("words", "name"),
    [
        *((x, "t.csv") for x in ("scan", "extract", "extract --frames", "evaluate --folds 2")),
        *((x, "t.csv") for x in ("select --method ig", "predict", "duplicates", "audit")),
        ("extract", "t.arff"),
        ("predict", "t.json"),
        ("train --folds 2", "m.ifs"),
    ],
)
def test_a_users_file_is_kept_and_ours_is_replaced(words, name, notes, command, tmp_path):
    (file := tmp_path / name).write_text("mine")
    old = file.with_stem(f"{file.stem}.old1")
    assert old.name in command(*words.split(), notes, "-o", file).err
    assert old.read_text() == "mine"
    first = contents(tmp_path)
    assert command(*words.split(), notes, "-o", file, "--exclude", "0.wav").status == 0
    assert set(contents(tmp_path)) == set(first)
    file.write_bytes(edited := file.read_bytes() + b"\n")
    command(*words.split(), notes, "-o", file)
    assert file.with_stem(f"{file.stem}.old2").read_bytes() == edited


def test_an_edited_table_is_kept_with_its_record(notes, tmp_path):
    ifs.extract(notes, features="robust", output=(file := tmp_path / "t.csv"), jobs=1)
    file.write_text(file.read_text().replace(",dark,", ",dull,"))
    ifs.extract(notes, output=file, jobs=1)
    old = ifs.read_table(tmp_path / "t.old1.csv")
    assert (old.attrs["feature_set"], set(old["label"])) == ("robust", {"bright", "dull"})
    assert ifs.read_table(file).attrs["feature_set"] == "timbre44"


def test_another_kind_of_output_is_kept(notes, tmp_path):
    table = ifs.extract(notes, output=(file := tmp_path / "t.csv"), jobs=1)
    ifs.evaluate(notes, output=file, **QUICK)
    assert list(ifs.read_table(tmp_path / "t.old1.csv")) == list(table)
    ifs.write_table(table.assign(label="edited in Python"), file)
    ifs.extract(notes, output=file, jobs=1)
    assert set(ifs.read_table(tmp_path / "t.old3.csv")["label"]) == {"edited in Python"}

    ifs.train(notes, output=(model := tmp_path / "m.ifs"), **QUICK)
    ifs.train(ifs.scan(notes).replace("dark", "dull"), **QUICK).save(model)
    assert ifs.load_model(tmp_path / "m.old1.ifs").classes == ["bright", "dark"]


def test_without_its_list_only_an_equal_file_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("INSTRUMENTFS_STATE", str(tmp_path / "file/unwritable"))
    for number in 1, 1, 2:
        ifs.write_table(pd.DataFrame({"n": [number]}), tmp_path / "out/t.csv")
    assert contents(tmp_path / "out") == {"t.csv": b"n\n2\n", "t.old1.csv": b"n\n1\n"}


MINE = ("results.json", "report.html", "features.csv", "tables/sets.csv", "tables/classes.csv")
REPORTS = {
    "compare": lambda folder, **x: ifs.compare(blobs(), ["x", "y"], output=folder, **QUICK, **x),
    "run": lambda folder, **x: ifs.run_study(blobs(), select="ig", output=folder, **QUICK, **x),
    "save": lambda folder, **x: ifs.evaluate(blobs(), **QUICK, **x).save(folder),
}


@pytest.mark.parametrize("name", ["compare", "save", pytest.param("run", marks=pytest.mark.slow)])
def test_a_report_keeps_the_users_files(name, tmp_path):
    mine = {x: x.encode() for x in (*MINE, "figures/confusion.png", "figures/sets.pdf")}
    for file, content in mine.items():
        (tmp_path / "a" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "a" / file).write_bytes(content)
    REPORTS[name](tmp_path / "a")
    assert set(mine.values()) <= set(contents(tmp_path / "a").values())
    folder = (tmp_path / "a").rename(tmp_path / "moved")
    (folder / "tables/final.tex").write_bytes(next(folder.glob("tables/*.tex")).read_bytes())
    names = set(contents(folder))
    REPORTS[name](folder, seed=1)
    assert set(contents(folder)) == names


def test_a_study_and_a_comparison_do_not_share_a_folder(tmp_path):
    REPORTS["compare"](tmp_path)
    before, study = contents(tmp_path), REPORTS["run"](None)
    for attempt in REPORTS["run"], study.save:
        with pytest.raises(ifs.InputError, match="holds a comparison"):
            attempt(tmp_path)
    assert contents(tmp_path) == before
    (tmp_path / "results.json").write_text('{"overall": 1, "rankings": 1}')
    with pytest.raises(ifs.InputError, match="holds a study"):
        REPORTS["compare"](tmp_path)


KILLED = """
import os, sys
import instrumentfs as ifs
from instrumentfs.util import written

if sys.argv[2] == "named" and hasattr(os, "O_TMPFILE"):
    del os.O_TMPFILE
written.add = lambda entry: os._exit(9)  # once the content is on disk
ifs.load_model().save(sys.argv[1])
"""


@pytest.mark.parametrize("scratch", ["as the system allows", "named"])
def test_a_killed_run_leaves_nothing_after_the_next(scratch, tmp_path):
    ended = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "m.ifs", scratch])
    assert ended.returncode == 9
    with contextlib.suppress(AttributeError, OSError):
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_RDWR))
        assert len(contents(tmp_path)) == (scratch == "named")
    ifs.load_model().save(tmp_path / "m.ifs")
    assert list(contents(tmp_path)) == ["m.ifs"]
