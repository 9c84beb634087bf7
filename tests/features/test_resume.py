"""No finished work is lost, whatever happens to the processes or the disk."""

import functools
import os
import shutil
import signal
import sys
import time

import pytest

import instrumentfs as ifs
from processes import Watched
from signals import note, write, write_classes

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")

FILES = 64


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("notes"), each=FILES // 2)


@pytest.fixture(scope="module")
def uninterrupted(notes, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "table.csv"
    ifs.write_table(ifs.extract(notes, cache=False, jobs=1), path)
    return path.read_bytes()


@pytest.fixture
def watched(own_cache, tmp_path):
    return Watched(tmp_path / "watch")


@pytest.fixture
def table(tmp_path):
    return tmp_path / "table.csv"


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
def test_an_interrupted_run_continues(ending, watched, notes, table, uninterrupted):
    arguments = ("extract", notes, "-o", table, "--jobs", 2)
    # A background job inherits "ignore Ctrl-C", which a terminal's does not.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = watched.start(
        "instrumentfs", *arguments, delay=0.1, start_new_session=True, preexec_fn=heed
    )
    watched.wait_for(FILES // 2)
    if ending == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
    error = process.communicate(timeout=60)[1]  # returns only when the workers have gone too
    assert process.returncode != 0
    assert ending == "kill" or "Traceback" not in error
    assert not table.exists()

    watched.log.write_text("")
    assert watched.run(*arguments)[0] == 0
    assert 0 < len(watched.decoded()) <= FILES - 8
    assert table.read_bytes() == uninterrupted


def test_workers_do_not_outlive_a_killed_run(watched, notes, table):
    process = watched.start("instrumentfs", "extract", notes, "-o", table, "--jobs", 2, delay=0.5)
    watched.wait_for(1)
    process.kill()
    process.communicate(timeout=60)  # returns only when the workers have closed their output
    assert len(watched.decoded()) < FILES


@pytest.mark.slow
def test_a_killed_worker_costs_no_file(watched, notes, table, uninterrupted):
    process = watched.start("instrumentfs", "extract", notes, "-o", table, delay=0.02)
    watched.wait_for(10)
    os.kill(watched.decoded()[-1][0], signal.SIGTERM)
    process.communicate(timeout=120)
    assert table.read_bytes() == uninterrupted


@pytest.mark.slow
@posix_only
def test_a_full_disk(watched, notes, table, uninterrupted):
    import resource

    def fill_at_30_kilobytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    # The digests of files that may still change are not stored, so the room goes to features.
    notes = shutil.copytree(notes, table.parent / "fresh" / notes.name)
    for file in notes.rglob("*.wav"):
        os.utime(file, (time.time() + 3600,) * 2)
    arguments = ("extract", notes, "-o", table)
    status, error = watched.run(*arguments, preexec_fn=fill_at_30_kilobytes)
    assert (status, "cannot write" in error, "Traceback" in error) == (2, True, False)
    assert not table.exists()
    watched.log.write_text("")
    assert watched.run(*arguments)[0] == 0
    assert len(watched.decoded()) < FILES
    assert table.read_bytes() == uninterrupted


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["overwritten", "cut", "one value"])
def test_a_damaged_cache_is_rebuilt(damage, watched, notes, table, uninterrupted, own_cache):
    first = ifs.extract(notes).iloc[0, -44:].to_numpy("<f4").tobytes()
    (file,) = own_cache.iterdir()
    content = file.read_bytes()
    assert first in content
    damaged = {
        "overwritten": b"rubbish" * 1000,
        "cut": content[: len(content) // 2],
        "one value": content.replace(first, bytes(4) + first[4:]),
    }
    file.write_bytes(damaged[damage])
    assert watched.run("extract", notes, "-o", table)[0] == 0
    assert table.read_bytes() == uninterrupted
    watched.log.write_text("")
    watched.run("extract", notes, "-o", table)
    assert watched.decoded() == []


def test_a_cache_that_cannot_be_written(watched, notes, table, uninterrupted, own_cache):
    own_cache.write_text("a file where the folder should be, which stops even the superuser")
    status, error = watched.run("extract", notes, "-o", table)
    assert (status, "going on without it" in error) == (0, True)
    assert table.read_bytes() == uninterrupted


def test_two_runs_at_once(watched, notes, tmp_path, uninterrupted):
    tables = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for process in [watched.start("instrumentfs", "extract", notes, "-o", each) for each in tables]:
        assert "warning" not in process.communicate(timeout=120)[1]
    assert [each.read_bytes() for each in tables] == [uninterrupted] * 2


@pytest.mark.slow
def test_the_cache_follows_content_and_settings(watched, table, tmp_path):
    folder = write_classes(tmp_path / "notes", each=2)

    def decoded_by(*options):
        watched.log.write_text("")
        watched.run("extract", folder, "-o", table, "--jobs", 1, *options)
        return [name for _, name in watched.decoded()]

    assert len(decoded_by()) == 4
    (folder / "dark/0.wav").rename(folder / "bright/renamed.wav")
    before = (folder / "dark/1.wav").stat()
    write(folder / "dark/1.wav", note(333))
    os.utime(folder / "dark/1.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert decoded_by() == ["1.wav"]
    assert len(decoded_by("--keep-level")) == len(decoded_by("--no-cache")) == 4
