"""Loops that numba compiles."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs

from .output import try_writing_in

Kernel = Callable[..., Any]


def compiled(function: Kernel, **options: Any) -> Kernel:
    """Compile on first call, releasing the GIL; cache on disk wherever that is possible.

    Workers may fill the cache at once if they call the function with the same types. With different
    types they could write to one file, so such a function is first called in one process alone.
    """
    avoid_unwritable_cache()
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return numba.njit(**options)(function)


@cache
def avoid_unwritable_cache() -> None:
    """On Windows, numba would try for hours to write beside code that an administrator installed.

    Call this before using librosa too, which compiles with numba.
    """
    config: Any = numba.config
    if sys.platform == "win32" and not config.CACHE_DIR:
        try:
            try_writing_in(Path(__file__).parent)
        except OSError:
            config.CACHE_DIR = platformdirs.user_cache_dir("numba", appauthor=False)
