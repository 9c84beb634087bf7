"""Results on standard output; notices and warnings on standard error."""

import logging
import os
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from ..errors import DataWarning, SkippedWarning
from ..util.output import to_json
from ..util.wording import count, printable, sentence

if TYPE_CHECKING:
    from ..report.items import Table
    from ..report.reports import Report
    from ..report.results import Result

_said: set[str] = set()


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def say_warning(message: str) -> None:
    """Each distinct warning is said once, though a report's results repeat it."""
    if sentence(message) not in _said:
        _said.add(sentence(message))
        say(f"warning: {message}")


def print_json(document: object) -> None:
    print(to_json(document))


def print_tables(tables: Iterable["Table"]) -> None:
    from ..report.terminal import print_table

    for table in tables:
        print_table(table)


def print_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(dict(result))
    else:
        print_tables(result._main_tables)


def print_report(report: "Report", folder: Path | None, as_json: bool) -> None:
    """Its warnings, main tables and findings, and where its page is."""
    for warning in report["warnings"]:
        say_warning(warning)
    print_result(report, as_json)
    if as_json:
        return
    for finding in report.findings:
        print(textwrap.fill(printable(finding), 96, initial_indent="- ", subsequent_indent="  "))
    if folder:
        print("\nReport:", printable(folder / "report.html"))


@contextmanager
def report_to_stderr() -> Iterator[None]:
    """Print the package's notices and warnings as plain lines, ignoring a closed stderr."""
    logger, handler = logging.getLogger("instrumentfs"), _Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    _said.clear()
    try:
        with warnings.catch_warnings(), redirect_stderr(_Unfailing(sys.stderr)):  # type: ignore[type-var]
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = _show_warning
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def _show_warning(message: Warning | str, *details: object, **more: object) -> None:
    if not isinstance(message, SkippedWarning):
        say_warning(str(message) or type(message).__name__)
        return
    for each in message.skipped:
        say(f"skipped {each['path']}: {each['reason']}")
    say(f"{count(len(message.skipped), 'file')} skipped.")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in _said:
            _said.add(message)
            say(message)


class _Unfailing:
    """A stream whose closed pipe or full disk does not end the work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._attempt("write", text)
        return len(text)

    def flush(self) -> None:
        self._attempt("flush")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, method: str, *arguments: str) -> None:
        try:
            getattr(self._stream, method)(*arguments)
        except OSError:
            discard(self._stream)


def discard(stream: TextIO) -> None:
    """Send a failed stream's further output nowhere, so that Python can exit quietly."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
