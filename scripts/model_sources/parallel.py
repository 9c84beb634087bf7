"""Work on every core, in forked processes that share the gigabytes which the work refers to."""

import multiprocessing
from collections.abc import Callable, Sequence
from typing import Any

from instrumentfs.util.progress import progress

_work: list[Callable[[Any], Any]] = []


def in_parallel(title: str, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    _work[:], results = [function], []
    with multiprocessing.get_context("fork").Pool() as pool, progress(title, len(items)) as advance:
        for result in pool.imap(_do, items, chunksize=1 + len(items) // 100):
            results.append(result)
            advance(1)
    return results


def _do(item: Any) -> Any:
    return _work[0](item)
