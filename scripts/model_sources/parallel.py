"""Work on every core, in forked processes that share the gigabytes which the work refers to."""

import multiprocessing
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from instrumentfs.util.output import whole_file
from instrumentfs.util.progress import progress

_MOST_BATCHES = 100

_folders: list[Path] = []
_work: list[Callable[[int], list[Any]]] = []


@contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """Meanwhile, `in_parallel` saves each finished batch there, and reads those that it finds."""
    folder.mkdir(parents=True, exist_ok=True)
    _folders.append(folder)
    try:
        yield
    finally:
        _folders.pop()


def in_parallel(title: str, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Each item's result. The title also names the saved batches, so use it once in a folder."""
    batches = np.array_split(np.arange(len(items)), min(len(items), _MOST_BATCHES))

    def batch(number: int) -> list[Any]:
        file = _folders[-1] / f"{title} {number}.pickle" if _folders else None
        if file and file.exists():
            return pickle.loads(file.read_bytes())
        results = [function(items[n]) for n in batches[number].tolist()]
        if file:
            with whole_file(file) as scratch:
                scratch.write_bytes(pickle.dumps(results))
        return results

    _work[:], results = [batch], []
    with multiprocessing.get_context("fork").Pool() as pool, progress(title, len(items)) as advance:
        for part in pool.imap(_do, range(len(batches))):
            results += part
            advance(len(part))
    return results


def _do(number: int) -> list[Any]:
    return _work[0](number)
