"""What is sent to a worker, and what comes back."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from ..data.paths import Sound
from ..errors import AudioError

CRASHED = "it crashed the decoder"

Outcome = TypeVar("Outcome")


class Job(NamedTuple):
    """A file or an array: as one note, `split` into notes, or only its `span` in seconds.

    `mix` asks also for the pitches that sound together in it, and `clips` for its notes' samples.
    """

    sound: str | Sound
    split: bool = False
    span: tuple[float, float] | None = None
    mix: bool = False
    clips: bool = False


@dataclass
class Extracted:
    """One job's rows of a feature table."""

    values: np.ndarray  # float32, rows x features
    spans: np.ndarray  # each row's start and end, in seconds
    signatures: np.ndarray  # a row of bytes for each note, by which its copies are found
    warnings: list[str]
    pitch_and_length: Sequence[float] = ()  # of a lone note, if its features had to find the pitch
    names: Sequence[str] = ()  # the columns that a user's function gave
    clips: Sequence[np.ndarray] = ()  # each row's samples, on their way to a pretrained model


@dataclass
class Failure:
    """Why a job could not be done."""

    reason: str
    is_lasting: bool = False  # it follows from the file's content alone, so it may be cached
    traceback: str = ""  # if the program is at fault


def attempt(work: Callable[[Job], Outcome], job: Job) -> Outcome | Failure:
    """Run the job, and turn any error into a `Failure`, so that one file cannot end a long run."""
    try:
        return work(job)
    except AudioError as error:
        return Failure(str(error), is_lasting=not isinstance(error.__cause__, OSError))
    except MemoryError:
        return Failure("there is not enough memory for it")
    except Exception as error:
        reason = f"a fault of the program, and not of the file ({type(error).__name__}: {error})"
        return Failure(reason, traceback=traceback.format_exc())
