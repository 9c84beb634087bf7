"""A fault of the program is never blamed on a file, and a crash costs only a worker."""

import pytest

import instrumentfs as ifs
from processes import Watched
from signals import note, write


@pytest.fixture
def watched(own_cache, tmp_path):
    return Watched(tmp_path / "watch")


def notes(folder, *names):
    for number, name in enumerate(names):
        write(folder / "notes" / name, note(200 + number, seconds=0.1))
    return folder / "notes"


@pytest.mark.parametrize("verb", ["extract", "predict"])
def test_a_fault_is_ours_and_is_never_cached(verb, watched, own_cache, tmp_path):
    arguments = verb, notes(tmp_path, "a.wav", "bug1.wav", "bug2.wav"), "-o", tmp_path / "t.csv"
    status, error = watched.run(*arguments)
    assert status == 0
    assert "bug1.wav: a fault of the program, and not of the file (TypeError: open()" in error
    assert error.count(str(own_cache / "last-fault.txt")) == 1
    assert "in open_stream" in (own_cache / "last-fault.txt").read_text()
    watched.environment["WATCH_MENDED"] = "1"
    assert "skipped" not in watched.run(*arguments)[1]
    assert len(ifs.read_table(tmp_path / "t.csv")) == 3


def test_a_run_in_which_every_file_fails_stops_early(watched, tmp_path):
    status, error = watched.run("predict", notes(tmp_path, *(f"bug{n}.wav" for n in range(100))))
    assert status == 1
    assert error.count("TypeError") == 1
    assert "a fault of the program" in error
    assert len(watched.decoded()) < 20


@pytest.mark.parametrize("good", [["z.flac"], [f"c{n}.wav" for n in range(10)]])
def test_a_run_goes_on_if_later_files_can_be_used(good, watched, tmp_path):
    folder = notes(tmp_path, *(f"bug{n}.wav" for n in range(60)), *good)
    assert watched.run("predict", folder, "-o", tmp_path / "t.csv")[0] == 0
    assert len(ifs.read_table(tmp_path / "t.csv")) == len(good)


@pytest.mark.slow
def test_a_run_in_which_every_file_crashes_stops_early(watched, tmp_path):
    status, error = watched.run("predict", notes(tmp_path, *(f"crash{n}.wav" for n in range(32))))
    assert (status, error.count("crashed")) == (1, 1)
    assert len({name for _, name in watched.decoded()}) < 20


def test_python_gets_an_error_that_is_not_about_its_input(own_cache, tmp_path, monkeypatch):
    file = write(tmp_path / "a.mp3", note())
    monkeypatch.setattr("av.open", lambda *given, **named: int("our bug"))
    with pytest.raises(RuntimeError, match=r"fault of the program.*our bug.*last-fault\.txt"):
        ifs.predict(file)


@pytest.mark.parametrize(("verb", "padding"), [("extract", 0), ("predict", 0), ("predict", 65)])
def test_a_crash_among_few_files_costs_only_that_file(verb, padding, watched, tmp_path):
    folder = notes(tmp_path, "a.wav", "crash.wav")
    with (folder / "crash.wav").open("ab") as file:  # a large file's header is read early
        file.write(bytes(padding << 20))
    for _ in range(2 if (verb, padding) == ("predict", 0) else 1):  # then only it is not cached
        status, error = watched.run(verb, folder, "-o", tmp_path / "t.csv", "--jobs", 1)
        assert (status, "crash.wav: it crashed the decoder" in error) == (0, True)
        assert len(ifs.read_table(tmp_path / "t.csv")) == 1
