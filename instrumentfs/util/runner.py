"""The runner, which holds the jobs, the cluster, the cache and the progress of one call."""

import logging
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any, Self

from .cache import Cache
from .pickling import PickledByValue
from .progress import progress
from .workers import Workers

_log = logging.getLogger(__name__)


class Runner:
    """Says how work is done, and changes no result. Use it in `with`, which stops its workers.

    A `verbose` of None shows the progress of reading audio, and no other.
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        cache: bool = True,
        verbose: bool | None = False,
    ) -> None:
        self.workers = Workers(jobs, scheduler)
        self.is_remote = bool(scheduler)
        self.uses_cache = cache
        self.verbose, self.is_quiet = bool(verbose), verbose is False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.workers.close()

    @property
    def jobs(self) -> int:
        return self.workers.jobs

    def quiet(self) -> Self:
        """A runner with the same workers, which shows no progress."""
        quiet = copy(self)
        quiet.verbose, quiet.is_quiet = False, True
        return quiet

    def cache(self, is_wanted: bool = True) -> Cache:
        return Cache(self.uses_cache and is_wanted)

    def map(
        self,
        function: Callable[..., Any],
        tasks: Sequence[tuple],
        title: str = "",
        *,
        here: bool = False,
        has_own_code: bool = False,
    ) -> list[Any]:
        """The results of `as_completed`, in order. With a `title`, it shows their progress."""
        results: list[Any] = [None] * len(tasks)
        finished = self.as_completed(function, tasks, here=here, has_own_code=has_own_code)
        with progress(title, len(tasks), show=self.verbose and bool(title)) as advance:
            for position, result in finished:
                results[position] = result
                advance(1)
        return results

    def as_completed(
        self,
        function: Callable[..., Any],
        tasks: Sequence[tuple],
        *,
        here: bool = False,
        has_own_code: bool = False,
        first_alone: bool = False,
    ) -> Iterator[tuple[int, Any]]:
        """Each task's position and `function(*task)`, or `Crashed()` if it kills its workers.

        With `here` they run in this process. So does a user's own code, bound into `function`, if
        there is one job or it cannot be pickled. For `first_alone`, see `Workers.run`.
        """
        here = here or (has_own_code and self.jobs == 1 and not self.is_remote)
        if has_own_code and not here:
            try:
                function = PickledByValue(function)
            except Exception as error:  # pickling runs the objects' own methods
                _log.info("Working in one process, since others cannot be sent this (%s).", error)
                here = True
        if here:
            return enumerate(function(*task) for task in tasks)
        return self.workers.run(function, tasks, first_alone=first_alone)
