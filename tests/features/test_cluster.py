"""Worker processes, and a real Dask scheduler with two workers on loopback."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from instrumentfs.errors import InputError
from instrumentfs.util.runner import Runner
from processes import Watched, wait_until
from signals import write_classes


@pytest.fixture
def cluster(own_cache, tmp_path):
    pytest.importorskip("distributed")
    watched, address_file = Watched(tmp_path / "watch"), tmp_path / "scheduler.json"
    common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    common += ("--scheduler-file", address_file)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    worker = ("worker", *common, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
    processes = [watched.start("dask", "scheduler", *common, "--port", 0, **quiet)]
    processes += [watched.start("dask", *worker, delay=0.1, **quiet) for _ in range(2)]
    try:
        wait_until(lambda: address_file.exists() and address_file.read_text().endswith("}"))
        yield watched, json.loads(address_file.read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGKILL")
def test_results_equal_one_machines_though_a_worker_is_killed(cluster, command, tmp_path):
    watched, address, (_, *workers) = cluster
    notes = write_classes(tmp_path / "notes", ("a", "b", "c"), each=30)
    remote, local = tmp_path / "remote.csv", tmp_path / "local.csv"
    process = watched.start("instrumentfs", "extract", notes, "-o", remote, "--scheduler", address)
    wait_until(lambda: {n for n, _ in watched.decoded()} == {worker.pid for worker in workers})
    os.kill(workers[0].pid, signal.SIGKILL)
    error = process.communicate(timeout=180)[1]
    assert process.returncode == 0, error
    command("extract", notes, "-o", local, "--no-cache")
    assert remote.read_bytes() == local.read_bytes()

    arguments = ("evaluate", local, "--classifier", "mlp", "--select", "ig", "-k", 5, "--json")
    assert command(*arguments, "--scheduler", address).json == command(*arguments, "--jobs", 1).json


def tripled_by_a_lambda(runner):
    notebook = {"__name__": "__main__"}
    exec("def apply(function, number): return function(number)", notebook)
    return dict(runner.as_completed(notebook["apply"], [(lambda x: 3 * x, n) for n in range(3)]))


def test_tasks_carry_lambdas_and_notebook_functions():
    with Runner(1) as runner:
        assert tripled_by_a_lambda(runner) == {0: 0, 1: 3, 2: 6}


def test_the_first_task_can_run_alone():
    def span(seconds):
        start = time.time()
        time.sleep(seconds)
        return start, time.time()

    with Runner(2) as runner:
        spans = dict(runner.as_completed(span, [(1,), (0,), (0,)], first_alone=True))
    assert spans[0][1] <= min(spans[1][0], spans[2][0])


@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_losing_the_cluster_ends_the_run(lost, cluster, monkeypatch, caplog):
    _, address, (scheduler, *others) = cluster
    with Runner(scheduler=address) as runner:
        assert tripled_by_a_lambda(runner) == {0: 0, 1: 3, 2: 6}
        monkeypatch.setattr("instrumentfs.util.cluster._WORKER_WAIT_SECONDS", 0.5)
        monkeypatch.setattr("instrumentfs.util.cluster._log.handlers", [caplog.handler])
        results = runner.as_completed(time.sleep, [(0,), (600,)])
        next(results)
        for process in others if lost == "workers" else [scheduler]:
            process.kill()
        with pytest.raises(InputError, match="no workers" if lost == "workers" else "answering"):
            next(results)
    assert ("last Dask worker has gone" in caplog.text) == (lost == "workers")


def test_a_worker_without_this_version_is_named(cluster):
    import distributed

    def pretend(version):
        package = version and type(sys)("instrumentfs")
        sys.modules["instrumentfs"] = package
        if package:
            package.__version__ = version

    address = cluster[1]
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        _, late = client.nthreads()
        client.run(pretend, "0.0.1", workers=[late])
        with pytest.raises(InputError, match=rf"{late} has version 0\.0\.1"):
            Runner(scheduler=address)
        client.run(pretend, None)
        with pytest.raises(InputError, match=r"worker at tcp://\S+ cannot import instrumentfs"):
            Runner(scheduler=address)


INTERRUPT_ON_STARTING = """
import os, signal, sys
if "--process-name" in sys.orig_argv:
    os.killpg(0, signal.SIGINT)
"""
INTERRUPTED = """
import signal, time
from instrumentfs.util.runner import Runner
def stop(*_):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    time.sleep(1)  # for a worker to print its traceback
    raise SystemExit(130)
signal.signal(signal.SIGINT, stop)
with Runner(2) as runner:
    list(runner.as_completed(time.sleep, [(60,), (60,)]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_ctrl_c_while_workers_start_prints_nothing(tmp_path):
    watched = Watched(tmp_path / "watch")
    (tmp_path / "watch/sitecustomize.py").write_text(INTERRUPT_ON_STARTING)
    (tmp_path / "watch/interrupted.py").write_text(INTERRUPTED)
    process = watched.start("interrupted", start_new_session=True)
    assert process.communicate(timeout=120) == ("", "")
    assert process.returncode == 130
