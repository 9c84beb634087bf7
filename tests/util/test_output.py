"""Outputs are checked before the work, and one file is never taken for another."""

import errno
import io
import os
import sys
from pathlib import Path

import pytest

import instrumentfs as ifs
from instrumentfs.util.output import check_output, write_output
from signals import note, write


def test_a_folder_that_refuses_is_not_tried_for_ever(tmp_path, monkeypatch):
    """`tempfile` goes on trying on Windows, where `os.access` calls every folder writable."""
    tries = []

    def refuse(path, *given, **named):
        tries.append(path)
        assert len(tries) <= 2
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        patch.setattr(io, "open", refuse)
        with pytest.raises(ifs.InputError, match="Access is denied"):
            check_output(tmp_path / "new/t.csv")


def test_numba_is_kept_from_an_unwritable_package_on_windows(monkeypatch):
    import numba

    from instrumentfs.util import compiled

    def refuse(folder):
        raise PermissionError

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(compiled, "try_writing_in", refuse)
    monkeypatch.setattr(sys, "platform", "win32")
    compiled.avoid_unwritable_cache.__wrapped__()
    assert "numba" in Path(numba.config.CACHE_DIR).parts


def test_a_file_that_was_opened_meanwhile_costs_no_work(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError(errno.EACCES, "Access is denied")

    write_output(tmp_path / "t.csv", "old", "table")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(ifs.InputError, match=r"open in another program.*t\.new1\.csv"):
        write_output(tmp_path / "t.csv", "new", "table")
    assert {x.name: x.read_text() for x in tmp_path.iterdir()} == {
        "t.csv": "old",
        "t.new1.csv": "new",
    }


@pytest.mark.parametrize("inode", [0, 7])
def test_a_disk_that_gives_every_file_one_inode_and_time(inode, tmp_path, monkeypatch):
    files = [write(tmp_path / f"in/{hz}/C4.wav", note(hz)) for hz in (200, 300, 400)]
    (tmp_path / "in/found.csv").write_bytes(bytes(files[0].stat().st_size))
    real = os.stat

    def stat(path, **named):
        status = real(path, **named)
        if not str(path).startswith(str(tmp_path / "in")):
            return status
        times = {f"st_{x}time{unit}": 1 for x in "amc" for unit in ("", "_ns")}
        return os.stat_result((status.st_mode, inode, *status[2:]), times)

    monkeypatch.setattr(os, "stat", stat)
    found = ifs.similar(files[0], tmp_path / "in", output=tmp_path / "in/found.csv")
    assert {each["path"] for each in found["matches"][0]["similar"]} == set(map(str, files[1:]))
    assert ifs.duplicates(tmp_path / "in")["n"] == 3


def test_a_model_replaces_only_a_model(command, demo_files, tmp_path):
    sound = write(tmp_path / "a.wav", note())
    content = sound.read_bytes()
    done = command("train", demo_files[0].parents[1], "-o", sound)
    assert (done.status, "not a model" in done.err) == (2, True)
    with pytest.raises(ifs.InputError, match="not a model"):
        ifs.load_model().save(sound)
    assert sound.read_bytes() == content
    for _ in range(2):
        ifs.load_model().save(tmp_path / "any.name")
