"""Quick versions of the three loops in which the features spend much of their time.

Nothing outside this folder needs to know how they work. Each stands in for a plain function of the
same name and arguments, which defines the result, and which takes over if compiling fails.
"""

import logging
from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Any

import numpy as np

Plain = Callable[..., np.ndarray]

_log = logging.getLogger(__name__)
_failures: list[Exception] = []


class CompileError(Exception):
    """A kernel cannot be compiled on this machine."""


def accelerated(module: str) -> Callable[[Plain], Plain]:
    """Run the function of the same name in that module of this folder, wherever that works."""

    def decorate(plain: Plain) -> Plain:
        @wraps(plain)
        def run(*arguments: Any, **keywords: Any) -> np.ndarray:
            try:
                if not _failures:
                    quick = resolve_name(f"{__name__}.{module}:{plain.__name__}")
                    return quick(*arguments, **keywords)
            except NotImplementedError:  # for these arguments
                pass
            except (CompileError, ImportError, OSError) as error:  # LLVM may not even load
                _failures.append(error)
                _log.warning("Extracting more slowly, since compiling failed (%s).", error)
            return plain(*arguments, **keywords)

        return run

    return decorate
