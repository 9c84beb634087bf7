"""Work on several notes in step: each does one stage before any does the next.

A note's features are thousands of small calls. Running one stage's calls again at once finds their
code and tables still in the processor's caches, which saves a fifth of the time and changes no
value. A stepwise function is a generator that yields between its stages and returns its result.
"""

from collections.abc import Generator, Iterable
from typing import TypeAlias, TypeVar

Result = TypeVar("Result")
# The first step may yield how many samples the work holds in memory.
Steps: TypeAlias = Generator[int | None, None, Result]

_MOST_WORKS = 8
_MOST_SAMPLES = 1_500_000


def finished(work: Steps[Result]) -> Result:
    """The result of one work, done alone."""
    return in_step([work])[0]


def in_step(works: Iterable[Steps[Result]]) -> list[Result]:
    """Each work's result, in order. Only a few are under way at a time."""
    results: dict[int, Result] = {}
    running: dict[int, Steps[Result]] = {}

    def advance(number: int) -> int:
        try:
            return next(running[number]) or 0
        except StopIteration as stop:
            results[number] = stop.value
            del running[number]
            return 0

    def finish() -> None:
        while running:
            for number in list(running):
                advance(number)

    held = 0
    for number, work in enumerate(works):
        running[number] = work
        held += advance(number)
        if len(running) == _MOST_WORKS or held > _MOST_SAMPLES:
            finish()
            held = 0
    finish()
    return [results[number] for number in range(len(results))]
