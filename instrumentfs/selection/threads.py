"""Spreading work that releases the GIL over threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """Map in order. joblib's own threads take milliseconds to return, too long for one step."""
    workers = min(effective_n_jobs(n_jobs), len(items))
    if workers <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


def thread_slices(function: Callable[[slice], object], length: int, n_jobs: int | None) -> None:
    """Call the function on one slice of `range(length)` for each thread."""
    step = max(1, -(-length // effective_n_jobs(n_jobs)))
    thread_map(function, [slice(at, at + step) for at in range(0, length, step)], n_jobs)
