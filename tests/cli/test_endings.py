"""A run that is cut short, or cannot write, loses nothing and shows no traceback."""

import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import instrumentfs as ifs
from signals import blobs, write_classes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /dev/full")

PROGRAM = [sys.executable, "-m", "instrumentfs"]


@pytest.fixture
def table(tmp_path):
    ifs.write_table(blobs(), tmp_path / "t.csv")
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    "words", ["extract", "scan", "evaluate", "select --method ig", "train", "predict", "run"]
)
@pytest.mark.parametrize(
    "place", ["/proc/none/out.csv", "{}/dark/0.wav/out.csv", "{}/" + "x" * 300 + ".csv"]
)
def test_an_unwritable_output_is_found_before_the_work(words, place, command, tmp_path):
    done = command(*words.split(), write_classes(tmp_path, each=1), "-o", place.format(tmp_path))
    assert done.status == 2
    assert done.err.splitlines()[-1].startswith("error: cannot write")
    assert "Extracting" not in done.err


def test_closed_pipes_do_not_lose_the_output(table, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    subprocess.run(
        [*PROGRAM, "evaluate", table, "-o", tmp_path / "p.csv"], stdout=writing, stderr=writing
    )
    os.close(writing)
    assert len(ifs.read_table(tmp_path / "p.csv")) == 60


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_full_disk_under_standard_output(flags):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*PROGRAM, "data", "list", *flags], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (2, b"error: No space left on device\n")


@pytest.mark.parametrize("module", ["typer", "numpy._core._multiarray_umath", "pandas", "sklearn"])
def test_ctrl_c_while_the_libraries_load(module, table):
    program = (
        "import signal, sys\n"
        "def press(event, details):\n"
        f"    if event == 'import' and details[0] == {module!r}: signal.raise_signal(2)\n"
        "sys.addaudithook(press)\n"
        "from instrumentfs.cli import main; main()"
    )
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    done = subprocess.run(
        [sys.executable, "-c", program, "evaluate", table], capture_output=True, preexec_fn=heed
    )
    assert done.returncode == 130
    assert b"Traceback" not in done.stderr


def test_control_characters_do_not_reach_the_report(tmp_path):
    table = blobs(["a\x07", "\x1b[2Jb", "c\u202e"]).rename(columns={"x": "x\x08"})
    ifs.run_study(table, folds=2, jobs=1).save(tmp_path)
    for file in tmp_path.rglob("*.*"):
        assert file.suffix in (".png", ".pdf") or not set(file.read_text("utf-8")) & set(
            "\x07\x08\x1b\u202e"
        ), file
    assert r"\x1b[2Jb" in (tmp_path / "report.html").read_text("utf-8")
