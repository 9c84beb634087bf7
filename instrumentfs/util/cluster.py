"""Dask's executor, with the checks that it lacks: that there are workers, and of this version."""

import logging
import pickle
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Any

import cloudpickle

from .. import __version__
from ..errors import InputError

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 30

_log = logging.getLogger(__name__)


class WorkerDied(Exception):
    """A task has killed every worker that ran it."""


class Cluster:
    """A connection to a scheduler. It is made once the scheduler has a worker."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError('a cluster needs an extra: pip install "dask[distributed]"') from error
        self._name = f"the Dask scheduler at {address}"
        self._checked: set[str] = set()
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error})") from error
        try:
            self.threads = self.check_workers()
        except BaseException:
            self.close()
            raise
        self._executor = self._client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], *task: Any) -> Future:
        # As bytes, so that Dask does not search the arguments for tasks of its own, and the
        # scheduler need not import what they use.
        pickled = cloudpickle.dumps(partial(function, *task))
        return self._executor.submit(lambda call: pickle.loads(call)(), pickled)

    def result(self, future: Future) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker as error:
            raise WorkerDied from error
        except CancelledError as error:
            raise InputError(f"{self._name} has stopped answering") from error

    def check_workers(self) -> int:
        """Wait a while for a worker, check any new one's version, and count all their threads."""
        deadline = time.monotonic() + _WORKER_WAIT_SECONDS
        if not (threads := self._threads()) and self._checked:
            _log.warning(
                "The last Dask worker has gone. Waiting %g s for one.", _WORKER_WAIT_SECONDS
            )
        while not threads:
            if time.monotonic() > deadline:
                raise InputError(f"{self._name} has no workers; start one, and run again")
            time.sleep(0.1)
            threads = self._threads()
        if new := list(threads.keys() - self._checked):
            # A lambda is sent by value, so it runs even where the package is missing.
            versions = self._client.run(
                lambda: __import__("instrumentfs").__version__, workers=new, on_error="return"
            )
            for worker, version in versions.items():
                if version != __version__ and not isinstance(version, OSError):  # it has just gone
                    is_missing = isinstance(version, Exception)
                    fault = "cannot import instrumentfs" if is_missing else f"has version {version}"
                    raise InputError(
                        f"the Dask worker at {worker} {fault}; install instrumentfs {__version__} "
                        "on every worker"
                    )
            self._checked.update(new)
        return sum(threads.values())

    def close(self) -> None:
        self._client.close()

    def _threads(self) -> dict[str, int]:
        """Each worker's number of threads."""
        try:
            if self._client.status == "running":
                return self._client.nthreads()
        except (OSError, CancelledError):
            pass
        raise InputError(f"{self._name} has stopped answering")
