"""Run tasks in worker processes, here or on a Dask cluster, and survive a worker's death."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .cluster import Cluster, WorkerDied

if TYPE_CHECKING:  # loaded when it is needed, since many commands start no process
    import loky

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# loky restarts a worker, with a warning, once it has grown by 300 MB, as a wide table makes it.
_ROOM_TO_GROW = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}


class Crashed:
    """The result of a task that kills every worker that runs it."""


class Workers:
    """A pool that starts when first used. `jobs` of None or -1 means every core."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1 and jobs != -1:
            raise InputError(f"jobs must be at least 1, or -1 for every core, not {jobs}")
        if jobs not in (None, -1):
            self.jobs = int(jobs or 1)
        self._executor: loky.ProcessPoolExecutor | None = None
        self._is_single = False  # a pool was started for one task, and is too small for more
        self._cluster = Cluster(scheduler) if scheduler else None
        if self._cluster:
            self.jobs = self._cluster.threads

    @cached_property
    def jobs(self) -> int:
        import loky

        return loky.cpu_count()

    def close(self) -> None:
        if self._cluster:
            self._cluster.close()
        else:
            self.stop_processes()

    def run(
        self, function: Callable[..., Any], tasks: Sequence[tuple], *, first_alone: bool = False
    ) -> Iterator[tuple[int, Any]]:
        """Yield each task's position and `function(*task)`, or `Crashed()`, as they finish.

        Both may hold lambdas, and functions defined in a notebook. With `first_alone`, the other
        tasks wait for the first: processes that fill numba's cache at once can spoil it for good.
        """
        if len(tasks) > 1 and self._is_single:
            self.stop_processes()
        waiting = deque(range(len(tasks)))
        running: dict[Future, int] = {}
        while waiting or running:
            suspects = []
            try:
                while waiting and len(running) < (1 if first_alone else 2 * self.jobs):
                    future = self._submit(function, tasks[waiting[0]], len(tasks))
                    running[future] = waiting.popleft()
                # With a time limit, Ctrl-C gets through on Windows too.
                done = wait(running, 1, FIRST_COMPLETED).done
                if self._cluster:
                    self._cluster.check_workers()
                for future in done:
                    result, first_alone = self._result(future), False
                    yield running.pop(future), result
            except BrokenExecutor:
                suspects = sorted(running.values())
                running.clear()
                self.stop_processes()
            for position in suspects:
                yield position, self._run_alone(function, tasks[position])

    def prepare(self, needed: object) -> None:
        """Have this machine's workers import a class or function, while the caller goes on."""
        for _ in range(self.jobs if self.jobs > 1 and not self._cluster else 0):
            with suppress(BrokenExecutor):  # `run` replaces the pool
                self._submit(repr, (needed,), self.jobs)  # unpickling imports it

    def _run_alone(self, function: Callable[..., Any], task: tuple) -> Any:
        """Retry a task by itself. It counts as `Crashed` only if it kills the pool twice more."""
        for _ in range(2):
            try:
                return self._submit(function, task, self.jobs).result()
            except BrokenExecutor:
                self.stop_processes()
        return Crashed()

    def _submit(self, function: Callable[..., Any], task: tuple, tasks: int) -> Future:
        if self._cluster:
            return self._cluster.submit(function, *task)
        if self._executor is not None:
            return self._executor.submit(function, *task)
        import loky

        self._is_single = tasks == 1 and self.jobs > 1
        self._executor = loky.ProcessPoolExecutor(
            1 if self._is_single else self.jobs,
            initializer=_initialise_worker,
            initargs=(os.getpid(),),
            env=_ONE_THREAD | _ROOM_TO_GROW,
        )
        with _interrupts_held():  # the first task starts the processes
            return self._executor.submit(function, *task)

    def _result(self, future: Future) -> Any:
        try:
            return self._cluster.result(future) if self._cluster else future.result()
        except WorkerDied:
            return Crashed()

    def stop_processes(self) -> None:
        """End this machine's workers. A later task starts new ones."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Defer Ctrl-C. A process started meanwhile inherits the mask, so it starts uninterrupted."""
    if sys.platform == "win32":
        yield
        return
    import multiprocessing.resource_tracker

    # Starting this helper later, as loky would, would unblock the signal.
    multiprocessing.resource_tracker.ensure_running()
    caught: list[int] = []
    with ExitStack() as restore:
        # The mask covers only this thread, but Python handles a signal that any thread receives.
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT):
            handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
            restore.callback(signal.signal, signal.SIGINT, handler)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
    if caught:
        signal.raise_signal(signal.SIGINT)


def _initialise_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if sys.platform == "win32":  # where an orphan keeps its parent's process ID
            import _winapi

            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
            _winapi.WaitForSingleObject(process, _winapi.INFINITE)
        else:
            while os.getppid() == parent:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
