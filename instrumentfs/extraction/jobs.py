"""What is sent to a worker, and what comes back."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from ..datasets.paths import Sound
from ..errors import AudioError
from ..steps import Steps, in_step

CRASHED = "it crashed the decoder"


class Job(NamedTuple):
    """A file or an array: as one note, `split` into notes, or only its `span` in seconds."""

    sound: str | Sound
    split: bool = False
    span: tuple[float, float] | None = None


class Measured(NamedTuple):
    """One job's rows: float32 features, each row's start and end, and each note's signature.

    `facts` is what listening finds beside those, as plain data, or else a lone note's pitch and
    length if the features found them. `names` are the columns that a user's function gave. A job
    that cannot be done has an `error`, and a `traceback` too if the program is at fault.
    A `lasting` result follows from the file's content alone, so it may be cached.
    """

    values: bytes
    signatures: bytes
    spans: list[list[float]]
    warnings: list[str]
    error: str = ""
    facts: Any = None
    names: tuple[str, ...] = ()
    lasting: bool = True
    traceback: str = ""

    @classmethod
    def failure(cls, reason: str, *, lasting: bool = False) -> "Measured":
        return cls(b"", b"", [], [], reason, lasting=lasting)


def results_of(work: Callable[[Job], Steps[Measured]], jobs: list[Job]) -> list[Measured]:
    """A result for each job. One file must not end a run over thousands."""

    def attempt(job: Job) -> Steps[Measured]:
        try:
            return (yield from work(job))
        except AudioError as error:
            return Measured.failure(str(error), lasting=not isinstance(error.__cause__, OSError))
        except MemoryError:
            return Measured.failure("there is not enough memory for it")
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            reason = f"a fault of the program, and not of the file ({cause})"
            return Measured.failure(reason)._replace(traceback=traceback.format_exc())

    return in_step(map(attempt, jobs))
