"""A Dask cluster whose failures are reported in plain words."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from ..errors import InputError

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 30

_log = logging.getLogger(__name__)


class WorkerDied(Exception):
    """A task has killed every worker that ran it."""


class Cluster:
    """A connection to a scheduler that has workers, each with this version of the package."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError('a cluster needs an extra: pip install "dask[distributed]"') from error
        self._address = address
        self._run = _task_runner()
        self._version = self._run()[0]
        self._no_workers_since: float | None = None
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error})") from error
        try:
            self.threads = self._check_workers()
        except BaseException:
            self.close()
            raise
        self._executor = self._client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], task: tuple) -> Future:
        import cloudpickle

        # As bytes, the task needs the package neither on the scheduler nor to reach a worker.
        return self._executor.submit(self._run, cloudpickle.dumps((function, task)), self._version)

    def result(self, future: Future) -> Any:
        from distributed import KilledWorker

        try:
            version, result = future.result()
        except KilledWorker as error:
            raise WorkerDied from error
        except CancelledError as error:
            raise self._scheduler_lost() from error
        self._check_version(version, "a Dask worker")  # it may have joined late
        return result

    def watch(self) -> None:
        """Call while nothing finishes. Says when the last worker has gone, and later gives up."""
        try:
            has_workers = self._client.status == "running" and bool(self._client.nthreads())
        except (OSError, CancelledError) as error:
            raise self._scheduler_lost() from error
        if self._client.status != "running":
            raise self._scheduler_lost()
        if has_workers:
            self._no_workers_since = None
        elif self._no_workers_since is None:
            self._no_workers_since = time.monotonic()
            _log.warning(
                "The last Dask worker has gone. Waiting %g s for one.", _WORKER_WAIT_SECONDS
            )
        elif time.monotonic() - self._no_workers_since > _WORKER_WAIT_SECONDS:
            raise InputError(
                f"the Dask scheduler at {self._address} has no workers left; start one, and rerun"
            )

    def close(self) -> None:
        self._client.close()

    def _check_workers(self) -> int:
        """Check that there are workers of the right version, and return their total threads."""
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"the Dask scheduler at {self._address} has no workers") from error
        for worker, (version, _) in self._client.run(self._run, on_error="ignore").items():
            self._check_version(version, f"the Dask worker at {worker}")
        return max(sum(self._client.nthreads().values()), 1)

    def _check_version(self, version: str | None, worker: str) -> None:
        if version != self._version:
            fault = f"has instrumentfs {version}" if version else "cannot import instrumentfs"
            raise InputError(f"{worker} {fault}; install version {self._version} on every worker")

    def _scheduler_lost(self) -> InputError:
        return InputError(f"the Dask scheduler at {self._address} has stopped answering")


def _task_runner() -> Callable[..., tuple[str | None, Any]]:
    """An inner function is pickled by value, so it runs even where the package is missing."""

    def run(task: bytes = b"", wanted: str | None = None) -> tuple[str | None, Any]:
        """The package's version here and, if that is the one wanted, the task's result."""
        import importlib.metadata
        import pickle

        try:
            package = importlib.import_module("instrumentfs")
        except ImportError:
            return None, None
        try:
            version = getattr(package, "__version__", None) or importlib.metadata.version(
                "instrumentfs"
            )
        except importlib.metadata.PackageNotFoundError:
            version = "unknown"
        if version != wanted:
            return version, None
        function, arguments = pickle.loads(task)
        return version, function(*arguments)

    return run
