"""Progress of long jobs, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]

LOG_INTERVAL_SECONDS = 5.0


@contextmanager
def progress(description: str, total: int | None, *, show: bool = True) -> Iterator[Advance]:
    """Yield a function to call with each amount of finished work.

    A terminal gets a bar; a log or a pipe gets a plain line every few seconds.
    """
    if not show:
        yield lambda amount: None
    elif sys.stderr.isatty():
        yield from _bar(description, total)
    else:
        yield from _log(description, total)


def _bar(description: str, total: int | None) -> Iterator[Advance]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with bars.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)


def _log(description: str, total: int | None) -> Iterator[Advance]:
    done, logged, logged_at = 0, 0, time.monotonic()

    def write() -> None:
        print(f"{description}: {done}" + (f"/{total}" if total else ""), file=sys.stderr)

    def advance(amount: int) -> None:
        nonlocal done, logged, logged_at
        done += amount
        if time.monotonic() - logged_at >= LOG_INTERVAL_SECONDS:
            logged, logged_at = done, time.monotonic()
            write()

    yield advance
    if done != logged:
        write()
