"""The command or call that started a run, as text that reveals no more than the user typed."""

import inspect
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath

from .wording import abridged, count, function_name

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")

_typed: ContextVar[str | None] = ContextVar("typed", default=None)


def command_line(arguments: Sequence[str]) -> str:
    """The command, quoted for this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["instrumentfs", *arguments])


@contextmanager
def typed_command(arguments: Sequence[str]) -> Iterator[None]:
    """Within the block, `invocation` gives this command line."""
    token = _typed.set(command_line(arguments))
    try:
        yield
    finally:
        _typed.reset(token)


def invocation(function: Callable[..., object], arguments: Mapping[str, object]) -> str:
    """The command line that is running, or else this call without its default arguments."""
    parameters = inspect.signature(function).parameters
    written = [
        text if each.default is each.empty else f"{name}={text}"
        for name, each in parameters.items()
        if (text := short_repr(arguments[name])) != short_repr(each.default)
    ]
    return _typed.get() or f"instrumentfs.{function.__name__}({', '.join(written)})"


def short_repr(value: object) -> str:
    """An argument as one line of text. An absolute `Path` is cut to its name, for privacy."""
    if isinstance(value, PurePath):
        return repr(f".../{value.name}" if value.is_absolute() else value.as_posix())
    if isinstance(value, str | int | float | None):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{abridged(map(short_repr, value), 20)}]"
    if isinstance(value, dict):
        return f"{{{abridged((f'{key!r}: {short_repr(x)}' for key, x in value.items()), 20)}}}"
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return f"<{type(value).__name__} of {count(shape[0], 'row')}>" if shape else str(value)
    if hasattr(value, "get_params"):
        return _ADDRESS.sub("", " ".join(repr(value).split()))
    return function_name(value, "<lambda>") if callable(value) else f"<{type(value).__name__}>"
